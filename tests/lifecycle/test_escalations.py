"""Incidents that cannot be worked on as they are."""

from support.manifests import RESTART


def test_a_missing_target_and_a_missing_policy_are_said_and_clear_by_themselves(shop):
    case = shop.open()
    assert "Deployment web does not exist" in case.reaches("Escalated", "TargetMissing").message
    shop.deploy()
    assert "its labels: app=web" in case.reaches("Escalated", "NoPolicy").message
    shop.level(1)
    shop.allow(RESTART)
    assert case.proposal().spec.action == "restart"


def test_an_incident_with_no_target_waits_for_a_person(shop):
    case = shop.open(on=None)
    case.reaches("Escalated", "NoTarget")
    assert case.annotate(resolved="Done").reaches("Resolved").postmortem.root_cause == ["Nothing was recorded."]
