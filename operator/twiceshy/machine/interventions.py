"""What others did to a workload and its neighbours that could also end its fault, each with its window."""

import itertools
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from twiceshy.api.attribution import Intervention, InterventionKind
from twiceshy.api.evidence import Dependency, RecentChange
from twiceshy.api.incident import Incident, IncidentStatus
from twiceshy.api.policy import Verification
from twiceshy.api.remediation import Change, Consumer, Remediation
from twiceshy.api.resource import Place
from twiceshy.diagnose import following
from twiceshy.diagnose.recent_changes import recent_changes
from twiceshy.machine import attempts
from twiceshy.machine.credit import lag
from twiceshy.machine.effects import Observed, ReadHistories, ReadIncidentsOf, Routine
from twiceshy.machine.reasons import Reason, traits_of
from twiceshy.state.calls import mentions
from twiceshy.state.history import SLACK, History
from twiceshy.state.kinds.object_registry import part_written
from twiceshy.state.live import Live
from twiceshy.state.pods import are_only_starting, readiness_changed_at
from twiceshy.state.revisions import created_at
from twiceshy.state.rollouts import is_observed, rollout, why_it_cannot_roll
from twiceshy.state.snapshots import drift
from twiceshy.state.state_changes import key_in
from twiceshy.state.uptake import started_at


def under_way(incident: Incident, seen: Observed, now: datetime, plan: Collection[Change] = ()) -> list[Intervention]:
    """What was done to the workload since its fault began, and has had no verdict. `plan` is about to be written."""
    status, live, settings = incident.status, seen.live, seen.rules.settings.verification
    assert live
    judged = (it for it in status.attempts if _was_judged(it.reason) and it.changed_workload)
    verdicts = [at for it in judged if (at := it.reverted_at or it.ended_at)]
    since = max([_fault_began(incident), *verdicts])
    # A rollback is most likely a reply to the fault, even if the series date the fault a little later.
    replies_since = max([_fault_began(incident) - settings.calm, *verdicts])
    is_rolling = (live.is_rolling or not is_observed(live)) and not why_it_cannot_roll(live.workload)
    is_done = not is_rolling and (why_it_cannot_roll(live.workload) or rollout(live, since).state == "Complete")
    shown_by = max(map(readiness_changed_at, live.pods), default=now) + seen.settle + lag(settings) if is_done else None
    found = []

    def note(kind: InterventionKind, what: str, at: datetime, *, is_read: bool = True) -> None:
        until = max(shown_by, at + seen.settle + lag(settings)) if shown_by and is_read else None
        found.append(Intervention(kind=kind, what=what, since=at, until=until))

    for it in (each for each in recent_changes(live, [], now) if not each.taken_back and each.aspect != "Replicas"):
        if it.at and it.at > (replies_since if it.rollback else since) and not _is_overwritten(it, plan):
            what = f"{it.by or 'someone'} made a change ({it.what})"
            note(
                "Edit" if it.ref else "Release",
                what,
                it.at,
                is_read=not it.ref or bool(it.kind) or all(started_at(pod) >= it.at for pod in live.pods),
            )
    began = min(map(created_at, live.current_pods), default=now)
    drifts = drift(status.baseline.snapshot, live) if status.baseline else []
    if is_rolling and began <= since and are_only_starting(live, settings.rollout_timeout, now):
        note("Release", "an earlier rollout was still replacing the pods", began)
    elif (began > since and live.wanted_pods) or any(each.aspect == "Release" for each in drifts):
        note("Restart", "the pods were being replaced anyway", began)
    for each in (each for each in drifts if each.aspect == "Replicas"):
        note("MorePods", str(each), max(map(created_at, live.pods), default=now))
    return found


def _fault_began(incident: Incident) -> datetime:
    readings = incident.status.evidence.signals if incident.status.evidence else []
    seen_at = min((each.breached_at for each in readings if each.breached_at), default=None)
    return min(filter(None, (incident.status.breached_at or seen_at, incident.metadata.creation_timestamp)))


def _was_judged(reason: str | None) -> bool:
    return traits_of(reason).teaches or reason in (Reason.IMPROVED, Reason.OUTGROWN)


def _is_overwritten(edit: RecentChange, plan: Collection[Change]) -> bool:
    keys = {key_in(each.field) for each in edit.differences} if edit.differences else set(edit.details)
    if any(each.is_whole and each.ref == edit.ref for each in plan):
        return True
    ours = {each.path[1] for each in plan if edit.ref and part_written(each) == edit.ref and each.path[1:]}
    # Without a Checkpoint, it is not known which of a writer's keys it changed.
    return keys <= ours if edit.differences else bool(keys & ours)


def of_other_incidents(status: IncidentStatus, ran: list[Remediation], live: Live) -> Iterator[Intervention]:
    """An Incident that was closed or deleted leaves its Remediation to run on."""
    own = {each.remediation for each in status.attempts}
    for it in (each for each in ran if each.spec.target == live.target and each.metadata.name not in own):
        assert it.status.intent
        what = f"{it.spec.action} of the Incident {it.spec.incident} ran"
        yield Intervention(kind="Other", what=what, since=it.status.intent.at, until=it.status.ended_at)


def nearby(
    incident: Incident, live: Live, settings: Verification, settle: timedelta, restarted: Collection[Consumer]
) -> Routine[list[Intervention]]:
    """What was put right in the workloads that this one calls, or that call it. `restarted` are part of its own fix."""
    own = live.namespace, live.target.name, live.target.kind
    if any(each.cause in following.ALL_ITS_OWN for each in incident.status.diagnosis):
        return []
    ours = {(live.namespace, each.name, each.kind) for each in restarted}
    called = [each for each in _calls_of(incident) if each.key not in ours]
    names = {*(each.name for each in called), *(each.name for each in mentions(live))} - {live.target.name}
    found = list[Intervention]()
    for other in (yield from ReadIncidentsOf(frozenset(names))):
        # An Incident that only waited for this fix has recovered because of it.
        is_our_doing = other.status.caused_by and other.status.caused_by.key == own and not other.status.attempts
        if not is_our_doing and _workload_of(other) not in ours:
            found += _its_recovery(other, settings, settle)
    for place, history in zip(called, (yield from ReadHistories(called)), strict=True):
        found += _mended(place, history, settle + settings.calm)
    others = yield from ReadIncidentsOf(None)
    depended_on = _reached_from(incident, others)
    for other in (each for each in others if _workload_of(each) not in (own, *ours)):
        # A caller that floods this workload, or hangs up on it, breaks its signals too.
        is_caller = any(each.key == own for each in _calls_of(other))
        if is_caller or _workload_of(other) in depended_on:
            found += _its_fixes(other, "which calls it" if is_caller else "which it depends on")
    return found


def _calls_of(incident: Incident) -> list[Dependency]:
    return (incident.status.evidence.dependencies if incident.status.evidence else None) or []


def _workload_of(incident: Incident) -> following.Key | None:
    target = incident.spec.target
    return (incident.metadata.namespace, target.name, target.kind) if target else None


def _reached_from(incident: Incident, others: list[Incident]) -> set[following.Key]:
    """What its workload calls, directly or through others, as far as these Incidents know."""
    reached, callers = set[following.Key](), [incident]
    for caller in callers:
        cause = caller.status.caused_by
        leads: list[Place] = [*_calls_of(caller), *([cause] if cause and not cause.is_caller else [])]
        new = {each.key for each in leads} - reached - {_workload_of(incident)}
        reached |= new
        callers += [each for each in others if _workload_of(each) in new]
    return reached


def _its_recovery(other: Incident, settings: Verification, settle: timedelta) -> Iterator[Intervention]:
    if at := attempts.recovered_at(other.status):
        # A recovery that no fix brought is dated only by the verdict, which comes some readings later.
        since = max(at - settings.timeout, other.metadata.creation_timestamp)
        what = f"{other.spec.target}, which it calls, recovered in the Incident {other.metadata.name}"
        yield Intervention(kind="Nearby", what=what, since=since, until=at + settle + settings.calm)


def _mended(place: Dependency, history: History, shows_within: timedelta) -> Iterator[Intervention]:
    for before, (checkpoint, period) in itertools.pairwise(history.runs):
        if before.period.verdict == "Bad" or period is not checkpoint.status.periods[-1] or place.in_logs:
            until = (period.rolled_out_at or period.since) + shows_within
            yield Intervention(
                kind="Nearby", what=f"{place}, which it calls, was changed", since=period.since - SLACK, until=until
            )


def _its_fixes(other: Incident, relation: str) -> Iterator[Intervention]:
    for it in (each for each in other.status.attempts if each.ran_at and each.outcome in (None, "Verified")):
        what = f"{other.spec.target}, {relation}, was fixed in the Incident {other.metadata.name}"
        yield Intervention(kind="Nearby", what=what, since=it.ran_at or it.at, until=it.verified_at or it.ended_at)
