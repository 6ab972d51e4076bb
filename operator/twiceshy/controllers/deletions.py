"""Finish what a deleted Incident or Checkpoint has left undone: its records, its pages and its holds."""

import asyncio
import contextlib
from datetime import datetime, timedelta

import structlog

from twiceshy import clock
from twiceshy.api.loose_ends import LooseEnds
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.cluster.election import Leadership
from twiceshy.controllers.left_holds import follow_left_hold
from twiceshy.controllers.owed_work import amend, parsed, records_in
from twiceshy.controllers.services import Services
from twiceshy.report.notices import end_of_the_page
from twiceshy.report.notifier import Topic

_INTERVAL = timedelta(seconds=10)
_LEAST_PAUSE_SECONDS = 1
# A deleted namespace takes the operator's Role along, so an object that stays forbidden counts as gone.
_FORBIDDEN_FOR = timedelta(minutes=5)
# The rest wait in the Leases, where they take less memory.
_RECORDS_AT_ONCE = 200


class Deletions:
    def __init__(self, services: Services, leadership: Leadership) -> None:
        self._services, self._leadership = services, leadership
        self._news = asyncio.Event()
        # Both of these use the key of the loose ends.
        self._reconciled_at: dict[str, datetime] = {}
        self._forbidden_since: dict[str, datetime] = {}

    def wake(self) -> None:
        self._news.set()

    async def run(self) -> None:
        while True:
            await self._leadership.wait()
            self._news.clear()
            with contextlib.suppress(ApiError):
                await self._go_through()
            await asyncio.sleep(_LEAST_PAUSE_SECONDS)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_INTERVAL.total_seconds()):
                    await self._news.wait()

    async def _go_through(self) -> None:
        cluster, shelf, log = self._services.cluster, self._services.watched.shelf, structlog.get_logger()
        texts = await shelf.read(cluster)
        for times in (self._reconciled_at, self._forbidden_since):
            for key in times.keys() - texts.keys():
                del times[key]
        for key, text in texts.items():
            if not (ends := parsed(text)) or ends.key != key:
                log.warning("dropped a note in the operator's Leases that cannot be read", key=key)
                await shelf.change(cluster, key, lambda _: None)
                continue
            about = {"namespace": ends.namespace, ends.kind.lower(): ends.name}
            try:
                await self._tie_up(ends)
            except ApiError as error:
                log.warning("the API server failed the work after a deletion", error=str(error), **about)
            except Exception as error:  # one bad object must not stop the operator
                log.error("a step broke, and will be tried again", exc_info=error, **about)

    async def _tie_up(self, ends: LooseEnds) -> None:
        services, now = self._services, clock.now()
        copy = services.watched.copy_of(ends.kind, ends.namespace, ends.name)
        if copy and copy.uid == ends.uid:
            return
        # News of records and pages can come every second, and is no reason to read the cluster again.
        if is_due := now >= self._reconciled_at.get(ends.key, now - _INTERVAL) + _INTERVAL:
            self._reconciled_at[ends.key] = now
        if not ends.gone_at and not (is_due and await self._is_gone(ends, now)):
            return
        topic, gone_at = Topic(ends.namespace, ends.name, ends.uid), ends.gone_at or now
        outbox, closed = services.outbox, self._resolve_pages(topic, ends, gone_at)
        # With no Hindsight they are kept, since the operator that noted them had one and the next may too.
        has_room = outbox.has_bank and outbox.waiting() < _RECORDS_AT_ONCE
        if sends := bool(ends.packed_records) and has_room and not outbox.has_records_of(ends.uid):
            outbox.send(records_in(ends))

        def change(it: LooseEnds) -> None:
            it.gone_at, it.pages = gone_at, [each for each in it.pages if each not in closed]
            if sends:
                it.keep_records([each for each in records_in(it) if not outbox.has_stored(each)])

        await amend(services, ends, change)
        for fix in ends.fixes if is_due else ():
            await follow_left_hold(services, ends, fix, gone_at)

    def _resolve_pages(self, topic: Topic, ends: LooseEnds, gone_at: datetime) -> set[str]:
        """Gives those that are resolved, or given up."""
        if not ends.pages:
            return set()
        notifier, notice = (
            self._services.notifier,
            end_of_the_page(f"{ends.namespace}/{ends.name} was deleted", gone_at),
        )
        receipts = notifier.receipts(topic, [notice], ends.pages)
        notifier.offer(topic, [notice], receipts)
        return set(ends.pages) - set(notifier.open_pages([notice], receipts) if clock.now() < notice.until else ())

    async def _is_gone(self, ends: LooseEnds, now: datetime) -> bool:
        try:
            found = await self._services.cluster.get(ends.kind, ends.namespace, ends.name)
        except ApiError as error:
            if not error.denied:
                raise
            return now >= self._forbidden_since.setdefault(ends.key, now) + _FORBIDDEN_FOR
        self._forbidden_since.pop(ends.key, None)
        return not found or ends.uid not in ("", found["metadata"]["uid"])
