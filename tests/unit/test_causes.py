from datetime import timedelta

import pytest

from support.memories import NOW, decide, evidence, live, order, reading
from twiceshy.decide.diagnosis import diagnose
from twiceshy.evidence.logs import patterns
from twiceshy.model.evidence import Difference, Problem, RecentChange

NEW_SECRET = Difference(field="app.envFrom.0.secretRef.name", from_="old", to="db")
NOT_READY = [reading("ready")]
NO_SECRET = Problem(reason="CreateContainerConfigError", message='secret "db" not found')
TAINTED = "0/3 nodes are available: 3 node(s) had untolerated taint {node.kubernetes.io/unreachable: }"


def release(*details, at=NOW):
    return [RecentChange(aspect="Release", what="revision 2", at=at, differences=list(details))]


@pytest.mark.parametrize(
    ("seen", "cause", "outside"),
    [
        (evidence(signals=NOT_READY, events=[Problem(reason="NodeNotReady")]), "NodeDown", True),
        (evidence(pods=[Problem(reason="Unschedulable", message=TAINTED)]), "NodeDown", True),
        (evidence(events=[Problem(reason="NodeNotReady")]), "Unknown", False),
        (evidence(pods=[NO_SECRET]), "MissingDependency", True),
        (evidence(pods=[NO_SECRET], changes=release(NEW_SECRET)), "BadRelease", False),
        (evidence(changes=[RecentChange(aspect="Config", what="ConfigMap web")]), "ConfigChange", False),
        (evidence("FATAL: sorry, too many clients already"), "ConnectionExhaustion", False),
        (evidence("dial tcp <ip>: connect: connection refused"), "FailingDependency", False),
        (evidence(signals=[reading("load", metrics=["cpu_throttled_seconds"])]), "Saturation", False),
        (evidence("ERROR no such customer"), "Unknown", False),
    ],
)
def test_the_likeliest_cause(seen, cause, outside):
    likeliest = diagnose(seen)[0]
    assert (likeliest.cause, likeliest.outside) == (cause, outside)
    assert likeliest.evidence


def test_a_release_made_after_the_breach_began_is_not_blamed():
    signals = [reading(healthy_at=NOW - timedelta(minutes=30))]
    assert diagnose(evidence(signals=signals, changes=release()))[0].cause == "Unknown"
    before = release(at=NOW - timedelta(minutes=31))
    assert diagnose(evidence(signals=signals, changes=before))[0].cause == "BadRelease"


@pytest.mark.parametrize(
    ("minutes_after", "causes"),
    [(-1, ["BadRelease", "ConfigChange"]), (0, ["BadRelease", "ConfigChange"]), (1, ["ConfigChange", "BadRelease"])],
)
def test_of_a_release_and_a_config_change_the_later_is_blamed_first(minutes_after, causes):
    released = NOW - timedelta(minutes=10)
    edit = RecentChange(aspect="Config", what="ConfigMap web", at=released + timedelta(minutes=minutes_after))
    assert [each.cause for each in diagnose(evidence(changes=[*release(at=released), edit]))] == causes


def test_error_lines_become_counted_patterns_that_name_no_workload():
    log = (
        "2026-06-01T10:00:01Z ERROR web-5d9c-x7k2p: order 17 to 10.0.0.1:5432 failed\n"
        "2026-06-01T10:00:02Z ERROR web-5d9c-a1b2c: order 4711 to 10.0.0.9:5432 failed\n"
        "2026-06-01T10:00:03Z INFO no error so far\n"
    )
    assert [(each.pattern, each.count) for each in patterns([log], [], "web")] == [
        ("ERROR <workload>: order <n> to <ip> failed", 2)
    ]


@pytest.mark.parametrize(
    ("config_map", "key", "first"),
    [("web", "POOL", "pool"), ("web", "flags.json", "flag"), ("other", "POOL", "restart")],
)
def test_a_config_change_points_at_the_patch_of_that_key_or_file(config_map, key, first):
    workload = live()
    workload.config_maps["web"]["data"]["flags.json"] = '{"search": {"on": true}}'
    flag = {"configMap": "web", "file": "flags.json", "set": {"search.on": "false"}}
    actions = [
        {"name": "restart", "type": "Restart"},
        {"name": "pool", "type": "ConfigPatch", "configPatch": {"configMap": "web", "set": {"POOL": "10"}}},
        {"name": "flag", "type": "ConfigPatch", "configPatch": flag},
    ]
    seen = evidence(changes=[RecentChange(aspect="Config", what="a ConfigMap", name=config_map, at=NOW, details=[key])])
    assert order(decide(actions, seen=seen, workload=workload))[0] == first
