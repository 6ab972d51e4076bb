"""The signals that rules give. The rules have the forms that kube-prometheus, Sloth and Pyrra write."""

import pytest

from twiceshy.prometheus.alert_rules import Firing, UnusableError, signals_of

SLO = 'sloth_id="web-up",sloth_service="web"'
FAILED, ALL = '(sum(rate(calls{job="web",code=~"5.."}[5m])))', '(sum(rate(calls{job="web"}[5m])))'
WINDOWS = ("5m", "30m", "1h", "2h", "6h", "1d")
RECORDED = [
    {
        "type": "recording",
        "name": f"slo:sli_error:ratio_rate{window}",
        "query": f"{FAILED} / {ALL}".replace("web", name).replace("5m", window),
        "labels": {"sloth_id": f"{name}-up", "sloth_service": name, "sloth_window": window},
    }
    for window in WINDOWS
    for name in ("web", "cart")
]


def burns(form, joint, *arms):
    def over(window, factor):
        return form.format(f"slo:sli_error:ratio_rate{window}{{{SLO}}} > ({factor} * 0.0009999999999999432)")

    return f" or {joint} ".join(f"({over(short, by)} and {joint} {over(long, by)})" for short, long, by in arms)


def signals(query, **labels):
    rule = {"name": "Trouble", "query": query, "labels": {"severity": "page"}}
    found = signals_of(Firing(rule, {"alertname": "Trouble", "severity": "page", **labels}), RECORDED)
    return [(each.query, str(each.healthy)) for each in found]


@pytest.mark.parametrize(
    ("form", "joint"), [("({})", "ignoring (sloth_window)"), ("max without (sloth_window) ({})", "")]
)
def test_a_burn_rate_is_its_shortest_window_within_its_lowest_threshold(form, joint):
    query = burns(form, joint, ("5m", "1h", 14.4), ("30m", "6h", 6))
    assert signals(query, sloth_id="web-up", sloth_service="web") == [
        (f"(({FAILED} or 0 * {ALL}) / {ALL})", "at most 0.006")
    ]


@pytest.mark.parametrize(
    ("query", "labels", "expected"),
    [
        (
            "sum by (namespace, pod) (increase(throttled[5m])) / "
            "sum by (namespace, pod) (increase(periods[5m])) > (25 / 100)",
            {"namespace": "shop", "pod": "web-1"},
            (
                '(sum by (namespace, pod) (increase(throttled{namespace="shop",pod=~"$pods"}[5m])) or 0 * '
                'sum by (namespace, pod) (increase(periods{namespace="shop",pod=~"$pods"}[5m]))) / '
                'sum by (namespace, pod) (increase(periods{namespace="shop",pod=~"$pods"}[5m]))',
                "at most 0.25",
            ),
        ),
        ("up == 0", {"job": 'w"eb', "instance": "10.0.0.1:80"}, ('up{job="w\\"eb"} == bool 0', "below 1")),
        ("0.9 >= ok and on (job) load > 1", {"job": "web"}, ('ok{job="web"}', "above 0.9")),
        (
            'rate(calls{code=~"5\\\\d+"}[1m]) > 0',
            {"job": "web"},
            ('rate(calls{code=~"5\\\\d+",job="web"}[1m]) or 0 * (rate(calls{job="web"}[1m]))', "at most 0"),
        ),
        (
            "used > on (job) group_left (team) allowed",
            {"job": "web", "team": "a", "pool": "db"},
            ('used{job="web",pool="db"} - on (job) group_left (team) allowed{job="web",team="a"}', "at most 0"),
        ),
    ],
)
def test_a_rule_is_narrowed_and_keeps_its_threshold(query, labels, expected):
    assert signals(query, **labels) == [expected]


@pytest.mark.parametrize(
    ("query", "why"),
    [
        ('max_over_time(kube_pod_container_status_waiting_reason{reason="x"}[5m]) >= 1', "`ready` covers"),
        ('absent(up{job="web"} == 1)', "no data while all is well"),
        ("100 * (count by (job) (up == 0) / count by (job) (up)) > 10", "counts only what is wrong"),
        ("vector(1)", "compares nothing"),
        ("sum(", "cannot read its expression"),
        (burns("({})", "", ("2h", "1d", 3)), "looks back 2h"),
    ],
)
def test_a_rule_that_can_prove_no_fix_says_why(query, why):
    with pytest.raises(UnusableError, match=why):
        signals(query, job="web")
