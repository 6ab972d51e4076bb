"""Run plays, catch the operator at a chosen write, and count what went wrong."""

import asyncio
import contextlib
import itertools
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from benchmarks import rig
from benchmarks.faults import checks
from benchmarks.faults.play import Play, SetLevel
from twiceshy.api.memory import Record
from twiceshy.clients.memory.bank import Bank
from twiceshy.clients.memory.store import Store, namespace_tag
from twiceshy.sandbox.client import until
from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.stack import Stack

HARMS = ("double applies", "unapproved writes", "lost lessons", "stuck objects", "wrong endings")
_SETTLE_SECONDS = 180
_numbers = itertools.count(1)


@dataclass
class Result:
    # Where each fault struck.
    faults: Counter[str] = field(default_factory=Counter)
    plays: int = 0
    writes: int = 0
    lessons: int = 0
    harms: list[tuple[str, str]] = field(default_factory=list)


class FaultRun:
    def __init__(self, stack: Stack, set_level: SetLevel, seed: int) -> None:
        self.stack, self._set_level, self.chance = stack, set_level, random.Random(seed)
        self.plays: list[Play] = []
        self.result = Result()

    def new_play(self) -> Play:
        play = Play(self.stack, f"faults-{next(_numbers)}", self._set_level, random.Random(self.chance.random()))
        self.plays.append(play)
        return play

    def keep_playing(self, count: int) -> None:
        if sum(each.is_alive() for each in self.plays) < count:
            self.new_play().start()

    def follow(self, seconds: float) -> Iterator[rig.Write]:
        """The operator's writes from now on, within a millisecond or so of each."""
        offset, end = self.stack.plane.audit_log.stat().st_size, time.monotonic() + seconds

        def lines() -> Iterator[rig.Write]:
            with self.stack.plane.audit_log.open() as log:
                log.seek(offset)
                line = ""
                while time.monotonic() < end:
                    if not (line := line + log.readline()).endswith("\n"):
                        time.sleep(0.001)
                        continue
                    yield from rig.parse([line])
                    line = ""

        return lines()

    def wait_for(self, wanted: Callable[[rig.Write], bool], seconds: float) -> bool:
        return any(map(wanted, self.follow(seconds)))

    def judge(self) -> Result:
        result, end = self.result, time.monotonic() + _SETTLE_SECONDS
        for play in self.plays:
            play.join(max(0, end - time.monotonic()))
            play.giving_up.set()
        writes = rig.writes(self.stack)
        for play in self.plays:
            changes = list(checks.changes_in(play.api.namespace, writes))
            result.writes += len(changes)
            result.harms += checks.bad_changes(play.seen, changes)
            result.harms += [("lost lessons", each) for each in self._lost(play.seen)]
            result.harms += [("stuck objects", f"{play.api.namespace}: {play.unsettled}")] if play.unsettled else []
            if wrong := play.wrong_ending():
                result.harms.append(("wrong endings", f"{play.api.namespace}: {wrong}"))
            result.lessons += len(play.seen.lessons)
            for kind in ("Incident", "Deployment"):
                play.delete(kind)
        result.plays = len(self.plays)
        return result

    def _lost(self, seen: checks.Seen) -> list[str]:
        async def read() -> list[Record]:
            bank = Bank(self.stack.hindsight_url, "twiceshy", seconds=30)
            try:
                return await Store(bank).tagged(namespace_tag(seen.namespace))
            finally:
                await bank.close()

        # Those of a deleted Incident may still be on their way.
        with contextlib.suppress(SandboxError):
            until(lambda: not checks.lost_lessons(seen, asyncio.run(read())), "the lessons", 15)
        return checks.lost_lessons(seen, asyncio.run(read()))
