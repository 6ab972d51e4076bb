"""Keep what a request got done before it failed, so that the sender's retry goes on from there."""

import asyncio
import contextlib
import itertools
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Iterator
from typing import Any, TypeVar

# Grafana retries only after its group interval, which is five minutes by default.
_KEPT_SECONDS = 600
_MAX_KEPT = 20_000

_Result = TypeVar("_Result")
# Each step's result, with the time until which it holds.
_Done = dict[Hashable, tuple[float, Any]]


class Try:
    def __init__(self, earlier: _Done) -> None:
        self._earlier = earlier
        self._locks: dict[Hashable, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.done: _Done = {}

    async def once(self, key: Hashable, step: Callable[[], Awaitable[_Result]]) -> _Result:
        async with self._locks[key]:
            if key not in self.done:
                until, kept = self._earlier.get(key, (0, None))
                now = time.monotonic()
                self.done[key] = (until, kept) if now < until else (now + _KEPT_SECONDS, await step())
        result: _Result = self.done[key][1]
        return result


class Progress:
    """After a request that went through, nothing is kept: the next one reads the cluster afresh."""

    def __init__(self) -> None:
        self._kept: _Done = {}

    @contextlib.contextmanager
    def trying(self) -> Iterator[Try]:
        this_try = Try(self._kept)
        try:
            yield this_try
        except BaseException:  # a deadline arrives as a cancellation
            self._kept.update(this_try.done)
            for key in list(itertools.islice(self._kept, max(len(self._kept) - _MAX_KEPT, 0))):
                del self._kept[key]
            raise
        for key in this_try.done:
            self._kept.pop(key, None)
