"""What it costs to follow a breach to a dependency, in a namespace of many workloads that each have a Service."""

import statistics

from benchmarks import rig
from benchmarks.speed import measures
from twiceshy.sandbox.stack import Stack

WORKLOADS = 300
_WARM_UP = 2


def measure(stack: Stack) -> tuple[float, float, float]:
    """The seconds to a plain proposal, to a caller's naming its cause, and to the proposal for that cause."""
    api, rounds = rig.namespace(stack, "calls"), range(_WARM_UP + measures.ROUNDS)
    measures.set_up(api, WORKLOADS - len(rounds))
    for number in range(WORKLOADS - len(rounds)):
        spec = {"clusterIP": "None", "selector": {"app": f"web-{number}"}}
        api.create({"apiVersion": "v1", "kind": "Service", "metadata": {"name": f"web-{number}"}, "spec": spec})
    for number in rounds:
        caller = rig.deployment(f"caller-{number}", "web")
        caller["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "NEXT_HOST", "value": f"web-{number}"}]
        api.create(caller)
    measures.wait_for_workloads(api)

    def once(number: int) -> tuple[float, float, float]:
        plain = measures.proposal_seconds(api, f"plain-{number}", f"web-{len(rounds) + number}")
        incident = rig.incident(f"caller-{number}", f"caller-{number}")
        named, proposed = measures.times_to(
            api,
            "Incident",
            lambda: api.create(incident),
            lambda obj: obj["metadata"]["name"] == f"caller-{number}" and obj.get("status", {}).get("causedBy"),
            lambda obj: obj["spec"]["target"]["name"] == f"web-{number}" and measures.is_proposed(obj),
        )
        return plain, named, proposed

    plain, named, proposed = map(statistics.median, zip(*[once(each) for each in rounds][_WARM_UP:], strict=True))
    return plain, named, proposed
