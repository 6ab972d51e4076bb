"""With `delivery: Git`, where the test plays the GitOps tool."""

from datetime import timedelta

from support.manifests import SCALE, SMALLER_POOL, env


def test_values_that_no_pod_has_read_are_not_verified_and_a_release_beside_them_takes_the_credit(shop):
    incident = shop.trouble(SMALLER_POOL, delivery="Git")
    plan = incident.proposal()
    shop.restart()
    plan.until(lambda it: it.stale_revision)
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "10"}})
    plan.reaches("Proposed", "WaitingForNewPods")
    shop.release(image="web:2")
    shop.heal(plan)
    assert "not credited, because other changes arrived" in plan.reaches("Verified").message


def test_a_revert_through_git_must_reach_the_pods_before_any_incident_goes_on(shop):
    incident = shop.trouble(SMALLER_POOL, SCALE, delivery="Git", verification={"timeout": "1s"})
    plan = incident.proposal()
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "10"}})
    shop.release(env=env(ROLL="1"))
    incident.reaches("Escalated", "AwaitingRevert")
    assert shop.open("another").until(lambda it: it.attached_to)
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "40"}})
    incident.until(lambda it, before=incident.status.next_look: it.next_look > before + timedelta(seconds=1.5))
    assert (incident.status.reason, plan.status.reverted) == ("AwaitingRevert", None)
    shop.release(env=env(ROLL="2"))
    assert plan.until(lambda it: it.reverted)


def test_the_revert_of_a_failed_fix_is_no_rival_of_the_next(shop):
    incident = shop.trouble(SMALLER_POOL, SCALE, delivery="Git", verification={"timeout": "1s"})
    incident.proposal()
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "10"}})
    shop.release(env=env(ROLL="1"))
    incident.reaches("Escalated", "AwaitingRevert")
    shop.change_policy(verification={"timeout": "1m"})
    shop.lets_pass(2)
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "40"}})
    shop.restart()
    second = incident.proposal(2)
    shop.scale(2)
    assert "Edit" not in [each.kind for each in second.until(lambda it: it.intent).intent.rivals or ()]
