from datetime import timedelta

import pytest

from support.manifests import MORE_MEMORY, RESTART, SCALE, SMALLER_POOL, UNDO
from support.memories import NOW, decide, evidence, live, order, reading
from twiceshy.actions.plan import Plan
from twiceshy.api.evidence import Difference, LogPattern, Measure, Problem, RecentChange
from twiceshy.api.remediation import Change
from twiceshy.api.resource import Place
from twiceshy.api.write_up import Match, WriteUp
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


@pytest.mark.parametrize(
    "line", ["ERROR https://api.example.com answered 429", "ERROR pay.example.com:443 connection refused"]
)
def test_nothing_is_proposed_for_a_vendors_trouble(line):
    choice = decide([RESTART, SCALE, MORE_MEMORY], seen=evidence(line))
    assert not choice.proposal
    assert "the evidence speaks against it" in choice.ranking.ruled_out[0][1]


@pytest.mark.parametrize(("lines", "confidence"), [([], "Guess"), (["ERROR worker is stuck"], "Medium")])
def test_a_guess_says_so_first(lines, confidence):
    spec = decide([RESTART], seen=evidence(*lines)).proposal.spec
    assert (spec.confidence, spec.why[0].startswith("This is a guess")) == (confidence, not lines)


@pytest.mark.parametrize(("seconds_later", "cause"), [(101, "Unknown"), (10, "Unknown"), (-20, "BadRelease")])
def test_a_release_made_after_the_breach_began_is_not_blamed(seconds_later, cause):
    began = NOW - timedelta(minutes=30)
    signals = [reading(healthy_at=began - timedelta(seconds=30), breached_at=began)]
    changes = release(at=began + timedelta(seconds=seconds_later))
    assert diagnose(evidence(signals=signals, changes=changes))[0].cause == cause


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


def change(field, to, seconds=0, *, state=2, name=None, **facts):
    """One that ran well for so many seconds before the onset."""
    aspect, ran_well = "Config" if name else "Release", timedelta(seconds=seconds)
    differences = [Difference(field=field, from_="old", to=to)]
    known = {"what": f"state {state}", "at": NOW - ran_well, "ran_well": ran_well, "differences": differences}
    return RecentChange(aspect=aspect, name=name, state=state, **known | facts)


def image(seconds=0, **facts):
    return change("containers.app.image", "web:2.1", seconds, **facts)


def unready(*changes, **problems):
    return evidence(signals=NOT_READY, changes=list(changes), **problems)


WEBHOOK = Problem(reason="FailedCreate", message='admission webhook "policy.example.com" denied the request: timeout')
UNBOUND = Problem(reason="Unschedulable", message="0/1 nodes: pod has unbound immediate PersistentVolumeClaims")
CLAIM = change("volumes.data.persistentVolumeClaim.claimName", "data")
SURGE = [Measure(name="Load", now=300, before=30)]
LAG = [reading("lag", metrics=["kafka_consumergroup_lag"])]
RETRIES = change("RETRY_LIMIT", "30", 90, name="web", state=1)
CRASHED = [Problem(reason="Crashed")]


def seen_as(cause):
    marks = {"weak": cause.weak, "corroborated": cause.corroborated, "tied": cause.tied}
    return " ".join([cause.cause, *(name for name, applies in marks.items() if applies)])


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        (evidence(changes=[image()]), ["BadRelease"]),
        (evidence(changes=[image(3000)]), ["BadRelease"]),
        (evidence(changes=[image(1800, passed_trial=True)]), ["BadRelease weak"]),
        (evidence("ERROR TypeError: x is null", changes=[image()]), ["BadRelease corroborated"]),
        (evidence("ERROR TypeError: x is null", changes=[image(20)]), ["BadRelease"]),
        (
            evidence(changes=[image(600)], pods=[Problem(reason="OOMKilled")]),
            ["BadRelease", "OutOfMemory corroborated"],
        ),
        (evidence(changes=[image(60)], measures=SURGE), ["Saturation corroborated tied", "BadRelease tied"]),
        (evidence(changes=[image(900)], measures=SURGE), ["Saturation corroborated", "BadRelease weak"]),
        (
            evidence(changes=[image(900, failing_pods="OnlyNew")], measures=SURGE),
            ["BadRelease corroborated", "Saturation corroborated"],
        ),
        (unready(image(failing_pods="OldToo"), pods=CRASHED), ["CrashLoop corroborated", "BadRelease weak"]),
        (unready(image(), events=[WEBHOOK]), ["PodsRefused corroborated", "BadRelease weak"]),
        (
            unready(image(failing_pods="OnlyNew"), pods=[NO_SECRET]),
            ["MissingDependency corroborated", "BadRelease weak"],
        ),
        (unready(CLAIM, pods=[UNBOUND]), ["BadRelease corroborated", "MissingDependency corroborated"]),
        (evidence(changes=[RETRIES, image(80)]), ["BadRelease", "ConfigChange"]),
        (
            evidence("ERROR retry limit is too high", changes=[RETRIES, image(80)]),
            ["ConfigChange corroborated", "BadRelease"],
        ),
        (evidence(changes=[change("A", "b", name="web", state=1), image()]), ["ConfigChange tied", "BadRelease tied"]),
        (
            evidence(signals=[reading(state="Healthy"), reading("ready", "Healthy")], changes=[image()]),
            ["BadRelease weak"],
        ),
        (
            unready(image(), events=[Problem(reason="NodeNotReady")], pods=CRASHED),
            ["NodeDown corroborated", "CrashLoop corroborated", "BadRelease weak"],
        ),
        (
            evidence("WARN worker is stuck", pods=[Problem(reason="OOMKilled")]),
            ["OutOfMemory corroborated", "Stuck"],
        ),
        (evidence("WARN worker is stuck", pods=CRASHED), ["Stuck", "CrashLoop corroborated"]),
        (evidence(signals=LAG), ["Saturation tied", "Stuck tied"]),
        (evidence(signals=LAG, measures=[Measure(name="CPU", now=0.001, before=0.4)]), ["Stuck corroborated"]),
        (evidence("WARN worker is stuck", signals=LAG), ["Stuck"]),
        (evidence(signals=[reading("slo", metrics=["http_server_active_requests"])]), ["Saturation corroborated"]),
    ],
)
def test_how_the_suspects_rank(seen, expected):
    assert [seen_as(each) for each in diagnose(seen)] == expected


def test_each_cause_names_the_object_that_it_blames():
    place = Place(kind="Deployment", namespace="shop", name="web")
    causes = diagnose(unready(RETRIES, image(), pods=[NO_SECRET]), (), place)
    assert {(it.cause, it.object.kind, it.object.namespace, it.object.name) for it in causes} == {
        ("MissingDependency", "Secret", "shop", "db"),
        ("BadRelease", "Deployment", "shop", "web"),
        ("ConfigChange", "ConfigMap", "shop", "web"),
    }


def undoing(seen):
    """The choice among a restart, a scale and an undo that would take each release in the evidence back."""
    differences = [it for each in seen.changes for it in each.differences]
    undo = Change(kind="Deployment", name="web", path=["spec", "template"], differences=differences)
    plan = Plan([undo], None, [], "It goes back", "It comes back")
    return decide([RESTART, SCALE, UNDO], seen=seen, plans={"undo": plan}, limits={"guesses": 0})


@pytest.mark.parametrize(
    ("seen", "proposed"),
    [
        (evidence(changes=[image()]), ("undo", "Medium")),
        (evidence("ERROR TypeError: x is null", changes=[image()]), ("undo", "High")),
        (
            evidence("ERROR TypeError: x is null", changes=[image(), change("a.args", "-v", state=3)]),
            ("undo", "Medium"),
        ),
        (unready(image(), events=[WEBHOOK]), None),
        (unready(CLAIM, pods=[UNBOUND]), ("undo", "High")),
        (evidence("ERROR write failed: no space left on device", changes=[image(10)]), ("undo", "Medium")),
        (evidence("ERROR https://pay.example.com/a answered 429", changes=[image(10)]), None),
    ],
)
def test_high_needs_corroboration_and_no_outside_cause_vetoes_the_undoing_of_what_brought_it(seen, proposed):
    proposal = undoing(seen).proposal
    assert (proposal and (proposal.spec.action, proposal.spec.confidence)) == proposed


def test_words_only_nudge_where_structure_rules_out():
    assert order(decide([RESTART, SCALE], seen=evidence("WARN queue is full"))) == ["scale", "restart"]
    assert order(decide([RESTART, SCALE], seen=evidence(measures=SURGE))) == ["scale"]


def test_a_backlog_alone_says_more_than_a_remark_in_a_write_up():
    remark = [
        Match(write_up=WriteUp(id="a.md", source="a.md"), score=0.8, passage="", prose="Lowering the pool fixed it.")
    ]
    assert order(decide([SMALLER_POOL, SCALE], seen=evidence(signals=LAG), write_ups=remark)) == [
        "scale",
        "smaller-pool",
    ]


def test_a_key_that_the_logs_name_is_no_guess():
    search_off = {"name": "off", "type": "ConfigPatch", "configPatch": {"configMap": "web", "set": {"SEARCH": "off"}}}
    workload = live()
    workload.config_maps["web"]["data"]["SEARCH"] = "on"
    choice = decide([RESTART, search_off], seen=evidence("ERROR search index is corrupt"), workload=workload)
    assert (order(choice)[0], choice.proposal.spec.confidence) == ("off", "Medium")


def test_wording_puts_an_action_that_cannot_help_last_but_does_not_rule_it_out():
    choice = decide([RESTART, SMALLER_POOL, SCALE], seen=evidence("WARN worker queue is full"))
    assert order(choice) == ["scale", "smaller-pool", "restart"]


def test_a_weak_suspect_orders_the_guesses():
    edit = change("POOL", "40", 1800, name="web", passed_trial=True)
    choice = decide([RESTART, SMALLER_POOL], seen=evidence(changes=[edit]))
    assert (order(choice)[0], choice.proposal.spec.confidence) == ("smaller-pool", "Guess")
