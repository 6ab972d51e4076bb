"""Keep finished objects true, and delete ours when their time is up."""

from datetime import datetime, timedelta

from twiceshy import clock
from twiceshy.actions.mitigations import applied_or_beneath, why_not_a_mitigation
from twiceshy.api.annotations import DETECTED, FROM_ALERT, FROM_CALLER
from twiceshy.api.conditions import is_true
from twiceshy.api.delivery import HELD
from twiceshy.api.incident import RETAINED, Incident
from twiceshy.api.memory import Record
from twiceshy.api.remediation import Remediation
from twiceshy.clients.cluster.api import ApiError
from twiceshy.controllers.persist import save_incident, save_remediation
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import Stored, is_made_for, load
from twiceshy.evidence.objects import read_remediations
from twiceshy.evidence.salted_reading import read_salted
from twiceshy.gitops.trackers import is_kept_elsewhere
from twiceshy.machine import remediation_machine
from twiceshy.machine.incident_machine import disprove
from twiceshy.machine.reasons import Reason

_LEAST_WAIT = timedelta(seconds=5)


async def mark_relapses(services: Services, overturned: list[Record]) -> None:
    """An earlier Remediation and Incident that a later one overturned should not go on saying that they worked."""
    for record in overturned:
        assert record.lesson
        verdict = Reason.RECURRED.verdict(record.lesson.detail)
        plan = await _load_own(services, record.namespace, record.lesson.remediation, record.incident_uid)
        if plan and plan.model.status.phase == "Verified":
            remediation_machine.end(plan.model, verdict, clock.now())
            await save_remediation(services, plan)
        earlier = await load(services.cluster, Incident, record.namespace, record.incident)
        if (
            earlier
            and earlier.model.metadata.uid == record.incident_uid
            and earlier.model.status.reason == Reason.FIXED
        ):
            disprove(earlier.model.status, verdict, clock.now())
            await save_incident(services, earlier, earlier.model.status.timeline[-1:], None)


async def _load_own(services: Services, namespace: str, name: str | None, uid: str) -> Stored[Remediation] | None:
    stored = await load(services.cluster, Remediation, namespace, name) if name else None
    return stored if stored and is_made_for(stored.model, uid) else None


async def delete_finished(services: Services, incident: Stored[Incident]) -> datetime | None:
    """Returns when to come back. Only what the operator made is deleted, and nothing that Git would bring back."""
    status, meta = incident.model.status, incident.model.metadata
    ended_at = status.reversal.ended_at if status.reversal else status.since
    # With no Hindsight there is nothing to wait for.
    is_retained = is_true(status, RETAINED) or not services.outbox.has_bank
    if not is_retained or is_true(status, HELD) or not status.since or not ended_at:
        return None
    keep = services.settings.keep_finished
    due = max(status.since + keep, ended_at + keep, status.expected.until if status.expected else ended_at)
    if clock.now() < due:
        return due
    names = [each.remediation for each in (*status.attempts, status.reversal) if each]
    made = [own for name in names if (own := await _load_own(services, meta.namespace, name, meta.uid))]
    if await _is_still_applied(services, [each.model for each in made]):
        return clock.now() + max(keep, _LEAST_WAIT)
    plans = [each.raw for each in made]
    for plan in (each for each in plans if not is_kept_elsewhere(each)):
        await services.cluster.delete(plan)
    if not {FROM_ALERT, DETECTED, FROM_CALLER} & incident.raw["metadata"].get("labels", {}).keys():
        return None
    # A watch's copy does not say who wrote it.
    whole = await services.cluster.get("Incident", meta.namespace, meta.name)
    # Its Remediations would go with it.
    if whole and not any(map(is_kept_elsewhere, [whole, *plans])):
        await services.cluster.delete(incident.raw, if_unchanged=True)
    return None


async def _is_still_applied(services: Services, made: list[Remediation]) -> bool:
    """Its Remediation is all that shows a forgotten mitigation, and all that can take it back."""
    for each in made:
        try:
            target, namespace = each.spec.target, each.metadata.namespace
            if why_not_a_mitigation(each):
                continue
            live = await read_salted(services.cluster, namespace, target.kind, target.name, each.spec.written)
            if not live:
                continue
            if each.metadata.name in applied_or_beneath(
                await read_remediations(services.cluster, live.namespace), live
            ):
                return True
        except ApiError as error:
            if not error.denied:
                raise
    return False
