"""When an action runs with no approval."""

from support.manifests import RESTART, SCALE

AUTOMATIC = {**RESTART, "approval": "Automatic"}


def test_automatic_runs_by_itself_until_it_has_failed(shop):
    incident = shop.trouble(AUTOMATIC, verification={"timeout": "1s"})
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
