"""Search a bank: Hindsight's closeness in meaning, joined with an index that follows the bank."""

from __future__ import annotations

import asyncio
import re
from collections import defaultdict
from importlib import metadata
from typing import TYPE_CHECKING

from twiceshy.api.base import digest
from twiceshy.api.memory import Record
from twiceshy.api.write_up import Hits, Match, WriteUp, safe_prose
from twiceshy.clients.memory.bank import QUERY_LENGTH, Bank, Document, MemoryDownError
from twiceshy.clients.memory.store import namespace_tag, record_in
from twiceshy.clients.memory.write_ups import TAG, audience, write_up_in

# numpy and the rest are imported only for a bank that has something to index.
if TYPE_CHECKING:
    from twiceshy.archive.index import Index, Recalled
    from twiceshy.clients.memory.index_cache import IndexCache

# Another release may index differently, or give a write-up other fields.
_RELEASE = [metadata.version("twiceshy"), *WriteUp.model_fields]
_WORD = re.compile(r"[^\W_]")


def _as_write_up(records: list[Record]) -> WriteUp:
    """The records of one Incident, to be found like a post-mortem."""
    records = sorted(records, key=lambda each: (each.type != "INCIDENT", each.at))
    first = records[0]

    def said(*types: str) -> str:
        return "\n".join(line for each in records if each.type in types for line in each.sentences[1:])

    return WriteUp(
        id=first.incident_id,
        source=f"Incident {first.incident_id}",
        namespace=first.namespace,
        title=first.headline,
        date=first.at.date(),
        runbook=said("RUNBOOK"),
        lesson=said("FAILURE", "CORRECTION", "PREVENTION"),
        text="\n\n".join(line for each in records for line in each.sentences),
    )


def _index_of(documents: list[Document]) -> Index | None:
    from twiceshy.archive.index import Entry, Index

    entries = []
    incidents: dict[str, dict[str, Record]] = defaultdict(dict)
    for document in documents:
        if write_up := write_up_in(document.metadata):
            entries.append(Entry.of(write_up, [document.id]))
        elif record := record_in(document.metadata):
            incidents[record.incident_uid][document.id] = record
    entries += [Entry.of(_as_write_up(list(each.values())), list(each)) for each in incidents.values()]
    return Index.build(entries) if entries else None


class Library:
    def __init__(
        self, bank: Bank, threshold: float, *, with_incidents: bool = False, cache: IndexCache | None = None
    ) -> None:
        self._bank, self._threshold, self._cache = bank, threshold, cache
        self._tags = [] if with_incidents else [TAG]
        self._index: Index | None = None
        self._version = ""
        self._refreshing: asyncio.Task[None] | None = None

    def start_refreshing(self) -> asyncio.Task[None]:
        if not self._refreshing or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._follow_the_bank())
            # Nobody may be waiting when it fails. The next call then meets the same failure.
            self._refreshing.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._refreshing

    async def refresh(self, seconds: float | None = None) -> None:
        """After `seconds` the work goes on in the background, and the last index serves meanwhile."""
        try:
            async with asyncio.timeout(seconds):
                # One that is under way may have looked just before a write-up came.
                if self._refreshing and not self._refreshing.done():
                    await asyncio.wait([self._refreshing])
                await asyncio.shield(self.start_refreshing())
        except TimeoutError as error:
            if not self._version:
                raise MemoryDownError("the write-ups are still being read from Hindsight") from error

    async def search_afresh(self, query: str, namespace: str | None, limit: int, seconds: float) -> list[Match]:
        """The bank has seldom changed, so the search does not wait to hear whether it has."""
        version = self._version
        _, found = await asyncio.gather(self.refresh(seconds), self.search(query, namespace, limit))
        return found if version == self._version else await self.search(query, namespace, limit)

    async def search(self, query: str, namespace: str | None, limit: int) -> list[Match]:
        """Searches the index of the last refresh. With no namespace, it searches all of them."""
        query, index = safe_prose(query[:QUERY_LENGTH]), self._index
        if not index or not _WORD.search(query):
            return []
        recalled = await self._recall(query, namespace)
        return await asyncio.to_thread(
            index.search, query, recalled, namespace=namespace, threshold=self._threshold, limit=limit
        )

    async def hits(self, query: str, namespace: str | None, limit: int) -> Hits:
        """Like `search`, but for a person, who can judge a weak hit."""
        query, index = safe_prose(query[:QUERY_LENGTH]), self._index
        if not index or not _WORD.search(query):
            return Hits()
        recalled = await self._recall(query, namespace)
        return await asyncio.to_thread(
            index.hits, query, recalled, namespace=namespace, threshold=self._threshold, limit=limit
        )

    async def _recall(self, query: str, namespace: str | None) -> list[Recalled]:
        from twiceshy.archive.index import Recalled
        from twiceshy.archive.terms import spaced

        tags = self._tags
        if namespace:
            tags = [audience(None), audience(namespace), *([] if self._tags else [namespace_tag(namespace)])]
        results = await self._bank.recall(spaced(query), tags, "any_strict", max_tokens=16000, budget="low")
        return [
            Recalled(each.document_id, each.text, each.scores.semantic)
            for each in results
            if each.scores and each.scores.semantic is not None
        ]

    async def quoting(self, patterns: list[str], namespace: str) -> list[Match]:
        """The write-ups that quote one of these error lines, as of the last refresh. Hindsight is not asked."""
        if not self._index or not patterns:
            return []
        return await asyncio.to_thread(self._index.quoting, patterns, namespace=namespace)

    async def _follow_the_bank(self) -> None:
        # A write changes the newest document, and a deletion the count.
        page = await self._bank.page(self._tags, limit=1)
        newest = [(each.id, each.updated_at) for each in page.documents]
        version = digest([_RELEASE, self._tags, page.total, newest])
        if version == self._version:
            return
        index = self._cache.load(version) if self._cache else None
        if not index and page.total:
            index = await asyncio.to_thread(_index_of, await self._bank.documents(*self._tags))
            if index and self._cache:
                self._cache.save(version, index)
        self._index, self._version = index, version
