"""A slice of `make faults`."""

import pytest
from benchmarks.faults import scenarios
from benchmarks.faults.run import FaultRun


@pytest.mark.usefixtures("shop")  # which checks that no step broke
@pytest.mark.alone
def test_kills_a_hanging_server_a_deletion_and_a_failover_do_no_harm(stack, levels):
    run = FaultRun(stack, lambda namespace, value: levels.set(namespace, "web", "errors", value), seed=1)
    scenarios.deletions(run, [("Executing", ("Incident", "Deployment"))])
    scenarios.kills(run, 3, at_once=2)
    scenarios.outages(run, [("kube-apiserver", "hanging")], seconds=1)
    scenarios.failovers(run, ["the first half of a change"])
    result = run.judge()
    assert (result.harms, result.faults.total()) == ([], 7)
    assert min(result.writes, result.lessons) > 5
