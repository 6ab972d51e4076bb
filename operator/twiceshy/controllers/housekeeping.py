"""Keep finished objects true, and delete ours when their time is up."""

from datetime import datetime

from twiceshy.controllers.incident.finalise import RETAINED
from twiceshy.controllers.remediation.phases import end
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored, load
from twiceshy.decide.conditions import find
from twiceshy.model.incident import Incident, Moment
from twiceshy.model.remediation import Remediation, Verdict


async def _made_for(
    services: Services, namespace: str, name: str | None, incident_uid: str
) -> Stored[Remediation] | None:
    """Not a copy that has taken the name."""
    stored = await load(services.cluster, Remediation, namespace, name) if name else None
    origin = stored.model.status.origin if stored else None
    return stored if origin and origin.incident_uid == incident_uid else None


async def mark_relapses(services: Services, incident: Incident, announced: list[Moment]) -> None:
    """An earlier Remediation that this Incident overturned should not go on saying Verified."""
    if not any(moment.reason == "Overturned" and moment not in announced for moment in incident.status.timeline):
        return
    for record in incident.status.overturned:
        assert record.lesson
        earlier = await _made_for(services, record.namespace, record.lesson.remediation, record.incident_uid)
        if earlier and earlier.model.status.phase == "Verified":
            await end(services, earlier, Verdict(outcome="Relapsed", reason="Recurred", message=record.lesson.detail))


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
