"""Read what surrounds a workload."""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.evidence.objects import read_remediations
from twiceshy.evidence.sharing import Listings
from twiceshy.evidence.warning_events import read_warnings
from twiceshy.state.live import CONSUMERS, Neighbour, Surroundings
from twiceshy.state.managers import writes_to
from twiceshy.state.revisions import created_at
from twiceshy.state.targets.target_registry import POD_OWNERS, REVISIONS, TARGETS
from twiceshy.state.templates import config_map_references
from twiceshy.state.uptake import started_at


def _stands_for_itself(obj: Json) -> bool:
    """Whatever no listed kind stands for counts by itself: bare pods, Jobs' pods, another controller's ReplicaSets."""
    owners = {owner["kind"] for owner in obj["metadata"].get("ownerReferences", [])}
    if obj["kind"] in REVISIONS:
        return bool(obj["spec"].get("replicas")) and not any(
            TARGETS[it].revisions.owns_pods for it in owners & TARGETS.keys()
        )
    if obj["kind"] == "Pod":
        ended = obj["status"].get("phase") in ("Failed", "Succeeded")
        return not ended and owners.isdisjoint(POD_OWNERS)
    return True


def _neighbour(obj: Json) -> Neighbour:
    meta, spec = obj["metadata"], obj["spec"].get("jobTemplate", obj)["spec"]
    keys = frozenset(
        (each["name"], key)
        for each in config_map_references(spec["template"]["spec"] if "template" in spec else spec)
        for key in [item["key"] for item in each.get("items", [])] or [each.get("key")]
    )
    writes = (*writes_to(obj, "spec", "template"), *writes_to(obj, "spec", "jobTemplate")) if keys else ()
    changed_at = max([created_at(obj), *(each.at for each in writes if each.at)])
    names = frozenset(name for name, _ in keys)
    it = Neighbour(obj["kind"], meta["name"], meta["uid"], meta.get("labels", {}), names, keys, changed_at)
    return replace(it, workload=obj) if keys and it.kind in TARGETS else it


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


async def read_surroundings(
    cluster: Cluster, namespace: str, kinds: Collection[str], listings: Listings | None = None
) -> Surroundings:
    """With `listings`, it shares the Events with the evidence."""

    async def warnings() -> list[Json]:
        return await read_warnings(cluster, namespace, listings) if "Event" in kinds else []

    async def whole(kind: str) -> list[Json]:
        try:
            return await cluster.find(kind, namespace) if kind in kinds else []
        except ApiError as error:
            if error.status != 404:
                raise
            return []  # KEDA is not installed

    async def limit_ranges() -> list[Json] | None:
        try:
            return await whole("LimitRange")
        except ApiError as error:
            if not error.denied:
                raise
            return None  # the first release's roles did not allow it

    async def consumers(kind: str) -> list[Neighbour]:
        found = []
        async for obj in cluster.each(kind, namespace):
            starts.see(obj)
            found += [_neighbour(obj)] if _stands_for_itself(obj) else []
        return found

    starts = _Starts()
    quotas, ranges, events, scalers, found = await asyncio.gather(
        whole("ResourceQuota"),
        limit_ranges(),
        warnings(),
        whole("ScaledObject"),
        asyncio.gather(*(consumers(kind) for kind in CONSUMERS if kind in kinds)),
    )
    ran = await read_remediations(cluster, namespace) if "Remediation" in kinds else []
    neighbours = [replace(each, started_at=starts.latest(each.uid)) for listed in found for each in listed]
    return Surroundings(neighbours, quotas, ranges, events, scalers, ran)
