"""Read what surrounds a workload."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Coroutine
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from twiceshy.api.base import Json
from twiceshy.api.remediation import MAX_CONSUMERS
from twiceshy.api.resource import Ref
from twiceshy.clients.cluster.access import Right, may
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.evidence.directory import Directory
from twiceshy.evidence.objects import read_objects, read_remediations, selector_text
from twiceshy.evidence.sharing import together
from twiceshy.evidence.warning_events import read_warnings
from twiceshy.state.autoscalers import VPA
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import CONSUMERS, Live, Neighbour, Surroundings
from twiceshy.state.managers import writes_to
from twiceshy.state.revisions import created_at
from twiceshy.state.targets.target_kind import stored_of
from twiceshy.state.targets.target_registry import POD_OWNERS, TARGETS, views_of
from twiceshy.state.templates import config_map_references
from twiceshy.state.uptake import started_at

# Picks the pods and ReplicaSets that no built-in controller of a workload has made.
_UNMANAGED = {"Pod": "!pod-template-hash,!controller-revision-hash", "ReplicaSet": "!pod-template-hash"}
_Read = TypeVar("_Read")
_NEEDED = ("Deployment", "StatefulSet", "DaemonSet", "CronJob")


def _stands_for_itself(obj: Json, listed: Collection[str]) -> bool:
    """What no listed workload stands for counts by itself: bare pods, Jobs' pods, other controllers' ReplicaSets."""
    owners = {owner["kind"] for owner in obj["metadata"].get("ownerReferences", [])}
    if obj["kind"] == "ReplicaSet":
        return bool(obj["spec"].get("replicas")) and owners.isdisjoint(listed)
    if obj["kind"] == "Pod":
        ended = obj["status"].get("phase") in ("Failed", "Succeeded")
        return not ended and owners.isdisjoint(POD_OWNERS.keys() - {"Job"})
    return True


def _neighbour(obj: Json) -> Neighbour:
    meta, spec = obj["metadata"], obj["spec"]
    keys = frozenset(
        (each["name"], key)
        for each in config_map_references(spec["template"]["spec"] if "template" in spec else spec)
        for key in [item["key"] for item in each.get("items", [])] or [each.get("key")]
    )
    writes = writes_to(obj, "spec", "template") if keys else ()
    changed_at = max([created_at(obj), *(each.at for each in writes if each.at)])
    names = frozenset(name for name, _ in keys)
    it = Neighbour(obj["kind"], meta["name"], meta["uid"], meta.get("labels", {}), names, keys, changed_at)
    return replace(it, workload=obj) if keys and it.kind in TARGETS and not TARGETS[it.kind].runs_jobs else it


class _Starts:
    """When the pods of each owner last started a container."""

    def __init__(self) -> None:
        self._owned: dict[str, list[str]] = defaultdict(list)
        self._pods: dict[str, datetime] = {}

    def see(self, obj: Json) -> None:
        meta = obj["metadata"]
        for owner in meta.get("ownerReferences", []):
            self._owned[owner["uid"]].append(meta["uid"])
        if obj["kind"] == "Pod" and not meta.get("deletionTimestamp"):
            self._pods[meta["uid"]] = started_at(obj)

    def latest(self, uid: str) -> datetime | None:
        owned = self._owned.get(uid, [])
        below = [*owned, *(each for it in owned for each in self._owned.get(it, []))]
        return max(filter(None, map(self._pods.get, below)), default=None)


async def _all_consumers(cluster: Cluster, namespace: str) -> list[Json]:
    async def of_kind(kind: str) -> list[Json]:
        return [_lean(each) async for each in cluster.each_served(kind, namespace)]

    return [each for listed in await asyncio.gather(*map(of_kind, CONSUMERS)) for each in listed]


def _lean(obj: Json) -> Json:
    """A pod or a ReplicaSet that a workload stands for counts only for when its containers started."""
    if obj["kind"] in TARGETS or _stands_for_itself(obj, ("Deployment",)):
        return obj
    return obj | {"metadata": obj["metadata"] | {"managedFields": []}, "spec": {}}


async def _indexed_consumers(directory: Directory, live: Live) -> list[Neighbour] | None:
    """Those of this workload's ConfigMaps. None if there are many to read, or if the index may lack one."""
    cluster, namespace, own = directory.cluster, live.namespace, Ref.of(live.workload)
    if not all(directory.index.covered_since(it, namespace) for it in _NEEDED):
        return None
    kinds = (each.name for each in TARGETS.values() if each.has_history)
    outlines = [each for kind in kinds for each in (await directory.outlines(kind, namespace) or {}).values()]
    others, crowd = set[Ref](), list[Neighbour]()
    for name in live.config_maps:
        readers = [each for each in outlines if name in each["configMaps"]]
        serving = (it for it in readers if not TARGETS[it["kind"]].runs_jobs and Ref.of(it) != own)
        # No plan may write a ConfigMap with so many consumers, and their outlines are enough to show that.
        if len(first := list(itertools.islice(serving, MAX_CONSUMERS + 1))) > MAX_CONSUMERS:
            crowd += (_outlined(each, name) for each in first)
            continue
        lenders = {each["metadata"]["name"] for each in readers}
        others |= {*map(Ref.of, (*readers, *(each for each in outlines if each["refersTo"] in lenders)))} - {own}
    if len(others) > MAX_CONSUMERS:
        return None
    workloads = [stored_of(live.workload), *(await read_objects(cluster, namespace, sorted(others))).values()]
    selectors = [selector_text(it) for each in workloads[1:] if (it := each["spec"].get("selector"))]
    wanted = [*_UNMANAGED.items(), *((kind, each) for each in selectors for kind in _UNMANAGED)]
    found = await together(
        *(cluster.find(kind, namespace, labelSelector=it, resourceVersion="0") for kind, it in wanted)
    )
    objects = {each["metadata"]["uid"]: each for listed in (workloads, *found) for each in listed}
    return [*_neighbours(list(objects.values())), *crowd]


def _outlined(outline: Json, config_map: str) -> Neighbour:
    meta, keys = outline["metadata"], frozenset([(config_map, None)])
    return Neighbour(outline["kind"], meta["name"], "", meta["labels"], frozenset([config_map]), keys)


def _neighbours(objects: list[Json]) -> list[Neighbour]:
    starts, workloads = _Starts(), [each for each in objects if each["kind"] in TARGETS]
    for each in objects:
        starts.see(each)
    listed = {"Deployment", *(each["kind"] for each in workloads)}
    others = (each for each in objects if each["kind"] not in TARGETS and _stands_for_itself(each, listed))
    return [replace(it, started_at=starts.latest(it.uid)) for it in map(_neighbour, (*views_of(workloads), *others))]


async def read_surroundings(
    cluster: Cluster, namespace: str, kinds: Collection[str], known: tuple[Directory, Live] | None = None
) -> Surroundings:
    """With `known`, the index says what to read for that workload. What is about to be written needs full listings."""

    async def shared(key: object, read: Callable[[], Coroutine[None, None, _Read]]) -> _Read:
        found: _Read = await (known[0].share((namespace, key), read) if known else read())
        return found

    async def warnings() -> list[Json]:
        return await read_warnings(cluster, namespace, known and known[0]) if "Event" in kinds else []

    async def whole(kind: str, *, may_be_denied: bool = False) -> list[Json] | None:
        try:
            return await shared((kind,), lambda: cluster.find(kind, namespace)) if kind in kinds else []
        except ApiError as error:
            if error.status != 404 and not (may_be_denied and error.denied):
                raise
            return None

    async def consumers() -> list[Neighbour]:
        if "Pod" not in kinds:
            return []
        if found := known and await _indexed_consumers(*known):
            return found
        return await shared(CONSUMERS, listed)

    async def listed() -> list[Neighbour]:
        return _neighbours(await _all_consumers(cluster, namespace))

    quotas, ranges, events, scalers, sizers, neighbours = await asyncio.gather(
        whole("ResourceQuota"),
        # The first release's roles did not allow it.
        whole("LimitRange", may_be_denied=True),
        warnings(),
        whole("ScaledObject"),
        whole(VPA, may_be_denied=True),
        consumers(),
    )
    ran = await shared("ran", lambda: read_remediations(cluster, namespace)) if "Remediation" in kinds else []
    return Surroundings(neighbours, quotas or [], ranges, events, scalers or [], sizers or [], remediations=ran)


async def with_sharers(known: Surroundings, directory: Directory, namespace: str, *, writes: bool) -> Surroundings:
    """For a plan that may write an object around its workload. `writes` is false where the operator itself will not."""

    async def unwritable() -> frozenset[str]:
        rights = (Right("patch", it.plural, it.api_version.rpartition("/")[0]) for it in AROUND.values())
        granted = await asyncio.gather(*(may(directory.cluster, each, namespace) for each in rights))
        return frozenset(kind for kind, is_granted in zip(AROUND, granted, strict=True) if not is_granted)

    return replace(
        known,
        workloads=await directory.workloads(namespace),
        services=await directory.services(namespace),
        unwritable=await directory.share((namespace, "rights"), unwritable) if writes else frozenset(),
    )
