import asyncio

from twiceshy.controllers.slots import Slots


def test_urgent_work_goes_first_and_cancelled_work_frees_its_place():
    async def play():
        slots, order = Slots(1), []

        async def work(name):
            async with slots.take(urgent=name.startswith("critical")):
                order.append(name)
                await asyncio.sleep(0)

        async with slots.take(urgent=False):
            tasks = [asyncio.create_task(work(name)) for name in ("a", "dropped", "critical-1", "b", "critical-2")]
            await asyncio.sleep(0)
            tasks[1].cancel()
            assert not order
        await asyncio.gather(*tasks, return_exceptions=True)
        return order

    assert asyncio.run(play()) == ["critical-1", "critical-2", "a", "b"]
