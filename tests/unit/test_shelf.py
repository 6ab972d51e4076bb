"""What is put in the operator's Leases is there for the next leader, whatever happens to the calls."""

import asyncio
import contextlib
import random
from datetime import UTC, datetime

import pytest
from benchmarks.simulation.api_server import ApiServer
from benchmarks.simulation.loop import JumpingLoop
from benchmarks.simulation.servers import Link, SimulatedCluster, Weather
from structlog.testing import capture_logs

from twiceshy.api.loose_ends import LooseEnds
from twiceshy.api.memory import Fix, Lesson, Situation
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.cluster.shelf import LEASE_BYTES, LEASES, Shelf
from twiceshy.controllers.owed_work import parsed, records_in
from twiceshy.report.records import Source

PLACE = "home", "twiceshy-owed"


def refuse(*_):
    raise ApiError(403, "forbidden")


class Bench:
    def __init__(self, seed=1):
        self.loop, self.weather, self.link = JumpingLoop(), Weather(random.Random(seed)), Link()
        self.api = ApiServer(self.loop)
        self.cluster = SimulatedCluster(self.api, self.weather, self.link, lambda: True)

    def put(self, shelf, key, text):
        self.loop.run(shelf.change(self.cluster, key, lambda _: text))

    def read(self, shelf=None):
        return self.loop.run((shelf or Shelf(PLACE)).read(self.cluster))


@pytest.fixture
def bench(request):
    bench = Bench(getattr(request, "param", 1))
    with contextlib.closing(bench.loop):
        yield bench


@pytest.mark.parametrize("bench", range(5), indirect=True)
def test_the_next_leader_finds_each_change_also_when_answers_are_lost_and_texts_move(bench):
    chance, wanted, term = bench.weather.chance, {}, 0
    shelves = [Shelf(PLACE, lambda: term) for _ in range(2)]
    bench.weather.unanswered = 0.2

    async def put(key, text):
        while True:
            with contextlib.suppress(ApiError):
                return await shelves[term % 2].change(bench.cluster, key, lambda _: text)

    async def at_once(changes):
        await asyncio.gather(*(put(*each) for each in changes.items()))

    for _ in range(40):
        term += chance.random() < 0.2
        texts = [None, *(chance.choice("abc") * size for size in (10, LEASE_BYTES // 3, LEASE_BYTES // 2))]
        changes = {str(chance.randrange(8)): chance.choice(texts) for _ in range(3)}
        bench.loop.run(at_once(changes))
        wanted |= changes
        assert bench.read() == {key: text for key, text in wanted.items() if text}
        for lease in bench.api.find("Lease", "home"):
            assert sum(map(len, lease["metadata"].get("annotations", {}).values())) <= LEASE_BYTES


def test_a_text_that_stays_as_it_is_costs_no_call(bench):
    bench.put(shelf := Shelf(PLACE), "key", "text")
    bench.weather.down.add("kubernetes")
    bench.put(shelf, "key", "text")
    bench.put(shelf, "other", None)
    with pytest.raises(ApiError):
        bench.put(shelf, "key", "new")


@pytest.mark.parametrize("why", ["are full", "cannot be written"])
def test_what_cannot_be_stored_fails_no_step_and_is_kept_in_this_process(bench, monkeypatch, why):
    shelf, large = Shelf(PLACE), "x" * (LEASE_BYTES - 100)
    for number in range(LEASES if "full" in why else 0):
        bench.put(shelf, str(number), large)
    with monkeypatch.context() as patch, capture_logs() as logs:
        if "written" in why:
            patch.setattr(bench.api, "answer", refuse)
        for key in ("late", "later"):
            bench.put(shelf, key, large)
    assert [why in each["why"] for each in logs] == [True]
    assert "late" not in bench.read()
    assert (bench.read(shelf)["late"], "late" in bench.read()) == (large, "written" in why)


def test_leases_that_could_not_be_read_at_first_are_read_again(bench, monkeypatch):
    bench.put(Shelf(PLACE), "key", "text")
    with monkeypatch.context() as patch:
        patch.setattr(bench.api, "answer", refuse)
        assert bench.read(shelf := Shelf(PLACE)) == {}
    assert bench.read(shelf) == {"key": "text"}


def test_an_incident_with_very_large_records_keeps_its_lessons():
    source, now, chance = Source("shop", "trouble", "uid", None), datetime(2030, 1, 1, tzinfo=UTC), random.Random(1)
    taught = Lesson(fix=Fix(name="restart"), outcome="Failed", situation=Situation())
    lesson = source.record("lesson", "FAILURE", now, 0, [], taught)
    noise = [[" ".join(str(chance.random()) for _ in range(40)) for _ in range(60)] for _ in range(6)]
    large = [source.record(str(number), "RCA", now, 0, text) for number, text in enumerate(noise)]
    ends = LooseEnds(kind="Incident", namespace="shop", name="trouble", uid="uid")
    for records, kept in (([lesson, large[0]], 2), ([lesson, *large], 1)):
        ends.keep_records(records)
        assert records_in(parsed(ends.model_dump_json())) == records[:kept]


@pytest.mark.parametrize("packed", ["?", "bm90IHpsaWI=", "eJyrVgIAARoAng=="])
def test_a_damaged_note_holds_no_records(packed):
    assert records_in(LooseEnds(kind="Incident", namespace="a", name="b", uid="c", packed_records=packed)) == []
    assert parsed(packed) is None
