"""Take a change back. It needs no policy, and restores only fields that still hold what we wrote."""

from datetime import datetime, timedelta

from twiceshy.cluster.api import ApiError
from twiceshy.controllers.remediation.phases import enter
from twiceshy.controllers.remediation.target import free_rollout, read_target, target_gone
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.execute import applier, holds
from twiceshy.model.remediation import Remediation, Verdict
from twiceshy.model.signals import READY, Progress, named
from twiceshy.workload.fields import GoneError
from twiceshy.workload.rollouts import rollout
from twiceshy.workload.stuck_pods import blocking_pod

_POLL = timedelta(seconds=2)


async def begin(services: Services, stored: Stored[Remediation], verdict: Verdict) -> datetime | None:
    status = stored.model.status
    status.verdict = verdict
    status.progress = Progress(started_at=clock(), readings=status.progress.readings if status.progress else [])
    await enter(services, stored, "Reverting", verdict.reason, f"taking the change back: {verdict.message}")
    return await step(services, stored)


async def step(services: Services, stored: Stored[Remediation]) -> datetime | None:
    status = stored.model.status
    assert status.verdict and status.intent
    verdict, problem = status.verdict, None
    try:
        if not await _restore(services, stored.model):
            await stored.save()
            return clock() + min(status.intent.verification.interval, _POLL)
    except (GoneError, TimeoutError) as error:
        problem = str(error)
    except ApiError as error:
        if not error.denied:
            raise
        problem = f"the API server refused: {error}"
    status.reverted = problem is None
    if problem:
        wanted = "; ".join(f"{each.kind} {each.name} {each.path[-1]}={each.from_}" for each in status.intent.changes)
        message = f"{verdict.message}. The revert failed: {problem}. It should hold: {wanted}"
        await enter(services, stored, verdict.outcome, "RevertFailed", message)
    else:
        await enter(services, stored, verdict.outcome, verdict.reason, verdict.message)
    return None


async def _restore(services: Services, remediation: Remediation) -> bool:
    """True when it is done."""
    intent, progress = remediation.status.intent, remediation.status.progress
    assert intent and progress
    if not (live := await read_target(services, remediation)):
        raise GoneError(target_gone(remediation).message)
    late = clock() >= progress.started_at + intent.verification.rollout_timeout
    if restorations := applier.restorations(live, intent.changes):
        if late and progress.read_at:
            raise TimeoutError("something keeps writing the change again")
        await applier.apply(services.cluster, live, restorations)
        progress.read_at = clock()
        return False
    await applier.hand_over(services.cluster, live, intent.changes)
    await holds.lift(services.cluster, remediation)

    if remediation.spec.type != "Scale" and (
        refusal := await free_rollout(services, live, progress.started_at, intent.verification)
    ):
        raise GoneError(refusal)
    rolled = rollout(live, progress.started_at)
    if READY not in named(intent.baseline, "Healthy"):
        # Its pods were not ready before, so there is no healthy rollout to wait for.
        return late or (rolled.state != "Unseen" and not blocking_pod(live))
    if rolled.state != "Complete" and late:
        raise TimeoutError(f"the old values are back, but {rolled.detail}")
    return rolled.state == "Complete"
