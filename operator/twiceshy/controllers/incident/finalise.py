"""The one place where an Incident's postmortem, conditions and outbox are brought up to date and stored."""

from datetime import datetime

import structlog

from twiceshy import metrics
from twiceshy.cluster.events import announce
from twiceshy.controllers.incident.recall import AVAILABLE
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide.conditions import find, set_condition, set_kstatus
from twiceshy.decide.lifecycle import recovered_at
from twiceshy.memory.outbox import receipt
from twiceshy.model.incident import Incident, Moment
from twiceshy.report import postmortem
from twiceshy.report.records import records_of

RETAINED = "Retained"
_WARNINGS = (
    "Escalated",
    "Failed",
    "Relapsed",
    "Overturned",
    "Overwritten",
    "Inconclusive",
    "Blocked",
    "RequestRefused",
    "RevertUnverified",
)


async def finalise(services: Services, stored: Stored[Incident], announced: list[Moment]) -> None:
    incident, status, now = stored.model, stored.model.status, clock()
    news = [moment for moment in status.timeline if moment not in announced]
    ended = status.phase in ("Resolved", "Escalated")
    if ended and news and (status.phase == "Resolved" or not status.attached_to):
        report = postmortem.build(incident)
        report.revision = status.postmortem.revision + 1 if status.postmortem else 0
        status.postmortem = report

    reason, message = status.reason or "", status.message or ""
    resolved = status.phase == "Resolved"
    set_kstatus(status, "Ready" if resolved else "Stalled" if ended else "Reconciling", reason, message, now)
    set_condition(status, "Resolved", resolved, reason, "", now)
    if not find(status, AVAILABLE):
        problem = services.memory.problem
        set_condition(status, AVAILABLE, not problem, "Unavailable" if problem else "Reachable", problem or "", now)
    _account_for_records(services, incident, now)
    await stored.save()
    # Only now: a record's revision must never stand for two different things.
    services.memory.send([record for record in records_of(incident) if receipt(record) not in status.retained])
    _measure(incident, news)
    for moment in news:
        structlog.get_logger().info(moment.reason, message=moment.message)
        announce(services.cluster, stored.raw, moment.reason, moment.message, warning=moment.reason in _WARNINGS)


def _measure(incident: Incident, news: list[Moment]) -> None:
    status, opened = incident.status, incident.metadata.creation_timestamp
    first_proposal = next((each for each in status.timeline if each.reason == "AwaitingApproval"), None)
    for moment in news if not status.attached_to else ():
        if moment == first_proposal and len(status.attempts) == 1:
            metrics.TIME_TO_PROPOSE.observe((moment.at - opened).total_seconds())
        elif moment.reason == "Resolved" and (recovered := recovered_at(status)):
            metrics.TIME_TO_RECOVER.observe((recovered - opened).total_seconds())


def _account_for_records(services: Services, incident: Incident, now: datetime) -> None:
    status, records = incident.status, records_of(incident)
    status.retained = [
        receipt(record)
        for record in records
        if receipt(record) in status.retained or services.memory.has_stored(record)
    ]
    if waiting := len(records) - len(status.retained):
        problem = services.memory.problem
        message = f"{waiting} records wait to be stored, and are retried" + (f": {problem}" if problem else "")
        set_condition(status, RETAINED, False, "Unavailable" if problem else "Pending", message, now)
    elif records:
        set_condition(status, RETAINED, True, "Stored", f"{len(records)} records are stored", now)
    else:
        set_condition(status, RETAINED, False, "NothingYet", "There is nothing to retain yet", now)
