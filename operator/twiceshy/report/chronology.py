"""What happened to the service, in order: the change, the onset, the alert, each decision, and the recovery."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from twiceshy.actions.planner import kind_of
from twiceshy.api.alert_stages import stages_in
from twiceshy.api.base import cut
from twiceshy.api.incident import Attempt, Incident
from twiceshy.machine.attempts import healthy_at, recovered_at
from twiceshy.machine.reasons import Reason

_Entry = tuple[datetime, str]
_LENGTH = 64
_SHORT = 240
_AT_ONCE = timedelta(seconds=5)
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
        yield from _of_attempt(attempt, healthy_at(status, attempt))
    yield from (entry for reason, entry in told if reason != "Retried")
    at = recovered_at(status) if status.phase == "Resolved" else None
    if at and at not in (healthy_at(status, each) for each in status.attempts):
        along = f", along with {status.caused_by}" if status.caused_by and not status.attempts else ""
        yield at, f"The signals recovered{along}"
    if status.since and status.reason in (Reason.CLOSED_BY_HAND, Reason.ALERTS_RESOLVED):
        yield status.since, str(status.in_short)


def _of_attempt(it: Attempt, healthy_again_at: datetime | None) -> Iterator[_Entry]:
    changes, who = cut("; ".join(it.changes), _SHORT), it.by or ("An approver" if it.remediation else "Someone")
    plan = "replace every pod" if it.fix.type and kind_of(it.fix.type).only_rolls else changes
    yield it.at, f"twiceshy proposed {it.action}: {plan}" if it.remediation else f"{who} made a change: {changes}"
    yield from _of_its_approval(it, "The policy" if it.approval == "Automatic" else who)
    if healthy_again_at:
        yield healthy_again_at, "The signals were healthy again"
    if not it.ended_at:
        return
    if it.outcome == "Rejected":
        yield max(it.decided_at or it.ended_at, it.at), f"{who} rejected it: {it.message}"
    elif it.held:
        yield (
            it.ended_at,
            "The recovery had held" if it.teaches_nothing else f"{it.action} had held, and counts as the fix",
        )
    elif ending := _ENDINGS.get(str(it.outcome)):
        yield it.ended_at, f"{it.action} {ending}{', and was taken back' if it.reverted else ''}: {it.message}"


def _of_its_approval(it: Attempt, who: str) -> Iterator[_Entry]:
    if not it.approval or not (decided_at := it.decided_at or it.ran_at):
        return
    decided_at = max(decided_at, it.at)
    ran_at = max(it.ran_at, decided_at) if it.ran_at else None
    if it.in_git and ran_at:
        yield from [(decided_at, f"{who} {'merged' if it.pull_request else 'approved'} it")] * bool(it.decided_at)
        yield ran_at, "It reached the cluster through Git"
    elif ran_at and ran_at - decided_at < _AT_ONCE:
        yield decided_at, f"{who} approved it, and it was carried out"
    else:
        yield decided_at, f"{who} approved it"
        yield from [(ran_at, "It was carried out")] if ran_at else []
