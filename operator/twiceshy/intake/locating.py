"""Find the workload that an alert's labels are about."""

import re
from typing import get_args

from twiceshy.cluster.api import Cluster
from twiceshy.model.base import Json
from twiceshy.model.resource import Target, WorkloadKind
from twiceshy.workload.autoscalers import HPA

_KINDS: tuple[str, ...] = get_args(WorkloadKind)
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_NAMESPACE_LABELS = ("exported_namespace", "destination_workload_namespace", "namespace")
# The forms of pods' names. A CronJob's pods have a time of eight digits where a Deployment's have a hash.
_POD_NAMES = {
    "StatefulSet": re.compile(r"(.+)-\d+"),
    "Deployment": re.compile(r"(.+)-(?!\d{8}-)[a-z0-9]{5,10}-[a-z0-9]{5}"),
    "DaemonSet": re.compile(r"(.+)-[a-z0-9]{5}"),
}
# Kubernetes cuts a generated name's prefix to this.
_LONGEST_PREFIX = 58

Reference = tuple[str, str]


def namespace_of(labels: dict[str, str]) -> str | None:
    name = next(filter(None, map(labels.get, _NAMESPACE_LABELS)), "")
    return name if _NAME.fullmatch(name) else None


def references(labels: dict[str, str]) -> tuple[Reference, ...]:
    """What the labels name, as kind and name, best first."""

    def named(kind: str, *keys: str) -> list[Reference]:
        spellings = (*keys, *(f"exported_{key}" for key in keys))
        return [(kind, labels[key]) for key in spellings if labels.get(key)]

    typed = [kind for kind in _KINDS if kind.lower() == labels.get("workload_type", kind).lower()]
    found = [each for kind in _KINDS for each in named(kind, kind.lower())]
    found += [each for kind in typed for each in named(kind, "workload", "destination_workload")]
    found += named(HPA, "horizontalpodautoscaler", "hpa") + named("ReplicaSet", "replicaset")
    # Beside any of those, or beside exported_*, `pod` is the exporter's own.
    exporter = found or "exported_namespace" in labels or _names_an_exporter(labels)
    pod = labels.get("exported_pod") or (None if exporter else labels.get("pod"))
    found += [("Pod", pod)] if pod else []
    return tuple((kind, name) for kind, name in found if _NAME.fullmatch(name))


def _names_an_exporter(labels: dict[str, str]) -> bool:
    """An alert about a node or a database carries the pod that measured it. One from these jobs is about the pod."""
    pod, about_pods = labels.get("pod", ""), labels.get("job") in ("kube-state-metrics", "kubelet")
    return "kube-state-metrics" in pod or ("exporter" in pod and not about_pods)


async def locate(cluster: Cluster, namespace: str, candidates: tuple[Reference, ...]) -> Target | None:
    for kind, name in candidates:
        if target := await _follow(cluster, namespace, kind, name):
            return target
    return None


async def _follow(cluster: Cluster, namespace: str, kind: str, name: str) -> Target | None:
    obj = await cluster.get(kind, namespace, name)
    if obj is None:
        return await locate(cluster, namespace, await _makers(cluster, namespace, name)) if kind == "Pod" else None
    if kind in _KINDS:
        return Target.model_validate({"kind": kind, "name": name})
    parents: list[Json] = [obj["spec"]["scaleTargetRef"]] if kind == HPA else obj["metadata"].get("ownerReferences", [])
    followed = (*_KINDS, "ReplicaSet") if kind == "Pod" else _KINDS
    ours = (each for each in parents if each["kind"] in followed and each.get("apiVersion", "apps").startswith("apps"))
    return await locate(cluster, namespace, tuple((each["kind"], each["name"]) for each in ours))


async def _makers(cluster: Cluster, namespace: str, pod: str) -> tuple[Reference, ...]:
    """What could have made a pod that is gone."""
    found = [(kind, match[1]) for kind, form in _POD_NAMES.items() if (match := form.fullmatch(pod))]
    if len(pod) == _LONGEST_PREFIX + 5:
        for kind in ("Deployment", "DaemonSet"):
            names = [each["metadata"]["name"] for each in await cluster.find(kind, namespace)]
            fitting = [name for name in names if pod.startswith(f"{name}-"[:_LONGEST_PREFIX]) and len(name) > 46]
            found += [(kind, fitting[0])] if len(fitting) == 1 else []
    return tuple(found)
