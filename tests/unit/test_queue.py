import asyncio
import contextlib

from twiceshy.clients.cluster.election import Leadership
from twiceshy.controllers.queue import WorkQueue


def test_closing_ends_a_step_that_swallows_a_cancellation_and_adds_work():
    async def play():
        began = asyncio.Event()

        async def step(key):
            began.set()
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
            queue.add(("shop", "another"))
            await asyncio.Event().wait()

        queue = WorkQueue("incident", step, Leadership(elected=False))
        queue.add(("shop", "first"))
        await began.wait()
        await asyncio.wait([asyncio.create_task(queue.close())], timeout=20)
        return len(asyncio.all_tasks()) - 1

    assert asyncio.run(play()) == 0
