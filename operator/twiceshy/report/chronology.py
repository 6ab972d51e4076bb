"""What happened to the service, in order: the change, the onset, the alert, each decision, and the recovery."""

from collections.abc import Iterator
from datetime import UTC, datetime

from twiceshy.actions.planner import kind_of
from twiceshy.api.alert_stages import stages_in
from twiceshy.api.base import cut
from twiceshy.api.incident import Attempt, Incident
from twiceshy.machine.attempts import healthy_at, recovered_at
from twiceshy.machine.reasons import Reason

_Entry = tuple[datetime, str]
_LENGTH = 64
_SHORT = 240
_YEAR_3000 = 32_503_680_000
# The moments of the operator's own timeline that are part of the story too.
_TOLD = {
    "Escalated": "twiceshy handed it to a person",
    "Retried": "It was taken up again",
    "ApprovalNotUsed": "An approval was not used",
    "Credited": "Afterwards",
    "Coincidence": "Afterwards",
    "TakenBack": "Afterwards",
}
_ENDINGS = {
    "Failed": "did not work",
    "Relapsed": "did not last",
    "Inconclusive": "could not be judged",
    "Overwritten": "was overwritten before it could be judged",
    "Withdrawn": "was withdrawn",
    "Blocked": "could not run",
}


def story_of(incident: Incident) -> list[str]:
    """The first line gives the date, and a later one gives it again when it changes."""
    entries = sorted(_entries(incident), key=lambda each: each[0].replace(microsecond=0))
    entries = entries if len(entries) <= _LENGTH else [*entries[:8], *entries[8 - _LENGTH :]]
    days = [None, *(at.date() for at, _ in entries)]
    return [
        f"{at:{'%H:%M:%S' if at.date() == day else '%Y-%m-%d %H:%M:%S UTC'}}: {text}"
        for (at, text), day in zip(entries, days, strict=False)
    ]


def _entries(incident: Incident) -> Iterator[_Entry]:
    meta, status = incident.metadata, incident.status
    for change in status.evidence.changes if status.evidence else ():
        if change.at and not change.after_onset:
            details = "; ".join(change.details) if change.differences is not None else ""
            it = change.commit
            who = (it and it.author) or change.by or "Someone"
            said = cut(f"{who} made a change, {change.what}: {details}".removesuffix(": "), _SHORT)
            yield change.at, f"{said}, in {it}{f' ({it.link})' * bool(it.link)}" if it else said
    if status.onset:
        yield status.onset, "The signals were healthy for the last time"
    if starts := [at for at, _ in stages_in(meta.annotations).values() if 0 < at < _YEAR_3000]:
        yield datetime.fromtimestamp(min(starts), UTC), "The first alert began to fire"
    yield meta.creation_timestamp, f"The Incident was opened: {cut(incident.spec.summary, _SHORT)}"
    told = [
        (it.reason, (it.at, f"{_TOLD[it.reason]}: {cut(it.message, _SHORT)}"))
        for it in status.timeline
        if it.reason in _TOLD
    ]
    # Within one second, this order holds.
    yield from (entry for reason, entry in told if reason == "Retried")
    for attempt in status.attempts:
        yield from _of_attempt(attempt)
    yield from (entry for reason, entry in told if reason != "Retried")
    if status.phase == "Resolved" and not any(each.held for each in status.attempts) and (at := recovered_at(status)):
        along = f", along with {status.caused_by}" if status.caused_by and not status.attempts else ""
        yield at, f"The signals recovered{along}"
    if status.since and status.reason in (Reason.CLOSED_BY_HAND, Reason.ALERTS_RESOLVED):
        yield status.since, str(status.message)


def _of_attempt(it: Attempt) -> Iterator[_Entry]:
    changes, who = cut("; ".join(it.changes), _SHORT), it.by or ("An approver" if it.remediation else "Someone")
    plan = "replace every pod" if it.fix.type and kind_of(it.fix.type).only_rolls else changes
    yield it.at, f"twiceshy proposed {it.action}: {plan}" if it.remediation else f"{who} made a change: {changes}"
    if it.ran_at:
        yield (
            max(it.ran_at, it.at),
            f"{'The policy' if it.approval == 'Automatic' else who} approved it, and it was carried out",
        )
    if verified_at := healthy_at(it):
        yield verified_at, "The signals were healthy again"
    if not it.ended_at:
        return
    if it.outcome == "Rejected":
        yield it.ended_at, f"{who} rejected it: {it.message}"
    elif it.held:
        yield (
            it.ended_at,
            "The recovery had held" if it.teaches_nothing else f"{it.action} had held, and counts as the fix",
        )
    elif ending := _ENDINGS.get(str(it.outcome)):
        yield it.ended_at, f"{it.action} {ending}{', and was taken back' if it.reverted else ''}: {it.message}"
