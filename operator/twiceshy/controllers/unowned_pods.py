"""Gather what can be known of a pod whose owner is no kind of target."""

import asyncio

from twiceshy import clock
from twiceshy.api.base import Json
from twiceshy.api.evidence import Evidence
from twiceshy.api.incident import Incident
from twiceshy.choose.rules import merge
from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.gather import Sources, gather
from twiceshy.intake.labels import AlertLabels
from twiceshy.state.live import Live
from twiceshy.state.ownership import described_owner
from twiceshy.state.pods import is_ready, ready_reading

_PODS_READ = 3


async def inspect_pods(sources: Sources, incident: Incident, labels: AlertLabels) -> tuple[str, Evidence] | None:
    cluster, namespace, now, rules = sources.cluster, incident.metadata.namespace, clock.now(), merge([], {}, [])
    own = (each.labels for each in incident.spec.alerts or () if labels.namespace_of(each.labels) in (None, namespace))
    names = dict.fromkeys(name for each in own for kind, name in labels.references(each) if kind == "Pod")
    pods = list(filter(None, [await cluster.get("Pod", namespace, name) for name in list(names)[:_PODS_READ]]))
    if not pods:
        return None
    live = _as_a_workload(pods)
    readings = asyncio.sleep(0, [ready_reading(live, now, rules.settings.verification)])
    return await _owner(cluster, pods[0]), await gather(
        sources, live, rules, readings, now, breaches=(), with_past=False
    )


def _as_a_workload(pods: list[Json]) -> Live:
    """The collectors need no more of a workload than its pod template and its counts."""
    meta = pods[0]["metadata"]
    template = {"metadata": {"labels": meta.get("labels", {})}, "spec": pods[0]["spec"]}
    workload = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {key: meta[key] for key in ("name", "namespace", "uid", "creationTimestamp")},
        "spec": {"replicas": len(pods), "template": template},
        "status": {"availableReplicas": sum(map(is_ready, pods))},
    }
    return Live(workload, pods=pods)


async def _owner(cluster: Cluster, pod: Json) -> str:
    meta = pod["metadata"]
    makers = (each["name"] for each in meta.get("ownerReferences", []) if each["kind"] == "ReplicaSet")
    between = [await cluster.get("ReplicaSet", meta["namespace"], name) for name in makers]
    owner = next(filter(None, map(described_owner, filter(None, (*between, pod)))), None)
    return f"Pod {meta['name']} belongs to {owner or 'no workload'}"
