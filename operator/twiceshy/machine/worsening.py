"""Tell a fix that has made a signal worse from one that has only not helped yet."""

import itertools
from datetime import timedelta

from twiceshy.api.evidence import Evidence
from twiceshy.api.signals import READY, Progress, Reading
from twiceshy.diagnose.readings import falls_steadily

_CLEARLY_WORSE = 1.4
# While a query's range still holds the time of the rollout, which can bring errors of its own.
_FAR_WORSE = 2


def with_trends(baseline: list[Reading], evidence: Evidence | None) -> list[Reading]:
    """A plain reading does not say how its signal was already moving."""
    known = {each.name: each for each in evidence.signals} if evidence else {}
    return [
        each.model_copy(update={"healthy_at": it.healthy_at, "piling_up": it.piling_up})
        if (it := known.get(each.name))
        else each
        for each in baseline
    ]


def _size(reading: Reading) -> float:
    """What a change of it is measured against. For a share of successes, that is the share of failures."""
    value = abs(float(reading.value or 0))
    return 1 - value if reading.is_share and reading.direction == "Low" else value


def _is_worse(now: Reading, before: Reading, factor: float) -> bool:
    if not now.gap or now.name == READY or before.piling_up:
        return False
    if before.state == "Healthy":
        return True
    return bool(before.gap) and now.gap - (before.gap or 0) > (factor - 1) * _size(before)


def worse_signals(
    progress: Progress, baseline: list[Reading], readings: list[Reading], settle: timedelta, samples: int
) -> list[tuple[Reading, Reading]]:
    """Take in one reading after the rollout. Gives each signal that has stayed clearly worse, then and now."""
    assert progress.counts_from and progress.read_at
    is_settled, earlier = progress.read_at >= progress.counts_from, {each.name: each for each in baseline}
    enough, rows, found = max(samples, 2), {}, []
    for now in readings:
        # A share over a range lies between the old and the new one, so it can tell before the range has passed.
        if not (before := earlier.get(now.name)) or not (is_settled or now.is_share):
            continue
        # A breach that was younger than its query's range had not shown its full size.
        age = progress.started_at - before.healthy_at if before.healthy_at else settle
        growth = max(settle / age, 1) if age > timedelta(0) else 1
        if not _is_worse(now, before, growth * (_CLEARLY_WORSE if is_settled else _FAR_WORSE)):
            continue
        row = rows[now.name] = [*(progress.worsening or {}).get(now.name, []), now.gap or 0][-enough:]
        keeps_rising = all(one < other for one, other in itertools.pairwise(row))
        if len(row) == enough and (not falls_steadily(row) if is_settled else keeps_rising):
            found.append((before, now))
    progress.worsening = rows or None
    return found
