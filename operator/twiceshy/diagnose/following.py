"""Rank the workloads that a breach leads to along the calls, by the same points as one workload's suspects."""

from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from twiceshy.api.evidence import BREAKS, CHANGES, FROM_OUTSIDE, Break, Cause, Dependency, Evidence, RecentChange
from twiceshy.api.incident import Expectation
from twiceshy.api.resource import Place
from twiceshy.diagnose.blamed_changes import against_a_closer_change, changes_in, in_question, own_points
from twiceshy.diagnose.faults import faults_in, has_surged
from twiceshy.diagnose.logs.features import marks_of
from twiceshy.diagnose.logs.novelty import REPEATED
from twiceshy.diagnose.suspect import Point, telling_lines, total
from twiceshy.diagnose.weights import CLOSE, WEIGHTS

MAX_HOPS = 4
# A pool empties when what it connects to fails.
_OF_A_CALL = ("ConnectionExhaustion", *(each for each in FROM_OUTSIDE if each != "DiskFull"))
# No dependency brings these about.
ALL_ITS_OWN = (
    "NodeDown",
    "Quota",
    "MissingDependency",
    "PodsRefused",
    "ImagePull",
    "Unschedulable",
    "ScaledToZero",
    "OutOfMemory",
)
_JUST_BEFORE = timedelta(minutes=2)
# A caller that was healthy for this long beside an unhealthy dependency does not suffer from it.
_LONG_BEFORE = timedelta(minutes=10)
Key = tuple[str, str, str]


@dataclass(frozen=True)
class Inspected:
    place: Place
    # For a healthy workload: its dependencies and its changes, which are timed against the breach that is followed.
    evidence: Evidence
    is_unhealthy: bool = True
    diagnosis: tuple[Cause, ...] = ()
    has_policy: bool = True
    # False if only its pods' readiness says that it is healthy.
    has_signals: bool = True
    # True if it has an Incident whose fix is under way or has just been made.
    is_being_fixed: bool = False
    # What a person has said of its present breach.
    expected: Expectation | None = None

    @property
    def has_own_breach(self) -> bool:
        """An alert shows trouble, but cannot prove a fix."""
        return self.is_unhealthy and any(it.state == "Unhealthy" and not it.alert for it in self.evidence.signals)

    @property
    def faults(self) -> list[Cause]:
        return [each for each in self.diagnosis if not each.weak and each.cause not in (*CHANGES, "Unknown")]

    @property
    def symptom(self) -> str:
        return self.faults[0].cause if self.faults else "Unknown"

    @cached_property
    def change(self) -> RecentChange | None:
        """Its likeliest change, if that could be the cause."""
        if self.is_unhealthy:
            return next(
                (it.change for it in changes_in(self.evidence, faults_in(self.evidence)) if not it.is_weak), None
            )
        close = (
            it
            for it in in_question(self.evidence)
            if not it.passed_trial and (it.ran_well or timedelta(0)) <= _JUST_BEFORE
        )
        return max(close, key=lambda it: total(own_points(it, self.evidence)), default=None)

    @property
    def broken(self) -> tuple[Cause, Break] | None:
        """The break that is its likeliest fault, if one is."""
        first = next(iter(self.faults), None)
        found = (
            each
            for each in self.evidence.breaks or ()
            if first and (each.cause, each.object) == (first.cause, first.object)
        )
        return next(((first, each) for each in found if first), None)

    @property
    def has_own_errors(self) -> bool:
        return any(each.count >= REPEATED for each in telling_lines(self.evidence.logs))

    @property
    def calls(self) -> list[Dependency]:
        """Those that could be at fault: the ones that its errors name, or all if they blame nobody else."""
        called, lines = self.evidence.dependencies or [], telling_lines(self.evidence.logs)
        if any(each.cause in ALL_ITS_OWN for each in self.faults):
            return []
        if (named := [each for each in called if each.in_logs]) or any(marks_of(it.pattern).hosts for it in lines):
            return named
        # A surge passes through to what it calls, unless its own lines say that it cannot keep up.
        passes_load_on = self.symptom == "Saturation" and not (lines and has_surged(self.evidence))
        return (
            called
            if passes_load_on or self.symptom in (*_OF_A_CALL, *BREAKS, "CrashLoop", "ProbeFailing", "Unknown")
            else []
        )


@dataclass(frozen=True)
class Blame:
    # From the first workload that is called to the one that is blamed. Empty if it is the start itself.
    path: list[Inspected] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    tied: list[Inspected] = field(default_factory=list)
    # True if it was reached against the direction of the calls.
    is_caller: bool = False
    # The break that is blamed, if it belongs to another workload than the one whose call it breaks.
    cause: Cause | None = None


def _tells_of_the_call(caller: Inspected, call: Dependency) -> bool:
    return bool(call.in_logs) or caller.symptom in _OF_A_CALL


def _may_serve_its_settings(callee: Inspected, caller: Inspected) -> bool:
    """A flag server stays healthy while its new settings make a caller fail, with errors that blame nobody."""
    is_reconfigured = callee.change and callee.change.cause == "ConfigChange"
    return bool(is_reconfigured) and caller.is_unhealthy and caller.symptom == "Unknown"


def linked(caller: Inspected, start: Inspected, known: dict[Key, Inspected]) -> list[Inspected]:
    """The workloads that it calls, as far as the breach may come from them or through them."""

    def is_linked(call: Dependency, callee: Inspected) -> bool:
        if not callee.is_unhealthy:
            return _tells_of_the_call(caller, call) or not callee.has_signals or _may_serve_its_settings(callee, caller)
        ours, theirs = start.evidence.onset, callee.evidence.onset
        return bool(call.in_logs) or not (ours and theirs and ours - theirs > _LONG_BEFORE)

    return [callee for call in caller.calls if (callee := known.get(call.key)) and is_linked(call, callee)]


def _paths(first: Inspected, start: Inspected, known: dict[Key, Inspected]) -> dict[Key, list[Inspected]]:
    paths, waiting = {first.place.key: list[Inspected]()}, [first]
    for caller in waiting:
        for callee in (each for each in linked(caller, start, known) if each.place.key not in paths):
            paths[callee.place.key] = [*paths[caller.place.key], callee]
            waiting.append(callee)
    return paths


def _calls_to(it: Inspected, others: list[Inspected]) -> list[tuple[Inspected, Dependency]]:
    return [(each, call) for each in others for call in each.evidence.dependencies or () if call.key == it.place.key]


def _is_in_question(it: Inspected, others: list[Inspected]) -> bool:
    """A workload that looks healthy is a suspect only if a caller's errors point at it, and it was just changed."""
    calls = [call for caller, call in _calls_to(it, others) if _tells_of_the_call(caller, call)]
    is_a_source = not it.is_unhealthy and any(
        _may_serve_its_settings(it, caller) for caller, _ in _calls_to(it, others)
    )
    return it.is_unhealthy or is_a_source or any(it.change or (it.is_being_fixed and each.in_logs) for each in calls)


def _of_its_fault(it: Inspected, suspects: list[Inspected]) -> list[Point]:
    # A caller's change can flood what it calls, unless the load comes from outside.
    is_flooded = any(caller.change and not has_surged(caller.evidence) for caller, _ in _calls_to(it, suspects))
    fault = next((each for each in it.faults if not (is_flooded and each.cause == "Saturation")), None)
    if fault and not (fault.cause in FROM_OUTSIDE and fault.object and fault.object != it.place.object):
        return [Point(WEIGHTS.own_fault, f"it has a fault of its own: {fault.summary}", bool(fault.corroborated))]
    has_errors = fault or (it.has_own_errors and not it.faults)
    return [Point(WEIGHTS.own_errors, "it logs errors of its own")] if has_errors else []


def _points(it: Inspected, suspects: list[Inspected], *, is_an_end: bool) -> list[Point]:
    """They do not depend on whose Incident asks, so that in a cycle of calls all name the same workload."""
    changes = [each.change for each in suspects if each.change]
    points = [*own_points(it.change, it.evidence), *against_a_closer_change(it.change, changes)] if it.change else []
    if it.broken:
        # The call fails whatever state the other side is in.
        cause, _ = it.broken
        points = max(points, [Point(cause.score, cause.summary, bool(cause.corroborated))], key=total)
    if is_an_end and it.is_unhealthy:
        points = max(points, _of_its_fault(it, suspects), key=total)
        points.append(Point(WEIGHTS.end_of_the_calls, "it is unhealthy, and nothing that it calls explains that"))
    if naming := next((caller for caller, call in _calls_to(it, suspects) if call.in_logs), None):
        points.append(Point(WEIGHTS.named_by_caller, f"the errors of {naming.place.name} name it", True))
    onsets = [each.evidence.onset for each in suspects if each.is_unhealthy and each is not it]
    if it.is_unhealthy and (ours := it.evidence.onset) and onsets and all(each and ours < each for each in onsets):
        points.append(Point(WEIGHTS.broke_first, "its breach began first"))
    return points


def blame(start: Inspected, known: dict[Key, Inspected]) -> Blame:
    """Of the start and the workloads that it depends on."""
    paths = _paths(start, start, known)
    reached = [known[key] for key in paths]
    suspects = [each for each in reached if _is_in_question(each, reached)]
    reach = {it.place.key: _paths(it, start, known).keys() & {each.place.key for each in suspects} for it in suspects}
    # From an end, no call leads to a suspect that does not lead back.
    ends = {key for key in reach if all(key in reach[other] for other in reach[key])}
    scored = [(it, _points(it, suspects, is_an_end=it.place.key in ends)) for it in suspects]
    scored.sort(key=lambda each: (-total(each[1]), each[0].place.key not in ends, each[0].place.key))
    (first, points), *others = scored
    tied = [
        it
        for it, own in others
        if total(points) - total(own) < CLOSE and it is not start and (it.change or it.place.key in ends)
    ]
    return Blame(paths[first.place.key], points, tied)


def may_suffer_from_a_caller(it: Inspected) -> bool:
    """Whether nothing of its own explains its breach, unless perhaps a change that ran well at first."""
    if it.evidence.pods or (it.change and not it.change.ran_well):
        return False
    return it.symptom == "Saturation" or (it.symptom == "Unknown" and not it.has_own_errors)


def blame_a_caller(it: Inspected, others: list[Inspected]) -> Blame:
    """A caller can flood a workload or hang up on it: after a change, or when its pods are killed in mid-request."""
    for caller in (each for each, _ in _calls_to(it, others) if each.has_policy and each.is_unhealthy):
        is_killed = any(each.reason == "OOMKilled" for each in caller.evidence.pods)
        points = _points(caller, [it, caller], is_an_end=is_killed)
        if (caller.change or is_killed) and total(points) > total(_points(it, [it, caller], is_an_end=True)):
            return Blame([caller], points, is_caller=True)
    return Blame()
