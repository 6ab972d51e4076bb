"""A slice of `make faults`."""

import pytest
from benchmarks.faults import scenarios
from benchmarks.faults.theatre import Theatre


@pytest.mark.usefixtures("shop")  # which checks that no step broke
def test_kills_a_hanging_server_a_deletion_and_a_failover_do_no_harm(stack, levels):
    theatre = Theatre(stack, lambda namespace, value: levels.set(namespace, "web", "errors", value), seed=1)
    scenarios.deletions(theatre, [("Executing", ("Incident", "Deployment"))])
    scenarios.kills(theatre, 3, at_once=2)
    scenarios.outages(theatre, [("kube-apiserver", "hanging")], seconds=1)
    scenarios.failovers(theatre, ["the first half of a change"])
    result = theatre.judge()
    assert (result.harms, result.faults.total()) == ([], 7)
    assert min(result.writes, result.lessons) > 5
