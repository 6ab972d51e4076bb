"""Run one container as a local process: restart it, probe it, and hold it to its memory limit."""

import asyncio
import contextlib
import itertools
import os
import signal
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
import psutil

from twiceshy.api.base import Json
from twiceshy.api.quantities import parse_quantity
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.cluster.events import emit
from twiceshy.sandbox.node import inputs
from twiceshy.sandbox.node.output import logging_to
from twiceshy.sandbox.processes import Reaper

_TICK_SECONDS = 0.2
_MAX_BACKOFF_SECONDS = 8
# A kubelet takes up to a minute or two.
_REFRESH_SECONDS = 2
_LOG_BYTES_SERVED = 1 << 20


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class ContainerRunner:
    def __init__(
        self, cluster: Cluster, pod: Json, spec: Json, folder: Path, reaper: Reaper, changed: asyncio.Event
    ) -> None:
        self._cluster, self._pod, self._spec = cluster, pod, spec
        self._folder, self._reaper, self._changed = folder, reaper, changed
        self._runs = 0
        self.status: Json = {"name": spec["name"], "image": spec["image"], "imageID": "", "restartCount": 0}
        self._wait("ContainerCreating", "")

    @property
    def has_run(self) -> bool:
        return self._runs > 0

    def log_lines(self, previous: bool) -> list[bytes]:
        run = self._runs - 1 if previous and "running" in self.status["state"] else self._runs
        with contextlib.suppress(FileNotFoundError), (self._folder / f"{run}.log").open("rb") as log:
            start = log.seek(max(os.fstat(log.fileno()).st_size - _LOG_BYTES_SERVED, 0))
            return log.readlines()[bool(start) :]
        return []

    async def run(self) -> None:
        if not self._spec.get("command"):
            message = f'Failed to pull image "{self._spec["image"]}": the sandbox runs a `command`, not images'
            self._wait("ImagePullBackOff", message)
            await self._warn("Failed", message)
            return
        while True:
            env = await self._inputs()
            with logging_to(self._folder / f"{self._runs + 1}.log") as log:
                ending = await self._run_once(env, log)
            if self._pod["spec"]["restartPolicy"] in ("Never", *(() if ending["exitCode"] else ("OnFailure",))):
                self._set(state={"terminated": {**ending, "finishedAt": timestamp()}}, ready=False, started=False)
                return
            self._set(lastState={"terminated": {**ending, "finishedAt": timestamp()}})
            self._wait("CrashLoopBackOff", "back-off restarting failed container")
            await self._warn("BackOff", f"Back-off restarting failed container {self._spec['name']}")
            await asyncio.sleep(min(2 ** (self._runs - 2), _MAX_BACKOFF_SECONDS))

    async def _inputs(self) -> dict[str, str]:
        (self._folder / "root").mkdir(parents=True, exist_ok=True)
        said = ""
        while True:
            state, event = "ContainerCreating", "FailedMount"
            try:
                await inputs.mount(self._cluster, self._pod, self._spec, self._folder / "root")
                state, event = "CreateContainerConfigError", "Failed"
                return await inputs.environment(self._cluster, self._pod, self._spec)
            except (inputs.MissingInputError, ApiError) as error:
                if said != str(error):
                    said = str(error)
                    self._wait(state, said)
                    await self._warn(event, said)
                await asyncio.sleep(1)

    async def _run_once(self, env: dict[str, str], log: int) -> Json:
        argv = [inputs.expand(word, env) for word in [*self._spec["command"], *self._spec.get("args", [])]]
        started = timestamp()
        self._set(restartCount=self._runs)
        self._runs += 1
        try:
            process = await asyncio.create_subprocess_exec(
                *argv, env=env, cwd=self._folder / "root", stdout=log, stderr=log, start_new_session=True
            )
        except OSError as error:
            return {"reason": "StartError", "exitCode": 128, "message": str(error), "startedAt": started}
        self._reaper.watch(process.pid)
        self._set(state={"running": {"startedAt": started}}, started=True)
        work = self._refresh_files(), self._readiness(), self._liveness(), self._memory(process.pid)
        watchers = [asyncio.create_task(each) for each in work]
        exited = asyncio.create_task(process.wait())
        try:
            await asyncio.wait([exited, *watchers], return_when=asyncio.FIRST_COMPLETED)
            out_of_memory = watchers[-1].done()
        finally:
            for watcher in watchers:
                watcher.cancel()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        code = await exited
        reason = "OOMKilled" if out_of_memory else "Error" if code else "Completed"
        return {"reason": reason, "exitCode": code if code >= 0 else 128 - code, "startedAt": started}

    async def _refresh_files(self) -> None:
        while self._spec.get("volumeMounts"):
            await asyncio.sleep(_REFRESH_SECONDS)
            # The files of a ConfigMap that is deleted stay.
            with contextlib.suppress(inputs.MissingInputError, ApiError):
                await inputs.mount(self._cluster, self._pod, self._spec, self._folder / "root", is_running=True)
        await asyncio.Future()

    async def _readiness(self) -> None:
        probe = self._spec.get("readinessProbe")
        if not probe:
            self._set(ready=True)
            await asyncio.Future()
        assert probe
        await asyncio.sleep(probe.get("initialDelaySeconds", 0))
        while True:
            # Until it first passes, ask often: rollouts are then quick.
            patience = round(probe["periodSeconds"] * probe["failureThreshold"] / _TICK_SECONDS)
            for tick in itertools.count():
                if not (problem := await self._probe(probe)):
                    break
                if tick == patience:
                    await self._warn("Unhealthy", f"Readiness probe failed: {problem}")
                await asyncio.sleep(_TICK_SECONDS)
            self._set(ready=True)
            await self._until_failing(probe, "Readiness")
            self._set(ready=False)

    async def _liveness(self) -> None:
        probe = self._spec.get("livenessProbe")
        if not probe:
            await asyncio.Future()
        assert probe
        await asyncio.sleep(probe.get("initialDelaySeconds", 0))
        await self._until_failing(probe, "Liveness")

    async def _memory(self, pid: int) -> None:
        """Returns when the process is over its limit."""
        if limit := self._spec.get("resources", {}).get("limits", {}).get("memory"):
            with contextlib.suppress(psutil.NoSuchProcess):
                while psutil.Process(pid).memory_info().rss <= parse_quantity(limit):
                    await asyncio.sleep(_TICK_SECONDS)
                return
        await asyncio.Future()

    async def _until_failing(self, probe: Json, kind: str) -> None:
        failures, problem = 0, ""
        while failures < probe["failureThreshold"]:
            await asyncio.sleep(probe["periodSeconds"])
            problem = await self._probe(probe)
            failures = failures + 1 if problem else 0
        await self._warn("Unhealthy", f"{kind} probe failed: {problem}")

    async def _probe(self, probe: Json) -> str:
        """What is wrong, or nothing. Only httpGet and tcpSocket probes are run; others pass."""
        check = probe.get("httpGet") or probe.get("tcpSocket")
        if not check:
            return ""
        named = {port.get("name"): port["containerPort"] for port in self._spec.get("ports", [])}
        host, port = self._pod["status"]["podIP"], named.get(check["port"], check["port"])
        try:
            async with asyncio.timeout(probe["timeoutSeconds"]):
                if "path" not in check:
                    (await asyncio.open_connection(host, port))[1].close()
                    return ""
                url = f"http://{host}:{port}/{check['path'].lstrip('/')}"
                async with aiohttp.request("GET", url, allow_redirects=False) as response:
                    return "" if response.ok else f"HTTP probe failed with statuscode: {response.status}"
        except (aiohttp.ClientError, OSError) as error:
            return str(error) or "timed out"

    def _wait(self, reason: str, message: str) -> None:
        self._set(state={"waiting": {"reason": reason, "message": message}}, ready=False, started=False)

    def _set(self, **fields: object) -> None:
        self.status = {**self.status, **fields}
        self._changed.set()

    async def _warn(self, reason: str, message: str) -> None:
        await emit(self._cluster, self._pod, reason, message, warning=True, source="sandbox-node")
