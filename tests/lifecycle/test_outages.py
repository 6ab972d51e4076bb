"""Memory or Prometheus is down."""

import pytest

from support.manifests import RESTART, SCALE


@pytest.mark.contract
def test_with_hindsight_down_the_proposal_comes_and_no_lesson_is_lost(shop, without):
    with without("hindsight"):
        incident = shop.trouble({**RESTART, "approval": "Automatic"}, SCALE)
        plan = incident.proposal()
        why = "\n".join(plan.spec.why)
        assert "decided from evidence alone: Hindsight did not answer" in why
        assert "needs approval because memory is down" in why
        incident.has("MemoryAvailable", "False")
        plan.annotate(rejected="No")
        shop.fix(incident.proposal(2))
        incident.reaches("Resolved")
        assert "TWICESHY_HINDSIGHT_URL" in incident.has("Retained", "False").message
        # Status is the outbox, so a new process knows what is still owed.
        with without("operator"):
            pass

    incident.has("Retained")
    incident.has("MemoryAvailable")
    assert shop.lessons() == [("restart", "Rejected"), ("scale", "Worked")]


@pytest.mark.contract
def test_with_prometheus_down_nothing_is_verified_reverted_or_taught(shop, without):
    incident = shop.trouble(SCALE, RESTART, verification={"timeout": "1s"})
    plan = incident.proposal()
    with without("prometheus"):
        status = plan.runs().outcome()
        assert (status.phase, shop.spec()["replicas"]) == ("Inconclusive", 2)
        assert "TWICESHY_PROMETHEUS_URL" in incident.reaches("Escalated").message
    shop.level(0)
    incident.reaches("Resolved", "Recovered")
    incident.has("Retained")
    assert shop.lessons() == []
