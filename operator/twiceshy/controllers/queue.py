"""A work queue: one run per key at a time, again when asked or when it is due, with backoff after an error."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Container
from datetime import datetime

import structlog

from twiceshy import clock
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.cluster.election import Leadership
from twiceshy.clock import monotonic
from twiceshy.controllers.cancelling import cancel_until_ended
from twiceshy.controllers.slots import Slots
from twiceshy.evidence.sharing import asked_at

Key = tuple[str, str]

_RUNS_AT_ONCE = 16
_MAX_BACKOFF_SECONDS = 30
# Keeps a step that always wants another from spinning.
_MIN_PAUSE_SECONDS = 0.05


class WorkQueue:
    def __init__(
        self,
        kind: str,
        run: Callable[[Key], Awaitable[datetime | None]],
        leadership: Leadership,
        urgent: Container[Key] = (),
        slots: Slots | None = None,
    ) -> None:
        self._leadership = leadership
        self._urgent = urgent
        self._asked: dict[Key, float] = {}
        self._kind = kind
        self._run = run
        self.slots = slots or Slots(_RUNS_AT_ONCE)
        self._wanted: dict[Key, asyncio.Event] = {}
        self._tasks: dict[Key, asyncio.Task[None]] = {}

    def add(self, key: Key) -> None:
        if key not in self._wanted:
            self._wanted[key] = asyncio.Event()
            self._tasks[key] = asyncio.create_task(self._work(key))
        self._asked[key] = monotonic()
        self._wanted[key].set()

    def drop(self, key: Key) -> None:
        """Forgets an object that is gone. A leader's work ends by itself; a standby's would wait for ever."""
        if not self._leadership.is_leader() and key in self._tasks:
            self._tasks.pop(key).cancel()
            del self._wanted[key]
            self._asked.pop(key, None)

    async def close(self) -> None:
        """Every step can be resumed, so none needs to finish."""
        await cancel_until_ended(self._tasks.values)

    async def _work(self, key: Key) -> None:
        structlog.contextvars.clear_contextvars()
        structlog.contextvars.bind_contextvars(**{"namespace": key[0], self._kind: key[1]})
        wanted, failures = self._wanted[key], 0
        while True:
            await self._leadership.wait()
            self._asked.setdefault(key, monotonic())
            try:
                async with self.slots.take(urgent=key in self._urgent):
                    wanted.clear()
                    asked_at.set(self._asked.pop(key))
                    due = await self._run(key)
                failures, pause = 0, None if due is None else (due - clock.now()).total_seconds()
            except Exception as error:  # one bad object must not stop the operator
                _log(error)
                failures += 1
                pause = min(_MIN_PAUSE_SECONDS * 2 ** min(failures, 20), _MAX_BACKOFF_SECONDS)
            if pause is None and not wanted.is_set():
                del self._wanted[key], self._tasks[key]
                return
            # No event cuts short the first moment after a failure.
            await asyncio.sleep(_MIN_PAUSE_SECONDS if failures else 0)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(max(pause or 0, _MIN_PAUSE_SECONDS)):
                    await wanted.wait()


def _log(error: Exception) -> None:
    log = structlog.get_logger()
    if not isinstance(error, ApiError):
        log.error("a step broke, and will be tried again", exc_info=error)
    elif error.conflict or error.status == 404:
        log.debug("an object changed during a step", error=str(error))
    else:
        log.warning("the API server failed a step, which will be tried again", error=str(error))
