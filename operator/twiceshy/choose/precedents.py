"""Weigh what is remembered for and against each action."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from twiceshy.actions.edits.groups import field_name
from twiceshy.actions.planner import answers_a_change
from twiceshy.api.base import format_duration
from twiceshy.api.edits import FieldValue
from twiceshy.api.evidence import LogPattern, RecentChange
from twiceshy.api.memory import Fix, Lesson, Precedent, Record, Situation
from twiceshy.api.resource import PinnedTarget
from twiceshy.choose.similarity import CLEARLY_FURTHER, MATCH, WARNING_MATCH, is_blank, same_fix, similarity
from twiceshy.diagnose.logs.novelty import is_among
from twiceshy.diagnose.weights import WEIGHTS
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.state_changes import key_in

_WORTH = {"Worked": "worked", "Credited": "worked", "Failed": "failed", "Relapsed": "failed", "Rejected": "rejected"}
_HALF_LIFE = timedelta(days=90)
_FADED = 0.1
_WARNS_FOR = timedelta(days=90)
_SUCCESSES_THAT_CLEAR = 2
# Many faint successes do not add up to a close one, and another workload's stay below this one's own.
_MOST_OF_THE_BEST = 1.2
_JUST_BELOW = 0.9
# As many as status holds.
_SHOWN = 16
# Below this a situation is too unlike to be worth showing as a look-alike.
_LOOK_ALIKE = 0.2


@dataclass(frozen=True)
class Present:
    namespace: str
    target: PinnedTarget
    release: str
    situation: Situation
    now: datetime
    usual_logs: list[LogPattern] = field(default_factory=list)
    # The recent changes that could be the cause.
    changes: list[RecentChange] = field(default_factory=list)


@dataclass(frozen=True)
class Memory:
    """One lesson's vote on one action."""

    match: float
    weight: float
    record: Record
    is_own: bool

    @property
    def lesson(self) -> Lesson:
        assert self.record.lesson
        return self.record.lesson

    @property
    def sentence(self) -> str:
        return sentence(self.record, self.lesson)


@dataclass
class Opinion:
    # Newest first.
    votes: list[Memory] = field(default_factory=list)
    # Whether it lately failed or was rejected for what may be this fault, and has not proven itself since.
    tainted: bool = False
    ceiling: float = math.inf

    @property
    def counted(self) -> list[Memory]:
        """The workload's own lessons come before another's, and those of this fault before those of a similar one."""
        votes = self.votes
        if any(each.is_own and each.match >= MATCH for each in votes):
            votes = [each for each in votes if each.is_own]
        closest = max((vote.match for vote in votes), default=0)
        return [vote for vote in votes if vote.match >= closest - CLEARLY_FURTHER]

    @property
    def stopgap(self) -> Memory | None:
        """The latest lesson, if the action then held through its watch and the fault came back later."""
        return next((each for each in self.counted[:1] if each.lesson.lasted is not None), None)

    @property
    def warning(self) -> Memory:
        """The latest vote against. There is one if the score is below 0."""
        return next(vote for vote in self.counted if vote.weight < 0)

    @property
    def has_failed_here(self) -> bool:
        """For this fault, as against one that is only similar."""
        return self.score < 0 and self.warning.match >= MATCH

    @property
    def score(self) -> float:
        """Each older vote counts for less, so a long record is strong but can still be lost."""
        votes = [] if self.stopgap else self.counted
        total = sum(vote.weight * (1 - WEIGHTS.each_further) ** place for place, vote in enumerate(votes))
        return min(total, self.ceiling, _MOST_OF_THE_BEST * max((abs(vote.weight) for vote in votes), default=0))


def _worth(lesson: Lesson) -> float:
    """A stopgap counts neither for its action nor against it. It only gives it its place."""
    return 0 if lesson.lasted is not None else float(getattr(WEIGHTS, _WORTH[lesson.outcome])) * (lesson.share or 1)


def _lessons(records: list[Record]) -> Iterator[tuple[Record, Lesson]]:
    """The newest first. A rejection is void once its own Incident was fixed by the action that was rejected."""
    fixes = defaultdict[str, list[Fix]](list)
    for record in sorted(records, key=lambda each: (each.at, each.id), reverse=True):
        if not (lesson := record.lesson) or lesson.outcome not in _WORTH:
            continue
        if _WORTH[lesson.outcome] == "worked" or lesson.lasted is not None:
            fixes[record.incident_uid].append(lesson.fix)
        if lesson.outcome != "Rejected" or not any(
            same_fix(lesson.fix, it) for it in fixes.get(record.incident_uid, ())
        ):
            yield record, lesson


def weigh(records: list[Record], fixes: list[Fix], present: Present) -> tuple[dict[str, Opinion], list[Precedent]]:
    """An opinion of each fix by its name, and the precedents behind them, the weightiest first."""
    opinions = {fix.name: Opinion() for fix in fixes}
    shown = []
    for record, lesson in _lessons(records):
        if (match := match_of(lesson, present)) < _LOOK_ALIKE:
            continue
        is_own = is_of_this_workload(record, present)
        meant = _meant(lesson.fix, fixes, by_hand=lesson.by_hand, is_here=is_own)
        judged = [_strength(record, lesson, each, match, present) for each in meant or [lesson.fix]]
        for fix, (strength, _) in zip(meant, judged, strict=False):
            opinion = opinions[fix.name]
            if _WORTH[lesson.outcome] != "worked" and not _is_another_change(record, lesson, fix, present):
                opinion.tainted = opinion.tainted or _still_warns(record, match, opinion, present)
            if strength:
                opinion.votes.append(Memory(match, strength * _worth(lesson), record, is_own))
        strength, note = max(judged, key=lambda each: each[0])
        if lesson.instead and strength and match >= MATCH:
            for fix in _meant(lesson.instead, fixes, by_hand=False, is_here=is_own):
                opinions[fix.name].votes.append(Memory(match, strength * WEIGHTS.worked, record, is_own))
        weight = strength * _worth(lesson)
        shown.append(((-abs(round(weight, 2)), -round(match, 2)), record, lesson, match, weight, note))
    _put_the_closest_first(list(opinions.values()))
    first = heapq.nsmallest(_SHOWN, shown, key=lambda each: each[0])
    return opinions, [_precedent(each[1], each[2], present, *each[3:]) for each in first]


def _put_the_closest_first(opinions: list[Opinion]) -> None:
    """What fixed a similar fault yields to what fixed this one, and what fixed another workload to what fixed this."""
    closest = max((vote.match for each in opinions for vote in each.votes if vote.weight > 0), default=0)
    for each in opinions:
        each.votes = [vote for vote in each.votes if vote.weight <= 0 or vote.match >= closest - CLEARLY_FURTHER]
    own = [each for each in opinions if any(vote.is_own for vote in each.counted)]
    if (best := max((each.score for each in own), default=0)) > 0:
        for each in (each for each in opinions if not any(each is it for it in own)):
            each.ceiling = _JUST_BELOW * best


def match_of(lesson: Lesson, present: Present) -> float:
    past, now = lesson.situation, present.situation
    # The first release kept the everyday noise with each lesson.
    if noise := [each for each in past.logs if is_among(each, present.usual_logs) and not is_among(each, now.logs)]:
        past = past.model_copy(update={"logs": [each for each in past.logs if each not in noise]})
    # With the faulty values back in place, it makes no difference whether they have only just come.
    if (values := lesson.fix.values) and all(_touches(each, values) for each in present.changes):
        past = past.model_copy(update={"changed": now.changed})
    return similarity(past, now)


def _touches(change: RecentChange, values: list[FieldValue]) -> bool:
    changed = [each.field for each in change.differences or ()] or change.details
    if change.aspect == "Replicas":
        return any(each.path[-1] == "replicas" for each in values)
    if change.name:
        keys = {each.path[1] for each in values if source_name(each.name) == source_name(change.name)}
        return any(key_in(each) in keys for each in changed)
    return any(
        each.startswith(field_name(it.path)) or field_name(it.path).startswith(each)
        for it in values
        for each in changed
    )


def _is_another_change(record: Record, lesson: Lesson, fix: Fix, present: Present) -> bool:
    """A lesson about taking a change back is about that change. If it does not say which, its release must tell."""
    if not answers_a_change(lesson.fix.type, lesson.fix.amounts_to) or not answers_a_change(fix.type, fix.amounts_to):
        return False
    if lesson.fix.undoes and fix.undoes:
        return lesson.fix.undoes != fix.undoes
    return not is_of_this_workload(record, present) or lesson.release not in (None, present.release)


def _still_warns(record: Record, match: float, so_far: Opinion, present: Present) -> bool:
    """`so_far` has the votes that are newer than this lesson."""
    is_relevant = match >= WARNING_MATCH and present.now - record.at < _WARNS_FOR
    return is_relevant and sum(vote.weight > 0 for vote in so_far.votes) < _SUCCESSES_THAT_CLEAR


def _meant(past: Fix, fixes: list[Fix], *, by_hand: bool, is_here: bool) -> list[Fix]:
    loosely, past = by_hand or not is_here, past.model_copy(update={"undoes": None})
    if not is_here and past.container not in {fix.container for fix in fixes}:
        # Another workload names its containers otherwise.
        past = past.model_copy(update={"container": None})
    exact = [fix for fix in fixes if same_fix(past, fix)]
    return exact or [fix for fix in fixes if loosely and same_fix(past, fix, loosely=True)]


def is_of_this_workload(record: Record, present: Present) -> bool:
    """By name, so that a workload keeps its lessons when it is deployed afresh."""
    return record.namespace == present.namespace and str(record.workload) == str(present.target)


def _strength(record: Record, lesson: Lesson, fix: Fix, match: float, present: Present) -> tuple[float, str | None]:
    """The share of its vote that a lesson keeps, and why it loses the rest."""
    same, is_another_change = is_of_this_workload(record, present), _is_another_change(record, lesson, fix, present)
    is_for = _WORTH[lesson.outcome] == "worked" or lesson.lasted is not None
    if match < (MATCH if is_for else WARNING_MATCH):
        return 0, "it was only a look-alike, since the evidence differs too much"
    if is_another_change and _WORTH[lesson.outcome] != "worked":
        return 0, "it was about taking back another change"
    if is_blank(present.situation) and not same:
        return 0, "it was another workload, and there is no evidence to compare"
    if (
        is_for
        and answers_a_change(lesson.fix.type, lesson.fix.amounts_to)
        and lesson.situation.changed
        and not (present.changes or fix.values)
    ):
        return 0, "it took a change back, and this time nothing has changed"
    age = max(present.now - record.at, timedelta(0))
    losses = {
        "another workload": WEIGHTS.elsewhere * (not same),
        "another namespace": WEIGHTS.elsewhere * (record.namespace != present.namespace),
        "the workload has changed since": WEIGHTS.other_release
        * (same and lesson.release not in (None, present.release)),
        "another change": WEIGHTS.other_change * is_another_change,
    }
    strength = match**2 * math.pow(0.5, age / _HALF_LIFE) * math.prod(1 - each for each in losses.values())
    if strength < _FADED:
        return 0, "faded with age"
    return strength, "; ".join(why for why, loss in losses.items() if loss) or None


def sentence(record: Record, lesson: Lesson) -> str:
    when = f"on {record.at.day} {record.at:%b} in {record.incident_id}"
    who, action = lesson.by or "an approver", lesson.fix.name
    if lesson.outcome == "Rejected":
        instead = f" and named {lesson.instead.name} instead" if lesson.instead else ""
        return f"{who} rejected {action} {when}{instead}: {lesson.detail}"
    if lesson.outcome == "Credited":
        return f"{action} was credited with the fix {when}: {lesson.detail}".removesuffix(": ")
    if lesson.lasted is not None:
        return (
            f"{action} is a stopgap: it worked {when}, and the fault came back after {format_duration(lesson.lasted)}"
        )
    ended = {"Worked": "worked", "Failed": "failed", "Relapsed": "failed (it helped, then the breach returned)"}
    hand = f", done by {lesson.by or 'someone else'}" if lesson.by_hand else ""
    if (finder := lesson.fix.finder) and not hand:
        hand = f", as found by {finder} on {finder.at.day} {finder.at:%b}"
    return f"{action} {ended.get(lesson.outcome, 'is unproven')} {when}{hand}: {lesson.detail}"


def _precedent(
    record: Record, lesson: Lesson, present: Present, match: float, weight: float, note: str | None
) -> Precedent:
    return Precedent(
        incident=record.incident_id,
        record=record.id,
        workload=str(record.workload),
        at=record.at,
        action=lesson.fix.name,
        outcome=lesson.outcome,
        detail="; ".join([*(f"it set {it.path[-1]} of {it.name}" for it in lesson.fix.values or ()), lesson.detail]),
        past=str(lesson.situation),
        present=str(present.situation),
        match=round(match, 2),
        weight=round(weight, 2) + 0.0,
        note=note,
    )
