"""Each time runs from just before a request to the watch event that shows its answer."""

import contextlib
import itertools
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import rig
from twiceshy.api.base import Json
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.processes import Server
from twiceshy.sandbox.stack import Stack

ROUNDS = 21
SIGNALS = [
    {"name": "errors", "query": "vector(1)", "healthy": {"below": 0.5}},
    {"name": "latency", "query": "vector(0)", "healthy": {"below": 0.5}},
]
_WARM_UP = 2
_numbers = itertools.count()


def peak_mib(server: Server) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]) / 1024


def times_to(api: Client, kind: str, act: Callable[[], object], *shows: Callable[[Json], object]) -> list[float]:
    """The seconds until each of them has first held."""
    took: dict[int, float] = {}
    with api.watching(kind) as events:
        began = time.perf_counter()
        act()
        while len(took) < len(shows):
            obj = next(events)
            took = {place: time.perf_counter() - began for place, holds in enumerate(shows) if holds(obj)} | took
    return [took[place] for place in range(len(shows))]


def _timed(api: Client, kind: str, act: Callable[[], object], shows: Callable[[Json], object]) -> float:
    return times_to(api, kind, act, shows)[0]


@contextlib.contextmanager
def fresh_operator(stack: Stack) -> Iterator[Server]:
    server = stack.site.servers["operator"].start()
    try:
        server.wait()
        yield server
    finally:
        server.stop()


@contextlib.contextmanager
def floor(stack: Stack, api: Client) -> Iterator[Server]:
    argv = [sys.executable, str(Path(__file__).with_name("floor.py")), api.namespace]
    server = stack.site.start("floor", argv, lambda: True, env={"KUBECONFIG": str(stack.plane.kubeconfig)})
    try:
        yield server
    finally:
        server.stop()


def floor_seconds(api: Client) -> float:
    def once() -> float:
        name = f"floor-{next(_numbers)}"
        took = _timed(
            api,
            "Incident",
            lambda: api.create(rig.incident(name, "web")),
            lambda obj: obj["metadata"]["name"] == name and obj["metadata"].get("annotations"),
        )
        api.delete("Incident", name)
        return took

    return statistics.median([once() for _ in range(_WARM_UP + ROUNDS)][_WARM_UP:])


def set_up(api: Client, workloads: int) -> None:
    """Workloads that share a ConfigMap, under a policy with two signals and four actions."""
    actions = [
        {"name": "restart", "type": "Restart"},
        {"name": "undo", "type": "RolloutUndo"},
        {"name": "scale", "type": "Scale", "scale": {"by": 1, "max": 3}},
        rig.SMALLER_POOL,
    ]
    selector = {"matchLabels": {"tier": "web"}}
    api.create(rig.resource("RemediationPolicy", "all", selector=selector, signals=SIGNALS, actions=actions))
    api.create(rig.config_map("web"))
    add_workloads(api, range(workloads))


def add_workloads(api: Client, numbers: range) -> None:
    for number in numbers:
        api.create(rig.deployment(f"web-{number}", "web"))
    wait_for_workloads(api)


def wait_for_workloads(api: Client) -> None:
    until(lambda: _are_available(api), "the workloads", 900, every=1)


def wait_for_checkpoints(api: Client, workloads: int) -> None:
    """Until the operator has recorded what each workload runs, as it would have long before an outage."""

    def count() -> int:
        periods = (each["status"]["periods"][0] for each in api.find("Checkpoint"))
        return sum(each["reason"] in ("Reading", "Breached") and "until" not in each for each in periods)

    until(lambda: count() == workloads, "the Checkpoints", 900, every=2)


def deploy_afresh(api: Client) -> None:
    """So that no object shows a write of the operator's."""
    count = len(api.find("Deployment"))
    api.delete("Deployment", "")
    api.delete("ConfigMap", "web")
    until(lambda: not api.find("Pod"), "the pods to go")
    api.create(rig.config_map("web"))
    add_workloads(api, range(count))


def warm_up(api: Client) -> None:
    """The first Incident after a start reads the bank, which would flatter a large storm against a small one."""
    proposal_seconds(api, "warm-up", "web-0")
    api.delete("Incident", "warm-up")


def _are_available(api: Client) -> bool:
    def is_done(status: Json) -> bool:
        return status.get("replicas") == status.get("updatedReplicas") == status.get("availableReplicas", 0)

    return all(is_done(each["status"]) for each in api.find("Deployment"))


def is_proposed(incident: Json) -> bool:
    return bool(incident.get("status", {}).get("phase") == "AwaitingApproval")


def proposal_seconds(api: Client, name: str, workload: str) -> float:
    return _timed(api, "Incident", lambda: api.create(rig.incident(name, workload)), is_proposed)


def wait_for_proposal(api: Client, name: str) -> None:
    until(lambda: is_proposed(api.get("Incident", name)), f"the proposal of {name}")


def proposal_and_approval_seconds(api: Client) -> tuple[float, float]:
    """Each round has a workload of its own."""

    def once(workload: str) -> tuple[float, float]:
        name = f"timed-{next(_numbers)}"
        proposal = proposal_seconds(api, name, workload)
        plan = api.get("Remediation", api.get("Incident", name)["status"]["remediation"])
        changed = plan["spec"]["changes"][0]
        until(lambda: _has_settled(api, name), "the operator to have nothing to do")
        approval = _timed(
            api,
            changed["kind"],
            lambda: api.annotate("Remediation", plan["metadata"]["name"], approved="true"),
            lambda obj: (
                obj["metadata"]["name"] == changed["name"]
                and any(each["manager"] == "twiceshy" for each in obj["metadata"]["managedFields"])
            ),
        )
        close(api, name)
        until(lambda: _are_available(api), "the rollout")
        return proposal, approval

    proposals, approvals = zip(*[once(f"web-{each}") for each in range(_WARM_UP + ROUNDS)][_WARM_UP:], strict=True)
    return statistics.median(proposals), statistics.median(approvals)


def close(api: Client, name: str) -> None:
    api.annotate("Incident", name, resolved="Measured")
    until(lambda: _holds(api.get("Incident", name), "Resolved", "Retained"), "its records to be stored")
    api.delete("Incident", name)


def _has_settled(api: Client, name: str) -> bool:
    events = api.find("Event", fieldSelector=f"involvedObject.name={name},reason=AwaitingApproval")
    return bool(events)


def _holds(incident: Json, *conditions: str) -> bool:
    return {each["type"] for each in incident["status"].get("conditions", []) if each["status"] == "True"} >= {
        *conditions
    }


def storm(stack: Stack, api: Client, count: int) -> tuple[float, int]:
    """The seconds per Incident until all are proposed, and how many never were."""
    waiting = {f"storm-{next(_numbers)}": f"web-{each}" for each in range(count)}
    bodies = [rig.incident(*each) for each in waiting.items()]
    with api.watching("Incident") as events, ThreadPoolExecutor(4) as senders, contextlib.suppress(TimeoutError):
        began = time.perf_counter()
        senders.map(lambda body: Client(stack.plane, api.namespace).create(body), bodies)
        for incident in filter(is_proposed, events):
            waiting.pop(incident["metadata"]["name"], None)
            if not waiting:
                break
    return (time.perf_counter() - began) / count, len(waiting)


def writes_while_waiting(stack: Stack, seconds: float) -> Counter[str]:
    """By resource, without the renewals of the leader's Lease. It begins once the storm's last Events are written."""

    def during(span: float) -> Counter[str]:
        offset = stack.plane.audit_log.stat().st_size
        time.sleep(span)
        return Counter(it.resource for it in rig.writes(stack, offset) if not it.name.startswith("twiceshy-leader"))

    until(lambda: not during(2), "a quiet moment")
    return during(seconds)


def crowd(stack: Stack, api: Client, count: int) -> None:
    """Pods that no scheduler takes up, so that they cost only what an object costs."""
    spec = rig.deployment("any", "web")["spec"]["template"]["spec"] | {"schedulerName": "none"}
    until(lambda: "default" in stack.plane.kubectl("get", "serviceaccounts", "-n", api.namespace), "the namespace")
    for number in range(count):
        api.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"pod-{number}"}, "spec": spec})
