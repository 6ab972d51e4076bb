"""When an action runs with no approval."""

import pytest

from support.manifests import AUTOMATIC, RESTART, SCALE, logging

UNATTENDED = {"approval": "Automatic"}


def test_automatic_runs_by_itself_until_it_has_failed(shop):
    incident = shop.trouble(RESTART | AUTOMATIC, verification={"timeout": "1s"})
    plan = incident.proposal()
    assert plan.outcome().decision.automatic
    assert "annotations" not in plan.raw["metadata"]
    incident.reaches("Escalated")
    incident.delete()

    again = shop.open("again").proposal()

    assert "needs approval because it has failed or been rejected before" in again.spec.why[-1]
    assert (again.status.phase, again.status.decision) == ("Proposed", None)


def test_a_signal_that_only_the_incident_names_cannot_set_off_an_automatic_action(shop):
    shop.deploy()
    shop.allow({**SCALE, "approval": "Automatic"})
    shop.level(0)
    made_up = [{"name": name, "query": "vector(1)", "healthy": {"below": 0.5}} for name in ("errors", "made-up")]
    incident = shop.open(signals=made_up)
    plan = incident.proposal()
    assert [each.name for each in incident.status.evidence.signals if each.state == "Unhealthy"] == ["made-up"]
    assert plan.status.decision is None


def why_it_waits(plan):
    assert (plan.status.reason, plan.status.decision) == ("Proposed", None)
    return plan.spec.why[-1].partition("needs approval because ")[2]


def test_a_guess_waits_for_a_person(shop):
    assert why_it_waits(shop.trouble(RESTART | UNATTENDED).proposal()) == "it is a guess"


def test_an_action_that_someone_asks_for_waits_for_a_person(shop):
    shop.deploy(command=logging("ERROR dial tcp db.example.com:5432: connection refused"))
    shop.allow(RESTART | UNATTENDED)
    shop.level(1)
    incident = shop.open()
    incident.reaches("Escalated")
    assert why_it_waits(incident.annotate(propose="restart").proposal()) == "a person asked for it"


def test_a_retry_does_not_lift_an_approvers_stop(shop):
    incident = shop.trouble(SCALE | {"whenBreached": ["errors"]}, RESTART | AUTOMATIC)
    incident.proposal().annotate(rejected="Leave it to me", stop="true")
    incident.reaches("Escalated", "Stopped")
    assert why_it_waits(incident.annotate(retry="1").proposal(2)) == "a person asked to try again"


def test_an_action_that_an_approver_names_instead_runs_by_itself(shop):
    incident = shop.trouble(SCALE, RESTART | UNATTENDED)
    incident.proposal().annotate(rejected="It is stuck", instead="restart")
    assert incident.proposal(2).status.decision.automatic


def test_a_finding_alone_cannot_set_off_an_automatic_action(shop):
    shop.deploy()
    shop.allow(SCALE | UNATTENDED)
    shop.level(1)
    plan = shop.open(findings=["The request queue is full"]).proposal()
    assert (plan.spec.confidence, why_it_waits(plan)) == ("Medium", "only what the Incident itself says speaks for it")


@pytest.mark.parametrize("other", ["a-first", "z-last"])
def test_a_mode_belongs_to_its_own_policys_actions(shop, other):
    shop.deploy()
    shop.allow(RESTART | AUTOMATIC, mode="Observe")
    shop.allow(name=other)
    shop.level(1)
    incident = shop.open()
    assert incident.reaches("Escalated", "ObserveMode").attempts == []
    shop.api.patch("RemediationPolicy", other, {"spec": {"actions": [SCALE | {"whenBreached": ["errors"]}]}})
    spec = incident.proposal().spec
    assert (spec.action, spec.alternatives[0].reason) == ("scale", "the policy all is in mode Observe")


def test_an_observe_policy_of_higher_priority_holds_every_action_back(shop):
    shop.deploy()
    shop.allow(RESTART | AUTOMATIC)
    shop.allow(name="hands-off", mode="Observe", priority=1)
    shop.level(1)
    assert shop.open().reaches("Escalated", "ObserveMode").attempts == []


def test_a_policy_that_only_adds_a_signal_does_not_replace_the_delivery(shop):
    shop.deploy()
    shop.allow(RESTART | AUTOMATIC, delivery="Git")
    shop.allow(name="a-first")
    shop.level(1)
    assert (shop.open().proposal().spec.delivery, shop.writes()) == ("Git", 0)
