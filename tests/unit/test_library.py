import asyncio
from types import SimpleNamespace

from twiceshy.clients.memory.library import Library


def test_a_refresh_looks_at_the_bank_after_it_was_asked_for():
    async def looks():
        seen, writes, asked, answer = [], [], asyncio.Event(), asyncio.Event()

        async def page(*_, **__):
            seen.append(len(writes))
            asked.set()
            await answer.wait()
            return SimpleNamespace(total=0, documents=[])

        library = Library(SimpleNamespace(page=page), 0.5)
        library.start_refreshing()
        await asked.wait()
        writes.append("a write-up")
        asyncio.get_running_loop().call_soon(answer.set)
        await library.refresh()
        return seen

    assert asyncio.run(looks()) == [0, 1]
