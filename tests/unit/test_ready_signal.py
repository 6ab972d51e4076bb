"""What the extra pod of a rolling update does to the built-in signal `ready`."""

from datetime import UTC, datetime, timedelta

import pytest

from twiceshy.api.policy import Verification
from twiceshy.machine.verify import gaps_left
from twiceshy.state.live import Live
from twiceshy.state.pods import are_only_starting, is_ready, ready_reading

NOW = datetime(2030, 1, 1, tzinfo=UTC)
A_MOMENT_AGO = (NOW - timedelta(seconds=5)).isoformat()


def pod(ready, **container):
    conditions = [{"type": "Ready", "status": str(ready)}]
    return {"status": {"conditions": conditions, "containerStatuses": [container]}}


UP, DOWN = pod(True), pod(False)
BETWEEN_KILLS = pod(True, state={"running": {"startedAt": A_MOMENT_AGO}}, lastState={"terminated": {"exitCode": 137}})


def reading(replicas, pods):
    status = {"availableReplicas": sum(map(is_ready, pods))}
    workload = {"kind": "Deployment", "spec": {"replicas": replicas}, "status": status}
    return [ready_reading(Live(workload, pods=pods), NOW, Verification())]


@pytest.mark.parametrize("replicas", [1, 2, 4])
@pytest.mark.parametrize(("old", "has_recovered"), [(BETWEEN_KILLS, False), (DOWN, False), (UP, True)])
def test_only_the_old_pods_can_show_a_recovery_while_the_new_ones_start(replicas, old, has_recovered):
    left = gaps_left(reading(replicas, [old, DOWN] * replicas), reading(replicas, [DOWN] * replicas))
    assert (left["ready"] <= 0.5) == has_recovered


def made(pod, at):
    return pod | {"metadata": {"creationTimestamp": at}}


NEW, OLD = made(UP, A_MOMENT_AGO), made(UP, (NOW - timedelta(days=1)).isoformat())


@pytest.mark.parametrize(
    ("replicas", "pods", "counted", "expected"),
    [
        (1, [OLD, NEW], 1, True),
        (1, [OLD, NEW], 2, False),
        (1, [OLD, NEW], 0, False),
        (3, [OLD, NEW], 1, False),
        (1, [OLD | BETWEEN_KILLS, NEW], 1, False),
    ],
    ids=["not counted yet", "counted", "an old one is not counted", "one is missing", "an old one crashes"],
)
def test_a_new_pod_is_starting_until_its_workload_counts_it(replicas, pods, counted, expected):
    workload = {"kind": "Deployment", "spec": {"replicas": replicas}, "status": {"availableReplicas": counted}}
    assert are_only_starting(Live(workload, pods=pods), timedelta(minutes=10), NOW) == expected
