"""Find the workload that an alert's labels are about."""

import asyncio
import itertools
from dataclasses import dataclass

from twiceshy.api.base import Json
from twiceshy.api.resource import Target
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.intake import pod_names
from twiceshy.intake.labels import KINDS, SERVICE, Reference
from twiceshy.intake.progress import Try
from twiceshy.state.autoscalers import HPA
from twiceshy.state.targets.target_kind import TargetKind
from twiceshy.state.targets.target_registry import POD_OWNERS, TARGETS, views_of
from twiceshy.state.templates import pod_labels

# With more to locate in one namespace, listing each kind is cheaper than asking for each object.
_LIST_ABOVE = 50
_NAME_LABELS = ("app.kubernetes.io/name", "app")


async def namespaces_with(cluster: Cluster, named: tuple[Reference, ...], served: tuple[str, ...]) -> list[str]:
    """Finds the namespaces that have what an alert names. Some alerts, such as Sloth's, name no namespace."""
    for kind, name in named:
        kinds = (SERVICE, *KINDS) if kind == SERVICE else (kind,)
        try:
            found = {
                each["metadata"]["namespace"]
                for wanted, scope in itertools.product(kinds, served or (None,))
                async for each in cluster.each_served(
                    wanted, scope, metadata_only=True, fieldSelector=f"metadata.name={name}"
                )
            }
        except ApiError as error:
            if not error.denied:
                raise
            return []
        if found:
            return sorted(found)
    return []


@dataclass(frozen=True)
class Located:
    target: Target | None = None
    # Why there is no target, if there should have been one.
    problem: str | None = None


class Locator:
    """A Locator serves one request in one namespace, and reads each object once."""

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
        if kind == SERVICE:
            return await self._serving(name)
        parents = await self._parents(kind, name)
        if parents is None:
            return await self._maker_of(name) if kind == "Pod" else Located()
        if kind in KINDS and (TARGETS[kind].has_history or not parents):
            return Located(Target.model_validate({"kind": kind, "name": name}))
        return await self._first(parents)

    async def _serving(self, name: str) -> Located:
        """The workload behind the Service of this name, or else the one that has it as its own name or label."""
        selector = (await self._try.once((self._namespace, SERVICE), self._selectors)).get(name)
        workloads = await self._try.once((self._namespace, KINDS), self._pod_labels)
        behind = [it for it, labels in workloads.items() if selector and selector.items() <= labels.items()]
        labelled = [it for it, labels in workloads.items() if name in map(labels.get, _NAME_LABELS)]
        found = [it for it in behind or workloads if it[1] == name] or behind or labelled
        if found[1:]:
            return Located(problem=f"{name} could be {' or '.join(sorted(' '.join(each) for each in found[:4]))}")
        return Located(Target.model_validate({"kind": found[0][0], "name": found[0][1]})) if found else Located()

    async def _selectors(self) -> dict[str, dict[str, str]]:
        try:
            listed = self._cluster.each(SERVICE, self._namespace)
            return {each["metadata"]["name"]: each["spec"].get("selector", {}) async for each in listed}
        except ApiError as error:
            if not error.denied:
                raise
            return {}  # the first release's roles did not allow it

    async def _pod_labels(self) -> dict[Reference, dict[str, str]]:
        kinds = (each.name for each in TARGETS.values() if not each.runs_jobs)
        stored = [each for kind in kinds async for each in self._cluster.each_served(kind, self._namespace)]
        return {(each["kind"], each["metadata"]["name"]): pod_labels(each) for each in views_of(stored)}

    async def _maker_of(self, gone_pod: str) -> Located:
        """What exists under the very name that the pod's was made from beats a Deployment that only fits its form."""
        makers = [(it.name, name) for it in _naming_pods("Numbered") for name in pod_names.stateful_sets(gone_pod)]
        if prefix := pod_names.prefix_of(gone_pod):
            for owner in dict.fromkeys(it.pod_owner.name for it in _naming_pods("Hashed", "Suffixed")):
                makers += await self._with_prefix(owner, prefix)
        fitting = await self._existing(makers)
        if prefix and not fitting:
            for kind, start in itertools.product(_naming_pods("Hashed"), pod_names.deployment_prefixes(prefix)):
                fitting |= await self._existing(await self._with_prefix(kind.name, start))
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
            obj = await self._cluster.get_served(kind, self._namespace, name)
            return None if obj is None else _parents_in(kind, obj)

        return await self._try.once((self._namespace, kind, name), read)

    async def _all(self, kind: str) -> dict[str, tuple[Reference, ...]]:
        """Each object's parents, by its name."""
        async with self._listing:
            if kind not in self._listed:
                listing = self._cluster.each_served(kind, self._namespace, metadata_only=kind != HPA)
                self._listed[kind] = {obj["metadata"]["name"]: _parents_in(kind, obj) async for obj in listing}
        return self._listed[kind]


def _naming_pods(*forms: str) -> list[TargetKind]:
    return [kind for kind in TARGETS.values() if kind.pod_names in forms]


def _parents_in(kind: str, obj: Json) -> tuple[Reference, ...]:
    parents: list[Json] = [obj["spec"]["scaleTargetRef"]] if kind == HPA else obj["metadata"].get("ownerReferences", [])
    followed = {**TARGETS, **POD_OWNERS} if kind == "Pod" else TARGETS
    ours = (
        each
        for each in parents
        if (it := followed.get(each["kind"])) and each.get("apiVersion", it.group).startswith(it.group)
    )
    return tuple((each["kind"], each["name"]) for each in ours)
