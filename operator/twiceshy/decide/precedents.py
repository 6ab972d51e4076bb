"""Weigh what is remembered for and against each action."""

import heapq
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from twiceshy.actions.planner import kind_of
from twiceshy.decide.similarity import CLEARLY_FURTHER, MATCH, is_blank, may_be_one_fault, same_fix, similarity
from twiceshy.decide.words import words
from twiceshy.model.memory import Fix, Lesson, Precedent, Record, Situation
from twiceshy.model.resource import PinnedTarget

_WORTH = {"Worked": 1.0, "Credited": 1.0, "Failed": -1.3, "Relapsed": -1.3, "Rejected": -2.5}
_HALF_LIFE = timedelta(days=90)
_FADED = 0.1
_WARNS_FOR = timedelta(days=90)
_SUCCESSES_THAT_CLEAR = 2
# A lesson's strength runs from nothing at this match to all at a perfect one.
_WORTHLESS_MATCH = 0.4
_OTHER_WORKLOAD = 0.8
_OTHER_NAMESPACE = 0.75
_OTHER_RELEASE = 0.8
_OTHER_SYMPTOMS = 0.8
# Each older vote counts this much of the one after it, so a long record is strong but can still be lost.
_OLDER = 0.7
# As many as status holds.
_SHOWN = 16
# Below this a situation is too unlike to be worth showing as a look-alike.
_LOOK_ALIKE = 0.15


@dataclass(frozen=True)
class Present:
    namespace: str
    target: PinnedTarget
    release: str
    situation: Situation
    now: datetime


@dataclass(frozen=True)
class Vote:
    at: datetime
    match: float
    weight: float
    record: Record

    @property
    def sentence(self) -> str:
        assert self.record.lesson
        return sentence(self.record, self.record.lesson)


@dataclass
class Opinion:
    # Newest first.
    votes: list[Vote] = field(default_factory=list)
    # Whether it lately failed or was rejected for what may be this fault, and has not proven itself since.
    tainted: bool = False

    @property
    def counted(self) -> list[Vote]:
        """From the closest situations alone: what the action did for a similar fault yields to what it did here."""
        closest = max((vote.match for vote in self.votes), default=0)
        return [vote for vote in self.votes if vote.match >= closest - CLEARLY_FURTHER]

    @property
    def score(self) -> float:
        return sum(vote.weight * _OLDER**place for place, vote in enumerate(self.counted))

    @property
    def closest_success(self) -> float:
        return max((vote.match for vote in self.votes if vote.weight > 0), default=0)


def weigh(records: list[Record], fixes: list[Fix], present: Present) -> tuple[dict[str, Opinion], list[Precedent]]:
    """An opinion of each fix by its name, and the precedents behind them, the weightiest first."""
    opinions = {fix.name: Opinion() for fix in fixes}
    shown = []
    for record in sorted(records, key=lambda each: (each.at, each.id), reverse=True):
        lesson = record.lesson
        if not lesson or lesson.outcome not in _WORTH:
            continue
        match = _match(lesson, present.situation)
        strength, note = _strength(record, lesson, match, present)
        weight = strength * _WORTH[lesson.outcome]
        is_here = _same_workload(record, present)
        for fix in _meant(lesson.fix, fixes, by_hand=lesson.by_hand, is_here=is_here):
            if _WORTH[lesson.outcome] < 0 and _still_warns(record, lesson, opinions[fix.name], present):
                opinions[fix.name].tainted = True
            if strength:
                opinions[fix.name].votes.append(Vote(record.at, match, weight, record))
        for fix in _meant(lesson.instead, fixes, by_hand=False, is_here=is_here) if lesson.instead and strength else []:
            opinions[fix.name].votes.append(Vote(record.at, match, strength, record))
        if match >= _LOOK_ALIKE:
            shown.append(((-abs(round(weight, 2)), -round(match, 2)), record, lesson, match, weight, note))
    first = heapq.nsmallest(_SHOWN, shown, key=lambda each: each[0])
    return opinions, [_precedent(each[1], each[2], present, *each[3:]) for each in first]


def _match(lesson: Lesson, present: Situation) -> float:
    """That taking a change back worked carries to the next change of its kind, whatever that one makes go wrong."""
    past, fix = lesson.situation, lesson.fix
    match = similarity(past, present)
    took_back = any(kind_of(each).takes_changes_back for each in (fix.type, fix.amounts_to))
    if took_back and _WORTH[lesson.outcome] > 0 and {*past.changed} & {*present.changed}:
        alike = past.model_copy(update={"logs": present.logs, "pod_reasons": present.pod_reasons})
        return max(match, _OTHER_SYMPTOMS * similarity(alike, present))
    return match


def _still_warns(record: Record, lesson: Lesson, so_far: Opinion, present: Present) -> bool:
    """`so_far` has the votes that are newer than this lesson."""
    has_proven_itself = sum(vote.weight > 0 for vote in so_far.votes) >= _SUCCESSES_THAT_CLEAR
    is_recent = present.now - record.at < _WARNS_FOR
    return is_recent and not has_proven_itself and may_be_one_fault(lesson.situation, present.situation)


def _meant(past: Fix, fixes: list[Fix], *, by_hand: bool, is_here: bool) -> list[Fix]:
    loosely = by_hand or not is_here
    if not is_here and past.container not in {fix.container for fix in fixes}:
        # Another workload names its containers otherwise.
        past = past.model_copy(update={"container": None})
    exact = [fix for fix in fixes if same_fix(past, fix)]
    return exact or [fix for fix in fixes if loosely and same_fix(past, fix, loosely=True)]


def _same_workload(record: Record, present: Present) -> bool:
    """By name, so that a workload keeps its lessons when it is deployed afresh."""
    return record.namespace == present.namespace and str(record.workload) == str(present.target)


def _is_newly_named(lesson: Lesson, present: Present) -> bool:
    """Turning one dependency off did nothing while another was down. That says nothing of the day it is down itself."""
    then, now = (words(" ".join(line.pattern for line in each.logs)) for each in (lesson.situation, present.situation))
    changes = words(" ".join(effect.key for effect in lesson.fix.effects))
    return kind_of(lesson.fix.type).sets_named_keys and bool(then) and bool(changes & now) and not changes & then


def _strength(record: Record, lesson: Lesson, match: float, present: Present) -> tuple[float, str | None]:
    same = _same_workload(record, present)
    if match < MATCH:
        return 0, "a look-alike: the evidence differs too much"
    if is_blank(present.situation) and not same:
        return 0, "another workload, and no evidence to compare"
    if lesson.outcome in ("Failed", "Relapsed") and match < 1 - CLEARLY_FURTHER and _is_newly_named(lesson, present):
        return 0, "a look-alike: the logs now name what it changes, and then they did not"
    age = max(present.now - record.at, timedelta(0))
    factors = {
        "": (match - _WORTHLESS_MATCH) / (1 - _WORTHLESS_MATCH) * 0.5 ** (age / _HALF_LIFE),
        "another workload": 1 if same else _OTHER_WORKLOAD,
        "another namespace": 1 if record.namespace == present.namespace else _OTHER_NAMESPACE,
        "the workload has changed since": _OTHER_RELEASE
        if same and lesson.release not in (None, present.release)
        else 1,
    }
    strength = 1.0
    for factor in factors.values():
        strength *= factor
    if strength < _FADED:
        return 0, "faded with age"
    return strength, "; ".join(why for why, factor in factors.items() if why and factor < 1) or None


def sentence(record: Record, lesson: Lesson) -> str:
    when = f"on {record.at.day} {record.at:%b} in {record.incident_id}"
    who, action = lesson.by or "an approver", lesson.fix.name
    if lesson.outcome == "Rejected":
        instead = f" and named {lesson.instead.name} instead" if lesson.instead else ""
        return f"{who} rejected {action} {when}{instead}: {lesson.detail}"
    if lesson.outcome == "Credited":
        return f"{action} was credited with the fix {when}: {lesson.detail}".removesuffix(": ")
    ended = {"Worked": "worked", "Failed": "failed", "Relapsed": "failed (it helped, then the breach returned)"}
    hand = f", done by {lesson.by or 'someone else'}" if lesson.by_hand else ""
    return f"{action} {ended.get(lesson.outcome, 'is unproven')} {when}{hand}: {lesson.detail}"


def _precedent(
    record: Record, lesson: Lesson, present: Present, match: float, weight: float, note: str | None
) -> Precedent:
    return Precedent(
        incident=record.incident_id,
        workload=str(record.workload),
        at=record.at,
        action=lesson.fix.name,
        outcome=lesson.outcome,
        detail=lesson.detail,
        past=str(lesson.situation),
        present=str(present.situation),
        match=round(match, 2),
        weight=round(weight, 2) + 0.0,
        note=note,
    )
