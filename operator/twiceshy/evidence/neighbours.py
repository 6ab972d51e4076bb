"""Read what surrounds a workload. In a storm, the Incidents of one namespace share one listing."""

import asyncio
import time

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.model.base import Json
from twiceshy.workload.live import Neighbour, Surroundings
from twiceshy.workload.templates import config_map_names

_CONSUMERS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob", "ReplicaSet", "Pod")
_KEPT_SECONDS = 60


def _stands_for_itself(obj: Json) -> bool:
    """Whatever no listed kind stands for counts by itself: bare pods, Jobs' pods, another controller's ReplicaSets."""
    owners = {owner["kind"] for owner in obj["metadata"].get("ownerReferences", [])}
    if obj["kind"] == "ReplicaSet":
        return bool(obj["spec"].get("replicas")) and "Deployment" not in owners
    if obj["kind"] == "Pod":
        ended = obj["status"].get("phase") in ("Failed", "Succeeded")
        return not ended and not owners & {"ReplicaSet", "StatefulSet", "DaemonSet"}
    return True


def _neighbour(obj: Json) -> Neighbour:
    meta, spec = obj["metadata"], obj["spec"].get("jobTemplate", obj)["spec"]
    consumed = config_map_names(spec["template"]["spec"] if "template" in spec else spec)
    return Neighbour(obj["kind"], meta["name"], meta["uid"], meta.get("labels", {}), frozenset(consumed))


async def read_surroundings(cluster: Cluster, namespace: str) -> Surroundings:
    async def consumers(kind: str) -> list[Neighbour]:
        return [_neighbour(obj) async for obj in cluster.each(kind, namespace) if _stands_for_itself(obj)]

    async def scaled_objects() -> list[Json]:
        try:
            return await cluster.find("ScaledObject", namespace)
        except ApiError as error:
            if error.status != 404:
                raise
            return []  # KEDA is not installed

    quotas, scalers, found = await asyncio.gather(
        cluster.find("ResourceQuota", namespace), scaled_objects(), asyncio.gather(*map(consumers, _CONSUMERS))
    )
    return Surroundings([each for listed in found for each in listed], quotas, scalers)


class SharedSurroundings:
    """For proposals only. What is about to be written is checked against a listing of its own."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[float, asyncio.Task[Surroundings]]] = {}

    async def read(self, cluster: Cluster, namespace: str, not_before: float) -> Surroundings:
        """A listing that began after `not_before`, on the monotonic clock."""
        began, listing = self._latest.get(namespace, (0, None))
        if not listing or began < not_before or (listing.done() and listing.exception()):
            listing = asyncio.create_task(read_surroundings(cluster, namespace))
            entry = self._latest[namespace] = time.monotonic(), listing
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._drop, namespace, entry[0])
        return await asyncio.shield(listing)

    def _drop(self, namespace: str, began: float) -> None:
        if self._latest.get(namespace, (0,))[0] == began:
            del self._latest[namespace]
