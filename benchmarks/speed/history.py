"""Fill a bank with a made-up past. All of it is in one namespace, so every lesson is a candidate."""

import asyncio
import itertools
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from benchmarks.search.padding import padding
from twiceshy.api.evidence import LogPattern
from twiceshy.api.memory import Fix, Lesson, Record, RecordType, Situation
from twiceshy.api.resource import PinnedTarget
from twiceshy.api.signals import Reading
from twiceshy.clients.memory.bank import Bank
from twiceshy.clients.memory.inventory import Item, restore
from twiceshy.report.records import Source

_OTHER_RECORDS: tuple[RecordType, ...] = ("INCIDENT", "RCA", "RUNBOOK", "ACTION", "VERIFICATION")
_FIXES = (Fix(name="restart", type="Restart"), Fix(name="undo", type="RolloutUndo"))
_WRITE_UP_EVERY = 10


def _records(namespace: str, chance: random.Random) -> Iterator[Record]:
    """Of every seven, two are lessons, as from an Incident with one failure and one fix."""
    for number in itertools.count():
        workload = PinnedTarget(kind="Deployment", name=f"web-{chance.randrange(50)}", uid="then")
        source = Source(namespace, f"past-{number}", f"uid-{number}", workload)
        at = datetime.now(UTC) - timedelta(hours=chance.randrange(24 * 365))
        text = padding(1, chance)[0].text
        breach = Reading(name=chance.choice(("errors", "latency")), state="Unhealthy", value="1", direction="High")
        situation = Situation(signals=[breach], logs=[LogPattern(pattern=text, count=chance.randint(1, 50))])
        failed, worked = chance.sample(_FIXES, 2)
        yield source.record("1", "FAILURE", at, 0, [text], Lesson(fix=failed, outcome="Failed", situation=situation))
        yield source.record("2", "OUTCOME", at, 0, [text], Lesson(fix=worked, outcome="Worked", situation=situation))
        yield from (source.record(kind.lower(), kind, at, 0, [text]) for kind in _OTHER_RECORDS)


def past(namespace: str, count: int) -> list[Item]:
    chance = random.Random(1)
    write_ups, records = iter(padding(count, chance)), _records(namespace, chance)
    return [
        Item(record=next(records)) if place % _WRITE_UP_EVERY else Item(write_up=next(write_ups))
        for place in range(count)
    ]


def store(url: str, bank_name: str, items: list[Item]) -> None:
    async def run() -> None:
        bank = Bank(url, bank_name, seconds=60)
        try:
            await restore(bank, items, lambda _: None)
        finally:
            await bank.close()

    asyncio.run(run())
