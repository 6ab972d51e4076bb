"""An Incident's timeline. It is written for people, and nothing is decided from it."""

from datetime import datetime

from twiceshy.api.incident import IncidentStatus, Moment

_LENGTH = 64
# The moments that become Warning Events.
WARNINGS = (
    "Escalated",
    "Failed",
    "Relapsed",
    "Overturned",
    "Overwritten",
    "Inconclusive",
    "Blocked",
    "RequestRefused",
    "RevertUnverified",
    "ApprovalNotUsed",
)


def note(status: IncidentStatus, what: str, message: str, now: datetime) -> None:
    moments = [*status.timeline, Moment(at=now, reason=what, message=message)]
    status.timeline = moments if len(moments) <= _LENGTH else [moments[0], *moments[2:]]
