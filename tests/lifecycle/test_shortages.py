"""No proposal takes away what a workload is short of, and a fix is no suspect for the fault that it eased."""

import sys

import pytest

from support.manifests import MORE_MEMORY, RESTORE, SMALLER_POOL, UNDO, following

OUT_OF_MEMORY = "ERROR java.lang.OutOfMemoryError: Java heap space\n" * 9
BOTH_WAYS = pytest.mark.parametrize("delivery", ["Direct", "Git"])


def memory(amount):
    return {"resources": {"limits": {"memory": amount}}}


def runs(shop, plan, merge):
    """With `delivery: Git`, the test plays the GitOps tool."""
    if plan.spec.delivery == "Direct":
        plan.approve()
    else:
        merge()
    plan.until(lambda it: it.intent)


@pytest.fixture
def log(shop, tmp_path):
    (log := tmp_path / "log").touch()
    shop.deploy(command=following(log), **memory("64Mi"))
    shop.level(0)
    return log


def fails(shop, log, name, line=OUT_OF_MEMORY):
    log.write_text(log.read_text() + line)
    shop.level(1)
    return shop.open(name)


def eased(shop, log, delivery, action, merge, line=OUT_OF_MEMORY):
    shop.allow(RESTORE, UNDO, action, delivery=delivery, verification={"recurrence": "1s"})
    shop.state_is("Good")
    shop.change_policy(verification={"watch": "1h"})
    plan = (incident := fails(shop, log, "first", line)).proposal()
    assert plan.spec.action == action["name"]
    runs(shop, plan, merge)
    shop.heal(plan)
    incident.reaches("Watching")
    incident.annotate(resolved="It works").reaches("Resolved")


@BOTH_WAYS
def test_a_second_shortage_gets_more_memory_and_not_less(shop, log, delivery):
    eased(shop, log, delivery, MORE_MEMORY, lambda: shop.release(**memory("128Mi")))
    plan = (incident := fails(shop, log, "second")).proposal()
    assert (plan.spec.action, plan.spec.changes[0].to) == ("more-memory", "160Mi")
    assert [each.cause for each in incident.status.diagnosis] == ["OutOfMemory"]
    assert [each.rank for each in plan.spec.alternatives] == [None, None]


def test_a_fix_that_came_through_git_is_a_suspect_only_for_another_fault(shop, log):
    def merge():
        shop.api.patch("ConfigMap", "web", {"data": {"POOL": "10"}})
        shop.restart()

    line = "ERROR FATAL: too many connections for role shop\n" * 9
    eased(shop, log, "Git", SMALLER_POOL, merge, line)
    status = (again := fails(shop, log, "again", line)).reaches("Escalated")
    assert [each.cause for each in status.diagnosis] == ["ConnectionExhaustion"]
    again.annotate(resolved="Later").reaches("Resolved")
    log.write_text("")
    plan = fails(shop, log, "another", "ERROR no free slot among the 10 of this worker\n" * 9).proposal()
    assert (plan.spec.action, plan.spec.changes[0].to) == ("restore", "40")


def test_a_restore_of_a_leaking_release_keeps_the_memory_that_it_has_now(shop, log):
    shop.allow(UNDO, RESTORE)
    shop.state_is("Good")
    shop.change_policy(verification={"watch": "1h"})
    shop.release(image="web:2", **memory("128Mi"))
    shop.rolled_out()
    plan = fails(shop, log, "leak").proposal()
    assert plan.spec.changes[0].diff == ["containers.app.image web:2 -> web:1"]
    assert "would lower the memory of container app" in plan.spec.alternatives[0].reason
    shop.fix(plan)
    assert (shop.container()["image"], shop.container()["resources"]["limits"]) == ("web:1", {"memory": "128Mi"})


def test_a_release_that_lowered_the_memory_is_still_taken_back(shop, log):
    shop.allow(RESTORE, MORE_MEMORY)
    shop.state_is("Good")
    shop.change_policy(verification={"watch": "1h"})
    shop.release(**memory("32Mi"))
    shop.rolled_out()
    assert fails(shop, log, "less").proposal().spec.changes[0].diff == [
        "containers.app.resources.limits.memory 32Mi -> 64Mi"
    ]


@BOTH_WAYS
@pytest.mark.contract
def test_more_memory_that_is_not_enough_fails_and_stays(shop, simulation, delivery):
    greedy = [sys.executable, "-c", "import time; kept = b'1' * (200 << 20); time.sleep(3600)"]
    # The simulation measures no memory, and takes this exit code for such a kill.
    shop.deploy(command=["sh", "-c", "exit 137"] if simulation else greedy, wait=False, **memory("64Mi"))
    shop.allow(RESTORE, UNDO, MORE_MEMORY, delivery=delivery)
    shop.container_shows(lambda it: it["restartCount"])
    shop.level(1)
    plan = (incident := shop.open()).proposal()
    runs(shop, plan, lambda: shop.release(**memory("128Mi")))
    status = plan.reaches("Failed")
    assert (status.reverted, status.awaits_revert, "the change is kept" in status.message) == (None, None, True)
    assert len(incident.reaches("Escalated", "NoActionLeft").attempts) == 1
    assert shop.container()["resources"]["limits"] == {"memory": "128Mi"}
