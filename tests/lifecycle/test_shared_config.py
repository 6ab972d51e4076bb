"""A ConfigMap that others consume too, or that does not reach the pods."""

import pytest

from support.manifests import SMALLER_POOL, env


@pytest.mark.parametrize("while_watching", [False, True])
def test_harm_to_another_consumer_of_the_config_map_fails_the_fix(shop, while_watching):
    shop.deploy()
    shop.deploy("worker", reads="web")
    shop.allow(SMALLER_POOL, verification={"watch": "1m"})
    shop.level(1)
    shop.level(0, on="worker")
    incident = shop.open()
    plan = incident.proposal()
    assert [str(each) for each in plan.spec.shared_with] == ["Deployment worker"]
    if while_watching:
        shop.fix(plan)
        incident.reaches("Watching")
    else:
        plan.runs()
    shop.level(1, on="worker")
    status = plan.reaches("Failed", "HarmedOthers")
    assert (status.reverted, shop.config()) == (True, {"POOL": "40"})
    assert "it harmed Deployment worker" in status.message
    shop.until(lambda: shop.lessons() == [("smaller-pool", "Failed")], "the lesson")


def test_a_consumer_that_the_approver_was_not_told_of_makes_the_plan_stale(shop):
    plan = shop.trouble(SMALLER_POOL).proposal()
    shop.deploy("worker", reads="web")
    assert "Deployment worker now shares" in plan.approve().reaches("Withdrawn", "Stale").message


def test_a_key_that_the_container_overrides_is_not_patched(shop):
    shop.deploy(env=env(POOL="40"))
    shop.allow(SMALLER_POOL)
    shop.level(1)
    assert "sets POOL in its own env" in shop.open().reaches("Escalated", "NoActionLeft").message
