"""Causes, from what real controllers and real processes leave behind."""

import pytest

from support import manifests
from support.manifests import CRASH, MORE_MEMORY, RESTART, SCALE, UNDO, env

HOG = ["python", "-c", "import time; held = b'x' * 200_000_000; time.sleep(3600)"]


def diagnosed(shop):
    shop.allow(RESTART, SCALE, MORE_MEMORY, UNDO, signals=[])
    return shop.open().until(lambda it: it.diagnosis)


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"image": "web:typo", "command": None}, "image, command"),
        ({"readinessProbe": {"tcpSocket": {"port": 9}}}, "probe"),
        ({"env": [{"name": "X", "valueFrom": {"secretKeyRef": {"name": "typo", "key": "x"}}}]}, "env"),
    ],
)
def test_a_bad_release_says_which_part_changed_and_by_whom(shop, change, part):
    shop.deploy()
    shop.release(**change)
    shop.container_shows(lambda it: not it["ready"] and it["state"].get("waiting", {}).get("message") != "")
    status = diagnosed(shop)
    assert (status.diagnosis[0].cause, status.action) == ("BadRelease", "undo")
    assert status.diagnosis[0].summary.endswith(part)
    assert status.evidence.changes[0].by == "kubectl"


def test_a_crash_loop_quotes_the_previous_container(shop):
    shop.deploy(command=CRASH, wait=False)
    shop.container_shows(lambda it: it["restartCount"] > 1 and "waiting" in it["state"])
    status = diagnosed(shop)
    assert status.diagnosis[0].cause == "CrashLoop"
    assert [line.pattern for line in status.evidence.logs] == ["FATAL cannot start"]
    assert "BackOff" in [event.reason for event in status.evidence.events]


def test_an_error_after_a_very_long_line_is_read(shop):
    script = "print('x' * 600_000); print('FATAL cannot start'); raise SystemExit(1)"
    shop.deploy(command=["python", "-c", script], wait=False)
    shop.container_shows(lambda it: it["restartCount"] > 0)
    status = diagnosed(shop)
    assert [line.pattern for line in status.evidence.logs] == ["FATAL cannot start"]
    assert "and 1 had more" in status.evidence.gaps[0]
    assert not status.situation.logs_unread


def test_out_of_memory_points_at_more_memory(shop):
    shop.deploy(command=HOG, resources={"limits": {"memory": "64Mi"}}, wait=False)
    shop.container_shows(lambda it: it["restartCount"] > 0)
    status = diagnosed(shop)
    assert (status.diagnosis[0].cause, status.action) == ("OutOfMemory", "more-memory")


def test_scaled_to_zero_points_at_a_scale(shop):
    shop.deploy(replicas=0)
    status = diagnosed(shop)
    assert (status.diagnosis[0].cause, status.action) == ("ScaledToZero", "scale")


def test_a_missing_secret_escalates_and_the_incident_resolves_when_it_is_back(shop):
    shop.deploy(envFrom=[{"secretRef": {"name": "keys"}}], wait=False)
    shop.container_shows(lambda it: it["state"].get("waiting", {}).get("reason") == "CreateContainerConfigError")
    shop.allow(RESTART, SCALE, verification={"timeout": "2m"})
    shop.level(1)
    incident = shop.open()
    assert 'secret "keys" not found' in incident.reaches("Escalated", "OutsideCause").message
    shop.kubectl("create", "secret", "generic", "keys")
    incident.reaches("Investigating", "CauseGone")
    shop.level(0)
    assert not incident.reaches("Resolved", "Recovered").attempts


def test_a_full_quota_escalates(shop):
    shop.kubectl("create", "quota", "none", "--hard=pods=0")
    shop.kubectl("wait", "quota/none", "--for=jsonpath={.status.hard.pods}=0")
    shop.deploy(wait=False)
    shop.allow(RESTART, signals=[])
    shop.kubectl("wait", "deployment/web", "--for=condition=ReplicaFailure")
    status = shop.open().reaches("Escalated", "OutsideCause")
    assert status.diagnosis[0].cause == "Quota"


def test_unknown_is_an_answer_and_the_value_before_the_breach_is_shown(shop):
    shop.level(0.25)
    shop.deploy(env=env(A="b"))
    shop.allow(RESTART)
    quiet = shop.open("quiet")
    # The past is read at whole seconds, and a nudge can bring two looks within one.
    quiet.until(lambda it: it.progress and (it.progress.read_at - it.progress.started_at).total_seconds() > 1)
    shop.level(1)
    status = quiet.reaches("AwaitingApproval")
    assert [cause.cause for cause in status.diagnosis] == ["Unknown"]
    assert str(status.evidence.signals[0]) == "errors is 1 (healthy below 0.5, was 0.25)"


def test_a_dependency_whose_further_pods_fit_on_no_node_is_followed(shop):
    shop.api.create(manifests.config_map("store", {}))
    shop.api.create(manifests.service("store"))
    one_to_a_node = {"labelSelector": {"matchLabels": {"app": "store"}}, "topologyKey": "kubernetes.io/hostname"}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [one_to_a_node]}}
    store = manifests.workload("store", replicas=3)
    store["spec"]["template"]["spec"]["affinity"] = affinity
    shop.api.create(store)
    shop.until(lambda: shop.api.get("Deployment", "store")["status"].get("availableReplicas"), "its one pod")
    shop.until(lambda: shop.api.find("Event", fieldSelector="reason=FailedScheduling"), "the scheduler's answer")
    shop.deploy(config={"STORE_URL": "http://store:8080"})
    shop.allow(RESTART)
    shop.level(1)
    theirs = shop.incident(shop.open().until(lambda it: it.caused_by).caused_by.incident)
    assert "Unschedulable" in [each.cause for each in theirs.until(lambda it: it.diagnosis).diagnosis]
