"""Count patterns, and set aside those that a workload also logs while it is healthy."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from twiceshy.api.evidence import LogPattern
from twiceshy.diagnose.logs.entries import Trouble
from twiceshy.diagnose.logs.features import line_likeness

# Fewer lines than this may be strays.
REPEATED = 5
_FAR_MORE = 10
_SAME_LINE = 0.8
# A breach shows in its signal somewhat after it does in the log.
_LEAD = timedelta(minutes=2)
_SHORTEST_SPAN = timedelta(seconds=5)
_KEPT = 64

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Stream:
    """One stretch of one container's log. Each trouble's text is a pattern."""

    troubles: list[Trouble]
    # Of its first line and of its end, if the lines have times.
    start: datetime | None = None
    end: datetime | None = None
    # True for one that was read only to see what is usual.
    is_old: bool = False
    # The line in which a migration tool says that it has changed a database.
    migration: str | None = None

    def outside(self, spans: Sequence[Span]) -> "Stream":
        def is_within(each: Trouble) -> bool:
            return any(not each.at or start <= each.at <= end for start, end in spans)

        return replace(self, troubles=[each for each in self.troubles if not is_within(each)])

    def between(self, start: datetime | None, end: datetime | None) -> "Stream":
        if not self.start or not self.end:
            return Stream([]) if end else self
        start, end = max(self.start, start or self.start), min(self.end, end or self.end)
        return Stream([each for each in self.troubles if each.at and start <= each.at <= end], start, end)


def counted(streams: Iterable[Stream]) -> list[LogPattern]:
    """The most frequent first."""
    counts, rates, levels = Counter[str](), dict[str, float](), dict[str, object]()
    for stream in streams:
        own = Counter(each.text for each in stream.troubles)
        counts.update(own)
        levels |= {each.text: each.level for each in stream.troubles if each.level != "Error"}
        if stream.start and stream.end:
            minutes = max(stream.end - stream.start, _SHORTEST_SPAN) / timedelta(minutes=1)
            rates |= {text: max(rates.get(text, 0), round(count / minutes, 3)) for text, count in own.items()}
    return [
        LogPattern.model_validate(
            {"pattern": text, "count": count, "perMinute": rates.get(text), "weight": levels.get(text)}
        )
        for text, count in counts.most_common(_KEPT)
    ]


def sift(
    streams: list[Stream],
    onset: datetime | None,
    usual: list[LogPattern],
    lag: timedelta = timedelta(0),
    unhealthy: Sequence[Span] = (),
) -> tuple[list[LogPattern], list[LogPattern]]:
    """What is new or far more frequent than usual, and what is usual. The healthy time before the onset adds to that.

    The signals show a fault up to `lag` late, so pods that started within that time may never have been healthy.
    """
    start = min((each.start for each in streams if each.start), default=None)
    since = None
    if onset and start and start + min(lag, _LEAD) < onset:
        # Only the first third, because what leads up to a breach is evidence too.
        calm_until = start + (onset - start) / 3
        usual = [*usual, *counted(each.between(None, calm_until).outside(unhealthy) for each in streams)]
        since = max(calm_until, onset - _LEAD)
    usual = list({each.pattern: each for each in sorted(usual, key=_how_often)}.values())[-_KEPT:]
    lately = counted(each.between(since, None) for each in streams if not each.is_old)
    return [each for each in lately if _is_unusual(each, usual)], usual


def is_among(line: LogPattern, others: list[LogPattern]) -> list[LogPattern]:
    return [each for each in others if line_likeness(line.pattern, each.pattern) >= _SAME_LINE]


def _how_often(line: LogPattern) -> float:
    return line.per_minute or 0


def _is_unusual(line: LogPattern, usual: list[LogPattern]) -> bool:
    def is_far_more(other: LogPattern) -> bool:
        if line.per_minute and other.per_minute:
            return line.per_minute > _FAR_MORE * other.per_minute
        return line.count > _FAR_MORE * other.count

    return all(line.count >= REPEATED and is_far_more(each) for each in is_among(line, usual))
