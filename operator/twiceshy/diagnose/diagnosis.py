"""Rank one workload's suspects, changes and faults alike, by their scores."""

from collections.abc import Sequence

from twiceshy.api.evidence import BREAKS, FROM_OUTSIDE, Cause, Evidence
from twiceshy.api.resource import ObjectRef, Place
from twiceshy.diagnose.blamed_changes import NEED_NO_CHANGE, are_one, changes_in
from twiceshy.diagnose.faults import faults_in
from twiceshy.diagnose.nearby_changes import with_nearby_changes
from twiceshy.diagnose.suspect import Suspect
from twiceshy.diagnose.weights import CLOSE
from twiceshy.state.kinds.strategy import STRATEGY


def diagnose(evidence: Evidence, findings: Sequence[str] = (), place: Place | None = None) -> list[Cause]:
    """`findings` are what an alert or a person reported. Without the workload's `place`, no object is named."""
    faults = faults_in(evidence, findings)
    ranked = sorted(
        [*changes_in(evidence, faults), *with_nearby_changes(evidence, faults)],
        key=lambda each: (each.is_weak, -each.score),
    )
    if not ranked:
        seen = [*(each for each in evidence.signals if each.state == "Unhealthy"), *evidence.pods, *evidence.logs[:3]]
        return [Cause(cause="Unknown", summary="The evidence points at no known cause", evidence=[*map(str, seen)])]
    first = ranked[0]
    close = [each for each in ranked[1:] if first.score - each.score < CLOSE and each.is_weak == first.is_weak]
    tied = [each for each in close if _compete(first, each)]
    return [_cause(each, tied if each is first else [first] * (each in tied), evidence, place) for each in ranked]


def _compete(one: Suspect, other: Suspect) -> bool:
    """A crash, or a fault that a change can bring about, is no second explanation beside that change."""
    if one.change and other.change:
        return not are_one(one.change, other.change)
    fault = other if one.change else one
    is_independent = fault.is_outside or fault.cause in NEED_NO_CHANGE
    return is_independent if one.change or other.change else not _one_follows(one, other)


def _one_follows(one: Suspect, other: Suspect) -> bool:
    """Crashes and failing probes follow from any fault, and failing calls from a break."""
    causes = {one.cause, other.cause}
    return bool(causes & {"CrashLoop", "ProbeFailing"} or ("FailingDependency" in causes and causes & {*BREAKS}))


def _cause(it: Suspect, tied: list[Suspect], evidence: Evidence, place: Place | None) -> Cause:
    ties = [f"it is a tie with {each.change.what if each.change else each.cause}" for each in tied]
    return Cause(
        cause=it.cause,
        summary=it.summary,
        evidence=[*(str(each.fact) for each in it.points), *ties],
        object=_object(it, evidence, place) if place else None,
        score=round(it.score, 2),
        outside=it.is_outside,
        weak=it.is_weak or None,
        corroborated=it.is_corroborated or None,
        tied=bool(tied) or None,
        state=it.change.state if it.change else None,
        fields=[each.field for each in it.change.differences] if it.change and it.change.differences else None,
    )


def _object(it: Suspect, evidence: Evidence, place: Place) -> ObjectRef | None:
    if it.object:
        return it.object
    if it.ref and it.ref.kind != STRATEGY:
        return ObjectRef(kind=it.ref.kind, namespace=place.namespace, name=it.ref.name)
    if it.cause in FROM_OUTSIDE and it.cause != "DiskFull":
        return next((each.object for each in evidence.dependencies or () if each.in_logs), None)
    return None if it.cause in ("NodeDown", "Quota", "MissingDependency") else place.object
