"""A field that tools keep changing makes no state, is no suspect and makes no plan stale."""

from datetime import UTC, datetime

from support.manifests import RESTORE, UNDO
from support.states import PATIENT, breaks, edit, proven


def tick(shop, numbers):
    for number in numbers:
        edit(shop, tick=str(number))
        shop.lets_pass(2)


def counting(shop):
    proven(shop, RESTORE, config={"mode": "good", "tick": "0"}, mounted=True, policy=PATIENT)
    tick(shop, range(1, 9))
    assert shop.checkpoints()[-1].status.stamps == ["ConfigMap/web/tick"]


def deploy(shop, image, stamp):
    template = {
        "metadata": {"annotations": {"deployed": stamp}},
        "spec": {"containers": [{"name": "app", "image": image}]},
    }
    shop.api.patch("Deployment", "web", {"spec": {"template": template}})
    shop.rolled_out()
    shop.lets_pass(2)


def test_an_edit_beside_a_counter_is_taken_back_and_the_counter_is_left_alone(shop):
    counting(shop)
    states = len(shop.checkpoints())
    breaks(shop, lambda: edit(shop, mode="bad"))
    tick(shop, [9])
    plan = (incident := shop.open()).proposal()
    tick(shop, [10])
    plan.runs()
    tick(shop, [11])
    shop.heal(plan)
    status = incident.reaches("Resolved", "Fixed")
    assert status.diagnosis[0].evidence[0].endswith("mode good -> bad")
    assert (shop.config(), len(shop.checkpoints())) == ({"mode": "good", "tick": "11"}, states + 1)


def test_a_key_that_has_stopped_counting_is_a_setting_again(shop):
    counting(shop)
    shop.until(lambda: shop.checkpoints()[-1].spec.state.config_maps[0].data["tick"] == "8", "its state", 300)
    assert shop.checkpoints()[-1].status.stamps is None


def test_a_key_that_holds_the_time_of_its_own_write_is_a_stamp_at_any_pace(shop):
    proven(shop, RESTORE, config={"synced": "never"}, mounted=True)
    for _ in range(4):
        edit(shop, synced=datetime.fromtimestamp(shop.seconds(), UTC).isoformat())
        shop.lets_pass(35)
    assert len(shop.checkpoints()) == 3


def test_an_undo_passes_over_a_deploy_that_changed_only_a_stamp(shop):
    shop.deploy()
    for image, stamp in (("web:1", "a1b2c3d"), ("web:2", "0f9e8d7"), ("web:2", "77aa01c")):
        deploy(shop, image, stamp)
    shop.allow(UNDO)
    shop.level(1)
    assert "containers.app.image web:2 -> web:1" in shop.open().proposal().spec.changes[0].diff


def test_an_annotation_that_someone_tunes_is_no_stamp(shop):
    proven(shop, RESTORE)
    for amount in ("100m", "200m", "400m", "800m"):
        deploy(shop, "web:1", amount)
    assert len(shop.checkpoints()) == 5
