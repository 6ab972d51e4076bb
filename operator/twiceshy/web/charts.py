"""A signal over time, laid out in percent of the chart, with its thresholds and each action marked."""

import asyncio
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from twiceshy.api.incident import Incident
from twiceshy.api.remediation import Remediation
from twiceshy.api.signals import Signal
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.prometheus.queries import Scope
from twiceshy.clients.prometheus.reader import Prometheus, QueryError
from twiceshy.diagnose.readings import figure, judge, worst_of
from twiceshy.evidence.objects import read_live
from twiceshy.evidence.series import scope_over_time
from twiceshy.oncall.story import Story, rules_of
from twiceshy.report.text import tone
from twiceshy.state.past_pods import is_cut_short

_POINTS = 240
_LEAST_LEAD, _MOST_LEAD = timedelta(seconds=30), timedelta(hours=1)
_LABEL_ROWS = 3


@dataclass(frozen=True)
class Event:
    at: datetime
    label: str
    tone: str


@dataclass(frozen=True)
class Mark:
    event: Event
    x: float
    row: int


@dataclass
class Chart:
    signal: Signal
    problem: str | None = None
    path: str = ""
    last: str = ""
    state: str = "Unknown"
    healthy: str = ""
    # Each as its height and its label.
    thresholds: list[tuple[float, str]] = field(default_factory=list)
    ticks: list[tuple[float, str]] = field(default_factory=list)
    # What is unhealthy, each as its top and its height.
    bands: list[tuple[float, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Charts:
    start: datetime
    end: datetime
    charts: list[Chart]
    marks: list[Mark]

    @property
    def times(self) -> list[str]:
        length = self.end - self.start
        form = (
            "%H:%M:%S" if length < timedelta(minutes=30) else "%H:%M" if length < timedelta(days=1) else "%d %b %H:%M"
        )
        return [format(self.start + length * share, form) for share in (0, 0.5, 1)]


def events_of(incidents: Iterable[Incident], plans: Iterable[Remediation]) -> Iterator[Event]:
    for incident in incidents:
        yield Event(incident.metadata.creation_timestamp, "opened", "plain")
        for each in incident.status.attempts:
            if each.ran or not each.remediation:
                by_hand = "" if each.remediation else ", by hand"
                yield Event(each.ran_at or each.at, f"{each.action}{by_hand}", tone(each.outcome or "Verifying"))
    for plan in plans:
        status = plan.status
        if plan.spec.reverts and status.intent:
            yield Event(status.intent.at, plan.spec.action, tone(status.phase))
        if status.verdict and status.progress:
            yield Event(status.progress.started_at, "taken back", "plain")


def window(events: list[Event], ended: datetime | None) -> tuple[datetime, datetime]:
    """With some of what came before, and after if it is over."""
    now, first = datetime.now(UTC), min(each.at for each in events)
    last = max(ended, *(each.at for each in events)) if ended else now
    lead = min(max((last - first) / 3, _LEAST_LEAD), _MOST_LEAD)
    return min(first, now) - lead, min(now, last + lead)


async def draw(
    prometheus: Prometheus, scope: Scope, signals: list[Signal], events: list[Event], start: datetime, end: datetime
) -> Charts:
    seconds = (end - start).total_seconds()
    step = max(1, math.ceil(seconds / _POINTS))

    def across(at: float) -> float:
        return round(min(max(100 * (at - start.timestamp()) / seconds, 0), 100), 2)

    async def chart(signal: Signal) -> Chart:
        try:
            history = await prometheus.history(signal.query, scope.for_signal(signal), start, end, step)
        except QueryError as error:
            return Chart(signal, str(error))
        numbers = {at: kept for at, values in sorted(history.items()) if (kept := list(filter(math.isfinite, values)))}
        if not numbers:
            return Chart(signal, "Prometheus has no values for this time")
        points = [(across(at), worst_of(values, signal.healthy)) for at, values in numbers.items()]
        made = plot(signal, points, gap=150 * step / seconds)
        # A series that has ended has no value now.
        if max(numbers) > end.timestamp() - 2 * step - 1:
            reading = judge(signal, numbers[max(numbers)])
            made.last, made.state = reading.shown(reading.value), reading.state
        return made

    shown = sorted((each for each in events if start <= each.at), key=lambda each: each.at)
    marks = [Mark(each, across(each.at.timestamp()), place % _LABEL_ROWS) for place, each in enumerate(shown)]
    return Charts(start, end, list(await asyncio.gather(*map(chart, signals))), marks)


async def of_incident(cluster: Cluster, prometheus: Prometheus, story: Story) -> Charts | None:
    """None if it names no workload."""
    incident, status, target = story.incident, story.incident.status, story.incident.spec.target
    if not target:
        return None
    # Those that judged the latest plan, whatever the policy says now.
    signals = story.plans[-1].spec.verification.signals if story.plans else (await rules_of(cluster, incident)).signals
    events = list(events_of([incident], story.plans))
    is_over = status.phase == "Resolved" and all(each.status.ended_at for each in story.plans)
    ends = [status.since, status.reversal.ended_at if status.reversal else None]
    onset = [Event(status.onset, "", "")] if status.onset else []
    start, end = window([*onset, *events], max(filter(None, ends), default=None) if is_over else None)
    place = incident.metadata.namespace, target.kind, target.name
    scope = scope_over_time(*place, await read_live(cluster, *place) if is_cut_short(*place[1:]) else None)
    return await draw(prometheus, scope, signals, events, start, end)


def plot(signal: Signal, points: list[tuple[float, float]], gap: float) -> Chart:
    """Points further apart than `gap` are not joined, because no data is no value."""
    below, above = signal.healthy.below, signal.healthy.above
    limits = [each for each in (below, above) if each is not None]
    values = [value for _, value in points]
    low, high = min(0, *values, *limits), max(0, *values, *limits)
    top = high + ((high - low) * 0.12 or 1)

    def down(value: float) -> float:
        return round(100 * (top - value) / (top - low), 2)

    moves, before = [], -math.inf
    for x, value in points:
        moves.append(f"M{x},{down(value)}h0" if x - before > gap else f"L{x},{down(value)}")
        before = x
    shown = judge(signal, values).shown
    thresholds = [(down(each), shown(figure(each))) for each in limits]
    ticks = [
        (down(each), shown(figure(each)))
        for each in {low, high}
        if all(abs(down(each) - y) > 14 for y, _ in thresholds)
    ]
    bands = [(0.0, down(below))] if below is not None else []
    bands += [(down(above), 100 - down(above))] if above is not None else []
    return Chart(
        signal, path="".join(moves), healthy=shown(str(signal.healthy)), thresholds=thresholds, ticks=ticks, bands=bands
    )
