"""Carry records to Hindsight in the background, so that no step of an Incident waits for it."""

import asyncio
import contextlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable

import structlog

from twiceshy.memory.bank import Bank, MemoryDownError
from twiceshy.memory.lessons import Lessons
from twiceshy.memory.store import Store
from twiceshy.model.memory import Record

_BATCH = 16
_MAX_PAUSE_SECONDS = 10
# A receipt is needed only until the Incident's status has it.
_RECEIPTS_KEPT = 10_000


def receipt(record: Record) -> str:
    return f"{record.id}@{record.revision}"


class Courier:
    """Holds a record until it is stored, also after its Incident is deleted."""

    def __init__(self, bank: Bank, on_news: Callable[[], None], *, share: bool) -> None:
        self._store = Store(bank)
        self._lessons = Lessons(bank)
        self._on_news = on_news
        self._share = share
        self._pending: dict[str, Record] = {}
        self._receipts: OrderedDict[str, None] = OrderedDict()
        self._work = asyncio.Event()
        self.problem: str | None = None

    def send(self, records: list[Record]) -> None:
        for record in records:
            waiting = self._pending.get(record.id)
            if not self.has_stored(record) and (not waiting or waiting.revision < record.revision):
                self._pending[record.id] = record
                self._work.set()

    def waiting(self) -> int:
        return len(self._pending)

    def has_stored(self, record: Record) -> bool:
        return receipt(record) in self._receipts

    async def lessons(self, namespace: str, like: Awaitable[object]) -> list[Record]:
        """Those still on their way count too. `like` gives the situation, once it is known. Raises MemoryDownError."""
        # Taken first: a record that is stored during the listing could be in neither.
        waiting = list(self._pending.values())
        try:
            scope = None if self._share else namespace
            stored = await self._lessons.newest(scope)
            stored += await self._lessons.older(scope, str(await like))
        except MemoryDownError as error:
            self._report(str(error))
            self._work.set()
            raise
        waiting = [each for each in waiting if each.lesson and (self._share or each.namespace == namespace)]
        return list({record.id: record for record in sorted(stored + waiting, key=lambda each: each.revision)}.values())

    async def flush(self, seconds: float) -> None:
        """Give what waits a last chance. An Incident that still exists has its records sent again anyway."""
        with contextlib.suppress(TimeoutError, MemoryDownError):
            if self._pending and not self.problem:
                await asyncio.wait_for(self._store.retain(list(self._pending.values())), seconds)

    async def run(self) -> None:
        pause = 0.5
        self._work.set()
        while await self._work.wait():
            # After a failure, one at a time and in turn: a record that is always refused must not hold up the rest.
            batch = list(self._pending.values())[: 1 if self.problem else _BATCH]
            try:
                # With nothing to carry, this finds out whether Hindsight is back.
                await self._store.retain(batch)
            except MemoryDownError as error:
                self._report(str(error))
                for record in batch:
                    self._pending[record.id] = self._pending.pop(record.id)
                await asyncio.sleep(pause := min(pause * 2, _MAX_PAUSE_SECONDS))
                continue
            pause = 0.5
            self._sign_for(batch)
            self.problem = None
            if not self._pending:
                self._work.clear()
            self._on_news()

    def _sign_for(self, batch: list[Record]) -> None:
        for record in batch:
            self._receipts[receipt(record)] = None
            if self._pending[record.id] is record:
                del self._pending[record.id]
        while len(self._receipts) > _RECEIPTS_KEPT:
            self._receipts.popitem(last=False)

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            structlog.get_logger().warning("memory is unavailable", problem=problem, waiting=len(self._pending))
            self.problem = problem
            self._on_news()
