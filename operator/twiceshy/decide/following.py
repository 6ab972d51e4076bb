"""Follow a breach along the calls, to the deepest workload that the evidence ties it to."""

from dataclasses import dataclass
from datetime import timedelta

from twiceshy.decide.signs import has_surged, telling_lines
from twiceshy.logs.marks import marks_of
from twiceshy.model.evidence import FROM_OUTSIDE, Cause, Dependency, Evidence, RecentChange
from twiceshy.model.resource import Place

MAX_HOPS = 4
_CHANGES = ("BadRelease", "ConfigChange")
# No dependency brings these about.
_ALL_ITS_OWN = ("NodeDown", "Quota", "MissingDependency", "ScaledToZero", "OutOfMemory")
_JUST_BEFORE = timedelta(minutes=2)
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

    @property
    def causes(self) -> list[str]:
        return [each.cause for each in self.diagnosis if not each.weak]

    @property
    def has_own_change(self) -> bool:
        return any(each in _CHANGES for each in self.causes)

    @property
    def was_just_changed(self) -> bool:
        return any(not each.passed_trial and (each.ran_well or timedelta(0)) <= _JUST_BEFORE for each in self.changes)

    @property
    def calls(self) -> list[Dependency]:
        """Those that could be at fault."""
        if not self.evidence or not self.is_unhealthy or any(each in _ALL_ITS_OWN for each in self.causes):
            return []
        return [each for each in self.evidence.dependencies or () if each.in_logs or self._could_be_any()]

    def _could_be_any(self) -> bool:
        """Whether it looks as a caller does whose dependency fails, and blames nobody else."""
        assert self.evidence
        lines = telling_lines(self.evidence.logs)
        if any(each.in_logs for each in self.evidence.dependencies or ()) or any(
            marks_of(it.pattern).hosts for it in lines
        ):
            return False
        symptom = next((each for each in self.causes if each not in _CHANGES), "Unknown")
        if symptom == "Saturation":
            return not has_surged(self.evidence)
        return symptom in ("FailingDependency", "CrashLoop") or (symptom == "Unknown" and not lines)


def _is_tied(caller: Inspected, call: Dependency, callee: Inspected) -> bool:
    if callee.is_unhealthy:
        # A caller's own change can break what it calls, as by flooding it.
        is_explained = (
            bool({*callee.causes} - {"Unknown", "Saturation"}) or not callee.evidence or not callee.evidence.replicas
        )
        return is_explained or not caller.has_own_change
    if caller.has_own_change:
        return False
    blames_a_call = bool(call.in_logs) or any(each in FROM_OUTSIDE for each in caller.causes[:1])
    return blames_a_call and (callee.was_just_changed or (callee.is_being_fixed and bool(call.in_logs)))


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
            not it.has_own_change,
            it.causes[:1] == ["FailingDependency"],
            it.place.key,
        ),
    )
    return paths[root.place.key]
