"""The calls to the API server that must follow one another, made by a plain client with no operator running."""

import asyncio
import statistics
import time
from collections.abc import Callable

from benchmarks import rig
from benchmarks.speed.measures import ROUNDS
from twiceshy.api.base import Json
from twiceshy.clients.memory.bank import Bank
from twiceshy.clients.memory.write_ups import audience
from twiceshy.sandbox.client import Client

_Calls = list[Callable[[], object]]


def _calls(api: Client, name: str, incident: Json, plan: Json) -> tuple[_Calls, _Calls]:
    """Each list begins with the user's own request, as the measured times do."""
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"}
    restart = {"spec": {"template": {"metadata": {"annotations": {"serial": name}}}}}
    reads: _Calls = [
        lambda: api.get("Deployment", "web-0"),
        lambda: api.find("Pod", labelSelector="app=web-0"),
        lambda: api.find("Lease", fieldSelector=f"metadata.name={name}"),
    ]
    to_propose: _Calls = [
        lambda: api.create(rig.incident(name, "web-0")),
        *reads,
        lambda: api.create(lease | {"metadata": {"name": name}}),
        lambda: api.create(rig.resource("Remediation", name, **plan["spec"])),
        lambda: api.patch("Remediation", name, {"status": plan["status"]}, "status"),
        lambda: api.patch("Incident", name, {"status": incident["status"]}, "status"),
    ]
    to_write: _Calls = [
        lambda: api.annotate("Remediation", name, approved="true"),
        *reads,
        lambda: api.patch("Remediation", name, {"status": {"message": "as the decision"}}, "status"),
        lambda: api.patch("Deployment", "web-0", restart, dryRun="All"),
        lambda: api.create(lease | {"metadata": {"name": f"{name}-change"}}),
        lambda: api.patch("Remediation", name, {"metadata": {"labels": {"as": "the-finalizer"}}}),
        lambda: api.patch("Remediation", name, {"status": {"phase": "Withdrawn"}}, "status"),
        lambda: api.patch("Deployment", "web-0", {"metadata": {"labels": {"serial": name}}}),
    ]
    return to_propose, to_write


def measure(api: Client, incident: Json, plan: Json) -> list[tuple[int, float]]:
    """For a proposal and for an approval: how many calls, and their median seconds. The objects are samples."""

    def timed(calls: _Calls) -> float:
        began = time.perf_counter()
        for call in calls:
            call()
        return time.perf_counter() - began

    rounds = [_calls(api, f"serial-{number}", incident, plan) for number in range(ROUNDS)]
    times = [[timed(calls) for calls in each] for each in rounds]
    api.delete("Remediation", "")
    api.delete("Incident", "")
    return [(len(rounds[0][side]), statistics.median(each[side] for each in times)) for side in (0, 1)]


def recall_seconds(url: str, summary: str, namespace: str) -> float:
    """A proposal waits for this call too. It runs beside the reads, and the writes follow it."""

    async def run() -> float:
        bank, times = Bank(url, "twiceshy"), []
        for _ in range(ROUNDS):
            began = time.perf_counter()
            await bank.recall(
                summary, [audience(None), audience(namespace)], "any_strict", max_tokens=16000, budget="low"
            )
            times.append(time.perf_counter() - began)
        await bank.close()
        return statistics.median(times)

    return asyncio.run(run())
