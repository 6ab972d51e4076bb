"""Store records in Hindsight in the background, so that no step of an Incident waits for it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

import structlog
from cachetools import FIFOCache

from twiceshy import metrics
from twiceshy.api.memory import Record
from twiceshy.clients.memory.bank import Bank, MemoryDownError
from twiceshy.clients.memory.lessons import Lessons
from twiceshy.clients.memory.store import Store

MAX_WAITING = 2000
_BATCH = 16
_MAX_PAUSE_SECONDS = 10
# A receipt is needed only until the Incident's status has it.
_RECEIPTS_KEPT = 10_000
_INCIDENTS_LOGGED = 20


def receipt(record: Record) -> str:
    return f"{record.id}@{record.revision}"


class Outbox:
    """Keeps a record until it is stored.

    One that finds no room is not lost. Each piece of news from here makes the operator send again what an Incident's
    status says is owed, and what it has noted in its Leases for an Incident that is gone.
    """

    def __init__(self, bank: Bank, on_news: Callable[[], None], *, share: bool) -> None:
        self._store = Store(bank)
        self._lessons = Lessons(bank)
        self._on_news = on_news
        self._share = share
        self.has_bank = bool(bank.url)
        # A Hindsight can be named only at the next start, so without one nothing is worth holding.
        self._room = MAX_WAITING if bank.url else 0
        self._pending: dict[str, Record] = {}
        self._receipts: FIFOCache[str, None] = FIFOCache(_RECEIPTS_KEPT)
        self._dropped: FIFOCache[str, None] = FIFOCache(_RECEIPTS_KEPT)
        self._work = asyncio.Event()
        self._storing = asyncio.Lock()
        self.problem: str | None = None

    def send(self, records: list[Record]) -> None:
        dropped = []
        for record in records:
            waiting = self._pending.get(record.id)
            if not self.has_stored(record) and (not waiting or waiting.revision < record.revision):
                self._pending[record.id] = record
                self._work.set()
            if len(self._pending) > self._room:
                # The newest go, since their Incidents are the likeliest to exist still. Lessons go last.
                spare = next((each for each in reversed(self._pending.values()) if not each.lesson), record)
                dropped.append(self._pending.pop(spare.id))
        why = f"{self._room} records wait already" if self._room else "no Hindsight is configured"
        self._account_for([each for each in dropped if receipt(each) not in self._dropped], why)

    def waiting(self) -> int:
        return len(self._pending)

    def has_records_of(self, incident_uid: str) -> bool:
        return any(each.incident_uid == incident_uid for each in self._pending.values())

    def has_stored(self, record: Record) -> bool:
        return receipt(record) in self._receipts

    async def newest_lessons(self, namespace: str) -> list[Record]:
        """Those still on their way count too. Raises MemoryDownError."""
        # Taken first: a record that is stored during the listing could be in neither.
        waiting = [
            each for each in self._pending.values() if each.lesson and (self._share or each.namespace == namespace)
        ]
        return [*await self._asking(self._lessons.newest(None if self._share else namespace)), *waiting]

    async def lessons(self, namespace: str, newest: list[Record], like: str) -> list[Record]:
        """With the older ones that are like this situation, and each in its latest revision."""
        older = await self._asking(self._lessons.older(None if self._share else namespace, like))
        return list({record.id: record for record in sorted(older + newest, key=lambda each: each.revision)}.values())

    async def _asking(self, question: Awaitable[list[Record]]) -> list[Record]:
        try:
            return await question
        except MemoryDownError as error:
            self._report(str(error))
            self._work.set()
            raise

    async def flush(self, seconds: float) -> None:
        """Give what waits a last chance, lessons first."""
        with contextlib.suppress(TimeoutError, MemoryDownError):
            async with asyncio.timeout(seconds), self._storing:
                while batch := sorted(self._pending.values(), key=lambda each: not each.lesson)[:_BATCH]:
                    await self._store.retain(batch)
                    self._mark_stored(batch)
        self._account_for(list(self._pending.values()), "the operator is stopping")

    async def run(self) -> None:
        pause = 0.5
        self._work.set()
        while await self._work.wait():
            # After a failure, one at a time and in turn: a record that is always refused must not hold up the rest.
            batch = list(self._pending.values())[: 1 if self.problem else _BATCH]
            try:
                # With nothing to store, this finds out whether Hindsight is back.
                async with self._storing:
                    await self._store.retain(batch)
            except MemoryDownError as error:
                self._report(str(error))
                for record in (each for each in batch if each.id in self._pending):
                    self._pending[record.id] = self._pending.pop(record.id)
                await asyncio.sleep(pause := min(pause * 2, _MAX_PAUSE_SECONDS))
                continue
            pause = 0.5
            self._mark_stored(batch)
            self.problem = None
            if not self._pending:
                self._work.clear()
            self._on_news()

    def _mark_stored(self, batch: list[Record]) -> None:
        self._receipts.update(dict.fromkeys(map(receipt, batch)))
        for record in batch:
            if self._pending.get(record.id) is record:
                del self._pending[record.id]

    def _account_for(self, dropped: list[Record], why: str) -> None:
        if not dropped:
            return
        self._dropped.update(dict.fromkeys(map(receipt, dropped)))
        metrics.RECORDS_DROPPED.inc(len(dropped))
        structlog.get_logger().warning(
            "records were let go, and are sent again when Hindsight can take them",
            why=why,
            records=len(dropped),
            lessons=sum(bool(each.lesson) for each in dropped),
            incidents=list(dict.fromkeys(each.incident_id for each in dropped))[:_INCIDENTS_LOGGED],
        )

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            structlog.get_logger().warning("memory is unavailable", problem=problem, waiting=len(self._pending))
            self.problem = problem
            self._on_news()
