"""An event loop that never waits: when nothing is ready, its clock jumps to the next timer."""

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from typing import Any, TypeVar

from twiceshy import clock

_START = datetime(2026, 3, 2, 9, tzinfo=UTC).timestamp()
_Result = TypeVar("_Result")


class JumpingLoop(asyncio.BaseEventLoop):
    """It has no sockets and no threads, so the order of everything follows from the seed."""

    def __init__(self) -> None:
        super().__init__()
        self._now = 0.0
        self._selector = self

    def time(self) -> float:
        return self._now

    def unix_time(self) -> float:
        return _START + self._now

    def timestamp(self) -> str:
        """In whole seconds, as the API server writes it."""
        return datetime.fromtimestamp(int(self.unix_time()), UTC).isoformat().replace("+00:00", "Z")

    def run(self, work: Coroutine[None, None, _Result]) -> _Result:
        context = contextvars.copy_context()
        context.run(clock.unix_time.set, self.unix_time)
        return self.run_until_complete(self.create_task(work, context=context))

    def close(self) -> None:
        while tasks := asyncio.all_tasks(self):
            for task in tasks:
                task.cancel()
            self.run_until_complete(asyncio.wait(tasks))
        super().close()

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> Any:  # type: ignore[override]
        done = self.create_future()
        done.set_result(func(*args))
        return done

    def select(self, timeout: float | None) -> None:
        if timeout is None:
            raise RuntimeError("every task waits for another, and no timer is set")
        self._now += timeout

    def _process_events(self, _events: None) -> None:
        pass

    def _write_to_self(self) -> None:
        pass
