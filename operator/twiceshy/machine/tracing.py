"""Trace a breach to a dependency, and wait for that workload's own Incident."""

from dataclasses import replace

from twiceshy.api.evidence import CHANGES, Cause, Evidence
from twiceshy.api.incident import CausedBy, Incident
from twiceshy.api.remediation import RemediationSpec
from twiceshy.api.resource import ObjectRef, Place
from twiceshy.api.signals import named
from twiceshy.diagnose import following
from twiceshy.diagnose.diagnosis import diagnose
from twiceshy.diagnose.following import Blame, Inspected
from twiceshy.diagnose.suspect import total
from twiceshy.machine.effects import (
    ClaimObjects,
    Inspect,
    InspectAlerting,
    Need,
    Observe,
    Observed,
    OpenIncident,
    ReadIncident,
    Routine,
    Step,
)
from twiceshy.machine.reasons import Reason
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import Live

_INSPECTED_AT_MOST = 24
_DOINGS = {
    None: "has just been opened",
    "AwaitingApproval": "has a proposal that waits for approval",
    "Remediating": "is carrying out a fix",
    "Watching": "has a fix that is being watched",
    "Resolved": "is resolved",
    "Escalated": "needs a person",
}


def place_of(incident: Incident) -> Place:
    assert incident.spec.target
    return Place(kind=incident.spec.target.kind, namespace=incident.metadata.namespace, name=incident.spec.target.name)


def trace(incident: Incident, evidence: Evidence | None, diagnosis: list[Cause]) -> Routine[Blame]:
    """The dependency that the evidence blames most, or else a caller."""
    status = incident.status
    if not evidence or not incident.spec.target:
        return Blame()
    start = Inspected(place_of(incident), evidence, diagnosis=tuple(diagnosis))
    known, frontier = {start.place.key: start}, [start]
    # A workload that has had its turn is a suspect again only if it is unhealthy.
    spent = status.caused_by.key if status.caused_by and status.caused_by.ended_at else None
    for _ in range(following.MAX_HOPS):
        new = {call.key: call for caller in frontier for call in caller.calls if call.key not in known}
        if not (places := [Place(**each.model_dump(include={"kind", "namespace", "name"})) for each in new.values()]):
            break
        found = yield from Inspect(places[: max(_INSPECTED_AT_MOST - len(known), 0)], evidence.signals)
        known |= {each.place.key: each for each in found if each.is_unhealthy or each.place.key != spent}
        frontier = [it for caller in frontier for it in following.linked(caller, start, known) if it.place.key in new]
    blamed = yield from _to_the_owner(following.blame(start, known), start, known)
    if blamed.path or not following.may_suffer_from_a_caller(start):
        return blamed
    others = yield from InspectAlerting(start.place, evidence.signals)
    return following.blame_a_caller(start, [each for each in others if each.place.key != spent])


def _to_the_owner(blamed: Blame, start: Inspected, known: dict[following.Key, Inspected]) -> Routine[Blame]:
    """A broken Service or policy is put right in the Incident of the workload to which it belongs."""
    root = blamed.path[-1] if blamed.path else start
    if not root.broken or root.diagnosis[0].cause in CHANGES:
        return blamed
    cause, broken = root.broken
    if not (owner := broken.workload) or owner.key == start.place.key:
        return replace(blamed, cause=cause) if not owner else Blame()
    found = [known[owner.key]] if owner.key in known else (yield from Inspect([owner], start.evidence.signals))
    return replace(blamed, path=[*blamed.path, *found], cause=cause)


def trace_afresh(incident: Incident, seen: Observed) -> Routine[Place | None]:
    """The other workload that is to blame for the breach as it is now, which may not be the one that was diagnosed."""
    yield from Observe(Need.HISTORY | Need.EVIDENCE | Need.PAST, known=seen)
    diagnosis = diagnose(seen.evidence, (), place_of(incident)) if seen.evidence else []
    path = (yield from trace(incident, seen.evidence, diagnosis)).path
    return path[-1].place if path else None


def cause_of(blamed: Blame, namespace: str) -> Cause:
    *way, root = blamed.path
    # A break in another namespace's calls is told only by name.
    if blamed.cause and all(each.place.namespace == namespace for each in blamed.path if each.broken):
        return blamed.cause
    if blamed.is_caller:
        summary = f"Its caller {root.place} floods it or hangs up on it"
        link = f"{root.place} calls it, and has a fault of its own: {root.diagnosis[0].summary}"
    else:
        through = f" through {' and '.join(each.place.name for each in way)}" if way else ""
        state = "is unhealthy" if root.is_unhealthy else "was changed just before"
        alone = "" if root.has_policy else ", and no RemediationPolicy selects it"
        summary, link = f"Calls to {root.place} fail", f"It calls {root.place}{through}, which {state}{alone}"
    # Of another namespace, only names are passed on.
    is_near = all(each.place.namespace == namespace for each in blamed.path)
    facts = [str(each.fact) for each in blamed.points if is_near]
    return Cause(
        cause="FailingDependency",
        summary=summary,
        evidence=[link, *facts, *(f"it is a tie with {each.place}" for each in blamed.tied)],
        object=root.place.object,
        score=round(total(blamed.points), 2),
        corroborated=True,
        tied=bool(blamed.tied) or None,
    )


def follow(step: Step, seen: Observed, blamed: Blame) -> Routine[bool]:
    """True if there is now an Incident to wait for."""
    status, path, root = step.incident.status, blamed.path, blamed.path[-1]
    earlier = status.caused_by if status.caused_by and status.caused_by.key == root.place.key else None
    # Whoever closed or deleted that Incident does not want it back.
    if earlier and earlier.incident and earlier.ended_at and earlier.phase != "Watching":
        return False
    status.caused_by = it = CausedBy(
        **dict(root.place), through=[str(each.place) for each in path[:-1]], unhealthy=root.is_unhealthy
    )
    if blamed.cause:
        it.unhealthy, it.blamed = it.unhealthy or blamed.cause.outside, blamed.cause.object
    it.is_caller = blamed.is_caller or None
    if theirs := (yield from incident_of(root, seen)):
        it.incident, it.phase = theirs.metadata.name, theirs.status.phase
    return bool(it.incident)


def incident_of(other: Inspected, seen: Observed) -> Routine[Incident | None]:
    """Its active Incident, which is opened if a policy selects it. This workload's signals show what its own do not."""
    breached = [each for each in seen.rules.signals if each.name in named(seen.readings, "Unhealthy")]
    if not other.has_policy:
        return None
    return (yield from OpenIncident(other.place, [] if other.has_own_breach else breached))


def follow_to(step: Step, seen: Observed, place: Place) -> Routine[bool]:
    """For a workload that memory names, and not the evidence. True if there is now an Incident to wait for."""
    found = yield from Inspect([place], seen.readings)
    return bool(found) and (yield from follow(step, seen, Blame(found)))


def follow_its_cron_job(step: Step, seen: Observed, live: Live) -> Routine[bool]:
    """A Job cannot be changed, but the CronJob that made it can. True if there is now an Incident to wait for."""
    owners = (each for each in live.workload["metadata"].get("ownerReferences", []) if each["kind"] == "CronJob")
    places = [Place(kind="CronJob", namespace=live.namespace, name=each["name"]) for each in owners]
    found = (yield from Inspect(places, seen.readings)) if places and live.runs else []
    return bool(found) and found[0].is_unhealthy and (yield from follow(step, seen, Blame(found)))


def defer_to_a_claim(step: Step, plan: RemediationSpec) -> Routine[bool]:
    """One object that breaks many workloads gets one proposal. True if another Incident has made that."""
    if not (refs := sorted(each for each in plan.written if each.kind in AROUND)):
        return False
    claim = yield from ClaimObjects(refs)
    if not claim or not (theirs := (yield from ReadIncident(claim[1]))) or not theirs.spec.target:
        return False
    blamed = ObjectRef(kind=claim[0].kind, namespace=theirs.metadata.namespace, name=claim[0].name)
    step.incident.status.caused_by = CausedBy(
        **dict(place_of(theirs)), incident=theirs.metadata.name, phase=theirs.status.phase, blamed=blamed
    )
    return True


def waiting_message(it: CausedBy) -> str:
    doing = _DOINGS.get(it.phase, "is being investigated")
    cause = f"{it.blamed.kind} {it.blamed.name}, which belongs to {it}" if it.blamed and it.blamed != it.object else it
    return (
        f"The cause is {cause}, so nothing is proposed here. Its Incident {it.incident} {doing}. "
        "If this workload is still unhealthy once that is fixed, twiceshy investigates it"
    )


def is_still_awaited(step: Step, seen: Observed) -> Routine[bool]:
    """Keeps `causedBy` up to date."""
    incident, it, settings = step.incident, step.incident.status.caused_by, seen.rules.settings.verification
    assert it and it.incident and incident.spec.target
    theirs = yield from ReadIncident(it.incident, it.namespace)
    status = theirs.status if theirs else None
    if status and status.attached_to and status.phase != "Resolved":
        it.incident = status.attached_to
    if status and status.reason == Reason.CAUSED_BY_DEPENDENCY and (further := status.caused_by):
        own = incident.metadata.namespace, incident.spec.target.name, incident.spec.target.kind
        if further.key != own:
            incident.status.caused_by = further.model_copy(update={"through": [*it.through, str(it), *further.through]})
            return True
        if own < it.key:
            # Each saw the other as the cause, at different moments.
            it.ended_at, it.phase = step.now, None
            return False
    it.phase = status.phase if status else "Resolved"
    has_done_its_part = it.phase in ("Watching", "Resolved") or (
        it.phase == "Escalated" and (it.is_caller or not it.unhealthy)
    )
    it.ended_at = (it.ended_at or step.now) if has_done_its_part else None
    # This workload's readings still hold the fault for a while.
    return not it.ended_at or step.now < it.ended_at + seen.settle + 2 * settings.calm
