"""Follow a breach along the calls, to the deepest workload that the evidence ties it to."""

from dataclasses import dataclass
from datetime import timedelta

from twiceshy.api.evidence import FROM_OUTSIDE, Cause, Dependency, Evidence, RecentChange
from twiceshy.api.incident import Expectation
from twiceshy.api.resource import Place
from twiceshy.diagnose.diagnosis import distance, suspects
from twiceshy.diagnose.logs.features import marks_of
from twiceshy.diagnose.logs.novelty import REPEATED
from twiceshy.diagnose.signs import has_surged, telling_lines

MAX_HOPS = 4
_CHANGES = ("BadRelease", "ConfigChange")
# A pool empties when what it connects to fails.
_OF_A_CALL = ("ConnectionExhaustion", *(each for each in FROM_OUTSIDE if each != "DiskFull"))
# No dependency brings these about.
ALL_ITS_OWN = ("NodeDown", "Quota", "MissingDependency", "ScaledToZero", "OutOfMemory")
_JUST_BEFORE = timedelta(minutes=2)
# A caller that was healthy for this long beside an unhealthy dependency does not suffer from it.
_LONG_BEFORE = timedelta(minutes=10)
Key = tuple[str, str, str]


@dataclass(frozen=True)
class Inspected:
    place: Place
    has_policy: bool
    is_unhealthy: bool
    # Timed against the onset of the breach that is being followed.
    changes: list[RecentChange]
    # Only of one that is unhealthy.
    evidence: Evidence | None = None
    diagnosis: tuple[Cause, ...] = ()
    # True if it has an Incident whose fix is under way or has just been made.
    is_being_fixed: bool = False
    # True if it was reached against the direction of the calls.
    is_caller: bool = False
    # What a person has said of its present breach.
    expected: Expectation | None = None

    @property
    def has_own_breach(self) -> bool:
        """An alert shows trouble, but cannot prove a fix."""
        return any(it.state == "Unhealthy" and not it.alert for it in (self.evidence.signals if self.evidence else ()))

    @property
    def causes(self) -> list[str]:
        return [each.cause for each in self.diagnosis if not each.weak]

    @property
    def suspect(self) -> RecentChange | None:
        """The change of its own that the breach followed most closely, if that could be the cause."""
        if not self.evidence:
            found = [it for it in self.changes if not it.passed_trial and (it.ran_well or timedelta(0)) <= _JUST_BEFORE]
        elif any(each in _CHANGES for each in self.causes):
            found = [*suspects(self.evidence, "Release"), *suspects(self.evidence, "Config")]
        else:
            found = []
        return min(found, key=distance, default=None)

    @property
    def symptom(self) -> str:
        return next((each for each in self.causes if each not in _CHANGES), "Unknown")

    @property
    def calls(self) -> list[Dependency]:
        """Those that could be at fault."""
        if not self.evidence or not self.is_unhealthy or any(each in ALL_ITS_OWN for each in self.causes):
            return []
        return [each for each in self.evidence.dependencies or () if each.in_logs or self._could_be_any()]

    def _could_be_any(self) -> bool:
        """Whether it looks as a caller does whose dependency fails, and blames nobody else."""
        assert self.evidence
        lines = telling_lines(self.evidence.logs)
        names_a_host = any(marks_of(each.pattern).hosts for each in lines)
        if names_a_host or any(each.in_logs for each in self.evidence.dependencies or ()):
            return False
        if self.symptom == "Saturation":
            # A surge passes through to what it calls, unless its own lines say that it cannot keep up.
            return not (lines and has_surged(self.evidence))
        return self.symptom in (*_OF_A_CALL, "CrashLoop", "Unknown")


def _is_tied(caller: Inspected, call: Dependency, callee: Inspected) -> bool:
    if callee.is_unhealthy:
        ours, theirs = (each.evidence.onset if each.evidence else None for each in (caller, callee))
        return bool(call.in_logs) or not (ours and theirs and ours - theirs > _LONG_BEFORE)
    if not call.in_logs and caller.symptom not in _OF_A_CALL:
        return False
    return bool(callee.suspect) or (callee.is_being_fixed and bool(call.in_logs))


def _is_likelier(caller: Inspected, root: Inspected) -> bool:
    """A caller's own change can break what it calls, as by flooding it or by hanging up on it."""
    if not (ours := caller.suspect):
        return False
    if theirs := root.suspect:
        # Of two changes that are as close, that of a workload which is unhealthy itself.
        is_closer = distance(ours) < distance(theirs) or (distance(ours) == distance(theirs) and not root.is_unhealthy)
        if not is_closer:
            return False
    if root.symptom == "Saturation":
        # Unless the load comes from outside.
        return not (caller.evidence and has_surged(caller.evidence))
    return root.symptom == "Unknown" and not (_has_own_errors(root) and ours.ran_well)


def _has_own_errors(it: Inspected) -> bool:
    return any(each.count >= REPEATED for each in telling_lines(it.evidence.logs if it.evidence else []))


def may_suffer_from_a_caller(it: Inspected) -> bool:
    """Whether nothing of its own explains its breach, unless perhaps a change that ran well at first."""
    if not it.evidence or it.evidence.pods or (it.suspect and not it.suspect.ran_well):
        return False
    return it.symptom == "Saturation" or (it.symptom == "Unknown" and not _has_own_errors(it))


def caller_at_fault(it: Inspected, others: list[Inspected]) -> Inspected | None:
    """One that keeps the blame itself, by the very rule that its own Incident follows."""

    def harms(caller: Inspected) -> bool:
        if not caller.evidence or it.place.key not in (each.key for each in caller.evidence.dependencies or ()):
            return False
        is_killed = any(each.reason == "OOMKilled" for each in caller.evidence.pods)
        return _is_likelier(caller, it) or (is_killed and it.symptom == "Unknown")

    return next((each for each in others if each.has_policy and harms(each)), None)


def tied_to(caller: Inspected, known: dict[Key, Inspected]) -> list[Inspected]:
    calls = ((call, known.get(call.key)) for call in caller.calls)
    return [callee for call, callee in calls if callee and _is_tied(caller, call, callee)]


def deepest(start: Inspected, known: dict[Key, Inspected]) -> list[Inspected]:
    """The path to it, without the start. Empty if the start is itself the deepest.

    In a cycle every member must name the same one, or each would wait for the next.
    """

    def paths_from(first: Inspected) -> dict[Key, list[Inspected]]:
        paths, waiting = {first.place.key: list[Inspected]()}, [first]
        for caller in waiting:
            for callee in (each for each in tied_to(caller, known) if each.place.key not in paths):
                paths[callee.place.key] = [*paths[caller.place.key], callee]
                waiting.append(callee)
        return paths

    paths = paths_from(start)
    reach = {key: paths_from(known[key]).keys() for key in paths}
    # From these, no call leads anywhere that does not lead back.
    ends = [known[key] for key in paths if all(key in reach[other] for other in reach[key])]
    root = min(
        ends,
        key=lambda it: (
            not it.is_unhealthy,
            not it.suspect,
            it.causes[:1] == ["FailingDependency"],
            it.place.key,
        ),
    )
    path = paths[root.place.key]
    callers = enumerate([start, *path][:-1])
    changed = [(distance(it.suspect), place) for place, it in callers if it.suspect and _is_likelier(it, root)]
    return path[: min(changed)[1]] if changed else path
