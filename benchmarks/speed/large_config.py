"""Time one workload's proposals, and /healthz, while another's Incident has a very large ConfigMap to read."""

import contextlib
import json
import statistics
import threading
import time
from collections.abc import Iterator

import requests

from benchmarks import rig
from benchmarks.speed import measures
from twiceshy.sandbox.client import Client
from twiceshy.sandbox.stack import Stack

_BYTES = 900_000
_PANEL = {"title": "Requests", "targets": [{"expr": "sum(rate(http_requests_total[5m]))"}], "gridPos": {"w": 12}}
_ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 9_000))
# The policy patches a field of the first key.
SHAPES = {
    "dashboard JSON": {"app.json": json.dumps({"pool": 40, "panels": [_PANEL] * (_BYTES // len(json.dumps(_PANEL)))})},
    "nested YAML aliases": {"app.yaml": f"pool: 40\n{_ALIASES}"[:_BYTES].rpartition("\n")[0]},
    "many keys": {"app.yaml": "pool: 40", **{f"KEY_{n}": "x" * 50 for n in range(_BYTES // 60)}},
    "one long word": {"app.yaml": "pool: 40\nblob: " + "aB3d" * (_BYTES // 4)},
    "properties": {"app.properties": "pool=40\n" + "".join(f"key.{n}={'x' * 180}\n" for n in range(_BYTES // 190))},
}


@contextlib.contextmanager
def _probing(stack: Stack) -> Iterator[list[float]]:
    """Gathers the seconds that each call of /healthz took."""
    took: list[float] = []
    stop = threading.Event()

    def probe() -> None:
        while not stop.wait(0.05):
            began = time.perf_counter()
            requests.get(f"{stack.operator_url}/healthz", timeout=60)
            took.append(time.perf_counter() - began)

    thread = threading.Thread(target=probe)
    thread.start()
    try:
        yield took
    finally:
        stop.set()
        thread.join()


def _proposal_seconds(api: Client, neighbour: Client) -> float:
    """Each round, the neighbour has just been given a new version of its ConfigMap, and a new Incident."""

    def once(number: int) -> float:
        neighbour.patch("ConfigMap", "web", {"data": {"VERSION": str(number)}})
        neighbour.create(rig.incident(f"large-{number}", "web"))
        took = measures.proposal_seconds(api, f"beside-{number}", "web-0")
        api.delete("Incident", f"beside-{number}")
        measures.wait_for_proposal(neighbour, f"large-{number}")
        neighbour.delete("Incident", f"large-{number}")
        return took

    return statistics.median(map(once, range(measures.ROUNDS)))


def _neighbour(stack: Stack, name: str, data: dict[str, str]) -> Client:
    api = rig.namespace(stack, name)
    field = {"configMap": "web", "file": next(iter(data)), "set": {"pool": "10"}}
    actions = [{"name": "pool", "type": "ConfigPatch", "configPatch": field}, {"name": "restart", "type": "Restart"}]
    api.create(rig.resource("RemediationPolicy", "all", selector={}, signals=measures.SIGNALS, actions=actions))
    api.create(rig.config_map("web") | {"data": data})
    workload = rig.deployment("web", "web")
    pod = workload["spec"]["template"]["spec"]
    pod["volumes"] = [{"name": "config", "configMap": {"name": "web"}}]
    pod["containers"][0] |= {"envFrom": [], "volumeMounts": [{"name": "config", "mountPath": "/etc/app"}]}
    api.create(workload)
    measures.wait_for_workloads(api)
    return api


def measure(stack: Stack) -> tuple[float, dict[str, tuple[float, float]]]:
    """The proposal's seconds beside a small ConfigMap. For each shape: those beside it, and the slowest /healthz."""
    api, found = rig.namespace(stack, "beside"), {}
    measures.set_up(api, 1)
    usual = _proposal_seconds(api, _neighbour(stack, "small", {"app.yaml": "pool: 40"}))
    for number, (shape, data) in enumerate(SHAPES.items()):
        neighbour = _neighbour(stack, f"large-{number}", data)
        with _probing(stack) as probes:
            took = _proposal_seconds(api, neighbour)
        found[shape] = took, max(probes)
    return usual, found
