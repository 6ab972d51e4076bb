"""Incidents that cannot be worked on as they are."""

from support import manifests
from support.manifests import RESTART


def test_a_missing_target_and_a_missing_policy_are_said_and_clear_by_themselves(shop):
    incident = shop.open()
    assert "Deployment web does not exist" in incident.reaches("Escalated", "TargetMissing").message
    shop.deploy()
    assert "its labels: app=web" in incident.reaches("Escalated", "NoPolicy").message
    shop.level(1)
    shop.allow(RESTART)
    assert incident.proposal().spec.action == "restart"


def test_an_incident_with_no_target_waits_for_a_person(shop):
    incident = shop.open(on=None)
    incident.reaches("Escalated", "NoTarget")
    assert incident.annotate(resolved="Done").reaches("Resolved").postmortem.evidence == ["Nothing was recorded."]


def test_a_target_that_appears_and_is_changed_while_it_starts_is_worked_on(shop):
    shop.allow(RESTART)
    shop.level(0)
    incident = shop.open()
    incident.reaches("Escalated", "TargetMissing")
    shop.deploy(wait=False, **manifests.ready_after(6))
    incident.until(lambda it: it.baseline)
    shop.release(image="web:2")
    incident.reaches("Resolved")
