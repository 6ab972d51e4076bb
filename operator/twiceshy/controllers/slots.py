"""A limit on how much runs at once, under which urgent work goes first."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncIterator, Callable

from twiceshy.clock import monotonic

_TURNS_YIELDED = 6


class Slots:
    def __init__(self, count: int) -> None:
        self._free = self._count = count
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._other: deque[asyncio.Future[None]] = deque()

    @property
    def are_in_use(self) -> bool:
        return self._free < self._count

    @contextlib.asynccontextmanager
    async def take(self, *, urgent: bool) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        (self._urgent if urgent else self._other).append(turn)
        self._hand_out()
        try:
            await turn
            yield
        finally:
            self._free += not turn.cancelled()
            self._hand_out()

    def _hand_out(self) -> None:
        while self._free and (line := self._urgent or self._other):
            if not (turn := line.popleft()).cancelled():
                self._free -= 1
                turn.set_result(None)


class PacedSlots(Slots):
    """Background work starts at a steady pace, and waits a little for work that matters more."""

    def __init__(self, count: int, spacing: float, must_yield: Callable[[], bool]) -> None:
        super().__init__(count)
        self._spacing, self._must_yield, self._turn = spacing, must_yield, Slots(1)
        self._next_start = 0.0

    @contextlib.asynccontextmanager
    async def take(self, *, urgent: bool) -> AsyncIterator[None]:
        async with super().take(urgent=urgent):
            async with self._turn.take(urgent=urgent):
                await asyncio.sleep(self._next_start - monotonic())
                for _ in range(_TURNS_YIELDED):
                    if self._must_yield():
                        await asyncio.sleep(self._spacing)
                self._next_start = monotonic() + self._spacing
            yield
