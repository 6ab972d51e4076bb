"""End tasks for certain."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

_AGAIN_SECONDS = 0.5


async def cancel_until_ended(tasks: Callable[[], Iterable[asyncio.Task[Any]]]) -> None:
    """Once is not enough: a library can swallow a cancellation, and a task can start another as it ends."""
    while running := [task for task in tasks() if task.cancel()]:
        await asyncio.wait(running, timeout=_AGAIN_SECONDS)
