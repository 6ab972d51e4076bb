"""Move an Incident from phase to phase."""

from datetime import datetime, timedelta
from typing import get_args

from twiceshy.model.account import Approval
from twiceshy.model.commands import export_command
from twiceshy.model.incident import Attempt, Incident, IncidentStatus, Moment, Phase
from twiceshy.model.remediation import OPEN, Proof, Remediation, Verdict
from twiceshy.model.signals import Progress, Reading, named, overall

MAX_REPROPOSALS = 3
_TIMELINE_LENGTH = 64
_MAX_BACKOFF = timedelta(minutes=5)

# Escalations that may clear by themselves or by an edit elsewhere, so each look investigates again.
# After any other, a person has the Incident until they ask for a retry or another signal breaks.
PASSING = (
    "TargetMissing",
    "Forbidden",
    "NoPolicy",
    "TooManySignals",
    "ObserveMode",
    "OutsideCause",
    "NothingBreached",
    "SignalsUnreadable",
    "NoActionLeft",
    "AttemptLimit",
    "RateLimit",
)
AWAITING_REVERT = "AwaitingRevert"
_RETRY = "Annotate the Incident twiceshy.io/retry=<any new value> to go on"


def note(status: IncidentStatus, reason: str, message: str, now: datetime) -> None:
    moments = [*status.timeline, Moment(at=now, reason=reason, message=message)]
    status.timeline = moments if len(moments) <= _TIMELINE_LENGTH else [moments[0], *moments[2:]]


def enter(status: IncidentStatus, phase: Phase, reason: str, message: str, now: datetime) -> None:
    if (status.phase, status.reason) != (phase, reason):
        status.since = now
        note(status, phase, message, now)
    if phase != "Watching":
        status.watched = None
    status.phase, status.reason, status.message = phase, reason, message


def investigate(status: IncidentStatus, why: str, now: datetime) -> None:
    enter(status, "Investigating", "Gathering", why, now)
    status.next_look = None


def await_approval(status: IncidentStatus, proposal: Remediation, now: datetime) -> None:
    """Also when the proposal has come to wait for something else, such as a lock or the end of a pause."""
    message = f"Proposed {proposal.spec.action}; {proposal.status.message}"
    enter(status, "AwaitingApproval", str(proposal.status.reason), message, now)


def escalate(status: IncidentStatus, reason: str, message: str, readings: list[Reading], now: datetime) -> None:
    status.known_breaches = named(readings, "Unhealthy")
    enter(status, "Escalated", reason, message, now)


def watch(status: IncidentStatus, reason: str, message: str, proof: Proof, now: datetime) -> None:
    until = f", until {now + proof.settings.watch:%d %b %H:%M:%S} UTC" if proof.settings else ""
    enter(status, "Watching", reason, f"{message}{until}", now)
    status.watched, status.baseline, status.next_look = proof, None, None
    status.progress = Progress(started_at=now, counts_from=now)


def was_breached(status: IncidentStatus) -> list[str]:
    return named(status.situation.signals, "Unhealthy") if status.situation else []


def has_recovered(status: IncidentStatus, readings: list[Reading]) -> bool:
    """A signal that was taken out of the policy has not recovered."""
    breached = set(was_breached(status))
    return bool(breached) and overall(readings) == "Healthy" and breached <= set(named(readings, "Healthy"))


def just_rolled(status: IncidentStatus, patience: timedelta, now: datetime) -> bool:
    last = status.attempts[-1] if status.attempts else None
    return bool(last and last.ran and last.ended_at and now < last.ended_at + patience)


def next_look(status: IncidentStatus, interval: timedelta, now: datetime) -> datetime | None:
    """None means at once."""
    if status.phase == "Investigating" and status.reason == "Gathering":
        return None
    recovering = status.progress and status.progress.healthy and was_breached(status)
    verifying = status.baseline and status.baseline.seen
    if (
        status.phase == "Escalated"
        and status.since
        and not (recovering or verifying or status.reason == AWAITING_REVERT)
    ):
        interval = max(interval, min((now - status.since) / 4, _MAX_BACKOFF))
    return now + interval


def _approval(remediation: Remediation) -> Approval | None:
    status = remediation.status
    if status.phase == "Rejected" or not (status.decision or status.intent):
        return None
    return "Automatic" if status.decision and status.decision.automatic else "Person"


def attempt_of(remediation: Remediation) -> Attempt:
    spec, status = remediation.spec, remediation.status
    assert status.origin
    return Attempt(
        number=status.origin.attempt,
        action=spec.action,
        remediation=remediation.metadata.name,
        at=remediation.metadata.creation_timestamp,
        ran=status.intent is not None,
        ran_at=status.intent.at if status.intent else None,
        approval=_approval(remediation),
        without_memory=spec.without_memory,
        swayed_by=status.origin.swayed_by,
        outcome=None if status.phase in OPEN else status.phase,
        reason=status.reason,
        message=status.message or "",
        ended_at=status.ended_at,
        confounded=bool(status.intent and status.intent.confounded),
        reverted=status.reverted,
        awaits_revert=status.awaits_revert,
        by=status.decision.by if status.decision else None,
        changes=[str(change) for change in spec.changes] if spec.type != "Restart" else ["every pod was replaced"],
        fix=status.origin.fix,
        instead=status.decision.instead if status.decision else None,
        target=spec.target,
        situation=status.origin.situation,
        release=status.origin.release,
        left=status.intent.expected if status.intent else None,
    )


def amend(attempt: Attempt, verdict: Verdict, now: datetime) -> None:
    """Record how the watch ended."""
    attempt.revision += 1
    attempt.held = verdict.outcome == "Verified"
    attempt.outcome, attempt.reason, attempt.message = verdict.outcome, verdict.reason, verdict.message
    attempt.ended_at = now


def disprove(status: IncidentStatus, verdict: Verdict, now: datetime) -> None:
    """The fix of a resolved Incident turned out not to last. It stays resolved: the later Incident has the work."""
    for attempt in status.attempts:
        if attempt.held:
            amend(attempt, verdict, now)
    status.reason, status.message = "Relapsed", f"{status.action} did not last: {verdict.message}"
    note(status, "Relapsed", status.message, now)


def after(incident: Incident, attempt: Attempt, proof: Proof, readings: list[Reading], now: datetime) -> None:
    """Go on from an attempt's outcome. The readings are the latest."""
    status = incident.status
    told = f"{attempt.action} ended {attempt.outcome}: {attempt.message}"
    note(status, str(attempt.outcome), told, now)
    if attempt.ran:
        status.baseline = status.progress = None
    since_retry = status.attempts[status.requests.retried_after :]

    if attempt.reverted is False:
        escalate(status, "RevertFailed", f"THE REVERT FAILED; restore the workload by hand. {told}", readings, now)
    elif attempt.awaits_revert:
        command = export_command(incident.metadata.namespace, str(attempt.remediation))
        how = f"Merge the reverse patch that `{command}` now gives"
        escalate(status, AWAITING_REVERT, f"{how}. {told}", readings, now)
    elif attempt.outcome == "Verified":
        watch(status, "Verified", f"{attempt.action} is verified; watching that it holds", proof, now)
    elif attempt.outcome in ("Failed", "Relapsed", "Rejected"):
        if attempt.instead:
            status.requests.action = attempt.instead.name
        investigate(status, "Looking for the next action", now)
    elif attempt.reason == "Stale" and sum(each.reason == "Stale" for each in since_retry) > MAX_REPROPOSALS:
        escalate(status, "KeepsChanging", f"Plans keep going stale. {told}. {_RETRY}", readings, now)
    elif attempt.reason in ("Stale", "NotInPolicy", "ObserveMode", "AttemptLimit", "RateLimit", "Superseded"):
        investigate(status, "Planning afresh", now)
    elif attempt.reason != "ClosedByHand":
        reason = attempt.reason if attempt.outcome in ("Withdrawn", "Blocked") else attempt.outcome
        escalate(status, str(reason), f"{told}. {_RETRY}", readings, now)


def watched_attempt(status: IncidentStatus) -> Attempt | None:
    """The fix that the watch is about. None after a recovery that nothing is credited with."""
    verified = (attempt for attempt in reversed(status.attempts) if attempt.outcome == "Verified")
    return next(verified, None) if (status.phase, status.reason) == ("Watching", "Verified") else None


def recovered_at(status: IncidentStatus) -> datetime | None:
    """When the recovery began that resolved the Incident. None if it was closed in another way."""
    if status.phase != "Resolved" or status.reason not in ("Fixed", "Recovered", "Relapsed"):
        return None
    return status.progress.started_at if status.progress and _was_watched(status) else status.since


def _was_watched(status: IncidentStatus) -> bool:
    phases = [moment.reason for moment in status.timeline if moment.reason in get_args(Phase)]
    return phases[-2:] == ["Watching", "Resolved"]


def settle_down(before: IncidentStatus, status: IncidentStatus, samples: int) -> None:
    """While a proposal waits, readings that only say the same again are not kept, so that nothing is written."""

    def gist(it: IncidentStatus) -> object:
        progress, theirs = it.progress, it.baseline and it.baseline.seen
        if not progress:
            return None
        # Bad readings count only against someone else's change.
        counts = (progress.healthy, progress.unhealthy, progress.harmed) if theirs else (progress.healthy,)
        readings = [(each.name, each.state) for each in progress.readings]
        return theirs, readings, progress.started_at, progress.counts_from, [min(each, samples) for each in counts]

    if before.phase == status.phase == "AwaitingApproval" and gist(before) == gist(status):
        status.progress = before.progress
        if status.baseline and before.baseline and status.baseline.at == before.baseline.at:
            status.baseline = before.baseline
