"""Register the node, run the pods bound to it, and serve their logs to the API server."""

import asyncio
import ipaddress
import itertools
import json
import logging
import random
import resource
import signal
import ssl
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp
from aiohttp import web

from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import ApiError, Cluster, path_of
from twiceshy.clients.cluster.credentials import Credentials
from twiceshy.sandbox.node.output import line_stamp
from twiceshy.sandbox.node.pod import PodRunner
from twiceshy.sandbox.processes import LOOPBACK, Reaper

NAME = "sandbox"


def _pod_addresses() -> Iterator[str]:
    """A loopback address for each pod, so that all can use the same port."""
    first = ipaddress.ip_address(f"127.{random.randrange(16, 240)}.0.1")
    return (str(first + offset) for offset in itertools.count())


class Agent:
    def __init__(self, cluster: Cluster, folder: Path, reaper: Reaper) -> None:
        self._cluster = cluster
        self._folder = folder
        self._reaper = reaper
        self._addresses = _pod_addresses()
        self._pods: dict[str, PodRunner] = {}

    async def register(self, port: int) -> None:
        labels = {"kubernetes.io/hostname": NAME, "kubernetes.io/os": "linux"}
        node = await self._cluster.create("Node", None, {"metadata": {"name": NAME, "labels": labels}})
        room = {"cpu": "64", "memory": "256Gi", "pods": "2500"}
        status = {
            "capacity": room,
            "allocatable": room,
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
            "conditions": [{"type": "Ready", "status": "True", "reason": "StandIn"}],
        }
        await self._cluster.merge(node, {"status": status}, subresource="status")
        await self._cluster.merge(node, {"spec": {"taints": None}})

    async def follow_pods(self) -> None:
        url = self._cluster.credentials.server + path_of("Pod", None)
        ours = {"fieldSelector": f"spec.nodeName={NAME}"}
        async with self._cluster.credentials.session() as session, asyncio.TaskGroup() as tasks:
            while True:
                try:
                    present = {pod["metadata"]["uid"] for pod in await self._cluster.find("Pod", None, **ours)}
                    for uid in self._pods.keys() - present:
                        self._pods.pop(uid).end()
                    watch = {**ours, "watch": "true", "timeoutSeconds": "300"}
                    async with session.get(url, params=watch, timeout=aiohttp.ClientTimeout(330)) as response:
                        response.raise_for_status()
                        async for line in response.content:
                            self._see(json.loads(line), tasks)
                except (aiohttp.ClientError, TimeoutError, ApiError) as error:
                    logging.warning("the pod watch broke: %s", error)
                    await asyncio.sleep(1)

    def _see(self, event: Json, tasks: asyncio.TaskGroup) -> None:
        if event["type"] == "ERROR":
            return
        pod = event["object"]
        uid = pod["metadata"]["uid"]
        if uid not in self._pods:
            self._pods[uid] = PodRunner(self._cluster, pod, next(self._addresses), self._folder / uid, self._reaper)
            tasks.create_task(self._pods[uid].run())
        if event["type"] == "DELETED":
            self._pods.pop(uid).end()
        elif pod["metadata"].get("deletionTimestamp"):
            self._pods[uid].end()

    async def logs(self, request: web.Request) -> web.Response:
        wanted = request.match_info
        for runner in self._pods.values():
            meta = runner.pod["metadata"]
            if (meta["namespace"], meta["name"]) == (wanted["namespace"], wanted["pod"]):
                lines = runner.containers[wanted["container"]].log_lines(request.query.get("previous") == "true")
                if seconds := request.query.get("sinceSeconds"):
                    since = line_stamp(datetime.now(UTC) - timedelta(seconds=int(seconds)))
                    lines = [each for each in lines if each >= since]
                lines = lines if request.query.get("timestamps") == "true" else [it.partition(b" ")[2] for it in lines]
                tail = int(request.query.get("tailLines", len(lines)))
                body = b"".join(lines[max(len(lines) - tail, 0) :])
                return web.Response(body=body[: int(request.query.get("limitBytes", len(body)))])
        raise web.HTTPNotFound

    async def health(self, _request: web.Request) -> web.Response:
        return web.Response(text="ok")


async def serve(kubeconfig: str, folder: str, port: str, server_pem: str, ca_file: str) -> None:
    # Each container takes a pipe and a file.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    reaper = Reaper()
    agent = Agent(Cluster(await Credentials.load(kubeconfig)), Path(folder), reaper)
    await agent.register(int(port))

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ca_file)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_cert_chain(server_pem)
    app = web.Application()
    app.router.add_get("/containerLogs/{namespace}/{pod}/{container}", agent.logs)
    app.router.add_get("/healthz", agent.health)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, LOOPBACK, int(port), ssl_context=tls).start()

    following = asyncio.create_task(agent.follow_pods())
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, following.cancel)
    try:
        await following
    except asyncio.CancelledError:
        pass
    finally:
        reaper.close()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
