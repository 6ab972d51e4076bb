"""The HPA has no metrics here, so it only keeps replicas within its bounds."""

import pytest

from support.manifests import SCALE, SMALLER_POOL, autoscaler

HPA = "HorizontalPodAutoscaler"


def bounds(shop):
    spec = shop.api.get(HPA, "web")["spec"]
    return spec["minReplicas"], spec["maxReplicas"]


def scale_and_see(shop, replicas, result, manager="kubectl"):
    shop.scale(replicas, by=manager)
    shop.until(lambda: shop.spec()["replicas"] == result, f"{result} replicas")


@pytest.mark.contract
def test_a_scale_up_holds_where_setting_replicas_would_not(shop):
    shop.deploy()
    shop.api.create(autoscaler(1, 1))
    scale_and_see(shop, 2, result=1)
    shop.rolled_out()
    shop.allow({**SCALE, "scale": {"by": 5, "max": 2}})
    shop.level(1)
    incident = shop.open()
    plan = incident.proposal()
    assert [str(each) for each in plan.spec.changes] == [
        f"{HPA} web minReplicas from 1 to 2",
        f"{HPA} web maxReplicas from 1 to 2",
    ]
    shop.fix(plan)
    incident.reaches("Resolved", "Fixed")
    assert (bounds(shop), len(shop.pods())) == ((2, 2), 2)
    scale_and_see(shop, 1, result=2)


def test_a_failed_scale_up_restores_the_bounds(shop):
    shop.api.create(autoscaler(1, 10))
    incident = shop.trouble(SCALE, verification={"timeout": "1s"})
    plan = incident.proposal()
    assert [each.path[-1] for each in plan.spec.changes] == ["minReplicas"]
    status = plan.approve().outcome()
    assert (status.phase, status.reverted, bounds(shop)) == ("Failed", True, (1, 10))


def test_bounds_that_someone_sets_back_are_overwritten(shop):
    shop.api.create(autoscaler(1, 10))
    plan = shop.trouble(SCALE).proposal().runs()
    shop.api.patch(HPA, "web", {"spec": {"minReplicas": 1}})
    assert "kubectl changed the autoscaler's bounds from [2, 10] to [1, 10]" in plan.outcome().message


@pytest.mark.contract
def test_an_autoscaler_at_work_overwrites_no_fix_but_may_be_what_healed_it(shop):
    shop.api.create(autoscaler(1, 10))
    incident = shop.trouble(SMALLER_POOL)
    plan = incident.proposal().runs()
    scale_and_see(shop, 2, result=2, manager="kube-controller-manager")
    shop.heal(plan)
    incident.reaches("Resolved", "Recovered")
    incident.has("Retained")
    assert (plan.status.phase, shop.lessons()) == ("Verified", [])


def test_a_fix_does_not_fail_for_pods_that_the_autoscaler_took_away(shop):
    shop.deploy(replicas=2)
    shop.api.create(autoscaler(1, 10))
    shop.allow(SMALLER_POOL, verification={"timeout": "4s"})
    shop.level(1)
    plan = shop.open().proposal().runs()
    scale_and_see(shop, 1, result=1, manager="kube-controller-manager")
    assert plan.outcome().phase == "Overwritten"


def test_a_scale_plan_outlasts_the_autoscaler_s_moves_under_any_name(shop):
    shop.api.create(autoscaler(1, 10))
    incident = shop.trouble({**SCALE, "scale": {"by": 2, "max": 5}}, verification={"samples": 4})
    plan = incident.proposal()
    shop.scale(2, by="k3s")
    plan.runs()
    assert bounds(shop) == (3, 10)
    shop.until(lambda: shop.spec()["replicas"] == 3, "the new least")
    shop.scale(4, by="k3s")
    shop.level(0)
    assert plan.outcome().phase == "Verified"
