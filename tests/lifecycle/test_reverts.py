"""A person asks to take a mitigation back."""

import pytest

from support import manifests
from support.commands import twiceshy
from support.manifests import CRASH, MORE_MEMORY, RESTART, SCALE, SMALLER_POOL, UNDO


def test_a_revert_waits_for_approval_restores_the_value_and_teaches_nothing(shop):
    incident = shop.trouble(SMALLER_POOL | {"approval": "Automatic"})
    plan = incident.proposal()
    shop.heal(plan)
    incident.reaches("Resolved")
    pods = {pod["metadata"]["name"] for pod in shop.pods()}

    revert = incident.revert_of(plan)
    assert [(each.from_, each.to) for each in revert.spec.changes] == [("10", "40")]
    assert incident.revert_of(plan, "@again").name == revert.name
    assert (revert.status.phase, revert.status.decision, shop.config()) == ("Proposed", None, {"POOL": "10"})
    assert revert.approve().outcome().phase == "Verified"
    incident.noted("TakenBack")
    assert shop.config() == {"POOL": "40"}
    assert not pods & {pod["metadata"]["name"] for pod in shop.pods()}
    assert plan.status.reverted
    assert (incident.status.phase, len(incident.status.attempts)) == ("Resolved", 1)
    assert "taken back already" in incident.ask_to_revert(f"{plan.name}@once-more").message
    incident.has("Retained")
    assert shop.lessons() == [("smaller-pool", "Worked")]
    shop.until(lambda: not revert.read().metadata.finalizers, "the finalizer to go")


def test_a_revert_that_brings_the_fault_back_puts_the_mitigation_back(shop):
    incident = shop.trouble(SCALE)
    plan = incident.fixed()
    shop.change_policy(verification={"samples": 4})
    revert = incident.revert_of(plan).runs()
    shop.level(1)
    assert (revert.outcome().phase, revert.status.reverted) == ("Failed", True)
    assert "put back" in incident.noted("RevertUnverified")
    if hasattr(shop, "stack"):
        shown = twiceshy(shop, "show", incident.name)
        assert ("was not reverted" in shown, "Unhealthy" in shown) == (True, False)
    assert (shop.spec()["replicas"], plan.status.reverted) == (2, None)
    assert shop.lessons() == [("scale", "Worked")]


def test_a_kept_failure_is_reverted_while_the_incident_is_open_and_is_not_taken_for_a_persons_fix(shop):
    incident = shop.trouble(SMALLER_POOL | {"onFailure": "Keep"}, verification={"timeout": "1s"})
    plan = incident.proposal().approve()
    incident.reaches("Escalated", "NoActionLeft")
    ended = incident.revert_of(plan).approve().outcome()
    assert (ended.phase, ended.reason, shop.config()) == ("Inconclusive", "StillBreached", {"POOL": "40"})
    incident.noted("RevertUnverified")
    shop.level(0)
    assert [each.outcome for each in incident.reaches("Resolved").attempts] == ["Failed"]


@pytest.mark.parametrize(
    "action",
    [UNDO, MORE_MEMORY, manifests.patch("quiet", container="app", set={"LOUD": "no"})],
    ids=lambda it: it["name"],
)
@pytest.mark.contract
def test_each_change_of_the_template_is_taken_back_exactly(shop, action):
    shop.deploy(resources={"limits": {"memory": "64Mi"}})
    shop.release(image="web:2")
    shop.rolled_out()
    before = shop.container()
    shop.allow(action)
    shop.level(1)
    plan = (incident := shop.open()).fixed()
    assert shop.container() != before
    assert incident.revert_of(plan).approve().outcome().phase == "Verified"
    assert shop.container() == before


def test_the_release_that_was_undone_is_undone_again_if_it_still_crashes(shop):
    shop.deploy()
    shop.release(command=CRASH)
    shop.container_shows(lambda it: it["restartCount"])
    shop.allow(UNDO, signals=[])
    incident = shop.open()
    incident.proposal().approve()
    incident.reaches("Resolved")
    assert incident.revert_of(incident.proposal()).approve().outcome().phase == "Failed"
    assert shop.container()["command"] == manifests.IDLE


def test_a_revert_runs_only_as_it_was_approved_and_as_the_policy_delivers(shop):
    incident = shop.trouble(SMALLER_POOL)
    plan = incident.fixed()
    assert "that ran are" in incident.ask_to_revert("another").message

    assert incident.revert_of(plan).annotate(rejected="Not yet").outcome().phase == "Rejected"
    waiting = incident.revert_of(plan, "@2")
    shop.change_policy(mode="Observe")
    assert "Observe" in waiting.approve().outcome().message
    shop.change_policy(mode="Remediate", delivery="Git")
    assert "reverse-patch" in incident.ask_to_revert(f"{plan.name}@3").message
    shop.change_policy(delivery="Direct")
    waiting = incident.revert_of(plan, "@4")
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "25"}})
    assert waiting.approve().outcome().reason == "Stale"
    assert shop.config() == {"POOL": "25"}
    assert shop.lessons() == [("smaller-pool", "Worked")]


def test_an_incident_that_a_failed_revert_causes_neither_disproves_the_fix_nor_credits_anyone(shop):
    incident = shop.trouble(SMALLER_POOL)
    plan = incident.fixed()
    shop.change_policy(verification={"samples": 6})
    revert = incident.revert_of(plan).runs()
    shop.level(1)
    during = shop.open("during")
    during.until(lambda it: it.baseline, "a baseline")
    assert revert.outcome().phase == "Failed"
    shop.level(0)
    assert [each.action for each in during.reaches("Resolved", "Recovered").attempts if not each.remediation] == []

    shop.level(1)
    assert shop.open("after").reaches("Escalated", "NoActionLeft").overturned == []
    assert shop.lessons() == [("smaller-pool", "Worked")]


def test_no_revert_disturbs_another_incidents_fix_while_that_is_being_proven(shop):
    incident = shop.trouble(SMALLER_POOL, SCALE)
    plan = incident.fixed()
    waiting = incident.revert_of(plan)
    shop.change_policy(verification={"watch": "1h"})
    shop.level(1)
    second = shop.open("second")
    shop.fix(second.proposal())
    second.reaches("Watching")
    assert "being proven in second" in waiting.approve().outcome().message
    assert "being proven in second" in incident.ask_to_revert(f"{plan.name}@again").message
    assert shop.config() == {"POOL": "10"}


def test_a_revert_leaves_a_config_map_that_a_stranger_has_come_to_consume(shop):
    incident = shop.trouble(SMALLER_POOL, selector={"matchLabels": {"app": "web"}})
    plan = incident.fixed()
    shop.deploy("batch", reads="web", wait=False)
    assert "Deployment batch also consumes" in incident.ask_to_revert(plan.name).message


def test_a_breach_after_a_revert_counts_against_it_if_the_signal_could_not_be_read_before(shop):
    incident = shop.trouble(SCALE)
    plan = incident.fixed()
    shop.level(None)
    shop.change_policy(verification={"timeout": "5s"})
    revert = incident.revert_of(plan).runs()
    shop.level(1)
    assert (revert.outcome().phase, shop.spec()["replicas"]) == ("Failed", 2)


def test_a_restart_has_nothing_to_take_back(shop):
    incident = shop.trouble(RESTART)
    assert "nothing to take back" in incident.ask_to_revert(incident.fixed().name).message
