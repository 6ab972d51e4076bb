"""Put a snapshot into an API server whose controllers are stopped, so that it stays as it was taken."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from benchmarks import rig
from benchmarks.snapshots.kubelet import Kubelet
from benchmarks.snapshots.snapshot import Snapshot
from twiceshy.api.base import Json, format_time
from twiceshy.sandbox.client import Client
from twiceshy.sandbox.processes import LOOPBACK
from twiceshy.sandbox.stack import Stack

# Owners come before what they own. A quota comes last, because it would refuse what was there before it.
_KINDS = ("ServiceAccount", "ConfigMap", "Deployment", "ReplicaSet", "Pod", "ResourceQuota", "Event")
_TIME = re.compile(r"(Time|Timestamp|At)$")


def _dated(node: Any, now: datetime, key: str = "") -> Any:
    if isinstance(node, dict):
        return {name: _dated(child, now, name) for name, child in node.items()}
    if isinstance(node, list):
        return [_dated(each, now) for each in node]
    return format_time(now - timedelta(seconds=node)) if isinstance(node, int) and _TIME.search(key) else node


class Replay:
    def __init__(self, stack: Stack) -> None:
        self._stack, self._cluster, self._kubelet = stack, Client(stack.plane, ""), Kubelet(stack.plane)
        for name in ("node", "kube-scheduler", "kube-controller-manager"):
            stack.site.servers[name].stop()
        self._nodes: dict[str, Json] = {"sandbox": {}}

    def load(self, snapshot: Snapshot, namespace: str) -> Client:
        """The API server gives new creation times and cluster IPs. The snapshot's texts are changed to these IPs."""
        api, now = rig.namespace(self._stack, namespace), datetime.now(UTC)
        renamed = {snapshot.namespace: namespace}
        for each in (it for it in snapshot.objects if it["kind"] == "Service"):
            spec = {key: it for key, it in each["spec"].items() if not key.startswith("clusterIP") or it == "None"}
            made = api.create(_dated(each, now) | {"spec": spec})
            renamed[each["spec"].get("clusterIP", "None")] = made["spec"].get("clusterIP", "None")
        words = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, renamed))})(?![\w-])")
        objects, logs = json.loads(words.sub(lambda it: renamed[it[0]], json.dumps([snapshot.objects, snapshot.logs])))
        objects = _dated(objects, now)
        self._set_nodes({each["metadata"]["name"]: each for each in objects if each["kind"] == "Node"})
        self._create(api, objects)
        self._kubelet.logs = {
            (pod["metadata"]["name"], pod["spec"]["containers"][0]["name"]): [
                (now - timedelta(seconds=int(age)), text)
                for age, _, text in (line.partition(" ") for line in logs.get(_workload_of(pod), []))
            ]
            for pod in objects
            if pod["kind"] == "Pod"
        }
        return api

    def clear(self, api: Client) -> None:
        """Cluster IPs would run out otherwise."""
        for kind in ("Incident", "RemediationPolicy", "Service", "Event"):
            api.delete(kind, "")

    def _set_nodes(self, nodes: dict[str, Json]) -> None:
        ours = {
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self._kubelet.server_port}},
        }
        for name in self._nodes:
            self._cluster.delete("Node", name)
        for node in nodes.values():
            self._cluster.create(node | {"status": node["status"] | ours})
        self._nodes = nodes

    def _create(self, api: Client, objects: list[Json]) -> None:
        # A pod cannot be made without its service account, although it can outlive that.
        pods = (each for each in objects if each["kind"] == "Pod")
        present = {each["metadata"]["name"] for each in objects if each["kind"] == "ServiceAccount"}
        lent = {each["spec"].get("serviceAccountName", "default") for each in pods} - present
        for name in lent:
            api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
        uids: dict[tuple[str, str], str] = {}
        for obj in (each for kind in _KINDS for each in objects if each["kind"] == kind):
            for it in (*obj["metadata"].get("ownerReferences", []), *filter(None, [obj.get("involvedObject")])):
                it["uid"] = uids.get((it["kind"], it["name"]), "gone")
            obj.get("involvedObject", {})["namespace"] = api.namespace
            made = api.create(obj)["metadata"]
            uids[obj["kind"], made["name"]] = made["uid"]
            if status := obj.get("status"):
                seen = {"observedGeneration": 1} if obj["kind"] in ("Deployment", "ReplicaSet") else {}
                api.patch(obj["kind"], made["name"], {"status": status | seen}, "status", "kubelet")
        for name in lent:
            api.delete("ServiceAccount", name)


def _workload_of(pod: Json) -> str:
    owner = next(iter(pod["metadata"].get("ownerReferences", [])), pod["metadata"])
    return str(owner["name"].rpartition("-")[0] if owner.get("kind") == "ReplicaSet" else owner["name"])
