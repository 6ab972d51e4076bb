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

from benchmarks.drills.chain.network import Network, Way
from twiceshy.sandbox.processes import LOOPBACK, free_port

# On loopback, so that a Service's own address can be listened on.
SERVICE_RANGE = "127.250.0.0/16"
HTTP_PORT = 8080
_LOOKUP_SECONDS = 0.4


@dataclass
class Route:
    address: str
    port: int
    # The label `app` of the pods that call it. None for the ingress controller, which answers even if no pod does.
    caller: str | None = None
    # While true, failed requests also count against an error budget, which is one more signal.
    has_budget: bool = False
    way: Way = field(default_factory=Way)
    # The connections that are open.
    callers: set[asyncio.StreamWriter] = field(default_factory=set)
    # When each HTTP request ended, and whether it succeeded.
    answers: deque[tuple[float, bool]] = field(default_factory=lambda: deque(maxlen=1000))

    def failing(self, seconds: float) -> float:
        recent = [good for at, good in list(self.answers) if at > time.monotonic() - seconds]
        return recent.count(False) / len(recent) if recent else 0


class Mesh(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.routes: dict[str, Route] = {}
        self.look_up: Callable[[], Network] | None = None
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
                routes = dict(self.routes)
                network = await asyncio.to_thread(self.look_up) if self.look_up and routes else None
                for name, route in routes.items() if network else ():
                    assert network
                    _lead(route, network.way(name, route.address, route.port, route.caller))
                    # A Service with no ready pod refuses connections.
                    is_open = bool(route.way.pods or not route.caller)
                    if name in listening and (listening[name][0] is not route or not is_open):
                        listening.pop(name)[1].close()
                    if is_open and name not in listening:
                        listening[name] = route, await self._listen(name, route)
            await asyncio.sleep(_LOOKUP_SECONDS)

    async def _listen(self, name: str, route: Route) -> asyncio.Server:
        counters = {what: counter.labels(name) for what, counter in self._counters.items()}

        async def forward(from_caller: asyncio.StreamReader, to_caller: asyncio.StreamWriter) -> None:
            answer = bytearray()
            route.callers.add(to_caller)
            with contextlib.suppress(OSError, ZeroDivisionError), contextlib.closing(to_caller):
                if (way := route.way).is_dropped:
                    await from_caller.read()
                else:
                    from_pod, to_pod = await asyncio.open_connection(
                        way.pods[next(self._turns) % len(way.pods)], way.port
                    )
                    await asyncio.gather(_copy(from_caller, to_pod, bytearray()), _copy(from_pod, to_caller, answer))
            route.callers.discard(to_caller)
            # No sidecar of the callee sees a call that is dropped on the way.
            if way.is_dropped and route.caller:
                return
            if route.port == HTTP_PORT:
                good = answer[9:10] == b"2"
                route.answers.append((time.monotonic(), good))
                counters["requests"].inc()
                counters["errors"].inc(not good)
                counters["budget_spent"].inc(route.has_budget and not good)

        return await asyncio.start_server(forward, route.address, route.port)


def _lead(route: Route, way: Way) -> None:
    """A pool's connections would otherwise outlast a change of the path for longer than a drill does."""
    if (way.port, way.is_dropped) != (route.way.port, route.way.is_dropped):
        for each in list(route.callers):
            each.close()
    route.way = way


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, start: bytearray) -> None:
    """`start` gets the first bytes."""
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while piece := await reader.read(1 << 16):
            start += b"" if start else piece[:12]
            writer.write(piece)
