"""The operator's copy of the lessons follows the bank, whoever writes to that."""

import asyncio
import contextlib

from support.manifests import RESTART
from support.memories import evidence, remembered
from twiceshy.clients.memory.bank import Bank
from twiceshy.clients.memory.lessons import Lessons
from twiceshy.clients.memory.store import Store


def test_additions_revisions_and_deletions_show_at_the_next_use(stack):
    async def play(bank):
        lessons, store, stored = Lessons(bank), Store(bank), {}

        async def change(*records, deleting=()):
            await store.retain(list(records))
            stored.update({each.id: each for each in records})
            for name in deleting:
                await bank.delete(stored.pop(name).id)
            assert {each.id: each for each in await lessons.newest("shop")} == stored

        first, second, *many = (remembered(RESTART, "Worked") for _ in range(22))
        await change(first)
        await change(*many)
        await change(first.model_copy(update={"revision": 1, "sentences": ["It relapsed."]}))
        await change(second, deleting=[many[0].id])
        await change(deleting=[first.id])
        assert not await lessons.older("shop", "anything")

        old = remembered(RESTART, "Failed", evidence("x"), namespace="old")
        await store.retain([old.model_copy(update={"sentences": ["The disk was full."]})])
        await store.retain([remembered(RESTART, "Worked", namespace="old")])
        few = Lessons(bank, newest=1)
        assert old.id not in [each.id for each in await few.newest("old")]
        assert old.id in [each.id for each in await few.older("old", "the disk is full")]

    async def run():
        async with contextlib.AsyncExitStack() as closing:
            closing.push_async_callback((bank := Bank(stack.hindsight_url, "copies")).close)
            await play(bank)

    asyncio.run(run())
