"""Marks, barriers and verdicts over hours, at the default timings."""

import pytest

from support import manifests
from support.manifests import RESTART, RESTORE, UNDO, following, logging
from support.states import breaks, changes, edit, mark, proven, release

NO_ROLLBACK, CAUSE = "twiceshy.io/no-rollback", "kubernetes.io/change-cause"
AUTO = {"approval": "Automatic"}
TIMES = {"interval": "30s", "samples": 3, "timeout": "5m", "watch": "30m", "rolloutTimeout": "10m"}
DEFAULT = {"verification": TIMES}
# Only the simulation has the time.
pytestmark = pytest.mark.parametrize("simulation", ["simulated"], indirect=True)
both = pytest.mark.parametrize("action", [RESTORE, UNDO], ids=["restore", "undo"])


@pytest.fixture(autouse=True)
def patient(shop):
    shop.patience = 4000


def wait(shop, minutes):
    shop.simulation.wait(minutes * 60)


def first_answer(shop, name="trouble", **spec):
    """The Incident, and its first proposal if it gets one."""
    incident = shop.open(name, **spec)
    status = incident.until(lambda it: it.attempts or it.phase == "Escalated")
    if not status.attempts:
        return incident, None
    plan = incident.proposal()
    wait(shop, 0.1)
    return incident, plan


def good(shop, change):
    shop.state_is("Good", number=changes(shop, change).spec.number)


@both
@pytest.mark.parametrize("said", [{NO_ROLLBACK: "Drops a column"}, {CAUSE: "Run migration 0042"}], ids=["no", "sign"])
def test_a_barrier_on_a_release_that_is_deployed_a_second_time(shop, action, said):
    proven(shop, action | AUTO, policy=DEFAULT)
    changes(shop, release(shop, "web:2"))
    wait(shop, 2)
    good(shop, release(shop, "web:1.1"))
    release(shop, "web:2", said)()
    wait(shop, 1)
    shop.level(1)
    shop.state_is("Bad", number=2)
    first_answer(shop)
    assert shop.container()["image"] == "web:2"


@both
def test_an_alert_of_the_fault_that_begins_in_the_rollout_does_not_fail_a_good_fix(shop, action):
    proven(shop, action, policy=DEFAULT, **manifests.ready_after(60))
    breaks(shop, release(shop, "web:2"))
    _incident, plan = first_answer(shop)
    plan.runs()
    wait(shop, 0.4)
    shop.alert("ErrorBudgetBurn")
    shop.heal(plan)
    status = plan.outcome()
    wait(shop, 3)
    assert (status.phase, shop.container()["image"]) == ("Verified", "web:1")


def test_a_failed_restore_is_not_reverted_to_a_state_marked_bad(shop):
    proven(shop, RESTORE, policy=DEFAULT)
    breaks(shop, release(shop, "web:2"))
    mark(shop, 2, mark="Bad", mark_reason="It charges cards twice")
    _, plan = first_answer(shop)
    assert (plan.runs().outcome().phase, shop.container()["image"]) == ("Failed", "web:1")


def test_an_undo_does_not_go_to_a_state_marked_bad(shop):
    proven(shop, UNDO | AUTO, mounted=True, policy=DEFAULT)
    good(shop, lambda: edit(shop, POOL="4000"))
    mark(shop, 2, mark="Bad", mark_reason="web:1 loses orders with this pool")
    breaks(shop, release(shop, "web:2"))
    first_answer(shop)
    assert shop.container()["image"] == "web:2"


def test_a_mark_on_a_setting_does_not_condemn_the_release_after_pruning(shop):
    proven(shop, RESTORE, mounted=True, policy={"verification": TIMES | {"watch": "2m"}})
    good(shop, lambda: edit(shop, POOL="4000"))
    mark(shop, 2, mark="Bad", mark_reason="The pool is too large")
    for size in range(41, 52):
        good(shop, lambda size=size: edit(shop, POOL=str(size)))
    breaks(shop, lambda: edit(shop, POOL="0"))
    assert first_answer(shop)[1]


def test_a_keep_withdraws_a_restore_that_waits_in_git(shop):
    proven(shop, RESTORE, mounted=True, policy=DEFAULT | {"delivery": "Git"})
    breaks(shop, release(shop, "web:2"))
    changes(shop, lambda: edit(shop, ANTI_FRAUD="on"))
    _, plan = first_answer(shop)
    mark(shop, 3, keep="Legal needs it")
    wait(shop, 15)
    assert plan.status.phase == "Withdrawn"


@pytest.mark.parametrize("hotfix_after", [3, 15])
def test_a_restore_does_not_go_to_the_state_in_which_the_fault_began(shop, hotfix_after):
    proven(shop, RESTORE | AUTO, policy=DEFAULT)
    good(shop, release(shop, "web:2"))
    wait(shop, 3)
    shop.level(1)
    wait(shop, hotfix_after)
    changes(shop, release(shop, "web:3"))
    wait(shop, 2)
    _, plan = first_answer(shop)
    assert ("web-0001" in plan.spec.expected_outcome, plan.status.decision) == (True, None)


@pytest.mark.parametrize("cause", ["No-downtime migration of orders", "2.0: no-rollback migration, drops orders.total"])
def test_a_change_cause_with_the_word_no(shop, cause):
    proven(shop, RESTORE | AUTO, policy=DEFAULT)
    breaks(shop, release(shop, "web:2", {CAUSE: cause}))
    assert first_answer(shop)[1].spec.warnings


def test_a_kept_argument_does_not_carry_a_bad_one(shop):
    proven(shop, RESTORE | AUTO, policy=DEFAULT, args=["--pool=40"])
    breaks(shop, release(shop, "web:2", args=["--pool=4000"]))
    changes(shop, lambda: shop.release(args=["--pool=4000", "--anti-fraud"]))
    mark(shop, 3, keep="Legal needs it")
    first_answer(shop)
    assert shop.container()["args"] == ["--pool=40", "--anti-fraud"]


def test_a_kept_state_that_comes_back_keeps_only_its_own_change(shop):
    proven(shop, RESTORE, mounted=True, policy=DEFAULT)
    good(shop, lambda: edit(shop, ANTI_FRAUD="on"))
    mark(shop, 2, keep="Legal needs it")
    good(shop, release(shop, "web:2"))
    release(shop, "web:1")()
    wait(shop, 1)
    shop.level(1)
    shop.state_is("Bad", number=2)
    assert first_answer(shop)[1]


def test_a_kept_flag_in_a_generated_config_map(shop):
    def generated(name, **data):
        shop.api.create(manifests.config_map(name, data))
        return lambda: shop.release(envFrom=[{"configMapRef": {"name": name}}])

    shop.api.create(manifests.config_map("web-5fk8h2m7bt", {"POOL": "40"}))
    proven(shop, RESTORE, policy=DEFAULT, reads="web-5fk8h2m7bt")
    breaks(shop, generated("web-7gc9d4t6hk", POOL="4000"))
    changes(shop, generated("web-b2m5k8f9dg", POOL="4000", ANTI_FRAUD="on"))
    mark(shop, 3, keep="Legal needs it")
    shop.fix(first_answer(shop)[1])
    assert shop.config(shop.container()["envFrom"][0]["configMapRef"]["name"]) == {"POOL": "40", "ANTI_FRAUD": "on"}


def job(shop):
    spec = {"containers": [{"name": "job", "image": "web:2", "command": ["true"]}], "restartPolicy": "Never"}
    meta = {"name": "hook", "labels": {"job-name": "web-migrate"}}
    shop.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": meta, "spec": spec, "status": {}})


@both
@pytest.mark.parametrize("sign", ["log", "job", "late job gone"])
def test_a_warned_restore_can_be_approved(shop, action, sign):
    proven(shop, action, policy=DEFAULT)
    if sign == "job":
        job(shop)
    command = {"command": logging("Applying orders.0042_total... OK")} if sign == "log" else {}
    breaks(shop, release(shop, "web:2", **command))
    if sign == "late job gone":
        job(shop)
    _, plan = first_answer(shop)
    if sign != "log":
        shop.api.delete("Pod", "hook")
    wait(shop, 10)
    assert plan.spec.warnings
    shop.fix(plan)


@pytest.mark.parametrize("sign", ["job", "change-cause"])
@pytest.mark.parametrize("releases", [1, 2])
def test_a_migration_that_shows_after_the_proposal_stops_it(shop, sign, releases):
    proven(shop, RESTORE, policy=DEFAULT)
    if releases == 2:
        changes(shop, release(shop, "web:1.1"))
    breaks(shop, release(shop, "web:2"))
    _, plan = first_answer(shop)
    if sign == "job":
        job(shop)
    else:
        shop.api.patch("Deployment", "web", {"metadata": {"annotations": {CAUSE: "Run migration 0042"}}})
    wait(shop, 3)
    plan.approve()
    wait(shop, 1)
    assert shop.container()["image"] == "web:2"


def test_a_migration_after_the_rollout_is_remembered(shop):
    proven(shop, RESTORE | AUTO, policy=DEFAULT)
    changes(shop, release(shop, "web:2"))
    wait(shop, 1)
    job(shop)
    shop.api.create({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "web-migrate"}, "spec": {}})
    wait(shop, 10)
    shop.api.delete("Job", "web-migrate")
    shop.api.delete("Pod", "hook")
    shop.level(1)
    shop.state_is("Bad")
    assert first_answer(shop)[1].spec.warnings


def test_the_errors_of_an_outage_do_not_become_usual(shop, tmp_path):
    (log := tmp_path / "log").touch()
    policy = DEFAULT | {"signals": []}
    proven(shop, RESTORE, mounted=True, command=following(log), policy=policy)
    shop.alert("TooManyErrors")
    for _ in range(10):
        wait(shop, 0.5)
        shop.log(log, "ERROR the ledger is locked")
    shop.alert("TooManyErrors", is_active=False)
    wait(shop, 10)
    good(shop, lambda: edit(shop, POOL="41"))
    wait(shop, 1)
    assert [it.pattern for it in shop.checkpoints()[-1].status.usual.logs] == []


def test_a_bad_state_does_not_become_good_because_its_incident_was_closed(shop):
    proven(shop, RESTART, policy=DEFAULT | {"signals": []})
    changes(shop, release(shop, "web:2"))
    shop.level(1)
    incident = shop.open(signals=[manifests.signal("errors")])
    shop.state_is("Bad")
    incident.annotate(resolved="We will fix forward tomorrow").reaches("Resolved")
    wait(shop, 60)
    assert shop.checkpoints()[1].verdict != "Good"


def test_a_shared_setting_that_a_release_picked_up_can_be_restored_on_request(shop):
    proven(shop, RESTORE, policy=DEFAULT)
    shop.deploy("billing", reads="web")
    wait(shop, 5)
    edit(shop, POOL="4000")
    wait(shop, 5)
    release(shop, "web:2")()
    wait(shop, 0.5)
    shop.level(1)
    wait(shop, 3)
    incident, plan = first_answer(shop)
    plan.runs().outcome()
    wait(shop, 3)
    shop.say("Incident", incident.name, restore_to="1")
    spec = incident.proposal(2).spec
    assert "ConfigMap" in [it.kind for it in spec.changes]


@both
def test_a_rollback_by_hand_is_not_undone_for_an_older_fault(shop, action):
    proven(shop, action | AUTO, policy=DEFAULT)
    good(shop, release(shop, "web:2"))
    wait(shop, 3)
    shop.level(1)
    wait(shop, 3)
    release(shop, "web:1")()
    wait(shop, 1)
    first_answer(shop)
    assert shop.container()["image"] == "web:1"


def test_a_restore_after_a_broken_hotfix_does_not_go_to_the_broken_release(shop):
    proven(shop, RESTORE | AUTO, policy=DEFAULT)
    good(shop, release(shop, "web:2"))
    wait(shop, 3)
    shop.level(1)
    wait(shop, 10)
    release(shop, "web:3", command=manifests.CRASH)()
    shop.state_is("Bad", number=3)
    _, plan = first_answer(shop)
    assert "web-0001" in plan.spec.expected_outcome


@pytest.mark.parametrize("signals", ["none", "optional"])
def test_alerts_alone_lead_past_a_broken_release_and_its_hotfix(shop, signals):
    listed = [manifests.signal("absent", optional=True)] if signals == "optional" else []
    proven(shop, RESTORE, policy=DEFAULT | {"signals": listed})
    changes(shop, release(shop, "web:2"))
    wait(shop, 5)
    shop.alert("TooManyErrors")
    wait(shop, 40)
    changes(shop, release(shop, "web:3"))
    wait(shop, 40)
    assert [it.verdict for it in shop.checkpoints()] == ["Good", "Bad", "OnTrial"]
    shop.alert("TooManyErrors", is_active=False)
    shop.state_is("Good", number=3)
