"""Take an Incident one step further."""

import copy
from datetime import datetime, timedelta

from twiceshy.cluster.api import ApiError
from twiceshy.controllers.incident import requests
from twiceshy.controllers.incident.attachment import follows_another
from twiceshy.controllers.incident.case import Case, open_case
from twiceshy.controllers.incident.git_revert import is_rolling_back
from twiceshy.controllers.incident.investigation import investigate
from twiceshy.controllers.incident.observing import observe
from twiceshy.controllers.incident.proposing import withdraw
from twiceshy.controllers.incident.watching import watch
from twiceshy.controllers.remediation.decision import DROPPED
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide import lifecycle
from twiceshy.decide.rules import MAX_SIGNALS
from twiceshy.model import annotations
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import IN_FLIGHT, Proof, Remediation, Verdict
from twiceshy.model.signals import Reading, named, overall

# With no workload or no rights there is no policy to give an interval.
_INTERVAL_WITHOUT_POLICY = timedelta(seconds=3)
_LOST = Verdict(
    outcome="Inconclusive",
    reason="Dropped",
    message="the Remediation was removed while it ran; its change may still be in place",
)


def follow_remediation(incident: Incident, current: Stored[Remediation] | None) -> None:
    """Bring the open attempt up to date, and go on from its outcome."""
    status = incident.status
    # A fix that is being watched can still fail, by harming others.
    is_failing = current and current.model.status.phase in ("Reverting", "Failed")
    watched = lifecycle.watched_attempt(status)
    attempt = next((each for each in status.attempts if each.outcome is None), None)
    if current and watched and is_failing and watched.remediation == current.model.metadata.name:
        attempt, watched.revision = watched, watched.revision + 1
    if not attempt:
        return
    now, proof, readings = clock(), Proof(), status.progress.readings if status.progress else []
    if current:
        remediation = current.model
        attempt = lifecycle.attempt_of(remediation).model_copy(update={"revision": attempt.revision})
        status.attempts[attempt.number - 1] = attempt
        if remediation.status.intent and remediation.status.progress:
            readings = remediation.status.progress.readings
            proof = Proof(
                signals=remediation.spec.verification.signals, settings=remediation.status.intent.verification
            )
    else:
        lifecycle.amend(attempt, _LOST if attempt.ran else DROPPED, now)
    if attempt.outcome:
        lifecycle.after(incident, attempt, proof, readings, now)
    elif current and (phase := current.model.status.phase) in IN_FLIGHT:
        lifecycle.enter(status, "Remediating", str(phase), f"{attempt.action}: {attempt.message}", now)
    elif current and status.phase == "AwaitingApproval" and status.reason != "Attached":
        lifecycle.await_approval(status, current.model, now)


async def step(
    services: Services, stored: Stored[Incident], current: Stored[Remediation] | None, *, nudged: bool
) -> None:
    """`nudged` means that a policy or another Incident has changed, which is worth a look ahead of time."""
    incident, status, now = stored.model, stored.model.status, clock()
    if status.phase is None:
        lifecycle.note(status, "Opened", incident.spec.summary, incident.metadata.creation_timestamp)
        lifecycle.investigate(status, "Gathering evidence", now)
    if status.phase == "Resolved" or incident.metadata.deletion_timestamp:
        return
    if current and current.model.status.phase in IN_FLIGHT:
        return
    if (note := incident.metadata.annotations.get(annotations.RESOLVED)) is not None:
        lifecycle.enter(status, "Resolved", "ClosedByHand", f"Closed by hand: {note}{_cut_short(incident)}", now)
    elif not incident.spec.target:
        message = "It names no spec.target, so there is nothing to act on; open an Incident with one, or close this one"
        lifecycle.escalate(status, "NoTarget", message, [], now)
    elif _is_due(services, incident, now, nudged=nudged):
        interval = await _look(services, stored, current)
        status.next_look = lifecycle.next_look(status, interval, clock())
        if status.phase == "AwaitingApproval" and status.next_look:
            services.quiet_until[incident.metadata.uid], status.next_look = status.next_look, None


def _cut_short(incident: Incident) -> str:
    attempt = lifecycle.watched_attempt(incident.status)
    if not attempt or annotations.FIXED_WITH in incident.metadata.annotations:
        return ""
    credit = f"{annotations.FIXED_WITH}={attempt.action}"
    return f". The watch had not ended, so {attempt.action} counts as a fix only if you annotate {credit}"


def next_look(services: Services, incident: Incident) -> datetime | None:
    """None means at once. While a proposal waits it is not in status, where each look would be a write."""
    waiting = incident.status.phase == "AwaitingApproval"
    return services.quiet_until.get(incident.metadata.uid) if waiting else incident.status.next_look


def _is_due(services: Services, incident: Incident, now: datetime, *, nudged: bool) -> bool:
    status, due = incident.status, next_look(services, incident)
    edited = incident.metadata.generation != status.observed_generation
    early = (nudged or edited) and (status.phase == "Escalated" or bool(status.attached_to))
    return early or requests.are_pending(incident) or not due or now >= due


async def _look(services: Services, stored: Stored[Incident], current: Stored[Remediation] | None) -> timedelta:
    """Returns the interval that applies."""
    status = stored.model.status
    try:
        case = await open_case(services, stored, current)
        if case and len(case.rules.signals) <= MAX_SIGNALS:
            before = status.model_copy(update={"baseline": copy.copy(status.baseline)})
            await _work_on(case)
            lifecycle.settle_down(before, status, case.rules.settings.verification.samples)
            settings = status.watched.settings if status.watched else None
            return (settings or case.rules.settings.verification).interval
        if case:
            reason, message = "TooManySignals", f"Its policies have more than {MAX_SIGNALS} signals in all; remove some"
        else:
            reason = "TargetMissing"
            message = (
                f"{stored.model.spec.target} does not exist in this namespace; create it, or open another Incident"
            )
    except ApiError as error:
        if not error.denied:
            raise
        reason, message = "Forbidden", f"The API server refused: {error}. Check the operator's rights (manifests/rbac)"
    await withdraw(services, status, current, "Stale", message)
    if attempt := lifecycle.watched_attempt(status):
        lifecycle.amend(attempt, Verdict(outcome="Inconclusive", reason=reason, message=message), clock())
    status.progress = status.baseline = None
    requests.dismiss(stored.model)
    lifecycle.escalate(status, reason, message, [], clock())
    return _INTERVAL_WITHOUT_POLICY


async def _work_on(case: Case) -> None:
    status = case.status
    if await follows_another(case):
        requests.dismiss(case.incident)
        return
    if status.phase == "Watching":
        await watch(case)
        return
    if requests.are_pending(case.incident):
        await requests.take_up(case)
    if await is_rolling_back(case):
        return
    readings = await case.read()
    if not await observe(case, readings) and _needs_investigating(case, readings):
        await investigate(case, readings)


def _needs_investigating(case: Case, readings: list[Reading]) -> bool:
    status, settings = case.status, case.rules.settings.verification
    if status.phase == "AwaitingApproval":
        return False
    if status.phase == "Escalated" and status.reason not in lifecycle.PASSING:
        broke = set(named(readings, "Unhealthy")) - set(status.known_breaches)
        theirs = status.baseline and status.baseline.seen
        return bool(broke) and not theirs and status.reason not in ("RevertFailed", lifecycle.AWAITING_REVERT)
    if lifecycle.has_recovered(status, readings):
        waiting = "The signals look healthy; waiting to see whether they stay so"
    elif overall(readings) == "Unknown" and lifecycle.just_rolled(status, settings.timeout, case.now):
        waiting = "Waiting for readings from the new pods"
    else:
        return True
    if status.phase == "Investigating":
        lifecycle.enter(status, "Investigating", "Waiting", waiting, case.now)
    return False
