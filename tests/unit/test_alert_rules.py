"""The signals that rules give. The rules have the forms that kube-prometheus, Sloth and Pyrra write."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.clients.prometheus.alert_rules import UnusableError, rivals_of, signals_of
from twiceshy.clients.prometheus.firing import Firing, firing
from twiceshy.clients.prometheus.rule_reading import Found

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
        (
            "0.9 >= ok and on (job) qps > 1",
            {"job": "web", "zone": "a"},
            ('(ok{job="web",zone="a"}) and on (job) (qps{job="web"} > 1)', "above 0.9"),
        ),
        (
            'rate(calls{code=~"5\\\\d+"}[1m]) > 0',
            {"job": "web"},
            (
                '(rate(calls{code=~"5\\\\d+",job="web"}[1m]) or 0 * (rate(calls{job="web"}[1m]))) '
                'and on () ((rate(calls{job="web"}[1m])) > 0)',
                "at most 0",
            ),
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
        ("rate(requests[1m]) > 1 and on () count(up == 0) > 0", "no data while all is well"),
        ("load > 1 and on () absent(leader)", "no data while all is well"),
        ("absent(leader) unless on () maintenance == 1", "no data while all is well"),
        ("load > 1 and ok < 0.9", "tell its fault from its guards"),
        (" and ".join(["(a > 1 or b > 1)"] * 30), "more than 64 conditions"),
        ("rate(logins[5m]) == 0 and rate(logins[5m]) + rate(failed_logins[5m]) > 0", "tell its fault from its guards"),
        ("connected == 0 and replay_duration_seconds != 0", "tell its fault from its guards"),
        ("job:errors:rate6h > 1", "looks back 6h"),
        ("sum(", "cannot read its expression"),
        (burns("({})", "", ("2h", "1d", 3)), "looks back 2h"),
    ],
)
def test_a_rule_that_can_prove_no_fix_says_why(query, why):
    with pytest.raises(UnusableError, match=why):
        signals(query, job="web")


def fired(query, set_by_rule=None, **labels):
    return Firing({"type": "alerting", "name": "Trouble", "query": query, "labels": set_by_rule}, labels)


FAULTS = [
    'sum(rate(calls{code=~"5.."}[5m])) / sum(rate(calls[5m])) > 0.05',
    'sum(rate(calls{code="200"}[5m])) / sum(rate(calls[5m])) < 0.95',
    "histogram_quantile(0.9, sum by (le) (rate(took_bucket[5m]))) > 2",
    "job:error_ratio:rate5m >= 0.05",
    "depth > 100",
    "up == 0",
]
FLOORS = [
    "sum(rate(calls[5m])) > 1",
    "1 < sum(rate(http_requests_total[1m]))",
    'sum(increase(http_requests_total{code!~"5.."}[1h])) >= 100',
    "sum(rate(took_count[5m])) != 0",
    "job:requests:rate5m > 1",
    "up == 1",
    "kube_pod_info",
]


@given(st.sampled_from(FAULTS), st.lists(st.sampled_from(FLOORS), min_size=1, max_size=3), st.integers(0, 3))
def test_the_fault_is_the_signal_wherever_it_stands_among_its_guards(fault, guards, place):
    (alone,) = signals_of(fired(fault), [])
    (guarded,) = signals_of(fired(" and on () ".join([*guards[:place], fault, *guards[place:]])), [])
    assert guarded.healthy == alone.healthy
    assert guarded.query.startswith(f"({alone.query}) and on () (")
    assert "no longer holds" in guarded.note


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("size > 0 and used / size > 0.9", "(used / size) and (size > 0)"),
        ("synced > 0 and time() - synced > 300", "(time() - synced) and (synced > 0) or (time() - synced) <= 300"),
    ],
)
def test_a_check_that_a_value_is_set_is_never_the_fault(query, expected):
    assert [each.query for each in signals_of(fired(query), [])] == [expected]


def test_a_guards_long_window_is_not_waited_for():
    (signal,) = signals_of(fired("increase(requests[6h]) > 100 and max_over_time(depth[2m]) > 5"), [])
    assert signal.settle == timedelta(minutes=2)


@pytest.mark.parametrize("query", ["load > 1 and ok < 0.9", "ok < 0.9 and load > 1"])
def test_where_names_say_nothing_the_guard_is_what_held_before_the_trouble_too(query):
    it = fired(query)
    assert rivals_of(it, [], lambda *_: ()) == {"load", "ok"}
    pasts = {"load": {at: [5 if at else 0] for at in range(9)}, "ok": {at: [1 if at < 6 else 0.5] for at in range(9)}}
    assert [(each.query, str(each.healthy)) for each in signals_of(it, [], pasts=pasts)] == [
        ("(ok) and (load > 1)", "at least 0.9")
    ]


@pytest.mark.parametrize(
    ("set_by_rule", "labels", "certain", "doubtful"),
    [
        ({"service": "{{ $labels.service }}"}, {"service": "web"}, {"service": "web"}, {}),
        ({"service": "svc-{{- .Labels.service -}}!"}, {"service": "svc-web!"}, {"service": "web"}, {}),
        ({"app": '{{ index $labels "service.name" }}'}, {"app": "web"}, {"service.name": "web"}, {"app": "web"}),
        ({"pod": "{{ $labels.pod }}"}, {"pod": "web-1"}, {"pod": "$pods"}, {}),
        ({"app": "{{ or $labels.app $labels.job }}"}, {"app": "web"}, {}, {"app": "web"}),
        ({"cluster": "eu", "severity": "page"}, {"severity": "page"}, {}, {"cluster": "eu"}),
        ({}, {"alertgroup": "slo", "job": "web"}, {"job": "web"}, {}),
        (
            {"app": "shop"},
            {"alertgroup": "slo", "app": "shop", "exported_app": "web"},
            {},
            {"app": "web", "exported_app": "web"},
        ),
        (
            {},
            {"service.instance.id": "1", "k8s.pod.name": "web-1", "service.version": "2"},
            {"k8s.pod.name": "$pods"},
            {},
        ),
    ],
)
def test_the_labels_of_an_alert_that_come_from_its_series(set_by_rule, labels, certain, doubtful):
    it = fired("up == 0", set_by_rule, alertname="Trouble", **labels)
    assert (it.certain, it.doubtful) == (certain, doubtful)


def test_of_the_same_rule_in_two_clusters_the_alerts_own_is_taken_with_its_recording_rule():
    rules = [
        each | {"labels": {"cluster": cluster}}
        for cluster in ("us", "eu")
        for each in (
            fired("job:depth:max > 5").rule | {"alerts": [{"labels": {"alertname": "Trouble", "job": "web"}}]},
            {"type": "recording", "name": "job:depth:max", "query": f"max by (job) (depth_{cluster})"},
        )
    ]
    (it,) = firing(rules, {"alertname": "Trouble", "job": "web", "cluster": "eu"})
    (signal,) = signals_of(it, rules, Found({"depth_eu": [{"cluster": "eu"}]}, "shop").further)
    assert signal.query == '(max by (job) (depth_eu{job="web",cluster="eu"}))'


def test_a_pattern_on_a_recorded_series_reaches_the_series_behind_it():
    rules = [
        {"type": "recording", "name": "depth:max", "query": "max by (path) (depth)", "labels": {"slo": "a"}},
        {"type": "recording", "name": "depth:max", "query": "max by (path) (other)", "labels": {"slo": "b"}},
    ]
    (signal,) = signals_of(fired('depth:max{path=~"/api.*",path!="/api/x",slo!~"b|c"} > 5'), rules)
    assert signal.query == '(max by (path) (depth{path=~"/api.*",path!="/api/x"}))'


def test_names_with_dots_are_quoted_everywhere():
    query = (
        'sum by ("service.name") ({"queue.depth"}) * on ("service.name") group_left ("team.id") {"target.info"} > 5 '
        'and ignoring ("team.id") {"app.requests"} > 1'
    )
    (signal,) = signals_of(fired(query, **{"service.name": "web"}), [])
    own = '"service.name"="web"'
    assert signal.query == (
        f'(sum by ("service.name") ({{__name__="queue.depth",{own}}}) * on ("service.name") group_left ("team.id") '
        f'{{__name__="target.info",{own}}}) and ignoring ("team.id") ({{__name__="app.requests",{own}}} > 1)'
    )
