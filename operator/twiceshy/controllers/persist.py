"""Store a status, and then tell of what is new in it: in Events, the log, metrics, memory and notifications."""

from datetime import datetime

import structlog

from twiceshy import clock, metrics
from twiceshy.api.base import Json
from twiceshy.api.conditions import find, remove_condition, set_condition, set_kstatus
from twiceshy.api.incident import MEMORY_AVAILABLE, RETAINED, Incident, IncidentStatus, Moment
from twiceshy.api.memory import Record
from twiceshy.api.remediation import OPEN, Remediation
from twiceshy.clients.cluster.events import announce
from twiceshy.clients.memory.outbox import receipt
from twiceshy.controllers import owed_work
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import Stored
from twiceshy.machine.attempts import recovered_at
from twiceshy.machine.timeline import WARNINGS
from twiceshy.report import postmortem
from twiceshy.report.notices import notices_of
from twiceshy.report.notifier import Topic
from twiceshy.report.records import records_of

_NOTIFIED = "Notified"
_NOTHING_YET = "NothingYet"


async def save_remediation(services: Services, stored: Stored[Remediation]) -> None:
    it, status, before = stored.model, stored.model.status, stored.saved
    await owed_work.note_phase(services, it, before.get("phase"))
    await stored.save()
    phase = str(status.phase)
    if (status.phase, status.reason) == (before.get("phase"), before.get("reason")):
        return
    if not before.get("phase") and status.origin and not it.spec.reverts:
        metrics.PROPOSALS.labels(str(it.spec.without_memory != it.spec.action).lower()).inc()
    if status.phase not in (*OPEN, before.get("phase")) and status.origin and not it.spec.reverts:
        metrics.OUTCOMES.labels(it.spec.type, phase).inc()
    structlog.get_logger().info(phase, remediation=it.metadata.name, reason=status.reason, message=status.message)
    announce(services.cluster, stored.raw, phase, str(status.message), warning=phase in (*WARNINGS, "Reverting"))


def owes_records(status: IncidentStatus) -> bool:
    retained = find(status, RETAINED)
    return not retained or (retained.status == "False" and retained.reason != _NOTHING_YET)


async def save_incident(
    services: Services, stored: Stored[Incident], news: list[Moment], named: list[Remediation] | None
) -> None:
    """`named` are its Remediations. Without them, notifications are left to its next step."""
    incident, status, now = stored.model, stored.model.status, clock.now()
    is_resolved, has_ended = status.phase == "Resolved", status.phase in ("Resolved", "Escalated")
    if has_ended and news and (is_resolved or not status.attached_to):
        report = postmortem.build(incident)
        report.revision = status.postmortem.revision + 1 if status.postmortem else 0
        status.postmortem = report
    reason, message = status.reason or "", status.message or ""
    set_kstatus(status, "Ready" if is_resolved else "Stalled" if has_ended else "Reconciling", reason, message, now)
    set_condition(status, "Resolved", is_resolved, reason, "", now)
    if not find(status, MEMORY_AVAILABLE):
        problem = services.outbox.problem
        set_condition(
            status, MEMORY_AVAILABLE, not problem, "Unavailable" if problem else "Reachable", problem or "", now
        )
    # Whatever changes a record is also told in the timeline.
    owed = _account_for_records(services, incident, now) if news or owes_records(status) else []
    topic = Topic(incident.metadata.namespace, incident.metadata.name, incident.metadata.uid)
    notices = notices_of(incident, named) if services.notifier.receivers and named is not None else None
    if notices is not None:
        status.notified = services.notifier.receipts(topic, notices, status.notified)
    _account_for_receivers(status, services.notifier.failing(topic), now)

    before = stored.saved
    await owed_work.note_owed(services, topic, owed, notices, status.notified)
    await stored.save()
    # Sending follows the save, so that all that is sent is stored and a record's revision has one meaning.
    services.outbox.send(owed)
    if notices is not None:
        services.notifier.offer(topic, notices, status.notified)
    _measure(incident, before, now)
    for moment in news:
        structlog.get_logger().info(moment.reason, message=moment.message)
        announce(services.cluster, stored.raw, moment.reason, moment.message, warning=moment.reason in WARNINGS)


def _measure(incident: Incident, before: Json, now: datetime) -> None:
    status, opened = incident.status, incident.metadata.creation_timestamp
    if not before.get("attempts") and status.attempts and status.attempts[0].remediation:
        metrics.TIME_TO_PROPOSE.observe((now - opened).total_seconds())
    if before.get("phase") != "Resolved" == status.phase and (recovered := recovered_at(status)):
        metrics.TIME_TO_RECOVER.observe((recovered - opened).total_seconds())


def _account_for_records(services: Services, incident: Incident, now: datetime) -> list[Record]:
    """Gives those that are not stored yet."""
    status, records = incident.status, records_of(incident)
    owed = [each for each in records if receipt(each) not in status.retained and not services.outbox.has_stored(each)]
    status.retained = [receipt(each) for each in records if not any(each is other for other in owed)]
    if owed:
        problem = services.outbox.problem
        message = f"{len(owed)} records wait to be stored, and are retried" + (f": {problem}" if problem else "")
        set_condition(status, RETAINED, False, "Unavailable" if problem else "Pending", message, now)
    elif records:
        set_condition(status, RETAINED, True, "Stored", f"{len(records)} records are stored", now)
    else:
        set_condition(status, RETAINED, False, _NOTHING_YET, "There is nothing to retain yet", now)
    return owed


def _account_for_receivers(status: IncidentStatus, failing: list[str], now: datetime) -> None:
    if failing:
        message = f"{', '.join(failing)} did not take a notification, which is retried"
        set_condition(status, _NOTIFIED, False, "Undelivered", message, now)
    else:
        remove_condition(status, _NOTIFIED)
