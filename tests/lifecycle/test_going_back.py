"""What a Restore or an undo must not cross, skip or take away."""

import pytest

from support import manifests
from support.manifests import RESTART, RESTORE, UNDO, env, logging
from support.states import PATIENT, breaks, changes, edit, never_again_good, proven, release, restored

NO_ROLLBACK, CAUSE = "twiceshy.io/no-rollback", "kubernetes.io/change-cause"
UNATTENDED = {"approval": "Automatic"}
both = pytest.mark.parametrize("action", [RESTORE, UNDO], ids=["restore", "undo"])


def waits_for_a_person(plan):
    assert (plan.status.reason, plan.status.decision, plan.spec.confidence) == ("Proposed", None, "Medium")
    assert plan.spec.why[0] == plan.spec.warnings[0]
    return plan.spec.warnings[0]


@both
def test_the_undoing_of_one_change_runs_by_itself(shop, action):
    proven(shop, action | UNATTENDED, policy=PATIENT)
    breaks(shop, release(shop, "web:2", {CAUSE: "Faster totals, with no migration"}))
    incident = shop.open()
    plan = incident.proposal()
    assert (plan.status.decision.automatic, plan.spec.confidence, plan.spec.warnings) == (True, "Medium", None)
    assert '("Faster totals, with no migration")' in incident.status.diagnosis[0].evidence[0]


def test_an_undo_of_several_releases_waits_for_a_person(shop):
    proven(shop, UNDO | UNATTENDED)
    never_again_good(shop)
    for number in (2, 3):
        changes(shop, release(shop, f"web:{number}"))
    breaks(shop, release(shop, "web:4"))
    assert "It takes back 3 releases at once" in waits_for_a_person(shop.open().proposal())


def test_releases_that_came_while_the_operator_was_down_are_counted(shop, without):
    proven(shop, RESTORE | UNATTENDED)
    never_again_good(shop)
    with without("operator"):
        for number in (2, 3):
            release(shop, f"web:{number}")()
            shop.rolled_out()
    shop.until(lambda: shop.checkpoints()[1:], "its Checkpoint")
    shop.level(1)
    assert "2 releases" in waits_for_a_person(shop.open().proposal())


@both
@pytest.mark.parametrize("place", ["workload", "template"])
def test_nothing_goes_back_past_a_no_rollback_even_once_it_is_dropped(shop, action, place):
    def annotated(image, reason):
        if place == "workload":
            return release(shop, image, {NO_ROLLBACK: reason})
        template = {"metadata": {"annotations": {NO_ROLLBACK: reason}}}
        template["spec"] = {"containers": [{"name": "app", "image": image}]}
        return lambda: shop.api.patch("Deployment", "web", {"spec": {"template": template}})

    proven(shop, action, policy=PATIENT)
    breaks(shop, annotated("web:2", "Drops a column"))
    changes(shop, annotated("web:3", None))
    assert 'web:2 cannot be taken back: "Drops a column"' in shop.open().reaches("Escalated", "NoActionLeft").message


@pytest.mark.contract
def test_a_no_rollback_from_before_the_first_checkpoint_holds(shop):
    shop.deploy()
    for image, reason in (("web:2", "Drops a column"), ("web:3", None)):
        shop.lets_pass(1)
        release(shop, image, {NO_ROLLBACK: reason})()
        shop.rolled_out()
    shop.roll_back()
    shop.rolled_out()
    shop.allow(UNDO)
    shop.level(1)
    assert "Drops a column" in shop.open().reaches("Escalated", "NoActionLeft").message


def test_an_undo_does_not_go_to_an_unproven_release_that_had_the_breach_already(shop):
    proven(shop, UNDO)
    shop.change_policy(verification={"watch": "1h", "samples": 30})
    changes(shop, release(shop, "web:2", {NO_ROLLBACK: "Drops a column"}))
    shop.level(1)
    shop.lets_pass(8)
    changes(shop, release(shop, "web:3", {NO_ROLLBACK: None}))
    status = shop.open().reaches("Escalated", "NoActionLeft")
    assert "revision 2 had this breach already" in status.message
    assert [each.no_rollback for each in status.evidence.changes] == [None, "Drops a column"]


def test_a_no_rollback_outlives_the_checkpoint_and_the_revision_that_brought_it(shop):
    proven(shop, RESTORE, mounted=True)
    never_again_good(shop)
    changes(shop, release(shop, "web:2", {NO_ROLLBACK: "Drops a column"}))
    changes(shop, release(shop, "web:3", {NO_ROLLBACK: None}))
    for number in range(4, 14):
        changes(shop, lambda number=number: edit(shop, POOL=str(number % 4), **{f"KEY_{number}": "on"}))
    for each in shop.api.find("ReplicaSet"):
        if each["spec"]["template"]["spec"]["containers"][0]["image"] != "web:3":
            shop.api.delete("ReplicaSet", each["metadata"]["name"])
    shop.until(lambda: 2 not in [each.spec.number for each in shop.checkpoints()], "it to be pruned")
    shop.level(1)
    spec = shop.open().proposal().spec
    assert {each.kind for each in spec.changes} == {"ConfigMap"}
    assert "Drops a column" in shop.checkpoints()[0].status.barriers[0].text


@both
def test_a_later_release_can_go_back_to_the_one_with_the_no_rollback(shop, action):
    proven(shop, action, policy=PATIENT)
    changes(shop, release(shop, "web:2", {NO_ROLLBACK: "Drops a column"}))
    shop.state_is("Good", number=2)
    breaks(shop, release(shop, "web:3"))
    assert shop.open().fixed().spec.warnings is None
    assert shop.container()["image"] == "web:2"


def test_configuration_is_restored_under_a_release_that_must_stay_with_the_keys_that_it_brought(shop):
    proven(shop, RESTORE, mounted=True)
    never_again_good(shop)
    changes(shop, lambda: (edit(shop, SCHEMA="2"), release(shop, "web:2", {NO_ROLLBACK: "Drops a column"})()))
    breaks(shop, lambda: edit(shop, POOL="4000", DEBUG="1"))
    shop.fix(shop.open().proposal())
    assert (shop.config(), shop.container()["image"]) == ({"POOL": "40", "SCHEMA": "2"}, "web:2")


def test_a_no_rollback_that_comes_after_the_proposal_stops_it(shop):
    proven(shop, RESTORE, policy=PATIENT)
    breaks(shop, release(shop, "web:2"))
    plan = shop.open().proposal()
    shop.api.annotate("Deployment", "web", no_rollback="Drops a column")
    assert "Drops a column" in plan.approve().reaches("Withdrawn", "Stale").message
    assert shop.container()["image"] == "web:2"


@pytest.mark.parametrize("news", ["no-rollback", "mark"])
def test_a_restore_that_waits_in_git_is_withdrawn_when_it_is_barred(shop, news):
    proven(shop, RESTORE, policy=PATIENT | {"delivery": "Git"})
    breaks(shop, release(shop, "web:2"))
    plan = shop.open().proposal()
    if news == "mark":
        shop.say("Checkpoint", shop.checkpoints()[0].name, mark="Bad", mark_reason="Drops a column")
    else:
        shop.api.annotate("Deployment", "web", no_rollback="Drops a column")
    assert "Drops a column" in plan.reaches("Withdrawn", "Stale").message


def test_a_no_rollback_that_was_set_just_before_a_release_is_warned_of(shop):
    proven(shop, RESTORE | UNATTENDED, policy=PATIENT)
    shop.api.annotate("Deployment", "web", no_rollback="Drops a column")
    shop.until(lambda: shop.checkpoints()[0].status.no_rollback, "it to be seen")
    breaks(shop, release(shop, "web:2"))
    assert "Drops a column" in waits_for_a_person(shop.open().proposal())


def test_no_revert_returns_to_a_release_from_before_a_no_rollback(shop):
    proven(shop, RESTORE, policy={"verification": {"watch": "5s", "timeout": "3s"}})
    changes(shop, release(shop, "web:2", {NO_ROLLBACK: "Drops a column"}))
    shop.state_is("Good", number=2)
    release(shop, "web:1", {NO_ROLLBACK: None})()
    shop.until(lambda: not shop.checkpoints()[0].latest.until, "the first release to run again")
    shop.level(1)
    shop.state_is("Bad", number=1)
    incident = shop.open()
    plan = incident.proposal()
    assert "Drops a column" in plan.spec.rollback
    assert (plan.runs().outcome().phase, shop.container()["image"]) == ("Failed", "web:2")
    incident.reaches("Escalated")
    assert "Drops a column" in incident.ask_to_revert(plan.name).message


def by_a_job(shop):
    labels = {"job-name": "shop-pre-upgrade"}
    container = {"name": "job", "image": "web:2", "command": ["true"]}
    spec = {"containers": [container], "restartPolicy": "Never"}
    shop.api.create(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "hook", "labels": labels}, "spec": spec, "status": {}}
    )
    release(shop, "web:2")()


def by_an_init_container(shop):
    init = [{"name": "prepare", "image": "flyway/flyway:10", "command": ["true"]}]
    spec = {"initContainers": init, "containers": [{"name": "app", "image": "web:2"}]}
    shop.api.patch("Deployment", "web", {"spec": {"template": {"spec": spec}}})


SIGNS = {
    "change-cause": lambda shop: release(shop, "web:2", {CAUSE: "Run migration 0042"})(),
    "Applying orders": lambda shop: release(shop, "web:2", command=logging("Applying orders.0042_total... OK"))(),
    "Job shop-pre-upgrade": by_a_job,
    "init container prepare": by_an_init_container,
}


@both
@pytest.mark.parametrize("sign", SIGNS)
def test_a_rollback_across_a_migration_says_so_first(shop, action, sign):
    proven(shop, action | UNATTENDED, policy=PATIENT)
    breaks(shop, lambda: SIGNS[sign](shop))
    incident = shop.open()
    warning = waits_for_a_person(incident.proposal())
    assert ("migration" in warning, sign in warning) == (True, True)
    assert incident.status.message.index("migration") < incident.status.message.index("approve with")


def test_a_migration_is_remembered_when_its_pods_are_gone(shop):
    proven(shop, RESTORE, policy=PATIENT)
    breaks(shop, lambda: SIGNS["Applying orders"](shop))
    shop.until(lambda: shop.checkpoints()[0].status.barriers, "the sign to be noted")
    changes(shop, release(shop, "web:3", command=manifests.IDLE))
    assert "web:2: a pod logged" in waits_for_a_person(shop.open().proposal())


@pytest.mark.parametrize("reads", ["the key", "every key"])
def test_a_key_that_came_for_another_workload_stays(shop, reads):
    proven(shop, RESTORE)
    never_again_good(shop)
    edit(shop, LEDGER="ledger-2")
    shop.until(lambda: shop.checkpoints()[1:], "the edit's Checkpoint")
    named = [{"name": "LEDGER", "valueFrom": {"configMapKeyRef": {"name": "web", "key": "LEDGER"}}}]
    shop.deploy("billing", reads="web", **({"env": named, "envFrom": []} if reads == "the key" else {}))
    shop.release(env=env(MODE="fast"))
    shop.until(lambda: [each for each in shop.checkpoints() if each.spec.number == 3], "the release's Checkpoint")
    shop.level(1)
    plan = shop.open().proposal()
    assert plan.spec.left_in_place[0].startswith("LEDGER of ConfigMap web stays, because Deployment billing")
    shop.fix(plan)
    assert (shop.config(), shop.container().get("env")) == ({"POOL": "40", "LEDGER": "ledger-2"}, None)


def test_a_shared_key_that_broke_the_workload_is_still_restored(shop):
    proven(shop, RESTORE, mounted=True, policy=PATIENT)
    shop.deploy("billing", reads="web")
    shop.lets_pass(5)
    edit(shop, POOL="4000", DEBUG="1")
    shop.until(lambda: [each for each in shop.checkpoints() if each.spec.number == 2], "the edit's Checkpoint")
    shop.level(1)
    shop.fix(shop.open().proposal())
    assert shop.config() == {"POOL": "40"}


def test_with_no_guess_allowed_the_escalation_says_what_is_known_and_what_to_ask_for(shop):
    shop.deploy(command=logging("ERROR invoice template is missing a currency"))
    shop.allow(RESTORE, RESTART, manifests.SCALE, limits={"guesses": 0})
    shop.level(1)
    incident = shop.open()
    said = incident.reaches("Escalated", "GuessLimit").message
    assert said.startswith("errors is 1 (healthy below 0.5). The cause is not known. ")
    assert "missing a currency" in said
    assert said.endswith(f"(restart, scale), run: twiceshy retry -n {shop.namespace} trouble --action restart")
    incident.annotate(propose="restart").proposal().runs()


def test_a_change_that_was_taken_back_is_no_suspect_when_its_field_changes_again(shop):
    proven(shop, RESTORE, policy=PATIENT, env=env(CURRENCY="EUR"))
    breaks(shop, release(shop, "web:1", env=env(CURRENCY="XBT")))
    restored(shop)
    breaks(shop, release(shop, "web:1", env=env(CURRENCY="GBP")))
    status = shop.open("again").reaches("AwaitingApproval")
    assert [("GBP" in str(it), it.taken_back) for it in status.evidence.changes] == [(True, None), (False, True)]
    assert "XBT" not in str(status.diagnosis)
