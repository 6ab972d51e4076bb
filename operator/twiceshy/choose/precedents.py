"""Weigh what is remembered for and against each action."""

import heapq
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from twiceshy.actions.planner import answers_a_change, kind_of
from twiceshy.api.evidence import LogPattern
from twiceshy.api.memory import Fix, Lesson, Precedent, Record, Situation
from twiceshy.api.resource import PinnedTarget
from twiceshy.choose.similarity import CLEARLY_FURTHER, MATCH, WARNING_MATCH, is_blank, same_fix, similarity
from twiceshy.diagnose.logs.novelty import is_among

_WORTH = {"Worked": 1.0, "Credited": 1.0, "Failed": -1.3, "Relapsed": -1.3, "Rejected": -2.5}
_HALF_LIFE = timedelta(days=90)
_FADED = 0.1
_WARNS_FOR = timedelta(days=90)
_SUCCESSES_THAT_CLEAR = 2
_OTHER_WORKLOAD = 0.8
_OTHER_NAMESPACE = 0.75
_OTHER_RELEASE = 0.8
# Each older vote counts this much of the one after it, so a long record is strong but can still be lost.
_OLDER = 0.7
_MOST_OF_THE_BEST = 1.2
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
    follows_a_change: bool = False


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
    def warning(self) -> Vote:
        """The latest vote against. There is one if the score is below 0."""
        return next(vote for vote in self.counted if vote.weight < 0)

    @property
    def score(self) -> float:
        """Many faint successes do not add up to a close one."""
        total = sum(vote.weight * _OLDER**place for place, vote in enumerate(self.counted))
        return min(total, _MOST_OF_THE_BEST * max((abs(vote.weight) for vote in self.counted), default=0))


def weigh(records: list[Record], fixes: list[Fix], present: Present) -> tuple[dict[str, Opinion], list[Precedent]]:
    """An opinion of each fix by its name, and the precedents behind them, the weightiest first."""
    opinions = {fix.name: Opinion() for fix in fixes}
    shown = []
    for record in sorted(records, key=lambda each: (each.at, each.id), reverse=True):
        lesson = record.lesson
        if not lesson or lesson.outcome not in _WORTH:
            continue
        match = _match(lesson, present)
        if match < _LOOK_ALIKE:
            continue
        is_here = _same_workload(record, present)
        strength, note = _strength(record, lesson, match, present, same=is_here)
        weight = strength * _WORTH[lesson.outcome]
        for fix in _meant(lesson.fix, fixes, by_hand=lesson.by_hand, is_here=is_here):
            opinion = opinions[fix.name]
            if _WORTH[lesson.outcome] < 0 and not opinion.tainted:
                opinion.tainted = _still_warns(record, match, opinion, present)
            if strength:
                opinion.votes.append(Vote(record.at, match, weight, record))
        for fix in (
            _meant(lesson.instead, fixes, by_hand=False, is_here=is_here)
            if lesson.instead and strength and match >= MATCH
            else []
        ):
            opinions[fix.name].votes.append(Vote(record.at, match, strength, record))
        shown.append(((-abs(round(weight, 2)), -round(match, 2)), record, lesson, match, weight, note))
    # What fixed a similar fault yields to what fixed this one.
    closest = max((vote.match for each in opinions.values() for vote in each.votes if vote.weight > 0), default=0)
    for each in opinions.values():
        each.votes = [vote for vote in each.votes if vote.weight < 0 or vote.match >= closest - CLEARLY_FURTHER]
    first = heapq.nsmallest(_SHOWN, shown, key=lambda each: each[0])
    return opinions, [_precedent(each[1], each[2], present, *each[3:]) for each in first]


def _match(lesson: Lesson, present: Present) -> float:
    past, now, fix = lesson.situation, present.situation, lesson.fix
    # The first release kept the everyday noise with each lesson.
    if noise := [each for each in past.logs if is_among(each, present.usual_logs) and not is_among(each, now.logs)]:
        past = past.model_copy(update={"logs": [each for each in past.logs if each not in noise]})
    match = similarity(past, now)
    worked_on_such_a_change = _WORTH[lesson.outcome] > 0 and {*past.changed} & {*now.changed}
    if worked_on_such_a_change and any(kind_of(each).takes_changes_back for each in (fix.type, fix.amounts_to)):
        # That it worked carries to the next change of its kind, whatever that one makes go wrong, but only just.
        alike = past.model_copy(update={"logs": now.logs, "pod_reasons": now.pod_reasons})
        return max(match, MATCH) if similarity(alike, now) >= MATCH else match
    return match


def _still_warns(record: Record, match: float, so_far: Opinion, present: Present) -> bool:
    """`so_far` has the votes that are newer than this lesson."""
    is_relevant = match >= WARNING_MATCH and present.now - record.at < _WARNS_FOR
    return is_relevant and sum(vote.weight > 0 for vote in so_far.votes) < _SUCCESSES_THAT_CLEAR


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


def _strength(
    record: Record, lesson: Lesson, match: float, present: Present, *, same: bool
) -> tuple[float, str | None]:
    """`same` says that it was this workload."""
    is_for = _WORTH[lesson.outcome] > 0
    if match < (MATCH if is_for else WARNING_MATCH):
        return 0, "it was only a look-alike, since the evidence differs too much"
    if is_blank(present.situation) and not same:
        return 0, "it was another workload, and there is no evidence to compare"
    if (
        is_for
        and answers_a_change(lesson.fix.type, lesson.fix.amounts_to)
        and lesson.situation.changed
        and not present.follows_a_change
    ):
        return 0, "it took a change back, and this time nothing has changed"
    age = max(present.now - record.at, timedelta(0))
    factors = {
        "": match**2 * 0.5 ** (age / _HALF_LIFE),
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
