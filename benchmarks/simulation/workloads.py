"""The Deployment controller, an HPA's bounds and a kubelet. There are no StatefulSets and no DaemonSets."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from benchmarks.simulation.api_server import ApiServer, Change
from benchmarks.simulation.loop import JumpingLoop
from twiceshy.api.base import Json, digest
from twiceshy.state.autoscalers import HPA, bounds

CONTROLLER = "kube-controller-manager"
_REVISION = "deployment.kubernetes.io/revision"
_LAG_SECONDS = 0.05
_KILLED = 137
_MAX_BACKOFF_SECONDS = 300


@dataclass
class Process:
    """A pod's one container."""

    namespace: str
    name: str
    workload: str
    replica_set: str
    container: Json
    created_at: float
    env: dict[str, str] = field(default_factory=dict)
    ready_at: float | None = None
    crashes: int = 0


class App(Protocol):
    def startup_seconds(self, process: Process) -> float: ...

    def crashes(self, process: Process) -> int:
        """Its exit code, or 0 if it keeps running."""

    def log(self, process: Process) -> str: ...

    def pods_changed(self, processes: list[Process], is_rolled_out: bool) -> None: ...


class Workloads:
    def __init__(self, loop: JumpingLoop, api: ApiServer, app_of: Callable[[str, str], App]) -> None:
        self._loop, self._api, self._app_of = loop, api, app_of
        self._processes: dict[tuple[str, str], dict[str, Process]] = defaultdict(dict)
        self._due: set[tuple[str, str]] = set()
        for kind in ("Deployment", HPA, "Pod"):
            api.watchers[kind].append(self._see)
        api.read_log = self._log

    def _log(self, pod: Json) -> str:
        meta = pod["metadata"]
        place = meta["namespace"], meta["labels"]["app"]
        return self._app_of(*place).log(self._processes[place][meta["name"]])

    def _see(self, change: Change) -> None:
        meta, kind = change.obj["metadata"], change.obj["kind"]
        if kind == "Pod" and "ownerReferences" not in meta:
            return
        place = meta["namespace"], meta["labels"]["app"] if kind == "Pod" else meta["name"]
        if kind == "Pod" and not change.new:
            del self._processes[place][meta["name"]]
        is_news = kind != "Deployment" or not change.old or change.old["spec"] is not change.obj["spec"]
        if is_news and place not in self._due:
            self._due.add(place)
            self._loop.call_later(_LAG_SECONDS, self._reconcile, *place)

    def _reconcile(self, namespace: str, name: str) -> None:
        self._due.discard((namespace, name))
        if not (deployment := self._api.get("Deployment", namespace, name)):
            return
        wanted = deployment["spec"]["replicas"]
        if wanted and (autoscaler := self._api.get(HPA, namespace, name)):
            least, most = bounds(autoscaler)
            if (within := min(max(wanted, least), most)) != wanted:
                self._api.patch("Deployment", namespace, name, {"spec": {"replicas": within}}, CONTROLLER, "scale")
                return
        newest, processes = self._replica_set(deployment), self._processes[namespace, name]
        self._roll(deployment, newest, list(processes.values()))
        ready = sum(each.ready_at is not None for each in processes.values())
        updated = sum(each.replica_set == newest["metadata"]["name"] for each in processes.values())
        counts = {"replicas": len(processes), "updatedReplicas": updated, "availableReplicas": ready}
        status = counts | {"observedGeneration": deployment["metadata"]["generation"]}
        self._api.update(deployment, deployment | {"status": status}, CONTROLLER, "status")
        self._app_of(namespace, name).pods_changed(list(processes.values()), set(counts.values()) == {wanted})

    def _replica_set(self, deployment: Json) -> Json:
        meta, template = deployment["metadata"], deployment["spec"]["template"]
        namespace, mark = meta["namespace"], digest([meta["uid"], template], 8)
        name = f"{meta['name']}-{mark}"
        ours = (each["metadata"] for each in self._api.find("ReplicaSet", namespace))
        numbers = (int(it["annotations"][_REVISION]) for it in ours if it["ownerReferences"][0]["uid"] == meta["uid"])
        latest = max(numbers, default=0)
        if not (found := self._api.get("ReplicaSet", namespace, name)):
            labels = template["metadata"]["labels"] | {"pod-template-hash": mark}
            own = {
                "name": name,
                "labels": labels,
                "annotations": meta.get("annotations", {}) | {_REVISION: str(latest + 1)},
            }
            spec = {"template": template | {"metadata": template["metadata"] | {"labels": labels}}, "replicas": 1}
            return self._api.create(namespace, _child("ReplicaSet", deployment, own) | {"spec": spec}, CONTROLLER)
        if (notes := found["metadata"]["annotations"])[_REVISION] != str(latest):
            history = ",".join(filter(None, (notes.get(f"{_REVISION}-history"), notes[_REVISION])))
            renumbered = {"annotations": {_REVISION: str(latest + 1), f"{_REVISION}-history": history}}
            # A write to its spec is what dates a reused ReplicaSet.
            patch = {"metadata": renumbered, "spec": {"replicas": latest + 1}}
            self._api.patch("ReplicaSet", namespace, name, patch, CONTROLLER)
        return found

    def _roll(self, deployment: Json, newest: Json, processes: list[Process]) -> None:
        """As the default strategy does: a quarter more at most, and a quarter fewer available."""
        wanted = deployment["spec"]["replicas"]
        new = [each for each in processes if each.replica_set == newest["metadata"]["name"]]
        old = [each for each in processes if each.replica_set != newest["metadata"]["name"]]
        for _ in range(min(wanted - len(new), wanted + math.ceil(wanted / 4) - len(processes))):
            self._start(deployment["metadata"]["name"], newest)
        spare = len(old) + sum(each.ready_at is not None for each in new) - (wanted - wanted // 4)
        for each in [*new[wanted:], *sorted(old, key=lambda each: each.ready_at is not None)[: max(spare, 0)]]:
            self._api.delete(self._api.get("Pod", each.namespace, each.name) or {}, CONTROLLER)

    def _start(self, workload: str, replica_set: Json) -> None:
        meta, spec = replica_set["metadata"], replica_set["spec"]["template"]["spec"]
        own, container = {"generateName": f"{meta['name']}-", "labels": meta["labels"]}, spec["containers"][0]
        body = _child("Pod", replica_set, own) | {"spec": spec | {"nodeName": "node"}}
        status = _status(container, 0, {"state": {"waiting": {"reason": "ContainerCreating"}}})
        name = self._api.create(meta["namespace"], body | {"status": status}, CONTROLLER)["metadata"]["name"]
        process = Process(meta["namespace"], name, workload, meta["name"], container, self._loop.time())
        self._processes[process.namespace, workload][name] = process
        self._loop.call_later(self._app_of(process.namespace, workload).startup_seconds(process), self._run, process)

    def _run(self, process: Process) -> None:
        if not (pod := self._api.get("Pod", process.namespace, process.name)):
            return
        app, now = self._app_of(process.namespace, process.workload), self._loop.timestamp()
        for source in process.container.get("envFrom", []):
            found = self._api.get("ConfigMap", process.namespace, source["configMapRef"]["name"])
            process.env |= found["data"] if found else {}
        process.env |= {each["name"]: each.get("value", "") for each in process.container.get("env", [])}
        restarts = process.crashes
        if code := int(app.crashes(process)):
            process.crashes += 1
            reason = "OOMKilled" if code == _KILLED else "Error"
            ending = {"reason": reason, "exitCode": code, "startedAt": now, "finishedAt": now}
            state = {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": ending}}
            backoff = min(app.startup_seconds(process) * 2**restarts, _MAX_BACKOFF_SECONDS)
            self._loop.call_later(backoff, self._run, process)
        else:
            process.ready_at, state = self._loop.time(), {"state": {"running": {"startedAt": now}}}
        self._api.update(pod, pod | {"status": _status(process.container, restarts, state)}, "kubelet", "status")


def _child(kind: str, owner: Json, metadata: Json) -> Json:
    reference = {"kind": owner["kind"], "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
    return {"kind": kind, "metadata": metadata | {"ownerReferences": [reference]}}


def _status(container: Json, restarts: int, state: Json) -> Json:
    running = state["state"].get("running")
    ready, since = bool(running), {"lastTransitionTime": running["startedAt"]} if running else {}
    own = {"name": container["name"], "image": container["image"], "ready": ready, "restartCount": restarts}
    return {
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": str(ready), **since}],
        "containerStatuses": [own | state],
    }
