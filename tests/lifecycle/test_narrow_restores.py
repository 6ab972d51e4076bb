"""A Restore takes back the suspect change and the least that it needs, also where a ConfigMap is shared."""

import pytest

from support import manifests
from support.manifests import RESTART, RESTORE, env, logging
from support.states import PATIENT, breaks, changes, edit, never_again_good, proven, release
from twiceshy.api import annotations


def a_flag_and_then_a_bad_image(shop, **policy):
    proven(shop, RESTORE, config={"FLAG": "off"}, mounted=True, policy=policy)
    never_again_good(shop)
    changes(shop, lambda: edit(shop, FLAG="on"))
    shop.lets_pass(6)
    breaks(shop, release(shop, "web:2"))
    return shop.open()


def test_a_wanted_flag_under_a_bad_image_stays(shop):
    plan = a_flag_and_then_a_bad_image(shop).proposal()
    assert (plan.spec.warnings, "that undoes 1 release" in plan.spec.expected_outcome) == (None, True)
    assert plan.spec.left_in_place == ["state 2 (FLAG off -> on) stays, because it is no suspect"]
    shop.fix(plan)
    assert (shop.config(), shop.container()["image"]) == ({"FLAG": "on"}, "web:1")


def test_once_that_has_failed_the_whole_good_state_is_offered(shop):
    incident = a_flag_and_then_a_bad_image(shop, verification={"timeout": "3s"})
    assert incident.proposal().runs().outcome().phase == "Failed"
    shop.change_policy(verification={"timeout": "1m"})
    plan = incident.proposal(2)
    assert "It takes back 2 changes" in plan.spec.warnings[0]
    shop.fix(plan)
    assert (shop.config(), shop.container()["image"]) == ({"FLAG": "off"}, "web:1")


def test_a_harmless_release_after_the_onset_stays(shop):
    proven(shop, RESTORE, mounted=True, policy=PATIENT)
    breaks(shop, lambda: edit(shop, POOL="4000"))
    shop.lets_pass(6)
    changes(shop, release(shop, "web:2"))
    incident = shop.open()
    shop.fix(incident.proposal())
    assert [each.cause for each in incident.status.diagnosis] == ["ConfigChange"]
    assert (shop.config(), shop.container()["image"]) == ({"POOL": "40"}, "web:2")


@pytest.mark.parametrize(("line", "image"), [("ERROR bad RETRY_LIMIT", "web:2"), ("ERROR out of luck", "web:1")])
def test_changes_that_took_effect_together_are_told_apart_only_by_the_errors(shop, tmp_path, line, image):
    (log := tmp_path / "log").touch()
    proven(shop, RESTORE, config={"RETRY_LIMIT": "1"}, command=manifests.following(log))
    never_again_good(shop)
    edit(shop, RETRY_LIMIT="30")
    shop.until(lambda: shop.checkpoints()[1:], "the edit's Checkpoint")
    breaks(shop, release(shop, "web:2"))
    shop.log(log, line)
    incident = shop.open()
    shop.fix(incident.proposal())
    assert bool(incident.status.diagnosis[0].tied) == (image == "web:1")
    assert (shop.config(), shop.container()["image"]) == ({"RETRY_LIMIT": "1"}, image)


def test_a_return_to_an_earlier_state_can_be_the_cause(shop):
    proven(shop, RESTART, RESTORE, config={"FLAG": "on"}, mounted=True)
    changes(shop, lambda: edit(shop, FLAG="off"))
    shop.state_is("Good", number=2)
    edit(shop, FLAG="on")
    shop.until(lambda: len(shop.checkpoints()[0].status.periods) == 2, "the return")
    shop.state_is("Good", number=1)
    shop.level(1)
    assert [(each.path[-1], each.to) for each in shop.open().proposal().spec.changes] == [("FLAG", "off")]


def test_an_edit_that_a_later_one_took_back_is_not_blamed(shop):
    proven(shop, RESTORE, config={"POOL": "40", "MODE": "a"}, mounted=True, command=logging("ERROR the pool is odd"))
    never_again_good(shop)
    changes(shop, lambda: edit(shop, POOL="4000"))
    changes(shop, lambda: edit(shop, POOL="40", MODE="b"))
    status = shop.open().reaches("Escalated", "NothingBreached")
    assert [(each.state, each.weak) for each in status.diagnosis] == [(3, True)]


def test_a_rejection_is_about_that_change_and_no_other(shop):
    proven(shop, RESTORE, policy=PATIENT | {"limits": {"guesses": 0}})
    breaks(shop, release(shop, "web:2"))
    (first := shop.open()).proposal().annotate(rejected="web:2 must stay")
    first.reaches("Escalated")
    first.annotate(resolved="Later").has("Retained")
    again = shop.open("again")
    assert "web:2 must stay" in again.reaches("Escalated").message
    again.annotate(resolved="It has passed").reaches("Resolved")
    shop.level(0)
    shop.state_is("Good", number=2)
    breaks(shop, lambda: shop.release(env=env(MODE="new")))
    assert shop.open("other").proposal().spec.confidence == "Medium"


def restart_mark(shop, name):
    return shop.spec(name)["template"]["metadata"].get("annotations", {}).get(annotations.RESTART)


def a_shared_edit(shop, **policy):
    """`worker` starts new pods with it, and `idle` does not."""
    shop.deploy(config={"RETRIES": "1"})
    for name in ("web", "worker", "idle"):
        if name != "web":
            shop.deploy(name, reads="web", **manifests.ready_after(3))
        shop.level(0, on=name)
    shop.allow(RESTORE, **policy)
    shop.until(lambda: [each.verdict for each in shop.checkpoints()] == ["Good"] * 3, "three Good states")
    never_again_good(shop)
    shop.lets_pass(4)
    edit(shop, RETRIES="30")
    shop.restart()
    shop.release("worker", env=env(TOUCHED="yes"))
    shop.rolled_out()
    shop.level(1)
    shop.rolled_out("worker")


@pytest.mark.contract
def test_a_restore_of_a_shared_config_map_restarts_each_consumer_that_has_read_the_value(shop):
    a_shared_edit(shop)
    plan = (incident := shop.open()).proposal()
    assert [each.name for each in plan.spec.restarts] == ["worker"]
    assert "It also restarts" in plan.spec.warnings[0]
    shop.fix(plan)
    assert [bool(restart_mark(shop, name)) for name in ("web", "worker", "idle")] == [True, True, False]
    assert len(shop.pods("worker")) == 1
    assert not incident.reaches("Watching").attempts[0].confounded


def test_a_consumer_that_is_only_observed_is_not_restarted_and_nothing_is_learned(shop):
    a_shared_edit(shop, verification={"timeout": "3s"})
    shop.allow(name="brake", mode="Observe", priority=5, selector={"matchLabels": {"app": "worker"}})
    plan = (incident := shop.open()).proposal()
    assert (plan.spec.restarts, "Restart these yourself" in plan.spec.warnings[0]) == (None, True)
    assert plan.runs().outcome().reason == "NotAllRestarted"
    incident.reaches("Escalated")
    incident.has("Retained")
    assert (shop.config(), restart_mark(shop, "worker"), shop.lessons()) == ({"RETRIES": "1"}, None, [])
