"""What can be wrong with a simulated service. Each fault knows the truth: which types of action cure it."""

import random
from dataclasses import dataclass

from benchmarks.simulation.workloads import Process

_ROLLS = frozenset({"Restart", "RolloutUndo", "ConfigPatch", "Restore"})
GOOD_POOL = "10"
_LEAK_SECONDS = 300


@dataclass
class Fault:
    began: float
    line = ""
    cured_by = frozenset[str]()

    def affects(self, process: Process, now: float) -> bool:
        return False

    def failing(self, serving: list[Process], now: float) -> float:
        """The share of requests that fail."""
        return 0.6 * sum(self.affects(each, now) for each in serving) / len(serving) if serving else 1


class Stuck(Fault):
    line, cured_by = "ERROR worker is stuck", _ROLLS

    def affects(self, process: Process, now: float) -> bool:
        return process.created_at < self.began


class Backlog(Stuck):
    """Once the workers run again, the queue takes longer than `timeout` to drain."""

    line = "ERROR cannot decode message"


@dataclass
class BadRelease(Fault):
    image: str = ""
    crashes: bool = False
    line, cured_by = "ERROR no such column", frozenset({"RolloutUndo"})

    def affects(self, process: Process, now: float) -> bool:
        return bool(process.container["image"] == self.image)


class FullPool(Fault):
    line, cured_by = "FATAL too many clients", frozenset({"ConfigPatch"})

    def affects(self, process: Process, now: float) -> bool:
        return process.env.get("POOL") != GOOD_POOL


class Leak(FullPool):
    """New pods hide it for a while."""

    def affects(self, process: Process, now: float) -> bool:
        is_old = process.created_at < self.began or now > (process.ready_at or now) + _LEAK_SECONDS
        return is_old and super().affects(process, now)


@dataclass
class Surge(Fault):
    needs: int = 0
    line, cured_by = "WARN overloaded, shedding requests", frozenset({"Scale"})

    def failing(self, serving: list[Process], now: float) -> float:
        return max(0, 1 - len(serving) / self.needs)


@dataclass
class VendorDown(Fault):
    """It ends by itself, often while an action is being verified."""

    ends: float = 0
    line = "ERROR call to the vendor timed out"

    def affects(self, process: Process, now: float) -> bool:
        return now < self.ends


class Hiccup(VendorDown):
    """It is over before anyone has looked."""


def draw(chance: random.Random, now: float, replicas: int) -> Fault:
    return chance.choice(
        [
            Stuck(now),
            Backlog(now),
            BadRelease(now, f"web:bad-{now:.0f}", crashes=chance.random() < 0.4),
            FullPool(now),
            Leak(now),
            Surge(now, replicas + chance.choice((2, 4))),
            VendorDown(now, now + chance.uniform(60, 900)),
            Hiccup(now, now + chance.uniform(60, 200)),
        ]
    )
