"""What a large namespace costs: each workload has a Service and a NetworkPolicy."""

import statistics

from benchmarks import rig
from benchmarks.speed import measures
from twiceshy.sandbox.client import Client
from twiceshy.sandbox.stack import Stack

FEW, MANY, INCIDENTS = 10, 1000, 500
_WARM_UP = 2


def _surround(api: Client, numbers: range) -> None:
    for name in (f"web-{each}" for each in numbers):
        own, named = {"app": name}, {"metadata": {"name": name}}
        service = {"clusterIP": "None", "selector": own, "ports": [{"port": 8080}]}
        api.create({"apiVersion": "v1", "kind": "Service", **named, "spec": service})
        policy = {"podSelector": {"matchLabels": own}, "ingress": [{"from": [{"podSelector": {}}]}]}
        api.create({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", **named, "spec": policy})


def _proposal_seconds(api: Client, size: int) -> float:
    def once(number: int) -> float:
        took = measures.proposal_seconds(api, name := f"among-{size}-{number}", f"web-{number % FEW}")
        measures.close(api, name)
        return took

    return statistics.median([once(each) for each in range(_WARM_UP + measures.ROUNDS)][_WARM_UP:])


def measure(stack: Stack) -> tuple[float, float, float]:
    """The seconds to a proposal among few workloads and among many, and the peak MiB with many open Incidents."""
    stack.site.servers["operator"].stop()
    api, times = rig.namespace(stack, "crowded"), []
    measures.set_up(api, 0)
    for numbers in (range(FEW), range(FEW, MANY)):
        _surround(api, numbers)
        measures.add_workloads(api, numbers)
        with measures.fresh_operator(stack) as operator:
            measures.wait_for_checkpoints(api, numbers.stop)
            times.append(_proposal_seconds(api, numbers.stop))
            if numbers.stop == MANY:
                measures.storm(stack, api, INCIDENTS)
            peak = measures.peak_mib(operator)
    return times[0], times[1], peak
