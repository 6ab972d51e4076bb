"""What the extra pod of a rolling update does to the built-in signal `ready`."""

from datetime import UTC, datetime, timedelta

import pytest

from twiceshy.machine.verify import is_recovering
from twiceshy.model.policy import Verification
from twiceshy.workload.live import Live
from twiceshy.workload.pods import is_ready, ready_reading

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
    before = reading(replicas, [DOWN] * replicas)
    assert is_recovering(reading(replicas, [old, DOWN] * replicas), before) == has_recovered
