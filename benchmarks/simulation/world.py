"""One seed's world: a few services with their people, two replicas of the operator, and trouble for all of them."""

import asyncio
import contextlib
import hashlib
import random
from collections.abc import Callable, MutableMapping
from typing import Any

import structlog

from benchmarks.simulation.api_server import ApiServer, Change
from benchmarks.simulation.checks import Checks, Tally
from benchmarks.simulation.loop import JumpingLoop
from benchmarks.simulation.person import Person, Story
from benchmarks.simulation.replica import LEASE_SECONDS, Replica, Servers
from benchmarks.simulation.servers import Weather
from benchmarks.simulation.service import Service
from benchmarks.simulation.workloads import Workloads

_SERVICES = 10
_INCIDENTS_EACH = 2
INCIDENTS = _SERVICES * _INCIDENTS_EACH
# Trials would double the time of every seed.
_WITH_CHECKPOINTS_EVERY = 10
_MEAN_SECONDS_BETWEEN_TROUBLES = 500


class World:
    def __init__(self, seed: int, tell: Callable[[str], object] | None = None) -> None:
        """`tell` gets the story as it happens."""
        self._chance, self._tell = random.Random(seed), tell
        # The operator's own jitter.
        random.seed(seed)
        self._loop = loop = JumpingLoop()
        self._servers = servers = Servers(
            loop, ApiServer(loop), {}, {}, Weather(self._chance), seed % _WITH_CHECKPOINTS_EVERY == 0
        )
        self._story = Story()
        self._checks = Checks(servers, self._story)
        self._replicas: list[Replica] = []
        # Of everything that happened to an Incident or a Remediation, and when.
        self.digest = hashlib.sha256()
        for kind in ("Incident", "Remediation"):
            servers.api.watchers[kind].append(self._record)

    def play(self) -> Tally:
        before = structlog.get_config()["processors"]
        structlog.configure(processors=[self._log])
        try:
            with contextlib.closing(self._loop):
                return self._loop.run(self._play())
        finally:
            structlog.configure(processors=before)

    def _record(self, change: Change) -> None:
        self.digest.update(f"{self._loop.time()} {change.obj['metadata']['resourceVersion']}".encode())

    def _say(self, what: str) -> None:
        if self._tell:
            self._tell(f"{self._loop.timestamp()} {what}")

    def _log(self, _logger: object, _level: str, line: MutableMapping[str, Any]) -> str:
        where = structlog.contextvars.get_contextvars() if self._tell or "exc_info" in line else {}
        if "exc_info" in line:
            self._checks.note("broken steps", str(where.get("namespace")), repr(line["exc_info"]))
        self._say(" ".join(map(str, (*filter(None, map(where.get, ("namespace", "incident"))), *line.values()))))
        raise structlog.DropEvent

    async def _play(self) -> Tally:
        servers, services = self._servers, dict[str, Service]()
        Workloads(self._loop, servers.api, lambda namespace, _: services[namespace])
        for namespace in (f"shop-{number}" for number in range(_SERVICES)):
            services[namespace] = Service(servers, namespace, self._chance)
        self._replicas = [Replica(servers, name, elected=True) for name in ("one", "two")]
        people = [Person(servers, each, self._story, self._chance, _INCIDENTS_EACH) for each in services.values()]
        troubles: set[asyncio.Task[None]] = set()
        work = asyncio.gather(*(each.be_on_call() for each in people))
        # They start whether or not the last one has ended, so they combine.
        while not (await asyncio.wait([work], timeout=self._chance.expovariate(1 / _MEAN_SECONDS_BETWEEN_TROUBLES)))[0]:
            trouble = self._chance.choice(
                (self._kill, self._kill, self._freeze, self._outage, self._outage, self._overload)
            )
            self._checks.tally.counts["troubles"] += 1
            troubles.add(asyncio.create_task(trouble()))
        await asyncio.gather(work, *troubles)
        await asyncio.sleep(3 * LEASE_SECONDS)
        return self._checks.finish()

    async def _leader_after_a_write(self) -> Replica | None:
        """Returns in the middle of a step, with that replica frozen."""
        leader = next((each for each in self._replicas if each.leadership.is_leader() and each.link.is_up), None)
        if not leader or leader.link.after_write:
            return None
        left, struck = self._chance.randrange(1, 30), asyncio.Event()

        def count() -> None:
            nonlocal left
            if not (left := left - 1):
                leader.link.thawed.clear()
                struck.set()

        leader.link.after_write = count
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(600):
                await struck.wait()
        leader.link.after_write = None
        return leader if struck.is_set() else None

    async def _blind_for(self, seconds: float) -> None:
        if seconds > 20:
            self._checks.blind.append((self._loop.time(), self._loop.time() + seconds + 30))
        await asyncio.sleep(seconds)

    async def _kill(self) -> None:
        if leader := await self._leader_after_a_write():
            self._say(f"replica {leader.name} is killed")
            leader.kill()
            await self._blind_for(self._chance.choice((2, 2, LEASE_SECONDS * 1.5)))
            self._replicas[self._replicas.index(leader)] = Replica(self._servers, leader.name, elected=True)

    async def _freeze(self) -> None:
        if leader := await self._leader_after_a_write():
            self._say(f"replica {leader.name} is frozen")
            await self._blind_for(LEASE_SECONDS * self._chance.uniform(0.5, 2))
            leader.link.thawed.set()

    async def _outage(self) -> None:
        name, down = (
            self._chance.choice(("kubernetes", "prometheus", "hindsight", "hindsight")),
            self._servers.weather.down,
        )
        if name not in down:
            seconds = self._chance.choice((10, 60, 400))
            self._say(f"{name} is down for {seconds}s")
            down.add(name)
            await (asyncio.sleep(seconds) if name == "hindsight" else self._blind_for(seconds))
            down.remove(name)

    async def _overload(self) -> None:
        weather, replicas = self._servers.weather, list(self._replicas)
        self._say("the API server sheds calls and loses answers, and the watches lag")
        for shed, unanswered, lag, seconds in ((0.3, 0.05, 3, 120), (0, 0, 0.01, 0)):
            weather.shed, weather.unanswered = shed, unanswered
            for each in replicas:
                each.lag = lag
            await asyncio.sleep(seconds)
