"""Whether an Incident needs a person, and how urgently."""

from typing import Literal

from twiceshy.api.base import digest
from twiceshy.api.incident import Incident
from twiceshy.machine.reasons import Reason

Level = Literal["info", "success", "warning", "failure"]

_CRITICAL = {"critical", "crit", "page", "emergency", "fatal", "disaster", "p0", "p1", "sev0", "sev1"}
_FOR_INFORMATION = {"info", "informational", "notice", "none"}


def level_of(incident: Incident) -> Level:
    """Its alerts' own severity. One that twiceshy does not know is a warning, and none at all is critical."""
    given = (incident.spec.severity, *(each.labels.get("severity") for each in incident.spec.alerts or ()))
    severities = {each.lower() for each in given if each}
    if not severities or severities & _CRITICAL:
        return "failure"
    return "info" if severities <= _FOR_INFORMATION else "warning"


def need_of(incident: Incident) -> str | None:
    """Names what a person is needed for, or gives None if nobody should be paged.

    It stays the same until the severity rises, or a fix was approved or made and the person may have stood down.
    """
    status, level = incident.status, level_of(incident)
    is_only_news = status.reason == Reason.OBSERVE_MODE or (not incident.spec.target and level != "failure")
    if level == "info" or is_only_news:
        return None
    tried = [each for each in status.attempts if each.outcome and (each.changed_workload or each.approval == "Person")]
    return digest([level, len(tried)], 6)


def is_told_elsewhere(incident: Incident) -> bool:
    """Whether another Incident does the telling, or a person has said that these errors are expected."""
    status = incident.status
    only_follows = status.caused_by and status.caused_by.incident and status.phase != "Escalated"
    return bool(status.attached_to or ((only_follows or status.excused_by) and not status.attempts))
