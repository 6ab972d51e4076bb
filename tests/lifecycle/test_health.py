"""Signals, alerts and open Incidents all count towards a workload's health."""

import pytest

from support import manifests
from support.manifests import RESTART, RESTORE, UNDO, env, following, logging
from support.states import PATIENT, breaks, changes, proven, release

NO_SIGNALS = {"signals": [], "verification": {"watch": "8s"}}
ERRORS = [manifests.signal("errors")]


def test_a_state_with_no_signals_says_that_it_was_judged_by_readiness_alone(shop):
    proven(shop, RESTORE, policy=NO_SIGNALS)
    (state,) = shop.checkpoints()
    assert (state.latest.judged_by, "readiness alone" in state.status.message) == (["ready"], True)


@pytest.mark.contract
@pytest.mark.parametrize("stage", ["pending", "firing"])
def test_an_alert_that_begins_in_a_trial_makes_the_state_bad(shop, stage):
    proven(shop, RESTORE, policy=NO_SIGNALS)
    changes(shop, release(shop, "web:2"))
    shop.alert("TooManyErrors", stage)
    assert f"alert TooManyErrors is {stage}" in shop.state_is("Bad", "BrokeSignals").status.message
    shop.alert("TooManyErrors", stage, is_active=False)
    shop.state_is("Good", number=2)


def test_an_older_alert_keeps_a_state_from_good_and_is_not_held_against_it(shop):
    proven(shop, RESTORE, policy=NO_SIGNALS)
    shop.alert("TooManyErrors")
    shop.lets_pass(3)
    changes(shop, release(shop, "web:2"))
    shop.lets_pass(12)
    assert "alert TooManyErrors" in shop.state_is("OnTrial", "Breached").status.message


def test_another_workloads_alert_and_one_that_only_informs_do_not_count(shop):
    shop.deploy("api")
    shop.alert("TooManyErrors", on="api")
    shop.alert("Throttled", severity="info")
    shop.deploy()
    shop.allow(RESTORE, **NO_SIGNALS)
    verdicts = {"web": "Good", "api": "OnTrial"}
    shop.until(lambda: {it.spec.target.name: it.status.verdict for it in shop.checkpoints()} == verdicts, "verdicts")


def test_no_state_becomes_good_while_an_incident_has_a_breach(shop):
    proven(shop, RESTORE, policy=NO_SIGNALS)
    changes(shop, release(shop, "web:2"))
    shop.level(1)
    incident = shop.open(signals=ERRORS)
    shop.state_is("Bad", "BrokeSignals", number=2)
    changes(shop, release(shop, "web:3"))
    shop.lets_pass(12)
    shop.state_is("OnTrial", "Breached", number=3)
    assert "web-0001-" in incident.proposal().spec.expected_outcome


@pytest.mark.parametrize("has_hotfix", [False, True])
def test_an_incident_overturns_a_verdict_that_was_blind_to_its_breach(shop, tmp_path, has_hotfix):
    (log := tmp_path / "log").touch()
    proven(shop, RESTORE, policy=NO_SIGNALS)
    changes(shop, release(shop, "web:2", command=following(log)))
    shop.level(1)
    shop.log(log, "ERROR no such column: total")
    assert shop.state_is("Good", number=2).status.usual
    if has_hotfix:
        changes(shop, release(shop, "web:3"))
        shop.state_is("Good", number=3)
    incident = shop.open(signals=ERRORS)
    spec = incident.proposal().spec
    assert (spec.action, "web-0001-" in spec.expected_outcome) == ("restore", True)
    assert [each.pattern for each in incident.status.evidence.logs] == ["ERROR no such column: total"]
    wrong = shop.state_is("Bad", "BrokeSignals", number=2)
    assert ("Incident trouble shows a breach of errors" in wrong.status.message, wrong.status.usual) == (True, None)
    assert shop.checkpoints()[0].status.verdict == "Good"
    if has_hotfix:
        shop.state_is("OnTrial", number=3)


def test_a_breach_that_began_after_the_trial_overturns_nothing(shop):
    proven(shop, RESTART, policy=NO_SIGNALS)
    shop.level(1)
    shop.open(signals=ERRORS).proposal()
    shop.lets_pass(5)
    assert shop.checkpoints()[0].status.verdict == "Good"


@pytest.mark.parametrize("had_an_incident", [False, True])
def test_the_errors_of_one_outage_are_not_usual_in_the_next(shop, tmp_path, had_an_incident):
    (log := tmp_path / "log").touch()
    proven(shop, RESTART, command=following(log))

    def runs(seconds, *lines):
        for _ in range(seconds):
            for line in ("ERROR a client hung up", *lines):
                shop.log(log, line)
            shop.lets_pass(1)

    runs(5)
    shop.level(1)
    runs(6, "ERROR the ledger is locked")
    first = shop.open("first") if had_an_incident else None
    shop.level(0)
    runs(45)
    if first:
        first.annotate(resolved="It is over").reaches("Resolved")
    shop.level(1)
    runs(6, "ERROR the ledger is locked")
    evidence = shop.open().until(lambda it: it.evidence).evidence
    assert "ERROR the ledger is locked" in [each.pattern for each in evidence.logs]
    assert "ERROR the ledger is locked" not in [each.pattern for each in evidence.usual_logs or ()]
    assert had_an_incident or [each.pattern for each in evidence.usual_logs] == ["ERROR a client hung up"]


def test_a_dependency_with_only_an_alert_is_followed_and_verified_by_its_callers_signal(shop):
    shop.deploy("api")
    shop.api.create(manifests.service("api"))
    shop.deploy(env=env(API_URL="http://api:8080"), command=logging("ERROR call to api:8080 timed out"))
    shop.allow(RESTART, name="api", selector={"matchLabels": {"app": "api"}}, signals=[])
    shop.allow(RESTART, selector={"matchLabels": {"app": "web"}})
    shop.alert("SlowAnswers", "pending", on="api")
    shop.level(1)
    cause = shop.open().reaches("Investigating", "CausedByDependency").caused_by
    assert (cause.name, cause.unhealthy) == ("api", True)
    assert [each.name for each in shop.incident(cause.incident).read().spec.signals] == ["web.errors"]


def test_a_fix_that_sets_off_an_alert_of_another_consumer_has_harmed_it(shop):
    shop.deploy()
    shop.deploy("api", reads="web")
    shop.allow(manifests.SMALLER_POOL, verification={"watch": "30s"})
    shop.level(1)
    plan = shop.open().proposal().runs()
    shop.alert("PoolEmpty", "pending", on="api")
    status = plan.reaches("Failed", "HarmedOthers")
    assert ("alert PoolEmpty is pending" in status.message, shop.config()) == (True, {"POOL": "40"})


@pytest.mark.parametrize(("stage", "ending"), [("firing", "MadeItWorse"), ("pending", "Healthy")])
def test_a_new_alert_holds_up_a_fix_and_fails_it_if_it_fires(shop, stage, ending):
    shop.alert("DiskFilling")
    plan = shop.trouble(manifests.SMALLER_POOL, verification={"timeout": "8s", "samples": 3, "watch": "1m"}).proposal()
    plan.runs().until(lambda it: it.progress.counts_from)
    shop.alert("Slow", stage)
    shop.level(0)
    status = plan.outcome()
    assert status.reason == ending
    assert stage == "firing" or (status.ended_at - status.progress.counts_from).total_seconds() >= 8


@pytest.mark.contract
@pytest.mark.parametrize("action", [RESTORE, UNDO], ids=["restore", "undo"])
def test_a_fix_that_makes_it_worse_is_reverted_at_once_and_its_errors_are_kept(shop, tmp_path, action):
    (log := tmp_path / "log").touch()
    proven(shop, action, command=following(log), policy={"verification": {"watch": "5s", "timeout": "5m"}})
    breaks(shop, release(shop, "web:2"))
    incident = shop.open()
    plan = incident.proposal().runs()
    shop.log(log, "ERROR column total does not exist")
    shop.level(6)
    status = plan.outcome()
    assert (status.phase, status.reason, shop.container()["image"]) == ("Failed", "MadeItWorse", "web:2")
    assert "errors went from 1 to 6" in status.message
    assert [each.pattern for each in status.new_errors] == ["ERROR column total does not exist"]
    report = incident.reaches("Escalated").postmortem
    assert report.lessons[0].startswith(f"Avoid {action['name']} for this. It did harm")
    assert any("column total" in each for each in report.evidence)


def test_a_good_state_stays_good_when_it_is_put_back_into_trouble(shop):
    proven(shop, RESTORE, policy=PATIENT)
    breaks(shop, release(shop, "web:2"))
    shop.alert("TooManyErrors")
    plan = shop.open().proposal().runs()
    shop.heal(plan)
    assert (plan.outcome().phase, shop.checkpoints()[0].status.verdict) == ("Verified", "Good")
