"""Stands in for kube-proxy and a service mesh: forwards each Service's address to its pods, and counts answers."""

import asyncio
import contextlib
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from prometheus_client import CollectorRegistry, Counter, start_http_server

from twiceshy.sandbox.processes import LOOPBACK, free_port

# On loopback, so that a Service's own address can be listened on.
SERVICE_RANGE = "127.250.0.0/16"
HTTP_PORT = 8080
_LOOKUP_SECONDS = 0.3


@dataclass
class Route:
    address: str
    port: int
    # While true, failed requests also count against an error budget, which is one more signal.
    has_budget: bool = False
    pods: list[str] = field(default_factory=list)
    # When each HTTP request ended, and whether it succeeded.
    answers: deque[tuple[float, bool]] = field(default_factory=lambda: deque(maxlen=1000))

    def failing(self, seconds: float) -> float:
        recent = [good for at, good in list(self.answers) if at > time.monotonic() - seconds]
        return recent.count(False) / len(recent) if recent else 0


class Mesh(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.routes: dict[str, Route] = {}
        self.look_up: Callable[[], dict[str, list[str]]] = dict
        self._turns, registry, port = itertools.count(), CollectorRegistry(), free_port()
        self._counters = {
            name: Counter(f"mesh_{name}", name, ["workload"], registry=registry)
            for name in ("requests", "errors", "budget_spent")
        }
        start_http_server(port, LOOPBACK, registry)
        self.scrape_job = {"job_name": "mesh", "static_configs": [{"targets": [f"{LOOPBACK}:{port}"]}]}

    def run(self) -> None:
        asyncio.run(self._run())

    async def _run(self) -> None:
        listening: dict[str, tuple[Route, asyncio.Server]] = {}
        while True:
            # The sandbox may be stopping.
            with contextlib.suppress(OSError, RuntimeError):
                ready, routes = await asyncio.to_thread(self.look_up), dict(self.routes)
                # A Service with no ready pod refuses connections.
                for name in [it for it, (old, _) in listening.items() if routes.get(it) is not old or it not in ready]:
                    listening.pop(name)[1].close()
                for name, route in routes.items():
                    route.pods = ready.get(name, [])
                    if route.pods and name not in listening:
                        listening[name] = route, await self._listen(name, route)
            await asyncio.sleep(_LOOKUP_SECONDS)

    async def _listen(self, name: str, route: Route) -> asyncio.Server:
        counters = {what: counter.labels(name) for what, counter in self._counters.items()}

        async def forward(from_caller: asyncio.StreamReader, to_caller: asyncio.StreamWriter) -> None:
            answer = bytearray()
            with contextlib.suppress(OSError, ZeroDivisionError), contextlib.closing(to_caller):
                pod = route.pods[next(self._turns) % len(route.pods)]
                from_pod, to_pod = await asyncio.open_connection(pod, route.port)
                await asyncio.gather(_copy(from_caller, to_pod, bytearray()), _copy(from_pod, to_caller, answer))
            if route.port == HTTP_PORT:
                good = answer[9:10] == b"2"
                route.answers.append((time.monotonic(), good))
                counters["requests"].inc()
                counters["errors"].inc(not good)
                counters["budget_spent"].inc(route.has_budget and not good)

        return await asyncio.start_server(forward, route.address, route.port)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, start: bytearray) -> None:
    """`start` gets the first bytes."""
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while piece := await reader.read(1 << 16):
            start += b"" if start else piece[:12]
            writer.write(piece)
