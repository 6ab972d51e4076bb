"""HTTP load for pods. The sandbox has no Services, so this also does what one would: spread it over ready pods."""

import asyncio
import contextlib
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import aiohttp

from twiceshy.sandbox.apps.web import PORT

_LOOKUP_SECONDS = 0.5


@dataclass
class Flow:
    """The rates may be changed while it runs."""

    per_second: float
    new_customers_per_second: float = 1
    # When each request ended, and whether it succeeded.
    answers: deque[tuple[float, bool]] = field(default_factory=lambda: deque(maxlen=2000))

    def failing(self, seconds: float) -> float:
        """The share of requests that failed lately, as the callers saw it."""
        recent = [good for at, good in list(self.answers) if at > time.monotonic() - seconds]
        return recent.count(False) / len(recent) if recent else 0


class Traffic(threading.Thread):
    """Sends each flow in `flows` to the addresses that `look_up` gives for its key."""

    def __init__(self, look_up: Callable[[], dict[str, list[str]]]) -> None:
        super().__init__(daemon=True)
        self.flows: dict[str, Flow] = {}
        self._look_up = look_up
        self._addresses: dict[str, list[str]] = {}
        self._stopping = threading.Event()

    def __enter__(self) -> "Traffic":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self.join(10)

    def pods_of(self, app: str) -> list[str]:
        return self._addresses.get(app, [])

    def run(self) -> None:
        asyncio.run(self._run())

    async def _run(self) -> None:
        sending: dict[str, asyncio.Task[None]] = {}
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(3)) as http, asyncio.TaskGroup() as tasks:
            while not self._stopping.is_set():
                self._addresses = await asyncio.to_thread(self._look_up)
                for app in list(self.flows):
                    if app not in sending or sending[app].done():
                        sending[app] = tasks.create_task(self._send(app, http, tasks))
                await asyncio.sleep(_LOOKUP_SECONDS)

    async def _send(self, app: str, http: aiohttp.ClientSession, tasks: asyncio.TaskGroup) -> None:
        customer, turns = 0.0, itertools.count()
        while (flow := self.flows.get(app)) and not self._stopping.is_set():
            customer += flow.new_customers_per_second / flow.per_second
            if addresses := self.pods_of(app):
                url = f"http://{addresses[next(turns) % len(addresses)]}:{PORT}/?customer={int(customer)}"
                tasks.create_task(_request(http, url, flow))
            else:
                flow.answers.append((time.monotonic(), False))
            await asyncio.sleep(1 / flow.per_second)


async def _request(http: aiohttp.ClientSession, url: str, flow: Flow) -> None:
    good = False
    with contextlib.suppress(aiohttp.ClientError, TimeoutError):
        async with http.get(url) as response:
            good = response.ok
    flow.answers.append((time.monotonic(), good))
