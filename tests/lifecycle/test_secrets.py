"""Nothing that twiceshy stores shows a password, or lets a reader test a guess of one."""

import json

import pytest

from support import manifests
from support.manifests import RESTART, RESTORE, SCALE, UNDO, env, patch
from twiceshy.actions.mitigations import still_applied
from twiceshy.api import annotations
from twiceshy.api.base import digest
from twiceshy.api.remediation import Remediation
from twiceshy.report.patches import patches
from twiceshy.state import contents
from twiceshy.state.contents import contents_of
from twiceshy.state.live import Live
from twiceshy.state.revisions import Revision
from twiceshy.state.sealing import Sealer
from twiceshy.state.templates import content_hash, exact_hash, template_of

SENTINEL = "sentinel monitor main cache 6379 2\nsentinel auth-pass main plumtree\n"
FILES = {"sentinel.conf": SENTINEL, "start.sh": "#!/bin/sh\n./login ann peartree\n"}
PATIENT = {"verification": {"watch": "5s"}}
PASSWORD = "Summer2026"


def proven(shop, *actions, **deployment):
    shop.level(0)
    shop.deploy(**deployment)
    shop.allow(*actions, **PATIENT)
    shop.state_is("Good")


def breaks(shop, change):
    change()
    shop.until(lambda: shop.checkpoints()[1:], "a new Checkpoint")
    shop.level(1)
    return shop.state_is("Bad")


def edit(shop, **data):
    shop.api.patch("ConfigMap", "web", {"data": data})


def stored(shop):
    found = [shop.api.find(kind) for kind in ("Checkpoint", "Remediation", "Incident", "Event")]
    return json.dumps([found, [each.to_json() for each in shop.records()]])


def as_a_viewer_reads_it(shop):
    """Who may read the workload, but not the salt."""
    revisions = sorted(map(Revision.of, shop.api.find("ReplicaSet")), key=lambda each: -each.number)
    return Live(shop.api.get("Deployment", "web"), revisions).having(shop.api.get("ConfigMap", "web"))


def test_an_edit_beside_passwords_that_stand_by_position_is_taken_back(shop):
    proven(shop, RESTORE, config=FILES, mounted=True)
    bad = breaks(shop, lambda: edit(shop, **{"sentinel.conf": SENTINEL.replace("6379", "6380")}))
    assert "cache 6379 2 -> sentinel monitor main cache 6380 2" in bad.status.changes[0].details[0]
    plan = shop.open().fixed()
    assert shop.config() == FILES
    assert "tree" not in stored(shop)
    assert list(still_applied([plan.read()], as_a_viewer_reads_it(shop))) == [plan.name]


def test_a_file_that_is_not_understood_is_not_made_up(shop):
    proven(shop, RESTORE, config=FILES, mounted=True)
    breaks(shop, lambda: edit(shop, **{"start.sh": "#!/bin/sh\n./login bo peartree\n"}))
    assert "kept only as a digest" in shop.open().reaches("Escalated", "NoActionLeft").message
    assert "tree" not in stored(shop)


def test_a_password_that_a_person_changes_to_fix_it_is_not_remembered(shop):
    shop.deploy(config={"app.yaml": "users:\n  ann: plumtree\n"}, mounted=True)
    shop.allow(RESTART)
    shop.level(1)
    incident = shop.open()
    incident.proposal()
    edit(shop, **{"app.yaml": "users:\n  ann: peartree\n"})
    assert "users.ann was changed" in incident.noted("ChangeNoticed")
    shop.level(0)
    incident.reaches("Resolved")
    incident.has("Retained")
    assert "tree" not in stored(shop)


def guessable(shop):
    """Every digest that someone could make from the right guess, the rest of the objects and their UIDs."""
    config_map, owners = shop.api.get("ConfigMap", "web"), [*shop.api.find("ReplicaSet"), *shop.api.find("Deployment")]
    contents = contents_of(config_map)
    found = {hashed(template_of(each)) for each in owners for hashed in (exact_hash, content_hash)}
    found |= {contents.fingerprint[2:], *(each.value[1:] for each in contents.settings if each.value[0] == "#")}
    salts = ["", *(each["metadata"]["uid"] for each in (config_map, *owners))]
    return found | {digest(PASSWORD), *(Sealer(salt, ()).whole(PASSWORD) for salt in salts)}


@pytest.mark.parametrize(
    "action", [RESTORE, UNDO, patch("mode", container="app", set={"MODE": "safe"})], ids=lambda it: it["name"]
)
def test_no_digest_confirms_a_guess(shop, action):
    checksum = digest(PASSWORD, 64)
    secrets = env(DB_PASSWORD=PASSWORD, CONFIG_CHECKSUM=checksum)
    proven(shop, action, config={"API_TOKEN": PASSWORD}, env=secrets)
    breaks(shop, lambda: shop.release(image="web:2", env=env(CONFIG_CHECKSUM=checksum[::-1])))
    incident = shop.open()
    plan = incident.proposal()
    waiting = stored(shop)
    shop.fix(plan)
    incident.reaches("Resolved", "Fixed")
    incident.has("Retained")
    everything = waiting + stored(shop)
    assert shop.lessons() == [(action["name"], "Worked")]
    assert [each for each in guessable(shop) if each in everything] == []


def test_someone_who_may_not_read_the_salt_can_still_export_and_list_an_undo(shop):
    proven(shop, UNDO, env=env(DB_PASSWORD=PASSWORD))
    breaks(shop, lambda: shop.release(image="web:2"))
    incident = shop.open()
    plan = incident.proposal()
    (exported,) = patches(as_a_viewer_reads_it(shop), plan.spec.changes)
    assert exported["spec"]["template"]["spec"]["containers"] == [{"name": "app", "image": "web:1"}]
    incident.fixed()
    ran = [Remediation.model_validate(plan.raw)]
    assert list(still_applied(ran, as_a_viewer_reads_it(shop))) == [plan.name]
    shop.release(image="web:3")
    assert not still_applied(ran, as_a_viewer_reads_it(shop))


def test_a_checksum_that_no_revision_has_any_more_does_not_stop_a_restore(shop):
    def deploy(image, checksum):
        workload = manifests.workload(image=image)
        workload["spec"]["template"]["metadata"]["annotations"] = {"checksum/secret": digest(checksum, 64)}
        shop.api.create(workload)

    shop.level(0)
    shop.api.create(manifests.config_map("web", {"POOL": "40"}))
    deploy("web:1", PASSWORD)
    shop.allow(RESTORE, **PATIENT)
    shop.state_is("Good")
    shop.api.delete("Deployment", "web")
    shop.until(lambda: not shop.pods() and shop.checkpoints()[0].latest.until, "it to be gone")
    breaks(shop, lambda: deploy("web:2", "another"))
    shop.open().fixed()
    assert (shop.container()["image"], shop.spec()["template"]["metadata"].get("annotations")) == ("web:1", None)
    assert digest(PASSWORD) not in stored(shop)


@pytest.mark.parametrize("is_deleted", [False, True], ids=["running", "deleted"])
def test_checkpoints_of_an_earlier_release_are_cleaned_and_can_be_restored(shop, simulation, monkeypatch, is_deleted):
    if not simulation:
        pytest.skip("tests/servers/test_secrets_upgrade.py runs the earlier release itself")
    files = FILES | {"start.sh": "#!/bin/sh\nexport DB_PASSWORD=hunter2-x\n./login ann peartree\n"}
    with monkeypatch.context() as earlier:
        earlier.setattr("twiceshy.state.sealing.hidden_in", lambda *_: [])
        earlier.setattr("twiceshy.masking.positions.find", lambda *_: [])
        earlier.setattr(contents, "_study", contents._study.__wrapped__)
        earlier.setattr("twiceshy.controllers.checkpointing.SEALING", {})
        earlier.setattr("twiceshy.controllers.checkpoint_upgrade.is_stale", lambda _: False)
        proven(shop, RESTORE, config=files, mounted=True)
        breaks(shop, lambda: edit(shop, **{"sentinel.conf": SENTINEL.replace("6379", "6380")}))
        assert "plumtree" in stored(shop) and "peartree" in stored(shop)
        before = [(each.name, each.status.verdict, each.status.summary) for each in shop.checkpoints()]
    with simulation.without("operator"):
        if is_deleted:
            shop.api.delete("Deployment", "web")
    shop.until(lambda: "tree" not in stored(shop), "the cleaning")
    assert all(annotations.SEALING in each["metadata"]["annotations"] for each in shop.api.find("Checkpoint"))
    assert [(each.name, each.status.verdict, each.status.summary) for each in shop.checkpoints()] == before
    if is_deleted:
        shop.deploy(reads="web", mounted=True)
    incident = shop.open()
    incident.annotate(propose="restore")
    incident.fixed()
    assert (shop.config(), len(shop.checkpoints())) == (files, 2)


def test_a_lesson_with_bare_digests_is_still_known_as_being_about_this_very_state(shop, simulation, monkeypatch):
    if not simulation:
        pytest.skip("only the simulation's operator can be made to store bare digests")
    with monkeypatch.context() as earlier:
        earlier.setattr("twiceshy.evidence.salted_reading.with_salt", lambda live, _: live)
        first = shop.trouble(RESTART, SCALE)
        first.fixed()
        first.has("Retained")
    (lesson,) = (each.lesson for each in shop.records() if each.lesson)
    assert lesson.left.template == exact_hash(template_of(shop.api.get("Deployment", "web")))
    shop.level(1)
    again = shop.open("again")
    assert "with the fix in place" in json.dumps(again.until(lambda it: it.overturned).to_json())
    assert [each.note for each in again.until(lambda it: it.precedents).precedents] == [None]
    assert lesson.left.template not in json.dumps(again.raw)
