"""The second incident."""

from typing import get_args

import pytest

from support.manifests import RESTART, SCALE, SMALLER_POOL, UNDO, logging, set_pool
from twiceshy.api.memory import RecordType

REASON = 'Restarting only hides it; see "pool" {{x}} $(y)'


def test_a_failure_a_correction_and_a_success_change_the_answer_on_another_workload(shop):
    incident = shop.trouble(RESTART, SCALE, SMALLER_POOL, verification={"timeout": "1s"})
    incident.proposal().runs()
    rejected = incident.proposal(2)
    shop.change_policy(verification={"timeout": "1m"})
    rejected.annotate(rejected=REASON, instead="smaller-pool")
    shop.fix(incident.proposal(3))
    report = incident.reaches("Resolved").postmortem
    incident.has("Retained")
    assert report.corrections == [f"admin rejected scale and named smaller-pool instead: {REASON}"]
    assert report.successful_remediation == ["smaller-pool (ConfigMap web POOL from 40 to 10)"]
    assert "restart" in report.failed_actions[0]
    assert {record.type for record in shop.records()} == set(get_args(RecordType))
    incident.delete()

    # Other names and numbers throughout.
    shop.deploy("api", config={"POOL": "64"})
    renamed = [{**RESTART, "name": "bounce"}, {**SCALE, "name": "grow"}, set_pool("shrink", 16, "api")]
    shop.change_policy(actions=renamed)
    shop.level(0.9, on="api")
    second = shop.open("again", on="api", summary="Other words entirely")
    spec = second.proposal().spec

    assert (spec.action, spec.without_memory) == ("shrink", "bounce")
    why = "\n".join(spec.why)
    assert REASON in why
    assert f"in {shop.namespace}/trouble" in why
    assert all("a last resort" in each.reason for each in spec.alternatives)
    precedent = next(each for each in second.status.precedents if each.action == "restart")
    assert (precedent.outcome, precedent.note) == ("Failed", "another workload")
    assert "errors is 1 " in precedent.past
    assert "errors is 0.9 " in precedent.present


def test_a_fault_that_returns_in_a_new_incident_makes_the_earlier_fix_a_stopgap(shop):
    first = shop.trouble(RESTART, SCALE)
    plan = first.proposal()
    shop.fix(plan)
    first.reaches("Resolved")
    first.has("Retained")
    assert shop.lessons() == [("restart", "Worked")]

    shop.level(1)
    second = shop.open("again")

    spec = second.proposal().spec
    assert (spec.action, spec.confidence, "restart is a stopgap" in spec.strongest_reason) == (
        "restart",
        "Medium",
        True,
    )
    plan.reaches("Relapsed")
    second.has("Retained")
    assert shop.lessons() == [("restart", "Relapsed")]
    assert "did not last" in first.reaches("Resolved", "Relapsed").message
    assert first.status.attempts[0].outcome == "Relapsed"
    first.has("Retained")
    (runbook,) = (record for record in shop.records() if record.type == "RUNBOOK")
    assert "No step is known to work." in runbook.sentences


def test_a_success_stands_if_only_the_next_incidents_own_action_brought_its_state_back(shop):
    first = shop.trouble(RESTART, UNDO, verification={"timeout": "3s"})
    first.fixed()
    first.has("Retained")
    shop.release(image="web:2")
    shop.rolled_out()
    shop.level(None)

    second = shop.open("again").annotate(propose="undo")
    plan = second.proposal().runs()
    shop.level(1)
    plan.outcome()
    second.annotate(retry="1").until(lambda it: it.evidence.signals[0].state == "Unhealthy")

    assert (second.status.overturned, first.status.reason) == ([], "Fixed")


def test_a_success_stands_if_the_fix_was_taken_away_before_the_fault_returned(shop):
    first = shop.trouble(RESTART, SCALE)
    first.proposal().annotate(rejected="No")
    shop.fix(first.proposal(2))
    first.reaches("Resolved")
    shop.scale(1)
    shop.rolled_out()
    shop.level(1)
    second = shop.open("again")
    assert second.proposal().spec.action == "scale"
    assert not second.status.overturned


def test_the_same_alert_with_other_evidence_is_shown_as_a_look_alike_and_changes_nothing(shop):
    shop.deploy(command=logging("ERROR invoice template is missing a currency"))
    shop.deploy("api", command=logging("ERROR the tax office knows no such customer"))
    shop.allow(RESTART, SCALE)
    shop.level(1)
    shop.level(1, on="api")
    first = shop.open()
    first.proposal().annotate(rejected="No")
    first.proposal(2)

    second = shop.open("other", on="api")

    assert second.proposal().spec.action == "restart"
    assert [(each.weight, "look-alike" in each.note) for each in second.status.precedents] == [(0, True)]


@pytest.mark.contract
def test_lessons_stay_in_their_namespace_and_a_policy_can_turn_memory_off(shop, new_shop):
    first = shop.trouble(RESTART, SCALE)
    first.proposal().annotate(rejected="No")
    first.proposal(2)
    first.delete()
    assert new_shop().trouble(RESTART, SCALE).proposal().spec.action == "restart"
    second = shop.open("again")
    assert second.proposal().spec.action == "scale"

    shop.change_policy(memory={"enabled": False})
    plan = second.annotate(retry="1").proposal(2)

    assert plan.spec.action == "restart"
    plan.annotate(rejected="Still no")
    second.proposal(3)
    second.has("Retained")
    assert shop.lessons() == [("restart", "Rejected")] * 2


def test_asking_for_another_action_teaches_nothing_and_a_typo_costs_nothing(shop):
    incident = shop.trouble(RESTART, SCALE)
    plan = incident.proposal()
    assert "allowed are restart, scale" in incident.annotate(propose="scael").noted("RequestRefused")
    assert plan.status.phase == "Proposed"

    assert incident.annotate(propose="scale").proposal(2).spec.action == "scale"

    incident.annotate(resolved="Gone").reaches("Resolved")
    incident.has("Retained")
    assert (plan.status.phase, shop.lessons()) == ("Withdrawn", [])


def test_an_action_can_be_credited_after_the_incident_is_closed(shop):
    incident = shop.trouble(RESTART, SCALE)
    incident.proposal()
    incident.annotate(resolved="Added a replica by hand").reaches("Resolved")
    incident.annotate(fixed_with="scale").noted("Credited")
    spec = shop.open("again").proposal().spec
    assert spec.action == "scale"
    assert "Added a replica by hand" in "\n".join(spec.why)


@pytest.mark.contract
def test_whoever_restarted_a_release_is_not_named_as_its_releaser(shop):
    shop.deploy()
    shop.release(image="web:2")
    shop.rolled_out()
    began = shop.seconds()
    shop.until(lambda: shop.seconds() > began + 1, "a later second")
    shop.restart()
    shop.rolled_out()
    (release,) = shop.open().until(lambda it: it.evidence).evidence.changes
    assert (release.what, release.by) == ("revision 2", None)
