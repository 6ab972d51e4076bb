"""An Incident's attempts: how they are recorded, and what they teach."""

from datetime import datetime

from twiceshy.actions.planner import described, kind_of
from twiceshy.api.account import Approval
from twiceshy.api.incident import Attempt, IncidentStatus
from twiceshy.api.memory import Fix, LessonOutcome
from twiceshy.api.remediation import OPEN, Remediation, Verdict
from twiceshy.choose.similarity import same_fix
from twiceshy.machine.reasons import Reason, traits_of


def _approval(remediation: Remediation) -> Approval | None:
    status = remediation.status
    if status.phase == "Rejected" or not (status.decision or status.intent):
        return None
    return "Automatic" if status.decision and status.decision.automatic else "Person"


def _merger(remediation: Remediation) -> str | None:
    """The change may arrive before the merge is seen."""
    request = remediation.status.pull_request
    return request.by if request and request.state == "Merged" and remediation.spec.delivery == "Git" else None


def attempt_of(remediation: Remediation, revision: int = 0) -> Attempt:
    spec, status = remediation.spec, remediation.status
    assert status.origin
    is_only_suggested = spec.suggested_by and spec.confidence == "Guess"
    return Attempt(
        number=status.origin.attempt,
        action=spec.action,
        remediation=remediation.metadata.name,
        at=remediation.metadata.creation_timestamp,
        ran=status.intent is not None,
        ran_at=(status.intent.arrived_at or status.intent.at) if status.intent else None,
        decided_at=status.decision.at if status.decision else None,
        in_git=(spec.delivery == "Git" and status.intent is not None) or None,
        pull_request=status.pull_request.url if status.pull_request else None,
        approval=_approval(remediation),
        confidence=None if status.origin.requested or is_only_suggested else spec.confidence,
        suggested=bool(spec.suggested_by) or None,
        without_memory=spec.without_memory,
        swayed_by=status.origin.swayed_by,
        outcome=None if status.phase in OPEN else status.phase,
        reason=status.reason,
        message=status.message or "",
        ended_at=status.ended_at,
        confounded=bool(status.intent and status.intent.confounded),
        attribution=status.attribution,
        reverted=status.reverted,
        reverted_at=status.reverted_at,
        awaits_revert=status.awaits_revert,
        by=(status.decision.by if status.decision else None) or _merger(remediation),
        changes=described(spec),
        fix=status.origin.fix,
        instead=status.decision.instead if status.decision else None,
        target=spec.target,
        situation=status.origin.situation,
        release=status.origin.release,
        left=status.intent.expected if status.intent else None,
        revision=revision,
        new_errors=status.new_errors,
    )


def amend(attempt: Attempt, verdict: Verdict, now: datetime) -> None:
    """Record a later outcome, such as how the watch ended."""
    attempt.revision += 1
    attempt.verified_at = attempt.verified_at or (attempt.ended_at if attempt.outcome == "Verified" else None)
    attempt.held = verdict.reason == Reason.HELD
    attempt.outcome, attempt.reason, attempt.message = verdict.outcome, verdict.reason, verdict.message
    attempt.ended_at = now


def has_acted(status: IncidentStatus) -> bool:
    """Whether twiceshy or anyone else has changed the workload during the Incident."""
    return any(attempt.changed_workload for attempt in status.attempts)


def repeats_a_failure(status: IncidentStatus, fix: Fix) -> str | None:
    """Says so if the same change has just failed. Something that twiceshy cannot see must then have helped this one."""
    alike = (
        it for it in status.attempts if it.changed_workload and same_fix(it.fix, fix) and not kind_of(fix.type).is_step
    )
    if not any(each.reason == Reason.STILL_BREACHED for each in alike):
        return None
    return "the same change had just failed, so something else must have helped"


def watched_attempt(status: IncidentStatus) -> Attempt | None:
    """The fix that the watch is about. None after a recovery that nothing is credited with."""
    verified = (attempt for attempt in reversed(status.attempts) if attempt.outcome == "Verified")
    return next(verified, None) if (status.phase, status.reason) == ("Watching", Reason.VERIFIED) else None


def is_credited(status: IncidentStatus, attempt: Attempt) -> bool:
    """A person's word stands in for the rest of a watch."""
    return bool(status.credit and status.credit.fix and same_fix(attempt.fix, status.credit.fix))


def lesson_of(attempt: Attempt) -> LessonOutcome:
    if attempt.teaches_nothing or not traits_of(attempt.reason).teaches:
        return "Unproven"
    if attempt.outcome == "Verified":
        return "Worked" if attempt.held else "Watching"
    return attempt.outcome if attempt.outcome in ("Failed", "Relapsed", "Rejected") else "Unproven"


def may_go_further(attempt: Attempt) -> bool:
    return traits_of(attempt.reason).helped and kind_of(attempt.fix.type).is_step


def already_tried(status: IncidentStatus, fix: Fix) -> str | None:
    """Why this Incident does not propose it again. What ended without a lesson comes back with a retry."""
    for attempt in (each for each in reversed(status.attempts) if same_fix(each.fix, fix)):
        is_spent = attempt.outcome in ("Blocked", "Overwritten", "Inconclusive") and bool(attempt.remediation)
        is_excused = traits_of(attempt.reason).is_blameless or may_go_further(attempt)
        is_recent = attempt.number > status.requests.retried_after
        if lesson_of(attempt) in ("Failed", "Relapsed", "Rejected") or (is_spent and is_recent and not is_excused):
            return f"attempt {attempt.number} of this Incident ended {attempt.outcome}: {attempt.message}"
    return None


def unproven_fix(status: IncidentStatus) -> Attempt | None:
    """The last change, if a person closed the Incident before that had been verified and watched."""
    last = next((each for each in reversed(status.attempts) if each.changed_workload), None)
    if not last or status.reason != Reason.CLOSED_BY_HAND or last.reverted or last.held or last.coincidence:
        return None
    return last if last.outcome == "Verified" or last.reason == Reason.CLOSED_BY_HAND else None


def likely_fix(status: IncidentStatus) -> Attempt | None:
    """That change, if the signals recovered after it and nothing else is known to explain that."""
    last, at = unproven_fix(status), recovered_at(status)
    return last if last and at and at >= (last.ran_at or last.at) and not last.teaches_nothing else None


def overrule_rejections(status: IncidentStatus) -> None:
    """Memory must not warn against the very change with which the trouble ended."""
    last = likely_fix(status)
    for each in (it for it in status.attempts if last and it.outcome == "Rejected" and same_fix(last.fix, it.fix)):
        each.overruled, each.revision = True, each.revision + 1


def healthy_at(status: IncidentStatus, attempt: Attempt) -> datetime | None:
    """When the signals were healthy again, if it was verified. Earlier releases kept only the time of the verdict."""
    if attempt.attribution and attempt.attribution.recovery:
        return attempt.attribution.recovery.healthy_at
    verified_at = attempt.verified_at or (attempt.ended_at if attempt.outcome == "Verified" else None)
    measured = status.impact and status.impact.recovered_at
    return min(measured, verified_at) if measured and verified_at else verified_at


def recovered_at(status: IncidentStatus) -> datetime | None:
    """When the workload was healthy again for good, if it is."""
    if status.phase not in ("Resolved", "Watching"):
        return None
    lasted = (each for each in status.attempts if each.held or each.reason == Reason.RECURRED)
    fix = watched_attempt(status) or next(lasted, None) or unproven_fix(status)
    if at := (fix and healthy_at(status, fix)) or (status.impact and status.impact.recovered_at):
        return at
    if status.phase == "Resolved" and status.reason != Reason.RECOVERED:
        return None
    # Only a recovery that followed a change is watched.
    return status.progress.started_at if status.progress and has_acted(status) else status.since
