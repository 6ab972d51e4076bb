"""A ConfigMap that others consume too, or that does not reach the pods."""

import re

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


@pytest.mark.parametrize("simulation", ["simulated"], indirect=True)
def test_a_config_map_that_a_crowd_consumes_is_ruled_out_with_no_listing(shop, monkeypatch):
    shop.deploy()
    for number in range(40):
        shop.deploy(f"other-{number}", reads="web")
    shop.allow(SMALLER_POOL)
    shop.level(1)
    api, asked = shop.simulation.servers.api, []
    answer = api.answer
    monkeypatch.setattr(api, "answer", lambda *call: asked.append(call[1]) or answer(*call))
    assert "too many to watch" in shop.open().reaches("Escalated", "NoActionLeft").message
    listed = [each for each in asked if re.search(r"/(deployments|pods|replicasets)(\?|$)", each)]
    assert listed
    assert all("labelSelector" in each for each in listed)
