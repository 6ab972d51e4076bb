"""Errors that a person has said are expected. For as long as that lasts, they get no proposal and no page."""

from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from twiceshy.api import annotations
from twiceshy.api.base import digest
from twiceshy.api.commands import UNGUARDED
from twiceshy.api.incident import Expectation, Incident
from twiceshy.api.signals import Reading, alert_name, named
from twiceshy.machine.effects import IsGuarded, ReadExpectation, ReadIncident, Routine, Step
from twiceshy.machine.timeline import note

LONGEST = timedelta(days=30)
_TIME: TypeAdapter[datetime] = TypeAdapter(AwareDatetime)


def _alerts(incident: Incident) -> set[str]:
    return {alert_name(each.labels) for each in incident.spec.alerts or ()}


def breached(incident: Incident, readings: list[Reading]) -> set[str]:
    return set(named(readings, "Unhealthy")) or _alerts(incident)


def take(step: Step) -> Routine[None]:
    """Keep `status.expected` as the annotation says, also long after the Incident was closed."""
    meta, status = step.incident.metadata, step.incident.status
    value = meta.annotations.get(annotations.EXPECTED)
    if (mark := value and digest(value)) == status.requests.expected:
        return
    if status.expected and not value:
        note(status, "NotExpected", "A person took back that these errors are expected", step.now)
    status.requests.expected, status.expected = mark or None, None
    if not value:
        return
    seen = [status.was_breached, *(named(each.readings, "Unhealthy") for each in [status.progress] if each)]
    names = sorted({*(name for each in seen for name in each), *_alerts(step.incident)})
    until = _time(value)
    if not (yield from IsGuarded(annotations.EXPECTED)):
        problem = UNGUARDED
    elif not until or until > step.now + LONGEST:
        problem = f"it takes a time at most {LONGEST.days} days from now"
    elif not names or not step.incident.spec.target:
        problem = "the Incident has no workload with a breach or an alert, so twiceshy could not recognize these errors"
    else:
        by = meta.annotations.get(annotations.author(annotations.EXPECTED))
        status.expected = Expectation(namespace=meta.namespace, incident=meta.name, by=by, until=until, breached=names)
        note(status, "Expected", f"{by} expects a breach of {', '.join(names)} until {until:%d %b %H:%M %Z}", step.now)
        return
    note(status, "RequestRefused", f"{annotations.EXPECTED} is not honoured: {problem}", step.now)


def _time(text: str) -> datetime | None:
    try:
        return _TIME.validate_python(text).astimezone(UTC)
    except (ValidationError, OverflowError):
        return None


def for_own_breach(incident: Incident, readings: list[Reading]) -> Routine[Expectation | None]:
    names = breached(incident, readings)
    return (yield from ReadExpectation(names)) if names else None


def still_excuses(step: Step, readings: list[Reading]) -> Routine[bool]:
    excuse = step.incident.status.excused_by
    assert excuse
    closed = yield from ReadIncident(excuse.incident, excuse.namespace)
    if not closed or not closed.status.expected:
        return False
    excuse.until = closed.status.expected.until
    return excuse.covers(set(named(readings, "Unhealthy")), step.now)


def waiting_message(excuse: Expectation) -> str:
    return (
        f"Nothing is proposed until {excuse.until:%d %b %H:%M} UTC, because {excuse.by or 'a person'} closed "
        f"{excuse.namespace}/{excuse.incident} as expected. If another signal breaks before then, twiceshy goes on"
    )
