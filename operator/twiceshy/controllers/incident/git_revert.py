"""A change that came through Git and failed is taken back the same way, before the next proposal."""

from twiceshy.controllers.incident.case import Case
from twiceshy.controllers.stored import Stored
from twiceshy.decide import lifecycle
from twiceshy.decide.arrival import has_reached_pods, is_taken_back, newest_revision
from twiceshy.model.remediation import Remediation
from twiceshy.model.signals import READY, named
from twiceshy.workload.live import Live
from twiceshy.workload.rollouts import rollout

_ARRIVED = "RevertArrived"


async def is_rolling_back(case: Case) -> bool:
    status, current = case.status, case.current
    if not current or not (intent := current.model.status.intent):
        return False
    if status.reason == lifecycle.AWAITING_REVERT and await _has_arrived(current, case.live):
        current.model.status.reverted, current.model.status.awaits_revert = True, None
        await current.save()
        for attempt in status.attempts:
            if attempt.remediation == current.model.metadata.name:
                attempt.reverted, attempt.awaits_revert = True, None
        # Or the revert would be taken for someone's own try at a fix.
        status.baseline = status.progress = None
        lifecycle.enter(status, "Investigating", _ARRIVED, "The revert has arrived; waiting for its rollout", case.now)
    if status.reason != _ARRIVED or not status.since:
        return False
    # If its pods were not ready before, there is no healthy rollout to wait for.
    unfinished = ("Unseen", "Progressing") if READY in named(intent.baseline, "Healthy") else ("Unseen",)
    in_time = case.now < status.since + intent.verification.rollout_timeout
    if in_time and rollout(case.live, status.since).state in unfinished:
        return True
    lifecycle.investigate(status, "Looking for the next action", case.now)
    return False


async def _has_arrived(stored: Stored[Remediation], live: Live) -> bool:
    spec, status = stored.model.spec, stored.model.status
    if is_taken_back(spec, live):
        return has_reached_pods(spec, status.stale_revision, live)
    status.stale_revision = newest_revision(live)
    await stored.save()
    return False
