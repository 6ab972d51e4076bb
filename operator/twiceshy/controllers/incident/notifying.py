"""Keep an Incident's receipts of notifications in status, and hand the rest to the notifier."""

import contextlib
from collections.abc import Iterator

from twiceshy.controllers.services import Services, clock
from twiceshy.decide.conditions import find, set_condition
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Remediation
from twiceshy.report.notices import notices_of
from twiceshy.report.notifier import Topic

NOTIFIED = "Notified"


@contextlib.contextmanager
def notifying(services: Services, incident: Incident, named: list[Remediation]) -> Iterator[None]:
    """Around the saving of status: nothing is told that was not stored."""
    meta, status, notifier = incident.metadata, incident.status, services.notifier
    topic = Topic(meta.namespace, meta.name, meta.uid)
    notices = notices_of(incident, named) if notifier.receivers else []
    if notifier.receivers:
        status.notified = notifier.receipts(topic, notices, status.notified)
    if failing := notifier.failing(topic):
        message = f"{', '.join(failing)} did not take a notification, which is retried"
        set_condition(status, NOTIFIED, False, "Undelivered", message, clock())
    elif find(status, NOTIFIED):
        status.conditions = [each for each in status.conditions if each.type != NOTIFIED]
    yield
    notifier.offer(topic, notices, status.notified)
