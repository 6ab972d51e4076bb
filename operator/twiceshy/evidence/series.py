"""Read a workload's signals, now and before their breach."""

import contextlib
import math
from datetime import datetime, timedelta

from twiceshy.api.base import format_duration
from twiceshy.api.policy import Verification
from twiceshy.api.signals import Reading, Signal
from twiceshy.clients.prometheus import queries
from twiceshy.clients.prometheus.reader import BadQueryError, Prometheus, QueryError
from twiceshy.diagnose import readings
from twiceshy.evidence.sharing import together
from twiceshy.machine.noise import Gaps
from twiceshy.state.live import Live
from twiceshy.state.past_pods import name_pattern
from twiceshy.state.pods import ready_reading

_PAST = timedelta(hours=1)
_PAST_POINTS = 120
# Where an optional signal's values are looked for, with the step in seconds. Fine steps find a series that was brief.
_LATELY = ((timedelta(minutes=15), 5), (timedelta(hours=24), 120))

# By signal: its series' values, by Unix time.
Pasts = dict[str, dict[float, list[float]]]


def settle_time(signals: list[Signal]) -> timedelta:
    """How long after a rollout every reading holds only data from after it."""
    spans = (queries.inspect(each.query).lookback if each.settle is None else each.settle for each in signals)
    return max(spans, default=timedelta(0))


def guessed_settle(signal: Signal) -> str | None:
    """What to tell its owner, if the signal's settle time is a guess."""
    shape = queries.inspect(signal.query)
    if signal.settle is not None or not shape.unparsed:
        return None
    wait = format_duration(shape.lookback)
    return f"twiceshy cannot tell how far back signal {signal.name} looks, so it waits {wait} after a rollout"


def scope_now(live: Live) -> queries.Scope:
    pods = queries.pattern_of([pod["metadata"]["name"] for pod in live.pods])
    return queries.Scope(live.namespace, live.target.name, pods)


def scope_over_time(namespace: str, kind: str, name: str, live: Live | None = None) -> queries.Scope:
    """Earlier pods may be gone, so they are matched by the form of their names, unless `live` has to name them."""
    named = live.named_pods if live else None
    return queries.Scope(namespace, name, name_pattern(kind, name) if named is None else queries.pattern_of(named))


async def read_signals(
    prometheus: Prometheus, live: Live, signals: list[Signal], settings: Verification, now: datetime
) -> list[Reading]:
    scope = scope_now(live)

    async def read(signal: Signal) -> Reading | None:
        try:
            reading = readings.judge(signal, await prometheus.values(signal.query, scope.for_signal(signal)))
            if reading.state == "Unknown" and not await applies(prometheus, live, signal, now):
                return None
        except QueryError as error:
            reading = readings.unreadable(signal, str(error))
            reading.unanswered = not isinstance(error, BadQueryError) or None
        reading.metrics = queries.inspect(signal.query).metrics or None
        return reading

    return [*filter(None, await together(*map(read, signals))), ready_reading(live, now, settings)]


async def applies(prometheus: Prometheus, live: Live, signal: Signal, now: datetime) -> bool:
    """An optional signal that has had a value still does, so that no change passes by silencing it."""
    if not signal.optional:
        return True
    scope = scope_over_time(live.namespace, live.target.kind, live.target.name, live).for_signal(signal)
    for span, step in _LATELY:
        past = await prometheus.history(signal.query, scope, now - span, now, step)
        if any(math.isfinite(value) for values in past.values() for value in values):
            return True
    return False


async def read_gaps(
    prometheus: Prometheus, live: Live, signals: list[Signal], end: datetime, interval: timedelta
) -> dict[str, Gaps]:
    """Each signal as a trial would have read it, up to `end`. Raises QueryError."""
    step = max(1, round(interval.total_seconds()))
    pasts = await _histories(prometheus, live, signals, end - timedelta(seconds=step * _PAST_POINTS), end, step)
    return {signal.name: readings.gaps_in(signal, past) for signal, past in pasts}


async def read_series(
    prometheus: Prometheus, live: Live, signals: list[Signal], start: datetime, end: datetime, step: timedelta
) -> dict[str, Gaps]:
    """Each signal around a change, with the times at which it had no data as its policy reads them."""
    times = range(int(start.timestamp()), int(end.timestamp()) + 1, step.seconds)

    async def read(signal: Signal) -> dict[str, Gaps]:
        with contextlib.suppress(QueryError):
            ((_, past),) = await _histories(prometheus, live, [signal], start.replace(microsecond=0), end, times.step)
            return {signal.name: readings.gaps_in(signal, past, times)}
        return {}

    return {name: gaps for each in await together(*map(read, signals)) for name, gaps in each.items()}


async def _histories(
    prometheus: Prometheus, live: Live, signals: list[Signal], start: datetime, end: datetime, step: int
) -> list[tuple[Signal, dict[float, list[float]]]]:
    scope = scope_over_time(live.namespace, live.target.kind, live.target.name, live)
    pasts = await together(*(prometheus.history(it.query, scope.for_signal(it), start, end, step) for it in signals))
    return list(zip(signals, pasts, strict=True))


async def read_past(
    prometheus: Prometheus, live: Live, query: str, now: datetime, source: Signal | None = None
) -> dict[float, list[float]]:
    """Of the last hour. A query that comes from a signal is confined if that is. Raises QueryError."""
    scope = scope_over_time(live.namespace, live.target.kind, live.target.name, live)
    scope = scope.for_signal(source) if source else scope
    start = max(now - _PAST, datetime.fromisoformat(live.workload["metadata"]["creationTimestamp"]))
    step = max(1, round((now - start).total_seconds() / _PAST_POINTS))
    return await prometheus.history(query, scope, min(start, now), now, step)


async def read_pasts(prometheus: Prometheus, live: Live, signals: list[Signal], now: datetime) -> Pasts:
    """Those that can be read."""
    pasts: Pasts = {}

    async def look_back(signal: Signal) -> None:
        with contextlib.suppress(QueryError):
            pasts[signal.name] = await read_past(prometheus, live, signal.query, now, signal)

    await together(*map(look_back, signals))
    return pasts


def with_pasts(current: list[Reading], signals: list[Signal], pasts: Pasts) -> list[Reading]:
    known = {each.name: each for each in signals if each.name in pasts}
    return [
        readings.with_past(each, known[each.name], pasts[each.name])
        if each.state == "Unhealthy" and each.name in known
        else each
        for each in current
    ]
