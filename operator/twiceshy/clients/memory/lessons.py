"""Keep the bank's lessons at hand. Each use asks Hindsight what has changed."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field

from twiceshy.api.memory import Record
from twiceshy.clients.memory.bank import PAGE, Bank, Page
from twiceshy.clients.memory.store import lesson_tag, record_in
from twiceshy.clock import monotonic

# This many lessons are kept of one namespace, or of all if memory is shared. Older ones are found by meaning.
NEWEST = 5000
_KEPT_IN_ALL = 2 * NEWEST
# A glance reads several lessons, because concurrent writes need not end in the order of their times.
_GLANCE = 8
# A glance misses a write that ends later still, so this long after any change the whole list is compared.
_DOUBT_SECONDS = 600


@dataclass
class _Copy:
    total: int = 0
    compare_at: float = float("inf")
    # By id: when it was stored, and the record if it can be read.
    documents: dict[str, tuple[str, Record | None]] = field(default_factory=dict)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Lessons:
    def __init__(self, bank: Bank, newest: int = NEWEST) -> None:
        self._bank, self._newest = bank, newest
        self._copies: OrderedDict[str, _Copy] = OrderedDict()

    async def newest(self, namespace: str | None) -> list[Record]:
        """With no namespace, it gives the lessons of all namespaces."""
        tag = lesson_tag(namespace)
        copy = self._copies[tag] = self._copies.pop(tag, _Copy())
        glance = await self._bank.page([tag], _GLANCE)
        async with copy.lock:
            # The limit has some slack, or a full copy would be read again for each new lesson.
            is_whole = _take_in(copy, glance) and len(copy.documents) <= self._newest * 1.1
            if not is_whole or monotonic() > copy.compare_at:
                await self._read_all(tag, copy)
        while sum(len(each.documents) for each in self._copies.values()) > _KEPT_IN_ALL:
            self._copies.popitem(last=False)
        return [record for _, record in copy.documents.values() if record]

    async def older(self, namespace: str | None, like: str) -> list[Record]:
        """Gives the lessons closest in meaning, if `newest` had to leave some out."""
        copy = self._copies.get(tag := lesson_tag(namespace))
        if not copy or copy.total <= len(copy.documents):
            return []
        results = await self._bank.recall(f"incident {like}", [tag], "all_strict", max_tokens=16000)
        return [record for each in results if (record := record_in(each.metadata))]

    async def _read_all(self, tag: str, copy: _Copy) -> None:
        documents: dict[str, tuple[str, Record | None]] = {}
        total = (page := await self._bank.page([tag], min(PAGE, self._newest))).total
        for offset in range(0, min(total, self._newest), PAGE):
            page = await self._bank.page([tag], PAGE, offset) if offset else page
            for each in page.documents:
                known = copy.documents.get(each.id)
                is_same = known and known[0] == each.updated_at
                documents[each.id] = known if known and is_same else (each.updated_at, record_in(each.metadata))
        copy.compare_at = float("inf")
        # If pages shifted under writes, the count that is kept disagrees with the next glance.
        copy.documents, copy.total = documents, len(documents) if total <= self._newest else total


def _take_in(copy: _Copy, glance: Page) -> bool:
    """False if more has changed than the glance shows. A deletion shows in the count."""
    news = [each for each in glance.documents if copy.documents.get(each.id, ("",))[0] < each.updated_at]
    added = sum(each.id not in copy.documents for each in news)
    if len(news) == _GLANCE or copy.total + added != glance.total:
        return False
    copy.documents |= {each.id: (each.updated_at, record_in(each.metadata)) for each in news}
    copy.total = glance.total
    if news:
        copy.compare_at = min(copy.compare_at, monotonic() + _DOUBT_SECONDS)
    return True
