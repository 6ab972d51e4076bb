"""The operator's three clients, each with an in-process server in place of the network."""

import asyncio
import itertools
import json
import random
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from benchmarks.simulation.api_server import ApiServer, Change
from twiceshy.api.base import FIELD_MANAGER, Json
from twiceshy.clients.cluster.api import Answer, ApiError, Cluster, Request
from twiceshy.clients.memory.bank import PAGE, WRITE_SECONDS, Bank, Document, MemoryDownError, Page
from twiceshy.clients.prometheus.connection import Connection
from twiceshy.clients.prometheus.queries import Scope
from twiceshy.clients.prometheus.reader import Prometheus, QueryError

_WRITE_SECONDS = 0.005


@dataclass
class Weather:
    """What is wrong with the servers just now."""

    chance: random.Random
    down: set[str] = field(default_factory=set)
    # Shares of the calls to the API server: answered with 429, and carried out with the answer lost.
    shed: float = 0
    unanswered: float = 0


class Link:
    """One replica's network. While it is frozen, calls wait. Once the replica is dead, none gets through."""

    def __init__(self) -> None:
        self.thawed = asyncio.Event()
        self.thawed.set()
        self.is_dead = False
        # Called after each write that the API server took.
        self.after_write: Callable[[], None] | None = None

    @property
    def is_up(self) -> bool:
        return self.thawed.is_set() and not self.is_dead

    async def wait(self) -> None:
        if not self.thawed.is_set():
            await self.thawed.wait()
        if self.is_dead:
            raise asyncio.CancelledError


class _NoCredentials:
    def expire(self) -> None:
        pass


class SimulatedCluster(Cluster):
    def __init__(self, api: ApiServer, weather: Weather, link: Link, may_write: Callable[[], bool]) -> None:
        credentials: Any = _NoCredentials()
        super().__init__(credentials, may_write)
        self._api, self._weather, self._link = api, weather, link
        # For each version that was asked for: what has happened since.
        self._heard: dict[str, asyncio.Queue[Change]] = {}
        self._versions = itertools.count()

    async def newest_version(self, kind: str, namespace: str | None) -> str:
        await self.find(kind, "nowhere")
        heard = self._heard[version := str(next(self._versions))] = asyncio.Queue[Change]()
        self._api.watchers[kind].append(heard.put_nowait)
        return version

    async def changes(
        self, kind: str, namespace: str | None, version: str, *, metadata_only: bool = True, **_: str
    ) -> AsyncIterator[tuple[Json | None, bool]]:
        heard = self._heard.pop(version)
        try:
            yield None, False
            while change := await heard.get():
                await self._link.wait()
                if "kubernetes" in self._weather.down:
                    raise ApiError(0, f"the watch of {kind} broke")
                if namespace in (None, change.obj["metadata"]["namespace"]):
                    yield change.obj, change.new is None
        finally:
            self._api.watchers[kind].remove(heard.put_nowait)

    async def _send(self, request: Request) -> Answer:
        weather, writes = self._weather, request.method != "GET"
        await self._link.wait()
        if writes and not self._may_write():
            raise ApiError(0, "this replica is not the leader, and writes nothing")
        if writes:
            # So that others can get in between a read and the write that rests on it.
            await asyncio.sleep(_WRITE_SECONDS)
            await self._link.wait()
        if "kubernetes" in weather.down:
            await asyncio.sleep(1)
            raise ApiError(0, "no answer from the API server")
        if weather.shed and weather.chance.random() < weather.shed:
            return Answer(429, b"Too many requests", "1")
        try:
            data = self._api.answer(request.method, request.target, request.body, request.headers or {}, FIELD_MANAGER)
        except ApiError as error:
            return Answer(error.status, json.dumps({"message": str(error)}).encode(), "")
        if writes:
            if self._link.after_write:
                self._link.after_write()
            await self._link.wait()
            if weather.unanswered and weather.chance.random() < weather.unanswered:
                raise ApiError(0, "no answer from the API server: timed out")
        if request.take:
            request.take(data)
        return Answer(200, data, "")


# Gives a series' value at a Unix time, or now. None means no data.
Series = Callable[[float | None], float | None]


class SimulatedPrometheus(Prometheus):
    """It knows no PromQL: each query that can be asked has its series."""

    is_configured = True

    def __init__(self, series: dict[str, Series], alerts: dict[str, Series], weather: Weather) -> None:
        """`alerts` are by their labels, as JSON."""
        self._series, self._alerts, self._weather = series, alerts, weather
        self._connection, self.confining_labels = Connection(None), ()
        self._checks = asyncio.Semaphore()

    def _read(self, query: str, at: float | None) -> list[float]:
        if "prometheus" in self._weather.down:
            raise QueryError("Prometheus did not answer (ConnectionError); check it and TWICESHY_PROMETHEUS_URL")
        value = 1 if query == "vector(1)" else self._series[query](at) if query in self._series else None
        return [] if value is None else [value]

    async def values(self, query: str, scope: Scope) -> list[float]:
        return self._read(self._permitted(query, scope), None)

    async def alerts(self) -> list[Json]:
        self._read("", None)
        return [{"metric": json.loads(labels)} for labels, series in self._alerts.items() if series(None)]

    async def alert_history(self, name: str | None, start: datetime, end: datetime, step: int) -> list[Json]:
        self._read("", None)
        times = range(int(start.timestamp()), int(end.timestamp()) + 1, step)
        found = ((json.loads(labels), series) for labels, series in self._alerts.items())
        return [
            {"metric": labels, "values": [[at, "1"] for at in times if series(at)]}
            for labels, series in found
            if name in (None, labels["alertname"])
        ]

    async def history(
        self, query: str, scope: Scope, start: datetime, end: datetime, step: int
    ) -> dict[float, list[float]]:
        query, times = self._permitted(query, scope), range(int(start.timestamp()), int(end.timestamp()) + 1, step)
        return {at: values for at in times if (values := self._read(query, at))}


@dataclass(frozen=True)
class _Stored:
    document_metadata: dict[str, Any]


class SimulatedBank(Bank):
    """Documents and tags only. It finds nothing by meaning, so it has no use for write-ups."""

    _writes = itertools.count()

    def __init__(self, documents: dict[str, Document], weather: Weather, link: Link) -> None:
        super().__init__(None, "twiceshy")
        self.url = "in-process"
        self._documents, self._weather, self._link = documents, weather, link

    async def _reach(self) -> None:
        try:
            async with asyncio.timeout(None if self._link.thawed.is_set() else WRITE_SECONDS):
                await self._link.wait()
        except TimeoutError as error:
            raise MemoryDownError("Hindsight did not answer (TimeoutError)") from error
        if "hindsight" in self._weather.down:
            raise MemoryDownError("Hindsight did not answer (ClientError); check it and TWICESHY_HINDSIGHT_URL")

    async def retain(self, items: list[dict[str, Any]]) -> None:
        await asyncio.sleep(0.2)
        await self._reach()
        for item in items:
            self._documents.pop(name := item["document_id"], None)
            self._documents[name] = Document(name, item["tags"], item["metadata"], f"{next(self._writes):012}")

    async def page(self, tags: list[str], limit: int = PAGE, offset: int = 0) -> Page:
        await self._reach()
        wanted = set(tags)
        found = [each for each in reversed(self._documents.values()) if wanted.issubset(each.tags)]
        return Page(found[offset : offset + limit], len(found))

    async def get(self, document_id: str) -> Any:
        await self._reach()
        return _Stored(found.metadata) if (found := self._documents.get(document_id)) else None
