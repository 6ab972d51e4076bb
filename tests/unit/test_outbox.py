"""What waits for Hindsight is bounded, and nothing is dropped in silence."""

import asyncio
from datetime import UTC, datetime

import pytest
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from twiceshy.api.memory import Fix, Lesson, Situation
from twiceshy.clients.memory import outbox as outbox_module
from twiceshy.clients.memory.bank import Bank, MemoryDownError
from twiceshy.clients.memory.outbox import Outbox
from twiceshy.report.records import Source

ROOM = 4


class FakeBank:
    url = "set"

    def __init__(self):
        self.down, self.stored, self.asked = True, [], asyncio.Event()

    async def get(self, _id):
        return None

    async def documents(self, _tag):
        return []

    async def retain(self, items):
        self.asked.set()
        await asyncio.sleep(0)
        if self.down:
            raise MemoryDownError("down")
        self.stored += [item["document_id"] for item in items]


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(outbox_module, "MAX_WAITING", ROOM)


def records(incident, count, *, teach):
    lesson = Lesson(fix=Fix(name="restart"), outcome="Worked", situation=Situation()) if teach else None
    source = Source("shop", incident, incident, None)
    return [source.record(str(number), "OUTCOME", datetime.now(UTC), 0, [], lesson) for number in range(count)]


def dropped():
    return REGISTRY.get_sample_value("twiceshy_records_dropped_total")


def test_lessons_are_kept_and_each_dropped_record_is_counted_once():
    bank, before = FakeBank(), dropped()
    outbox, lessons = Outbox(bank, lambda: None, share=False), records("taught", ROOM, teach=True)
    with capture_logs() as logs:
        for _ in range(3):
            outbox.send(records("plain", 10, teach=False))
            outbox.send(lessons)
    assert (outbox.waiting(), dropped() - before, sum(each["records"] for each in logs)) == (ROOM, 10, 10)
    bank.down = False
    asyncio.run(outbox.flush(60))
    assert (bank.stored, dropped() - before) == ([each.id for each in lessons], 10)


def test_what_found_no_room_is_stored_later_and_pushes_out_no_lesson_of_a_deleted_incident():
    bank, in_status = FakeBank(), records("exists", 10, teach=True) + records("too", 10, teach=False)
    orphans = records("deleted", 2, teach=True)

    async def play():
        done = asyncio.Event()

        def step():
            bank.down = False
            outbox.send(in_status)
            if all(map(outbox.has_stored, in_status)):
                done.set()

        outbox = Outbox(bank, step, share=False)
        outbox.send(records("on-its-way", ROOM, teach=False))
        running = asyncio.create_task(outbox.run())
        await bank.asked.wait()
        outbox.send(orphans + in_status)
        await asyncio.wait([running, asyncio.create_task(done.wait())], return_when=asyncio.FIRST_COMPLETED)

    asyncio.run(play())
    assert sorted(bank.stored) == sorted(each.id for each in orphans + in_status)


@pytest.mark.parametrize(
    ("bank", "held", "why"),
    [(FakeBank(), 3, "the operator is stopping"), (Bank(None, "none"), 0, "no Hindsight is configured")],
)
def test_the_log_names_what_was_never_stored(bank, held, why):
    outbox = Outbox(bank, lambda: None, share=False)
    with capture_logs() as logs:
        outbox.send(records("a", 1, teach=True) + records("b", 2, teach=False))
        assert outbox.waiting() == held
        asyncio.run(outbox.flush(60))
    (said,) = logs
    assert (said["why"], said["records"], said["lessons"], said["incidents"]) == (why, 3, 1, ["shop/a", "shop/b"])
