"""Pauses, and the limits on what runs with no approval."""

import pytest

from support import programs
from support.commands import refusal, run, settings_for, twiceshy
from support.manifests import AUTOMATIC, RESTART, SMALLER_POOL
from support.shop import IncidentHandle
from twiceshy.clients.cluster.api import ApiError
from twiceshy.sandbox.client import until


@pytest.mark.own_operator
def test_one_cause_in_sixty_workloads_touches_six_at_most(shop, without):
    names = [f"web-{number}" for number in range(60)]
    for name in names:
        shop.deploy(name, wait=False)
    for name in names:
        shop.rolled_out(name)
    breached = {"name": "errors", "query": "vector(1)", "healthy": {"below": 0.5}}
    shop.allow(RESTART | AUTOMATIC, signals=[breached], verification={"timeout": "1s", "interval": "2s"})
    with without("operator"), programs.operator(shop.stack, NAMESPACES=shop.namespace):
        for name in names:
            shop.open(name, on=name)

        def all_wait_for_a_person():
            plans = [each.get("status", {}) for each in shop.api.find("Remediation")]
            resting = [each for each in plans if each.get("endedAt") or each.get("phase") == "Proposed"]
            return len(resting) == 60 and not any("decision" in each and "endedAt" not in each for each in resting)

        until(all_wait_for_a_person, "automatic actions to stop", 200, every=1)
        touched = [name for name in names if shop.writes(name)]
        assert 3 <= len(touched) <= 6

        waiting = IncidentHandle(shop, next(name for name in names if name not in touched)).proposal()
        assert "needs approval because" in " ".join([waiting.status.message, *waiting.spec.why])
        assert any("3 automatic actions in a row have failed" in str(each) for each in shop.api.find("Remediation"))
        waiting.runs()


def test_a_pause_stops_what_has_not_started_and_lets_a_revert_finish(shop):
    shop.deploy("other")
    shop.level(1, on="other")
    running = shop.trouble(SMALLER_POOL | {"name": "pool"}, RESTART, verification={"timeout": "4s"})
    started = running.annotate(propose="pool").until(lambda it: it.action == "pool")
    plan = running.proposal(len(started.attempts)).runs()
    alice = shop.kubeconfig("alice", "twiceshy-approver")
    assert "To end it: twiceshy resume" in twiceshy(shop, "pause", "Database failover", kubeconfig=alice)

    waiting = shop.open("second", on="other").proposal().approve()
    assert 'by alice: "Database failover"' in waiting.reaches("Proposed", "Paused").message
    assert (plan.outcome().reverted, shop.config(), shop.writes("other")) == (True, {"POOL": "40"}, 0)

    twiceshy(shop, "resume", kubeconfig=alice)
    waiting.until(lambda it: it.intent)


@pytest.mark.alone
def test_a_pause_of_the_whole_cluster_ends_by_itself(shop):
    admin = settings_for(shop.stack)
    shop.deploy()
    shop.allow(RESTART | AUTOMATIC)
    shop.level(1)
    run("pause", "-A", "--for=1h", "Change freeze", **admin)
    try:
        plan = shop.open().proposal()
        assert "paused in every namespace" in plan.reaches("Proposed", "Paused").message
        assert shop.writes() == 0
        run("pause", "-A", "--for=1s", "Nearly over", **admin)
        shop.heal(plan)
        plan.reaches("Verified")
    finally:
        run("resume", "-A", **admin)


def test_only_an_approver_may_pause_or_resume(shop):
    assert "may not pause" in refusal(shop, "pause", "Why", KUBECONFIG=str(shop.kubeconfig("eve", "twiceshy-viewer")))
    shop.kubectl("create", "role", "pauses", "--verb=*", "--resource=pauses")
    shop.kubectl("create", "rolebinding", "pauses", "--role=pauses", "--user=mallory")
    mallory = shop.user("mallory", "twiceshy-viewer")
    twiceshy(shop, "pause", "Change freeze")
    with pytest.raises(ApiError, match="approve"):
        mallory.delete("Pause", "twiceshy")
    with pytest.raises(ApiError, match="approve"):
        mallory.patch("Pause", "twiceshy", {"spec": {"until": "2020-01-01T00:00:00Z"}})
