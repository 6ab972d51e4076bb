"""Note in a Lease that alerts arrive, so that `doctor` can tell a quiet cluster from a route that leads nowhere."""

import asyncio
import contextlib

from twiceshy import clock
from twiceshy.api import annotations
from twiceshy.api.base import format_time
from twiceshy.clients.cluster.api import ApiError, Cluster

_AT_MOST_EVERY_SECONDS = 600


class LastAlert:
    def __init__(self, cluster: Cluster, place: tuple[str, str]) -> None:
        self._cluster, (self._namespace, self._name) = cluster, place
        self._arrived = asyncio.Event()

    def note(self) -> None:
        self._arrived.set()

    async def run(self) -> None:
        """Apart from the requests, so that no sender waits for it."""
        while await self._arrived.wait():
            self._arrived.clear()
            meta = {"name": self._name, "annotations": {annotations.LAST_ALERT: format_time(clock.now())}}
            # The next alert tries again.
            with contextlib.suppress(ApiError):
                if lease := await self._cluster.get("Lease", self._namespace, self._name):
                    await self._cluster.merge(lease, {"metadata": meta})
                else:
                    await self._cluster.create("Lease", self._namespace, {"metadata": meta, "spec": {}})
                await asyncio.sleep(_AT_MOST_EVERY_SECONDS)
