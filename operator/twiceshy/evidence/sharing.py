"""In a storm, the Incidents of one namespace share each listing of it, so that the work does not grow squared."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextvars import ContextVar
from typing import Any, TypeVar

from twiceshy.clock import monotonic

_KEPT_SECONDS = 60
_Listed = TypeVar("_Listed")

# When the step that is running was asked for, on the monotonic clock. A listing that began later is fresh for it.
asked_at: ContextVar[float] = ContextVar("asked_at")


def accept_older_listings() -> None:
    """For the rest of this step, any listing that is still kept is fresh enough."""
    asked_at.set(monotonic() - _KEPT_SECONDS)


async def together(*reads: Awaitable[_Listed]) -> list[_Listed]:
    """As `asyncio.gather`, which for one read or none would cost more than the read."""
    return list(await asyncio.gather(*reads)) if reads[1:] else [await each for each in reads]


class Listings:
    """For evidence and proposals only. What is about to be written is checked against listings of its own."""

    def __init__(self) -> None:
        self._latest: dict[Hashable, tuple[float, asyncio.Task[Any]]] = {}

    async def share(self, key: Hashable, read: Callable[[], Coroutine[None, None, _Listed]]) -> _Listed:
        began, listing = self._latest.get(key, (0, None))
        if not listing or began < asked_at.get() or (listing.done() and listing.exception()):
            began, listing = self._latest[key] = monotonic(), asyncio.create_task(read())
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._drop, key, began)
        listed: _Listed = await asyncio.shield(listing)
        return listed

    def _drop(self, key: Hashable, began: float) -> None:
        if self._latest.get(key, (0,))[0] == began:
            del self._latest[key]
