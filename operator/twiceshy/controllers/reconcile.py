"""Bring one Incident and its Remediations up to date, from what is stored and nothing else."""

import asyncio
from datetime import datetime

from twiceshy.controllers import housekeeping
from twiceshy.controllers.incident import reverting
from twiceshy.controllers.incident import step as incident_steps
from twiceshy.controllers.incident.finalise import finalise
from twiceshy.controllers.incident.held import show_holds
from twiceshy.controllers.incident.notifying import notifying
from twiceshy.controllers.incident.recall import catch_up
from twiceshy.controllers.incident.related import LOOK_AGAIN, keep_related_fresh
from twiceshy.controllers.incident.requests import take_credit
from twiceshy.controllers.remediation import decision, execution, revert, verification
from twiceshy.controllers.remediation.phases import end, hold
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored, load
from twiceshy.decide.lifecycle import attempt_of
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import IN_FLIGHT, OPEN, Remediation, Verdict
from twiceshy.report.records import Source, attempt_records

_NOT_NAMED = Verdict(
    outcome="Blocked",
    reason="NotProposed",
    message="only the Remediation that its Incident's status names can run; this is a copy, or its Incident is gone",
)


async def reconcile(
    services: Services, namespace: str, name: str, unfinished: list[str], *, nudged: bool
) -> datetime | None:
    """`unfinished` names the Remediations that claim this Incident. Returns when to look again."""
    stored, claiming = await asyncio.gather(
        load(services.cluster, Incident, namespace, name),
        asyncio.gather(*(load(services.cluster, Remediation, namespace, each) for each in unfinished)),
    )
    loaded = dict(zip(unfinished, claiming, strict=True))
    incident = stored.model if stored else None
    named = [incident.status.remediation] if incident and incident.status.remediation_uid else []
    asked = incident.status.reversal if incident else None
    named += [asked.remediation] if asked and not asked.ended_at else []
    current, reversal, looks = None, None, []
    for each in sorted({*unfinished, *filter(None, named)}):
        remediation = loaded.get(each) or await load(services.cluster, Remediation, namespace, each)
        if not remediation or remediation.model.spec.incident != name:
            continue
        is_current = bool(incident and incident.status.remediation_uid == remediation.model.metadata.uid)
        if is_current:
            current = remediation
            looks.append(await _step_remediation(services, remediation, incident))
        elif asked and asked.uid == remediation.model.metadata.uid:
            reversal = remediation
            looks.append(await _step_remediation(services, remediation, incident))
        else:
            looks.append(await _step_stray(services, remediation, incident))
        _hand_over(services, remediation.model, is_current and bool(incident and _is_open(incident)))

    if stored:
        looks.append(await _step_incident(services, stored, current, reversal, nudged=nudged))
    # After the Incident has the outcome, so that a deleted Remediation does not take it along.
    for ours in (current, reversal):
        if ours and ours.model.status.phase not in OPEN:
            await hold(ours, False)
    return min(filter(None, looks), default=None)


def _is_open(incident: Incident) -> bool:
    return any(attempt.outcome is None for attempt in incident.status.attempts)


async def _step_remediation(
    services: Services, stored: Stored[Remediation], incident: Incident | None
) -> datetime | None:
    match stored.model.status.phase:
        case "Proposed" if incident:
            return await decision.step(services, stored, incident)
        case "Executing":
            return await execution.resume(services, stored)
        case "Verifying":
            return await verification.step(services, stored, incident)
        case "Reverting":
            return await revert.step(services, stored)
    return None


async def _step_stray(services: Services, stored: Stored[Remediation], incident: Incident | None) -> datetime | None:
    """One that no Incident names never starts. If it had started, it is seen through."""
    status = stored.model.status
    if status.phase in IN_FLIGHT:
        again = await _step_remediation(services, stored, None)
        if stored.model.status.phase in OPEN:
            return again
        _hand_over(services, stored.model, True)
    elif status.phase in OPEN and status.origin and incident and status.origin.incident_uid == incident.metadata.uid:
        # Ours, but the Incident's status could not be stored after it was made.
        await services.cluster.delete(stored.raw)
        return None
    elif status.phase in OPEN:
        await end(services, stored, _NOT_NAMED)
    await hold(stored, False)
    return None


def _hand_over(services: Services, remediation: Remediation, is_news: bool) -> None:
    """Send an outcome's records at once, because its Incident may be gone before it has them."""
    meta, origin = remediation.metadata, remediation.status.origin
    if is_news and origin and not remediation.spec.reverts:
        source = Source(meta.namespace, remediation.spec.incident, origin.incident_uid, remediation.spec.target)
        services.memory.send(attempt_records(source, attempt_of(remediation)))


async def _step_incident(
    services: Services,
    stored: Stored[Incident],
    current: Stored[Remediation] | None,
    reversal: Stored[Remediation] | None,
    *,
    nudged: bool,
) -> datetime | None:
    incident, status = stored.model, stored.model.status
    announced = list(status.timeline)
    incident_steps.follow_remediation(incident, current)
    await reverting.follow(services, incident, current, reversal)
    if not _is_running(reversal):
        await incident_steps.step(services, stored, current, nudged=nudged)
    await reverting.take_request(services, stored, reversal)
    await take_credit(services, stored)
    await catch_up(services, incident)
    await keep_related_fresh(services, incident)
    hold_look = await show_holds(services, incident, current)
    with notifying(services, incident, [each.model for each in (current, reversal) if each]):
        await finalise(services, stored, announced)
    await housekeeping.mark_relapses(services, incident)
    is_running = _is_running(current) or _is_running(reversal)
    return min(filter(None, (hold_look, await _next_look(services, stored, is_running))), default=None)


def _is_running(remediation: Stored[Remediation] | None) -> bool:
    return bool(remediation and remediation.model.status.phase in IN_FLIGHT)


async def _next_look(services: Services, stored: Stored[Incident], is_running: bool) -> datetime | None:
    incident, status = stored.model, stored.model.status
    if status.phase == "Resolved":
        return await housekeeping.delete_finished(services, stored)
    if incident.metadata.deletion_timestamp or is_running:
        return None
    if status.reason == "NoTarget":
        return clock() + LOOK_AGAIN
    return incident_steps.next_look(services, incident) or clock()
