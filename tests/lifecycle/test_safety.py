"""The rules of acting safely."""

import pytest

from support import manifests
from support.manifests import RESTART, SCALE, SMALLER_POOL, patch, set_pool, signal
from support.shop import RemediationHandle


def approved_copy(plan, name):
    raw = plan.raw
    metadata = {"name": name, "annotations": {"twiceshy.io/approved": "true"}}
    return {"apiVersion": raw["apiVersion"], "kind": "Remediation", "metadata": metadata, "spec": raw["spec"]}


@pytest.mark.contract
def test_a_copied_remediation_never_runs_not_even_under_the_same_name(shop):
    incident = shop.trouble(SCALE)
    plan = incident.proposal()
    shop.api.create(approved_copy(plan, "copy"))
    assert RemediationHandle(shop, "copy").outcome().reason == "NotProposed"

    swapped = approved_copy(plan, plan.name)
    plan.delete()
    shop.api.create(swapped)

    assert plan.outcome().reason == "NotProposed"
    incident.reaches("Escalated", "Dropped")
    assert shop.writes() == 0


def test_an_action_removed_from_the_policy_does_not_run(shop):
    incident = shop.trouble(SCALE, RESTART)
    plan = incident.proposal()
    shop.change_policy(actions=[RESTART])
    status = plan.approve().outcome()
    assert (status.phase, status.reason, shop.writes()) == ("Blocked", "NotInPolicy", 0)
    assert incident.proposal(2).spec.action == "restart"


def test_a_stale_plan_is_proposed_afresh_three_times_at_most(shop):
    incident = shop.trouble(SMALLER_POOL)
    changes = [
        {"actions": [set_pool("smaller-pool", 11)]},
        {"signals": [signal("errors", healthy={"below": 0.6})]},
        {"actions": [{**SCALE, "name": "smaller-pool"}]},
        {"actions": [{**SCALE, "name": "smaller-pool", "onFailure": "Keep"}]},
    ]
    for number, change in enumerate(changes, 1):
        plan = incident.proposal(number)
        shop.change_policy(**change)
        assert plan.approve().outcome().reason == "Stale"
    incident.reaches("Escalated", "KeepsChanging")
    assert (shop.writes(), shop.config()) == (0, {"POOL": "40"})


@pytest.mark.contract
def test_an_approval_is_not_for_a_later_workload_of_the_same_name(shop):
    plan = shop.trouble(SCALE).proposal()
    shop.api.delete("Deployment", "web")
    shop.deploy(reads="web")
    assert (plan.approve().outcome().phase, shop.writes()) == ("Withdrawn", 0)


@pytest.mark.contract
def test_a_deleted_remediation_stays_until_its_change_has_settled(shop):
    incident = shop.trouble(SCALE, verification={"timeout": "2s"})
    plan = incident.proposal().runs()
    incident.delete()
    shop.until(lambda: not shop.api.find("Remediation"), f"{plan.name} to go")
    assert shop.spec()["replicas"] == 1
    assert shop.until(shop.lessons, "the lesson") == [("scale", "Failed")]


def test_a_second_incident_attaches_and_ends_with_the_first(shop):
    first = shop.trouble(SCALE)
    plan = first.proposal()
    second = shop.open("also")
    assert second.until(lambda it: it.attached_to).attached_to == "trouble"

    shop.fix(plan)

    second.reaches("Resolved", "Attached")
    assert len(shop.api.find("Remediation")) == 1


@pytest.mark.contract
def test_one_remediation_has_a_shared_config_map_at_a_time(shop):
    shop.deploy()
    shop.deploy("worker", reads="web")
    shop.allow(SMALLER_POOL, patch("other", configMap="web", set={"OTHER": "1"}))
    shop.level(1)
    shop.level(1, on="worker")
    first, incident = shop.open().proposal().runs(), shop.open("worker", on="worker")
    second = incident.proposal().approve()

    assert first.name in second.reaches("Proposed", "WaitingForLock").message
    assert "OTHER" not in shop.config()
    shop.level(0)
    began_at = second.reaches("Verifying").intent.at
    # The first may have ended a second time since, when its watch saw the other's change.
    assert began_at >= first.status.progress.read_at
    assert first.status.progress.healthy == 2


def test_limits_survive_a_restart_and_the_deletion_of_objects(shop, without):
    incident = shop.trouble(RESTART, SCALE, limits={"attempts": 1, "actionsPerHour": 1}, verification={"timeout": "1s"})
    incident.proposal().runs()
    incident.reaches("Escalated", "AttemptLimit")
    with without("operator"):
        incident.delete()
    assert "the next may run at" in shop.open("again").reaches("Escalated", "RateLimit").message


def test_a_config_map_is_patched_only_if_it_is_ours_alone_and_would_change(shop):
    shop.deploy()
    shop.deploy("stranger", reads="web")
    shop.api.create(manifests.config_map("unrelated", {"POOL": "40"}))
    actions = [SMALLER_POOL, set_pool("unrelated", 10, "unrelated")]
    shop.allow(*actions, selector={"matchLabels": {"app": "web"}})
    shop.level(1)
    incident = shop.open()
    shared, unrelated = (each.reason for each in incident.reaches("Escalated", "NoActionLeft").alternatives)
    assert "Deployment stranger also consumes ConfigMap web" in shared
    assert "does not consume ConfigMap unrelated" in unrelated

    shop.change_policy(selector={"matchLabels": None}, actions=[set_pool("same", 40)])

    incident.until(lambda it: "same: already applied" in it.message)


def test_overlapping_policies_merge_and_the_higher_priority_wins_a_clash(shop):
    shop.deploy()
    shop.allow(set_pool("pool", 5), RESTART, name="a-low")
    shop.allow(set_pool("pool", 20), name="b-high", priority=1, signals=[])
    shop.level(1)
    spec = shop.open().proposal().spec
    assert (spec.changes[0].to, spec.alternatives[0].action) == ("20", "restart")
    assert [each.name for each in spec.verification.signals] == ["errors"]
