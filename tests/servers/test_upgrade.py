"""What a released operator stored is finished and used by today's."""

import pytest

from support import programs
from support.manifests import RESTART, RESTORE, SCALE, SMALLER_POOL, set_pool, signal
from support.release import RELEASES, ROOT, unpack
from support.states import changes, proven
from twiceshy.sandbox.client import until
from twiceshy.state.contents import FINGERPRINT_PREFIX


@pytest.mark.parametrize("commit", RELEASES)
def test_lessons_a_waiting_proposal_and_changes_in_flight_outlive_an_upgrade(shop, new_shop, without, tmp_path, commit):
    release, kubectl = unpack(commit, tmp_path), shop.stack.plane.kubectl
    waits, verifies, watches, misjudged = (new_shop() for _ in range(4))
    has_checkpoints = (release / "crds/checkpoints.yaml").exists()
    with without("operator"):
        kubectl("apply", "-f", release / "crds")
        try:
            with programs.operator(shop.stack, tree=release):
                if has_checkpoints:
                    proven(misjudged, RESTORE, policy={"signals": [], "verification": {"watch": "6s"}})
                    changes(misjudged, lambda: misjudged.release(image="web:2"))
                    misjudged.level(1)
                    blind = misjudged.open(signals=[signal("errors")])
                first = shop.trouble(RESTART, SCALE, SMALLER_POOL)
                first.proposal().annotate(rejected="It only hides the leak", instead="smaller-pool")
                shop.fix(first.proposal(2))
                first.reaches("Resolved", "Fixed")
                first.has("Retained")

                waiting = waits.trouble(SMALLER_POOL)
                # The first release listed no other consumers of a ConfigMap.
                assert waiting.proposal().spec.shared_with == ([] if has_checkpoints else None)
                in_flight = verifies.trouble(set_pool("tiny-pool", 1), verification={"timeout": "5m"})
                in_flight.proposal().runs()
                watched = watches.trouble(SMALLER_POOL, verification={"watch": "10s"})
                watches.fix(watched.proposal())
                watched.reaches("Watching")
                if has_checkpoints:
                    # It took the broken release for Good, and would go back to that from the hotfix.
                    misjudged.state_is("Good", number=2)
                    changes(misjudged, lambda: misjudged.release(image="web:3"))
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

    if has_checkpoints:
        assert "shows a breach of errors" in misjudged.state_is("Bad", number=2).status.message
        blind.annotate(propose="restore").noted("Retried")
        misjudged.fix(blind.proposal(len(blind.reaches("AwaitingApproval").attempts)))
        assert misjudged.container()["image"] == "web:1"
