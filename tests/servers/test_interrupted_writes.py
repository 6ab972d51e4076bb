"""Writes that an admission webhook refuses, or between which the operator is killed."""

import pytest

from support.manifests import RESTART, SCALE, SMALLER_POOL, patch, signal
from support.webhook import intercepting
from twiceshy.sandbox.client import until


@pytest.mark.parametrize("meddled", [False, True])
@pytest.mark.own_operator
def test_a_kill_between_two_writes_does_not_apply_twice(shop, meddled):
    operator = shop.stack.site.servers["operator"]
    plan = shop.trouble(patch("bump", configMap="web", set={"POOL": "10"}, bump=["GENERATION"])).proposal()
    with intercepting(shop, "deployments", operator.stop) as writes:
        plan.approve()
        until(lambda: writes, "the write to the Deployment")
    try:
        half_way = shop.api.get("ConfigMap", "web")
        assert (plan.status.phase, half_way["data"]["POOL"], shop.writes()) == ("Executing", "10", 0)
        if meddled:
            shop.api.patch("ConfigMap", "web", {"data": {"POOL": "77"}})
    finally:
        operator.start().wait()

    if meddled:
        assert (plan.outcome().phase, shop.config(), shop.writes()) == ("Overwritten", {"POOL": "77"}, 0)
    else:
        plan.reaches("Verifying")
        assert (shop.api.get("ConfigMap", "web"), shop.writes()) == (half_way, 1)


@pytest.mark.own_operator
def test_a_config_map_is_restored_if_its_workload_goes_between_two_writes(shop):
    plan = shop.trouble(SMALLER_POOL).proposal()
    operator = shop.stack.site.servers["operator"]
    with intercepting(shop, "deployments", operator.stop) as writes:
        plan.approve()
        until(lambda: writes, "the write to the Deployment")
    shop.api.delete("Deployment", "web")
    operator.start().wait()
    assert (plan.outcome().reason, shop.config()) == ("TargetGone", {"POOL": "40"})


def test_a_refused_dry_run_of_the_last_write_stops_the_first(shop):
    incident = shop.trouble(SMALLER_POOL)
    plan = incident.proposal()
    with intercepting(shop, "deployments", dry_runs=True):
        status = plan.approve().outcome()
    assert (status.phase, status.reason, shop.config()) == ("Blocked", "Denied", {"POOL": "40"})
    assert "change freeze" in incident.reaches("Escalated").message


def test_a_failed_revert_escalates_loudly_and_nothing_more_is_proposed(shop):
    incident = shop.trouble(SCALE, RESTART, signals=[signal("errors"), signal("latency", noData="Healthy")])
    plan = incident.proposal().runs()
    with intercepting(shop, "deployments"):
        shop.level(1, "latency")
        status = incident.reaches("Escalated", "RevertFailed")
    assert "THE REVERT FAILED" in status.message
    assert "It should hold: Deployment web replicas=1" in plan.status.message
    assert len(status.attempts) == 1
