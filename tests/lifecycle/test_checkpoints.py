"""Each state is recorded and put on trial, and a Restore takes back whatever changed."""

import json
from datetime import timedelta

import pytest

from support import manifests
from support.manifests import RESTART, RESTORE, SCALE, UNDO, env, patch
from support.states import PATIENT, breaks, edit, proven, restored
from twiceshy.state.pods import readiness_changed_at

FLAGS = '{\n  "oneClick": false,\n  "darkMode": true,\n  "password": "c0rrect-h0rse"\n}\n'


@pytest.mark.essential
def test_an_edit_of_any_key_is_taken_back_and_the_lesson_carries_to_another(shop):
    proven(shop, RESTART, RESTORE, config={"POOL": "40", "MODE": "fast"}, policy=PATIENT)
    bad = breaks(shop, lambda: (edit(shop, POOL="4000", NEW="1"), shop.restart()))
    assert bad.status.changes[0].details == ["NEW unset -> 1", "POOL 40 -> 4000"]
    spec, status = restored(shop)
    assert [(each.path[-1], each.from_, each.to) for each in spec.changes] == [
        ("NEW", "1", None),
        ("POOL", "4000", "40"),
    ]
    assert shop.config() == {"POOL": "40", "MODE": "fast"}
    assert status.diagnosis[0].cause == "ConfigChange"
    assert any("POOL 40 -> 4000" in line for line in status.postmortem.evidence)

    shop.state_is("Good")
    breaks(shop, lambda: (edit(shop, MODE=None), shop.restart()))
    again = shop.open("again").proposal().spec
    assert [(each.path[-1], each.to) for each in again.changes] == [("MODE", "fast")]
    assert any("restore worked" in line for line in again.why)


@pytest.mark.contract
def test_restarts_replicas_and_unread_keys_make_no_new_state(shop):
    keys = [{"name": "POOL", "valueFrom": {"configMapKeyRef": {"name": "web", "key": "POOL"}}}]
    proven(shop, RESTORE, config={"POOL": "40", "OTHER": "1"}, envFrom=[], env=keys)
    shop.restart()
    shop.scale(2)
    edit(shop, OTHER="2")
    shop.rolled_out()
    shop.release(image="web:2")
    shop.until(lambda: shop.checkpoints()[1:], "a second Checkpoint")
    first, second = shop.checkpoints()
    assert (len(first.status.periods), first.spec.state.config_maps[0].data) == (1, {"POOL": "40"})
    assert second.status.summary == "app.image web:1 -> web:2"
    assert second.latest.by


@pytest.mark.contract
def test_a_rollout_ends_when_its_last_pod_is_ready_and_not_at_the_next_reading(shop):
    shop.level(0)
    shop.deploy()
    shop.allow(RESTORE, verification={"interval": "15s", "timeout": "1m", "watch": "1m"})
    shop.until(shop.checkpoints, "a Checkpoint")
    shop.release(image="web:2", **manifests.ready_after(4))
    ended_at = shop.until(lambda: shop.checkpoints()[1:] and shop.checkpoints()[1].latest.rolled_out_at, "its end")
    (pod,) = (each for each in shop.api.find("Pod") if each["spec"]["containers"][0]["image"] == "web:2")
    assert abs(ended_at - readiness_changed_at(pod)) < timedelta(seconds=2)


def test_a_field_of_a_file_is_restored_beside_a_secret_that_is_never_stored(shop):
    proven(shop, RESTORE, config={"flags.json": FLAGS}, mounted=True, env=env(DB_PASSWORD="hunter2-x"), policy=PATIENT)
    bad = breaks(shop, lambda: edit(shop, **{"flags.json": FLAGS.replace("true", "false")}))
    assert bad.status.changes[0].details == ["flags.json/darkMode true -> false"]
    restored(shop)
    assert shop.config() == {"flags.json": FLAGS}
    stored = json.dumps([shop.api.find(kind) for kind in ("Checkpoint", "Remediation", "Incident", "Event")])
    assert "c0rrect-h0rse" not in stored
    assert "hunter2-x" not in stored


def test_a_secret_that_is_gone_is_not_made_up(shop):
    proven(shop, RESTORE, config={"flags.json": FLAGS}, mounted=True, policy=PATIENT)
    breaks(shop, lambda: edit(shop, **{"flags.json": FLAGS.replace("h0rse", "p0ny")}))
    assert "kept only as a digest" in shop.open().reaches("Escalated", "NoActionLeft").message


@pytest.mark.contract
def test_a_pruned_config_map_is_made_again(shop):
    old, new, data = "web-7b8f5g9c2d", "web-hk4m6t2d85", {"POOL": "40", "DB_PASSWORD": "hunter2-x"}
    shop.api.create(manifests.config_map(old, data))
    proven(shop, UNDO, RESTORE, patch("pool", configMap="web", set={"POOL": "1"}), reads=old, policy=PATIENT)

    def apply_and_prune():
        shop.api.create(manifests.config_map(new, data | {"POOL": "4000"}))
        shop.release(envFrom=[{"configMapRef": {"name": new}}])
        shop.api.delete("ConfigMap", old)

    change = breaks(shop, apply_and_prune).status.changes[0]
    assert (change.what, change.details) == (f"ConfigMap {new} in place of {old}", ["POOL 40 -> 4000"])
    spec, _ = restored(shop)
    assert (shop.config(old), shop.container()["envFrom"]) == (data, [{"configMapRef": {"name": old}}])
    assert {each.action: bool(each.rank) for each in spec.alternatives} == {"undo": False, "pool": True}


@pytest.mark.parametrize("action", [RESTORE, UNDO], ids=["restore", "undo"])
def test_a_bad_hotfix_does_not_lead_back_to_the_bad_release(shop, action):
    proven(shop, action, policy=PATIENT)
    breaks(shop, lambda: shop.release(image="web:2"))
    shop.release(image="web:3")
    shop.until(lambda: shop.checkpoints()[2:], "the hotfix's Checkpoint")
    shop.rolled_out()
    shop.open().fixed()
    assert shop.container()["image"] == "web:1"
    # It was broken before the hotfix, which therefore broke nothing.
    assert shop.checkpoints()[2].latest.reason != "BrokeSignals"


@pytest.mark.contract
def test_a_deployment_that_was_created_again_keeps_its_history(shop):
    secret = env(DB_PASSWORD="hunter2-x")
    proven(shop, UNDO, RESTORE, env=secret, policy=PATIENT)
    shop.api.delete("Deployment", "web")
    shop.until(lambda: not shop.pods() and shop.checkpoints()[0].latest.until, "it to be gone")
    breaks(shop, lambda: shop.deploy(reads="web", image="wbe:1", env=secret))
    restored(shop)
    assert (shop.container()["image"], shop.container()["env"]) == ("web:1", secret)


def test_a_restore_that_fails_is_reverted_and_its_twin_is_not_tried(shop):
    proven(shop, RESTORE, UNDO, RESTART, policy={"verification": {"watch": "5s", "timeout": "3s"}})
    breaks(shop, lambda: shop.release(image="web:2"))
    incident = shop.open()
    status = incident.proposal().runs().outcome()
    assert (status.phase, status.reverted, shop.container()["image"]) == ("Failed", True, "web:2")
    assert incident.proposal(2).spec.action == "restart"
    assert shop.checkpoints()[0].status.verdict == "Good"


def test_a_release_that_passed_its_trial_is_a_weak_suspect(shop):
    proven(shop, RESTORE, UNDO, SCALE)
    shop.release(image="web:2")
    shop.state_is("Good", number=2)
    shop.level(1)
    incident = shop.open(findings=["The request queue is full"])
    assert incident.proposal().spec.action == "scale"
    assert [(each.cause, each.weak) for each in incident.status.diagnosis] == [
        ("Saturation", None),
        ("BadRelease", True),
    ]


def test_with_no_change_nothing_is_restored(shop):
    proven(shop, RESTORE, RESTART)
    shop.level(1)
    spec = shop.open().proposal().spec
    assert (spec.action, spec.alternatives[0].rank) == ("restart", None)


@pytest.mark.contract
def test_an_edited_variable_is_not_judged_until_a_pod_has_read_it(shop):
    proven(shop, RESTORE, RESTART)
    edit(shop, POOL="4000")
    shop.state_is("OnTrial", "WaitingForNewPods", number=2)
    shop.level(1)
    assert shop.open().proposal().spec.action == "restart"
    assert shop.checkpoints()[1].latest.reason == "WaitingForNewPods"


@pytest.mark.contract
def test_a_release_that_never_starts_opens_an_incident_and_is_warned_of_next_time(shop):
    proven(shop, RESTORE, policy={"detect": True})
    shop.release(command=manifests.CRASH)
    incident = shop.incident(shop.state_is("Bad", "NeverReady").latest.incident)
    incident.proposal().approve()
    incident.reaches("Resolved", "Fixed")
    shop.release(command=manifests.CRASH)
    (event,) = shop.until(lambda: shop.api.find("Event", fieldSelector="reason=BadStateReturned"), "a warning")
    assert "never became ready" in event["message"]
    assert incident.name in event["message"]


def test_at_the_default_timings_a_proposal_waits_before_a_two_minute_alert_would_fire(shop):
    proven(shop, RESTORE, policy={"detect": True})
    shop.change_policy(verification={"interval": "30s", "samples": 3, "watch": "30m"})
    shop.release(image="web:2")
    shop.until(lambda: shop.checkpoints()[1:], "its Checkpoint")
    began = shop.seconds()
    shop.level(1)
    name = shop.until(lambda: shop.checkpoints()[1].latest.incident, "an Incident", 150)
    assert shop.incident(name).proposal().read().metadata.creation_timestamp.timestamp() < began + 120


def test_a_good_state_that_breaks_later_is_bad_once_a_persons_revert_has_cured_it(shop):
    proven(shop, RESTORE, config={"MODE": "a", "POOL": "40"}, mounted=True)
    edit(shop, MODE="b", EXTRA="1")
    shop.state_is("Good", number=2)
    shop.level(1)
    incident = shop.open()
    incident.proposal()
    incident.until(lambda it: it.progress.read_at > it.progress.started_at or shop.seconds() > it.since.timestamp() + 3)
    edit(shop, MODE="a", EXTRA=None)
    incident.noted("ChangeNoticed")
    shop.level(0)
    assert incident.reaches("Resolved", "Fixed").action == "restore"
    assert shop.state_is("Bad", number=2).status.reason == "TakenBack"


def test_a_bad_state_that_returns_and_is_taken_back_is_bad_that_time_too(shop):
    proven(shop, RESTORE, config={"MODE": "a"}, mounted=True)
    # Long enough for the two breaches to be told apart.
    shop.change_policy(verification={"watch": "6s"})
    for name in ("first", "again"):
        edit(shop, MODE="b")
        shop.state_is("Good", number=2)
        shop.level(1)
        incident, began = shop.open(name), shop.seconds()
        shop.until(lambda began=began: shop.seconds() > began + 4, "the breach to be in Prometheus's past")
        incident.fixed()
        assert shop.state_is("Bad", number=2).latest.reason == "TakenBack"


def test_a_change_made_while_the_operator_was_down_is_noticed(shop, without):
    proven(shop, RESTORE)
    with without("operator"):
        shop.release(image="web:2")
        shop.rolled_out()
    assert shop.state_is("Good", number=2).latest.by


def test_with_prometheus_down_a_trial_waits(shop, without):
    proven(shop, RESTORE)
    with without("prometheus"):
        shop.release(image="web:2")
        assert "Prometheus did not answer" in shop.state_is("OnTrial", "WaitingForSignals", number=2).status.message
    shop.state_is("Good", number=2)


def test_old_states_go_but_the_last_good_one_stays(shop):
    proven(shop, RESTORE, mounted=True)
    shop.change_policy(verification={"watch": "1h"})
    for number in range(2, 14):
        edit(shop, **{f"KEY_{number}": "on"})
        shop.state_is("OnTrial", number=number)
    shop.until(lambda: [each.spec.number for each in shop.checkpoints()] == [1, *range(4, 14)], "the oldest to go")


def test_a_key_that_a_person_removes_while_a_fix_runs_is_not_recorded_as_twiceshys_change(shop):
    proven(shop, SCALE, config={"POOL": "40", "MODE": "fast"}, mounted=True)
    shop.change_policy(verification={"interval": "20s"})
    shop.level(1)
    (incident := shop.open()).proposal().runs()
    incident.reaches("Remediating")
    edit(shop, MODE=None)
    assert shop.until(lambda: shop.checkpoints()[1:], "its Checkpoint")[0].latest.by is None
