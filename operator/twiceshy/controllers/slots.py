"""A limit on how much runs at once, under which urgent work goes first."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncIterator


class Slots:
    def __init__(self, count: int) -> None:
        self._free = count
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._other: deque[asyncio.Future[None]] = deque()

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
