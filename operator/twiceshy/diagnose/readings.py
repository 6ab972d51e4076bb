"""Judge one signal's values."""

import itertools
import math
import re
from datetime import UTC, datetime
from statistics import fmean
from typing import Literal

from twiceshy.api.signals import Bounds, Reading, Signal

# JSON has no infinity.
_WIDEST_GAP = 1e300
# A breach by nothing, or one with no data, still is one.
LEAST_GAP = 1e-12
# A trend is steady if it falls this many times as often as it rises, and ends at most at this share of its start.
_FALLS_PER_RISE = 3
_LEAST_FALL = 0.98
_TREND_POINTS = 5


def _side(value: float, bounds: Bounds) -> Literal["High", "Low"] | None:
    if bounds.inclusive and value in (bounds.below, bounds.above):
        return None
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


def _is_share(signal: Signal) -> bool:
    """One count of requests divided by another."""
    counts = re.findall(r"\b(?:i?rate|increase)\(\s*([\w:]+)", signal.query)
    is_small = all(0 <= each <= 1 for each in (signal.healthy.below, signal.healthy.above) if each is not None)
    is_scaled = re.search(r"quantile|\b(100|bool)\b", signal.query) or any(
        each.endswith(("_sum", "_seconds_total")) for each in counts
    )
    return is_small and "/" in signal.query and bool(counts[1:]) and not is_scaled


def judge(signal: Signal, values: list[float]) -> Reading:
    bounds = signal.healthy
    if not values:
        if signal.no_data == "Inconclusive":
            usual = "the query returned no data. Unless the pods are new, check its labels or set noData"
            return unreadable(signal, signal.note or usual)
        return Reading(name=signal.name, state=signal.no_data, value="absent", healthy=str(bounds))
    breaching = [value for value in values if _side(value, bounds)]
    if not breaching and not all(map(math.isfinite, values)):
        return unreadable(signal, "the query returned NaN or an infinity, as a ratio does with no traffic")
    worst = worst_of(breaching or values, bounds)
    state: Literal["Healthy", "Unhealthy"] = "Unhealthy" if breaching else "Healthy"
    value = figure(worst)
    gap = min(-_margin(worst, bounds), _WIDEST_GAP) if breaching else None
    side = _side(worst, bounds)
    return Reading(
        name=signal.name,
        state=state,
        value=value,
        healthy=str(bounds),
        direction=side,
        gap=gap,
        is_share=_is_share(signal) or None,
    )


def last_known(readings: list[Reading], earlier: list[Reading]) -> list[Reading]:
    known = {reading.name: reading for reading in earlier}
    return [known.get(each.name, each) if each.state == "Unknown" else each for each in readings]


def falls_steadily(gaps: list[float]) -> bool:
    """Every pair is compared, so that neither noise nor a slow scrape hides a trend."""
    pairs, third = list(itertools.combinations(gaps, 2)), max(len(gaps) // 3, 1)
    falls, rises = sum(later < earlier for earlier, later in pairs), sum(later > earlier for earlier, later in pairs)
    return falls >= _FALLS_PER_RISE * rises and fmean(gaps[-third:]) <= _LEAST_FALL * fmean(gaps[:third])


def gaps_in(signal: Signal, history: dict[float, list[float]], times: range = range(0)) -> list[tuple[datetime, float]]:
    """By how much it was out of range at each time that it could be read. At `times`, no data may be a reading too."""
    # A server may move its points to multiples of the step.
    answered = {(at - times.start) // times.step for at in history}
    silent = (at for place, at in enumerate(times) if place not in answered and signal.no_data != "Inconclusive")
    gaps: dict[float, float] = dict.fromkeys(silent, LEAST_GAP * (signal.no_data == "Unhealthy"))
    for at, values in history.items():
        worst = worst_of(values, signal.healthy) if values else math.nan
        if _side(worst, signal.healthy):
            gaps[at] = min(max(-_margin(worst, signal.healthy), LEAST_GAP), _WIDEST_GAP)
        elif math.isfinite(worst):
            gaps[at] = 0
    return [(datetime.fromtimestamp(at, UTC), gap) for at, gap in sorted(gaps.items())]


def with_past(reading: Reading, signal: Signal, history: dict[float, list[float]]) -> Reading:
    """Add the last healthy value before the breach, and whether the breach keeps growing."""
    gaps, past, breached_at = list[float](), {}, None
    for at in sorted(history, reverse=True):
        worst = worst_of(history[at], signal.healthy) if history[at] else math.nan
        if math.isfinite(worst) and _side(worst, signal.healthy):
            gaps.insert(0, -_margin(worst, signal.healthy))
            breached_at = datetime.fromtimestamp(at, UTC)
        elif (then := judge(signal, history[at])).state == "Healthy":
            past = {"before": then.value, "healthy_at": datetime.fromtimestamp(at, UTC)}
            break
    is_an_amount = reading.direction == "High" and not re.search(r"(rate|increase|quantile)\s*\(|/", signal.query)
    piles_up = is_an_amount and len(set(gaps)) >= _TREND_POINTS and gaps == sorted(gaps)
    return reading.model_copy(update=past | {"breached_at": breached_at, "piling_up": piles_up or None})
