"""Hold the watches against listings. kopf says nothing of a stream that has gone silent."""

import asyncio
from collections.abc import Callable
from datetime import timedelta

import structlog

from twiceshy import metrics
from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.controllers.watches import PLURALS, Watches, allowed_namespaces

# Kind, namespace and name.
_Name = tuple[str, str, str]
_RETRY_SECONDS = 2


def _name(kind: str, obj: Json) -> _Name:
    return kind, obj["metadata"]["namespace"], obj["metadata"]["name"]


class WatchCheck:
    def __init__(self, cluster: Cluster, namespaces: tuple[str, ...], forget: Callable[[str, str, str], None]) -> None:
        self._cluster, self._namespaces, self._forget = cluster, namespaces, forget
        self._seen: dict[_Name, str] = {}
        # What the last listing disagreed on, with the version that had been seen then.
        self._behind: dict[_Name, str | None] = {}
        self._starts = 0
        self.unreachable: str | None = None
        self.stalled: str | None = None

    def see(self, kind: str, obj: Json, deleted: bool) -> None:
        self._seen[_name(kind, obj)] = obj["metadata"]["resourceVersion"]
        if deleted:
            del self._seen[_name(kind, obj)]

    async def run(self, watches: Watches, interval: timedelta) -> None:
        while True:
            await asyncio.sleep(_RETRY_SECONDS if self.unreachable else interval.total_seconds())
            try:
                await self._check(watches)
                self.unreachable = None
            except ApiError as error:
                # No fault of ours, and no restart would help.
                self.unreachable, self.stalled, self._behind = str(error), None, {}

    async def _check(self, watches: Watches) -> None:
        allowed = await allowed_namespaces(self._cluster, self._namespaces)
        metrics.FORBIDDEN_NAMESPACES.set(len(set(self._namespaces) - set(allowed)))
        if allowed != watches.namespaces:
            watches.restarting.set()
            return
        listed = {
            _name(kind, obj): obj["metadata"]["resourceVersion"]
            for namespace in allowed or (None,)
            for kind in PLURALS
            async for obj in self._cluster.each(kind, namespace, metadata_only=True)
        }
        names = listed.keys() | self._seen.keys()
        behind = {name: self._seen.get(name) for name in names if self._seen.get(name) != listed.get(name)}
        missed = [name for name, version in behind.items() if self._behind.get(name, "") == version]
        self._behind = behind
        # Deleted while the watches were starting again.
        for name in (name for name in missed if name not in listed):
            del self._seen[name]
            self._forget(*name)
        # Watches that were down or have begun afresh since the last listing had no chance to bring it.
        had_time, self._starts = not watches.problem and watches.starts == self._starts, watches.starts
        unseen = next((name for name in missed if name in listed and had_time), None)
        self.stalled = unseen and "the watch is stalled: a change of {} {}/{} never came".format(*unseen)
        if self.stalled:
            structlog.get_logger().warning(self.stalled)
            watches.restarting.set()
