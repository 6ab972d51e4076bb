"""A suspect is a change or a fault that could be the cause. Its score is a sum of sentences that a person can check."""

from dataclasses import dataclass, field
from typing import NamedTuple

from twiceshy.api.evidence import CauseKind, Evidence, LogPattern, Problem, RecentChange
from twiceshy.api.resource import ObjectRef, Ref
from twiceshy.api.signals import READY, named


class Point(NamedTuple):
    weight: float
    # A sentence, or the piece of evidence that reads as one.
    fact: object
    # True if it is more than timing, or than the wording of a log line.
    corroborates: bool = False


@dataclass
class Suspect:
    cause: CauseKind
    summary: str
    points: list[Point] = field(default_factory=list)
    change: RecentChange | None = None
    # The object that is blamed, if it is not the workload itself.
    ref: Ref | None = None
    # The same, for one that need not be in the workload's namespace.
    object: ObjectRef | None = None
    # True if something that no action on the workload mends keeps its pods from running, or calls from arriving.
    is_outside: bool = False
    is_weak: bool = False

    @property
    def score(self) -> float:
        return total(self.points)

    @property
    def is_corroborated(self) -> bool:
        return any(each.corroborates for each in self.points)


def total(points: list[Point]) -> float:
    return round(sum(each.weight for each in points), 6)


def telling_lines(logs: list[LogPattern]) -> list[LogPattern]:
    """An access log shows that requests fail, and not why."""
    return [each for each in logs if each.weight != "Answer"]


def problems_in(evidence: Evidence) -> list[Problem]:
    """Events outlive their cause, so they count only while the workload is not ready."""
    return [*evidence.pods, *(evidence.events if READY in named(evidence.signals, "Unhealthy") else [])]
