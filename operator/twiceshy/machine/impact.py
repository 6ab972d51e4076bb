"""Measure how bad an Incident got and when it was over. Readings are too few and too late for that, and series not."""

import contextlib
from collections.abc import Iterator
from datetime import datetime

from twiceshy.api.incident import Impact, IncidentStatus
from twiceshy.api.signals import READY, Reading, Signal, named
from twiceshy.diagnose.readings import LEAST_GAP, judge
from twiceshy.machine.effects import DeniedError, Need, Observe, Observed, Routine, Step
from twiceshy.machine.noise import Gaps
from twiceshy.state.pods import readiness_changed_at


def note_worst(status: IncidentStatus, readings: list[Reading]) -> None:
    worst = {each.name: each for each in (status.impact.worst if status.impact else ())}
    for each in (it for it in readings if it.state == "Unhealthy"):
        if each.name not in worst or (each.gap or 0) > (worst[each.name].gap or 0):
            status.impact = status.impact or Impact()
            worst[each.name] = each.model_copy(update=dict.fromkeys(("before", "healthy_at", "breached_at")))
            status.impact.worst = list(worst.values())


def measure(step: Step, *, dates_the_recovery: bool) -> Routine[None]:
    status = step.incident.status
    if not status.situation or not status.was_breached or not status.target:
        return
    note_worst(status, status.situation.signals)
    began = status.onset or step.incident.metadata.creation_timestamp
    with contextlib.suppress(DeniedError):
        needs = Need.WORKLOAD | Need.RULES | Need.READINGS | Need.SERIES
        seen = yield from Observe(needs, status.target, since=began)
        series = {name: [each for each in gaps if each[0] >= began] for name, gaps in seen.series.items()}
        note_worst(status, list(_peaks(status, seen.rules.signals, series)))
        if dates_the_recovery and status.impact:
            status.impact.recovered_at = _recovered_at(status, seen, series, began, step.now)


def _peaks(status: IncidentStatus, signals: list[Signal], series: dict[str, Gaps]) -> Iterator[Reading]:
    sides = {each.name: each.direction for each in (status.impact.worst if status.impact else ())}
    for signal in (each for each in signals if each.name in sides):
        gap = max((gap for _, gap in series.get(signal.name, ())), default=0)
        bound, sign = (signal.healthy.above, -1) if sides[signal.name] == "Low" else (signal.healthy.below, 1)
        if gap > LEAST_GAP and bound is not None:
            yield judge(signal, [round(bound + sign * gap, 12)])


def _recovered_at(
    status: IncidentStatus, seen: Observed, series: dict[str, Gaps], began: datetime, now: datetime
) -> datetime | None:
    """When the last of the breached signals was healthy again. None unless all are healthy now."""
    if not seen.live or not {*status.was_breached} <= {*named(seen.readings, "Healthy")}:
        return None
    ends = [_end_of_the_breach(series.get(name, []), now) for name in status.was_breached if name != READY]
    if READY in status.was_breached:
        ready_at = max(map(readiness_changed_at, seen.live.pods), default=began)
        # If every pod was ready all along, it recovered when the broken ones were taken away, and that left no date.
        ends.append(ready_at if ready_at > began else now)
    return min(max(ends), now)


def _end_of_the_breach(gaps: Gaps, now: datetime) -> datetime:
    last = max((at for at, gap in gaps if gap), default=now)
    return next((at for at, _ in gaps if at > last), now)
