"""While nothing of ours is running: does the workload recover, and did someone else make it so?"""

from twiceshy.controllers.incident.case import Case
from twiceshy.controllers.incident.proposing import withdraw
from twiceshy.decide import lifecycle, verification
from twiceshy.decide.options import fix_of
from twiceshy.decide.outside import OutsideChange, notice
from twiceshy.decide.similarity import same_fix
from twiceshy.evidence.objects import last_revert
from twiceshy.evidence.signals import settle_time
from twiceshy.model.incident import MAX_ATTEMPTS, Attempt
from twiceshy.model.remediation import Verdict
from twiceshy.model.signals import Progress, Reading, describe, overall
from twiceshy.workload.rollouts import rollout
from twiceshy.workload.snapshots import snapshot


async def observe(case: Case, readings: list[Reading]) -> bool:
    """Take in a reading. True if that moved the Incident to Watching or Resolved."""
    status, baseline = case.status, case.status.baseline
    change = notice(baseline, case.live) if baseline and len(status.attempts) < MAX_ATTEMPTS else None
    if change and await _is_our_revert(case):
        change = baseline = status.baseline = status.progress = None
    if change:
        return await _verify(case, change, readings)
    if baseline and baseline.seen:
        baseline.seen = status.progress = None  # they took it back
    if baseline and overall(readings) != "Unknown":
        baseline.signals = readings
    elif overall(readings) == "Unhealthy":
        status.baseline = case.baseline(readings)

    progress = status.progress or Progress(started_at=case.now, counts_from=case.now)
    status.progress = verification.count(progress, readings, [], case.now)
    enough = status.progress.healthy >= case.rules.settings.verification.samples
    if not (enough and lifecycle.has_recovered(status, readings)):
        return False
    await withdraw(case.services, status, case.current, "Recovered", "the signals recovered before it ran")
    message = f"The signals recovered, and no action is credited: {describe(readings, 'Healthy')}"
    # After a rollout, fresh pods can hide a fault for a while.
    if any(attempt.ran or not attempt.remediation for attempt in status.attempts):
        lifecycle.watch(status, "Recovered", f"{message}; watching that it holds", case.proof, case.now)
    else:
        lifecycle.enter(status, "Resolved", "Recovered", message, case.now)
    return True


async def _is_our_revert(case: Case) -> bool:
    """Another Incident's mitigation may have been taken back, or put back. That is nobody's try at a fix."""
    baseline, live = case.status.baseline, case.live
    if not baseline or baseline.seen == snapshot(live):
        return False
    reverted_at = await last_revert(case.services.cluster, live.namespace, live.target, case.now)
    return bool(reverted_at and reverted_at >= baseline.at)


async def _verify(case: Case, change: OutsideChange, readings: list[Reading]) -> bool:
    status, baseline, now = case.status, case.status.baseline, case.now
    settings = case.rules.settings.verification
    assert baseline
    if baseline.seen != snapshot(case.live) or not status.progress:
        baseline.seen, status.progress = snapshot(case.live), Progress(started_at=now)
        told = f"{change.by or 'Someone'} made {change.fix.name}: {'; '.join(change.described)}"
        lifecycle.note(status, "ChangeNoticed", told, now)
    rolled = rollout(case.live, baseline.at)
    progress = verification.follow_rollout(status.progress, rolled, settle_time(case.rules.signals), now)
    status.progress = progress = verification.count(progress, readings, baseline.signals, now)
    verdict = verification.verdict(progress, rolled, baseline.signals, settings, now)
    healthy = progress.healthy >= settings.samples
    if verdict is None or not (healthy or change.reached_pods):
        return False

    in_time = progress.counts_from and now <= progress.counts_from + settings.timeout + 2 * verification.calm(settings)
    attempt = _attempt(case, change, verdict, confounded=change.confounded or (healthy and not in_time))
    if healthy and not lifecycle.has_recovered(status, readings):
        attempt.outcome, attempt.message = "Inconclusive", "a signal that was breached is no longer in the policy"
    status.attempts = [*status.attempts, attempt]
    lifecycle.note(status, str(attempt.outcome), f"{attempt.action}, by {attempt.by}: {attempt.message}", now)
    if attempt.outcome != "Verified":
        status.baseline, status.progress = case.baseline(readings), None
        return False
    await withdraw(case.services, status, case.current, "Recovered", "someone else fixed it before this ran")
    status.action = attempt.action
    message = f"{attempt.action}, by {attempt.by or 'someone else'}, is verified; watching that it holds"
    lifecycle.watch(status, "Verified", message, case.proof, now)
    return True


def _attempt(case: Case, change: OutsideChange, verdict: Verdict, *, confounded: bool) -> Attempt:
    status = case.status
    assert status.baseline and status.situation and status.progress
    allowed = [fix_of(each.action) for each in case.rules.allowed.values()]
    name = next((fix.name for fix in allowed if same_fix(change.fix, fix)), None)
    return Attempt(
        number=len(status.attempts) + 1,
        action=name or change.fix.name,
        at=status.progress.started_at,
        outcome=verdict.outcome,
        reason=verdict.reason,
        message=verdict.message,
        ended_at=case.now,
        confounded=confounded,
        by=change.by,
        changes=change.described,
        fix=change.fix.model_copy(update={"name": name or change.fix.name}),
        target=case.live.target,
        situation=status.situation,
        release=status.baseline.release,
        left=snapshot(case.live),
        suggestion=None if name else change.entry,
    )
