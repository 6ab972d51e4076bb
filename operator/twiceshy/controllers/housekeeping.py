"""Keep finished objects true, and delete ours when their time is up."""

from datetime import datetime

from twiceshy.controllers.incident.finalise import RETAINED, finalise
from twiceshy.controllers.remediation.phases import end
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored, load
from twiceshy.decide import lifecycle
from twiceshy.decide.conditions import find
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Remediation, Verdict


async def _made_for(
    services: Services, namespace: str, name: str | None, incident_uid: str
) -> Stored[Remediation] | None:
    """Not a copy that has taken the name."""
    stored = await load(services.cluster, Remediation, namespace, name) if name else None
    origin = stored.model.status.origin if stored else None
    return stored if origin and origin.incident_uid == incident_uid else None


async def mark_relapses(services: Services, incident: Incident) -> None:
    """An earlier Remediation and Incident that this one overturned should not go on saying that they worked."""
    for record in incident.status.overturned:
        assert record.lesson
        verdict = Verdict(outcome="Relapsed", reason="Recurred", message=record.lesson.detail)
        plan = await _made_for(services, record.namespace, record.lesson.remediation, record.incident_uid)
        if plan and plan.model.status.phase == "Verified":
            await end(services, plan, verdict)
        earlier = await load(services.cluster, Incident, record.namespace, record.incident)
        if earlier and earlier.model.metadata.uid == record.incident_uid and earlier.model.status.reason == "Fixed":
            announced = list(earlier.model.status.timeline)
            lifecycle.disprove(earlier.model.status, verdict, clock())
            await finalise(services, earlier, announced)


async def delete_finished(services: Services, incident: Incident) -> datetime | None:
    """Returns when to come back. The Incident itself is its author's to delete."""
    status, meta = incident.status, incident.metadata
    retained = find(status, RETAINED)
    if not retained or retained.status != "True" or not status.since:
        return None
    if clock() < (due := status.since + services.settings.keep_finished):
        return due
    for attempt in status.attempts:
        if stored := await _made_for(services, meta.namespace, attempt.remediation, meta.uid):
            await services.cluster.delete(stored.raw)
    return None
