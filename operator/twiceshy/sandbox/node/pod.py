"""Run one pod's containers and report its status."""

import asyncio
import contextlib
import logging
import shutil
from pathlib import Path

from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.sandbox.node.container import ContainerRunner, timestamp
from twiceshy.sandbox.processes import LOOPBACK, Reaper


class PodRunner:
    def __init__(self, cluster: Cluster, pod: Json, address: str, folder: Path, reaper: Reaper) -> None:
        self.pod: Json = {**pod, "status": {"podIP": address, "hostIP": LOOPBACK}}
        self._cluster = cluster
        self._folder = folder
        self._started = timestamp()
        self._changed = asyncio.Event()
        self._ended = asyncio.Event()
        self.containers = {
            spec["name"]: ContainerRunner(cluster, self.pod, spec, folder / spec["name"], reaper, self._changed)
            for spec in pod["spec"]["containers"]
        }

    def end(self) -> None:
        self._ended.set()

    async def run(self) -> None:
        tasks = [asyncio.create_task(container.run()) for container in self.containers.values()]
        tasks.append(asyncio.create_task(self._report()))
        try:
            await self._ended.wait()
        finally:
            for task in tasks:
                task.cancel()
            for result in await asyncio.gather(*tasks, return_exceptions=True):
                if isinstance(result, Exception):
                    logging.error("pod %s broke", self.pod["metadata"]["name"], exc_info=result)
        with contextlib.suppress(ApiError):
            await self._cluster.delete(self.pod, gracePeriodSeconds=0)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _phase(self) -> str:
        endings = [each.status["state"].get("terminated") for each in self.containers.values()]
        if all(endings):
            return "Failed" if any(each["exitCode"] for each in endings) else "Succeeded"
        return "Running" if all(each.has_run for each in self.containers.values()) else "Pending"

    async def _report(self) -> None:
        was_ready, since = False, self._started
        while await self._changed.wait():
            self._changed.clear()
            statuses = [container.status for container in self.containers.values()]
            ready = all(status["ready"] for status in statuses)
            if ready != was_ready:
                was_ready, since = ready, timestamp()
            conditions = {"PodScheduled": True, "Initialized": True, "ContainersReady": ready, "Ready": ready}
            status = {
                **self.pod["status"],
                "phase": self._phase(),
                "startTime": self._started,
                "containerStatuses": statuses,
                "conditions": [
                    {"type": name, "status": str(holds), "lastTransitionTime": since}
                    for name, holds in conditions.items()
                ],
            }
            patch = {"metadata": {"uid": self.pod["metadata"]["uid"]}, "status": status}
            try:
                await self._cluster.merge(self.pod, patch, subresource="status")
            except ApiError as error:
                logging.warning("could not report pod %s: %s", self.pod["metadata"]["name"], error)
                await asyncio.sleep(1)
                self._changed.set()
