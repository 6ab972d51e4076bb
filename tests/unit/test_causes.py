from datetime import timedelta

import pytest

from support.manifests import MORE_MEMORY, RESTART, SCALE
from support.memories import NOW, decide, evidence, live, order, reading
from twiceshy.api.evidence import Difference, LogPattern, Measure, Problem, RecentChange
from twiceshy.diagnose.diagnosis import diagnose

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
        (evidence(signals=[reading("load", metrics=["cpu_throttled_seconds"])]), "Throttled", False),
        (evidence("ERROR no such customer"), "Unknown", False),
        (evidence(signals=[reading("slo", metrics=["kafka_consumergroup_lag"])]), "Saturation", False),
        (evidence(signals=[reading("slo", metrics=["db_pool_in_use"])]), "ConnectionExhaustion", False),
        (evidence(signals=[reading("slo", piling_up=True)]), "Saturation", False),
        (evidence("ERROR api.example.com answered 429: throttling"), "RateLimited", False),
        (evidence("WARN shedding load: too many requests"), "Saturation", False),
        (evidence("WARN server overloaded, returning 503 Service Unavailable"), "Saturation", False),
        (evidence("WARN worker queue is full, retry after <n>s"), "Saturation", False),
        (evidence("ERROR c.a.ratelimit.Filter : worker is stuck"), "Stuck", False),
        (evidence("ERROR Error creating bean 'circuitBreakerRegistry'"), "Unknown", False),
        (
            evidence("ERROR could not obtain a connection from the pool within <n> seconds"),
            "ConnectionExhaustion",
            False,
        ),
        (
            evidence("WARN Connection to node <n> (kafka/<ip>:9092) could not be established"),
            "FailingDependency",
            False,
        ),
        (evidence("[pool-<n>-thread-<n>] ERROR SocketTimeoutException: Read timed out"), "FailingDependency", False),
        (evidence(signals=[reading("slo", metrics=["threadpool_queue_length"])]), "Saturation", False),
        (evidence("ERROR: deadlock detected"), "FailingDependency", False),
        (evidence("ERROR x509: certificate has expired or is not yet valid"), "Certificate", False),
        (evidence("ERROR write /data/wal: no space left on device"), "DiskFull", False),
        (evidence("ERROR call to billing: status 401"), "Credentials", False),
        (evidence("ERROR call to billing: status 503"), "FailingDependency", False),
        (evidence(measures=[Measure(name="Throttling", now=0.7, before=0.05)]), "Throttled", False),
        (evidence(measures=[Measure(name="Throttling", now=0.7, before=0.6)]), "Unknown", False),
        (evidence(measures=[Measure(name="Memory", now=0.97, before=0.5)]), "OutOfMemory", False),
        (evidence(measures=[Measure(name="Load", now=90, before=30)]), "Saturation", False),
    ],
)
def test_the_likeliest_cause(seen, cause, outside):
    likeliest = diagnose(seen)[0]
    assert (likeliest.cause, likeliest.outside) == (cause, outside)
    assert likeliest.evidence


def test_one_stray_line_does_not_outvote_nine_hundred():
    lines = [LogPattern(pattern="ERROR connection refused", count=900), LogPattern(pattern="WARN throttling", count=1)]
    assert [each.cause for each in diagnose(evidence().model_copy(update={"logs": lines}))] == ["FailingDependency"]


def test_a_failure_that_blames_nobody_does_not_rule_out_the_fix_for_a_surge():
    surge = [Measure(name="Load", now=300, before=30)]
    assert order(decide([RESTART, SCALE], seen=evidence("ERROR connection refused", measures=surge))) == ["scale"]
    assert order(decide([RESTART], seen=evidence("WARN consumer poll timeout has expired"))) == ["restart"]


@pytest.mark.parametrize(
    ("seconds", "to", "first"),
    [(40, "web:2", "FailingDependency"), (0, "web:2", "BadRelease"), (40, "https://pay.example.com", "BadRelease")],
)
def test_a_release_that_ran_well_is_not_blamed_when_a_vendor_says_that_it_is_down(seconds, to, first):
    (change,) = release(Difference(field="app.env.URL", from_="old", to=to))
    change.ran_well = timedelta(seconds=seconds)
    assert diagnose(evidence("ERROR https://pay.example.com/a answered 503", changes=[change]))[0].cause == first


def test_what_the_alert_says_is_a_sign_but_less_than_the_logs():
    findings = ["KubePersistentVolumeFillingUp: the volume is filling up"]
    assert diagnose(evidence(), findings)[0].cause == "DiskFull"
    assert diagnose(evidence("ERROR worker is stuck"), findings)[0].cause == "Stuck"


@pytest.mark.parametrize("line", ["ERROR api.example.com answered 429", "ERROR pay.example.com:443 connection refused"])
def test_nothing_is_proposed_for_a_vendors_trouble(line):
    choice = decide([RESTART, SCALE, MORE_MEMORY], seen=evidence(line))
    assert not choice.proposal
    assert "the evidence speaks against it" in choice.ranking.ruled_out[0][1]


@pytest.mark.parametrize(("lines", "confidence"), [([], "Guess"), (["ERROR worker is stuck"], "Medium")])
def test_a_guess_says_so_first(lines, confidence):
    spec = decide([RESTART], seen=evidence(*lines)).proposal.spec
    assert (spec.confidence, spec.why[0].startswith("This is a guess")) == (confidence, not lines)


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
