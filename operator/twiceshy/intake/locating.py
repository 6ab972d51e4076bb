"""Find the workload that an alert's labels are about."""

import asyncio
import re
from dataclasses import dataclass
from typing import get_args

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.intake import pod_names
from twiceshy.intake.progress import Try
from twiceshy.model.base import Json
from twiceshy.model.resource import Target, WorkloadKind
from twiceshy.workload.autoscalers import HPA

_KINDS: tuple[str, ...] = get_args(WorkloadKind)
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_NAMESPACE_LABELS = ("exported_namespace", "destination_workload_namespace", "namespace")
# With more to locate in one namespace, listing each kind is cheaper than asking for each object.
_LIST_ABOVE = 50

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


@dataclass(frozen=True)
class Located:
    target: Target | None = None
    # Why there is no target, if there should have been one.
    problem: str | None = None


class Locator:
    """For one namespace and one request. It reads each object once."""

    def __init__(self, cluster: Cluster, namespace: str, this_try: Try, lookups: int) -> None:
        self._cluster, self._namespace, self._try = cluster, namespace, this_try
        self._lists = lookups > _LIST_ABOVE
        self._listing = asyncio.Lock()
        self._listed: dict[str, dict[str, tuple[Reference, ...]]] = {}

    async def locate(self, candidates: tuple[Reference, ...]) -> Located:
        try:
            return await self._first(candidates)
        except ApiError as error:
            if not error.denied:
                raise
            return Located(problem=f"the API server refused the lookup with {error.status}: {error}")

    async def _first(self, candidates: tuple[Reference, ...]) -> Located:
        for kind, name in candidates:
            if (found := await self._follow(kind, name)) != Located():
                return found
        return Located()

    async def _follow(self, kind: str, name: str) -> Located:
        parents = await self._parents(kind, name)
        if parents is None:
            return await self._maker_of(name) if kind == "Pod" else Located()
        if kind in _KINDS:
            return Located(Target.model_validate({"kind": kind, "name": name}))
        return await self._first(parents)

    async def _maker_of(self, gone_pod: str) -> Located:
        """What exists under the very name that the pod's was made from beats a Deployment that only fits its form."""
        makers = [("StatefulSet", name) for name in pod_names.stateful_sets(gone_pod)]
        if prefix := pod_names.prefix_of(gone_pod):
            makers += await self._with_prefix("ReplicaSet", prefix) + await self._with_prefix("DaemonSet", prefix)
        fitting = await self._existing(makers)
        if prefix and not fitting:
            for start in pod_names.deployment_prefixes(prefix):
                fitting |= await self._existing(await self._with_prefix("Deployment", start))
        if len(fitting) > 1:
            return Located(problem=f"pod {gone_pod} is gone, and its name fits {' and '.join(sorted(fitting))}")
        return next(iter(fitting.values()), Located())

    async def _existing(self, makers: list[Reference]) -> dict[str, Located]:
        """Each under its workload's name. A ReplicaSet of no Deployment stands for itself."""
        found = {each: await self._follow(*each) for each in makers if await self._parents(*each) is not None}
        return {str(located.target or " ".join(each)): located for each, located in found.items()}

    async def _with_prefix(self, kind: str, prefix: str) -> list[Reference]:
        if not pod_names.may_be_cut(prefix):
            return [(kind, prefix.removesuffix("-"))]
        return [(kind, name) for name in await self._all(kind) if pod_names.prefix_for(name) == prefix]

    async def _parents(self, kind: str, name: str) -> tuple[Reference, ...] | None:
        """None if there is no such object."""

        async def read() -> tuple[Reference, ...] | None:
            if self._lists:
                return (await self._all(kind)).get(name)
            obj = await self._cluster.get(kind, self._namespace, name)
            return None if obj is None else _parents_in(kind, obj)

        return await self._try.once((self._namespace, kind, name), read)

    async def _all(self, kind: str) -> dict[str, tuple[Reference, ...]]:
        """Each object's parents, by its name."""
        async with self._listing:
            if kind not in self._listed:
                listing = self._cluster.each(kind, self._namespace, metadata_only=kind != HPA)
                self._listed[kind] = {obj["metadata"]["name"]: _parents_in(kind, obj) async for obj in listing}
        return self._listed[kind]


def _parents_in(kind: str, obj: Json) -> tuple[Reference, ...]:
    parents: list[Json] = [obj["spec"]["scaleTargetRef"]] if kind == HPA else obj["metadata"].get("ownerReferences", [])
    followed = (*_KINDS, "ReplicaSet") if kind == "Pod" else _KINDS
    ours = (each for each in parents if each["kind"] in followed and each.get("apiVersion", "apps").startswith("apps"))
    return tuple((each["kind"], each["name"]) for each in ours)
