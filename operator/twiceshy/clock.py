"""The time, as the controllers read it. The simulation runs them on a clock that jumps."""

import asyncio
import time
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime

unix_time: ContextVar[Callable[[], float]] = ContextVar("unix_time", default=time.time)


def now() -> datetime:
    """In whole milliseconds, as status stores it."""
    return datetime.fromtimestamp(int(unix_time.get()() * 1000) / 1000, UTC)


def monotonic() -> float:
    return asyncio.get_running_loop().time()
