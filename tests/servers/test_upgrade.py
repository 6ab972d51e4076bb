"""What a released operator stored is finished and used by today's."""

import pytest

from support import programs
from support.manifests import RESTART, SCALE, SMALLER_POOL, set_pool
from support.release import RELEASES, ROOT, unpack
from twiceshy.sandbox.client import until
from twiceshy.workload.contents import FINGERPRINT_PREFIX


@pytest.mark.parametrize("commit", RELEASES)
def test_lessons_a_waiting_proposal_and_changes_in_flight_outlive_an_upgrade(shop, new_shop, without, tmp_path, commit):
    release, kubectl = unpack(commit, tmp_path), shop.stack.plane.kubectl
    waits, verifies, watches = new_shop(), new_shop(), new_shop()
    with without("operator"):
        kubectl("apply", "-f", release / "crds")
        try:
            with programs.operator(shop.stack, tree=release):
                first = shop.trouble(RESTART, SCALE, SMALLER_POOL)
                first.proposal().annotate(rejected="It only hides the leak", instead="smaller-pool")
                shop.fix(first.proposal(2))
                first.reaches("Resolved", "Fixed")
                first.has("Retained")

                waiting = waits.trouble(SMALLER_POOL)
                # Only today's code lists a ConfigMap's other consumers.
                assert waiting.proposal().spec.shared_with is None
                in_flight = verifies.trouble(set_pool("tiny-pool", 1), verification={"timeout": "5m"})
                in_flight.proposal().runs()
                watched = watches.trouble(SMALLER_POOL, verification={"watch": "10s"})
                watches.fix(watched.proposal())
                watched.reaches("Watching")
        finally:
            kubectl("apply", "-f", ROOT / "crds")
        verifies.level(0)

    plan = waiting.proposal()
    waits.fix(plan)
    assert plan.status.origin.found.config_maps["web"].startswith(FINGERPRINT_PREFIX)
    for incident, action in ((waiting, "smaller-pool"), (in_flight, "tiny-pool"), (watched, "smaller-pool")):
        assert len(incident.reaches("Resolved", "Fixed").attempts) == 1
        until(lambda incident=incident, action=action: incident.shop.lessons() == [(action, "Worked")], "the lesson")
        assert incident.shop.writes() == 1

    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "40"}})
    shop.level(1)
    spec = shop.open("again").proposal().spec
    assert spec.action == "smaller-pool"
    assert "It only hides the leak" in " ".join(spec.why)
    # A policy from before gains no action, but its workloads gain a history.
    assert {each.action for each in spec.alternatives} == {"restart", "scale"}
    until(shop.checkpoints, "a Checkpoint")
