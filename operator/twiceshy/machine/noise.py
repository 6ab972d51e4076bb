"""Tell a signal that a change has broken from one that was noisy, or breached, before it."""

import itertools
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

# A longer breach, in multiples of `samples`, was a fault and no noise.
_LONGEST_NOISE = 3
_WINDOW = 20
# How seldom noise alone may look like a break, at one reading.
_BY_CHANCE = 1e-5
# An hour with no noise does not show that there is none.
_LEAST_SHARE = 0.05
_CLEARLY_WIDER = 2

# Each reading's time, and by how much it was out of range: 0 if it was healthy.
Gaps = list[tuple[datetime, float]]


@dataclass(frozen=True)
class Noise:
    """How a signal behaved before a change."""

    # Of its readings, how many were breached for no lasting reason.
    share: float = 0
    longest: int = 0
    widest: float = 0
    # If it was breached when the change came, since when.
    breached_since: datetime | None = None
    is_known: bool = False


def noise_in(past: Gaps, samples: int, is_explained: Callable[[datetime], bool]) -> Noise:
    """`is_explained` is true of the times at which a Bad state ran."""
    runs = [list(run) for breached, run in itertools.groupby(past, key=lambda each: each[1] > 0) if breached]
    last = runs.pop() if runs and runs[-1][-1] is past[-1] else []
    blips = [run for run in runs if len(run) <= _LONGEST_NOISE * samples and not is_explained(run[0][0])]
    longest, count = max(map(len, blips), default=0), sum(map(len, blips))
    healthy = sum(not gap for _, gap in past)
    return Noise(
        share=count / max(count + healthy, 1),
        longest=longest,
        widest=max((gap for run in blips for _, gap in run), default=0),
        breached_since=last[0][0] if len(last) > longest or (last and is_explained(last[0][0])) else None,
        is_known=bool(past),
    )


@dataclass
class Record:
    """One signal's readings during a trial."""

    noise: Noise
    # False until it is known to have been healthy, before the change or after it.
    can_break: bool
    recent: deque[tuple[datetime, float]] = field(default_factory=lambda: deque(maxlen=_WINDOW))
    # Breached readings in a row, or below zero, healthy ones.
    row: int = 0

    def take(self, at: datetime, gap: float, samples: int, *, is_settled: bool) -> None:
        """Before it is settled, a healthy reading may still be of the old pods, and proves nothing."""
        self.row = max(self.row, 0) + 1 if gap else (min(self.row, 0) - 1) * is_settled
        self.can_break |= self.row <= -samples
        if self.can_break:
            self.recent.append((at, gap))

    def broke_at(self, samples: int) -> datetime | None:
        noise, breached = self.noise, [each for each in self.recent if each[1]]
        if not self.can_break or self.row <= 0:
            return None
        in_a_row = breached[-self.row :]
        is_wide = all(gap > _CLEARLY_WIDER * noise.widest for _, gap in in_a_row[-samples:])
        by_chance = math.ceil(math.log(_BY_CHANCE, noise.share)) if noise.share else 0
        if self.row >= (samples if is_wide else max(samples, noise.longest + 2, by_chance)):
            return in_a_row[0][0]
        # In bursts, noise has fewer chances and uses each further.
        burst = max(noise.longest, 1)
        often = _at_least(len(breached) // burst, len(self.recent) // burst, max(2 * noise.share, _LEAST_SHARE))
        return breached[0][0] if len(breached) >= samples and often < _BY_CHANCE else None


def _at_least(count: int, tries: int, share: float) -> float:
    """The chance of so many in so many tries."""
    share = min(share, 1)
    return sum(math.comb(tries, n) * share**n * (1 - share) ** (tries - n) for n in range(count, tries + 1))
