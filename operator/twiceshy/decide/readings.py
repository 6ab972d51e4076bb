"""Judge one signal's values."""

import math
from datetime import UTC, datetime
from typing import Literal

from twiceshy.model.signals import Bounds, Reading, Signal


def _side(value: float, bounds: Bounds) -> Literal["High", "Low"] | None:
    if bounds.below is not None and value >= bounds.below:
        return "High"
    return "Low" if bounds.above is not None and value <= bounds.above else None


def _margin(value: float, bounds: Bounds) -> float:
    """How far inside the healthy range; negative outside it."""
    below = math.inf if bounds.below is None else bounds.below - value
    return min(below, math.inf if bounds.above is None else value - bounds.above)


def worst_of(values: list[float], bounds: Bounds) -> float:
    return min(values, key=lambda value: _margin(value, bounds))


def figure(value: float) -> str:
    return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.3g}"


def unreadable(signal: Signal, why: str) -> Reading:
    return Reading(name=signal.name, state="Unknown", healthy=str(signal.healthy), note=why)


def judge(signal: Signal, values: list[float]) -> Reading:
    bounds = signal.healthy
    if not values:
        if signal.no_data == "Inconclusive":
            return unreadable(signal, "the query returned no data; check its labels, or set noData")
        return Reading(name=signal.name, state=signal.no_data, value="absent", healthy=str(bounds))
    breaching = [value for value in values if _side(value, bounds)]
    if not breaching and not all(map(math.isfinite, values)):
        return unreadable(signal, "the query returned NaN or an infinity, as a ratio does with no traffic")
    worst = worst_of(breaching or values, bounds)
    state: Literal["Healthy", "Unhealthy"] = "Unhealthy" if breaching else "Healthy"
    value = figure(worst)
    return Reading(name=signal.name, state=state, value=value, healthy=str(bounds), direction=_side(worst, bounds))


def last_known(readings: list[Reading], earlier: list[Reading]) -> list[Reading]:
    known = {reading.name: reading for reading in earlier}
    return [known.get(each.name, each) if each.state == "Unknown" else each for each in readings]


def with_past(reading: Reading, signal: Signal, history: dict[float, list[float]]) -> Reading:
    """Add the last healthy value before the breach."""
    for at in sorted(history, reverse=True):
        if (past := judge(signal, history[at])).state == "Healthy":
            return reading.model_copy(update={"before": past.value, "healthy_at": datetime.fromtimestamp(at, UTC)})
    return reading
