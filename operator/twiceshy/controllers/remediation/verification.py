"""Follow the rollout, take readings, and act on the verdict."""

from datetime import datetime

from twiceshy.cluster.api import ApiError
from twiceshy.controllers.remediation import revert
from twiceshy.controllers.remediation.consumers import is_harm_suspected, look_for_harm
from twiceshy.controllers.remediation.overwriting import overwritten
from twiceshy.controllers.remediation.phases import end, enter
from twiceshy.controllers.remediation.target import free_rollout, read_target, target_gone
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide import reversal, verification
from twiceshy.evidence.signals import read_signals, settle_time
from twiceshy.model import annotations
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Remediation, Verdict
from twiceshy.model.signals import Progress, describe
from twiceshy.workload.rollouts import Rollout, rollout
from twiceshy.workload.snapshots import autoscaled, drift, interference


async def step(services: Services, stored: Stored[Remediation], incident: Incident | None) -> datetime | None:
    spec, status = stored.model.spec, stored.model.status
    assert status.intent and status.progress
    settings = status.intent.verification
    if incident and annotations.RESOLVED in incident.metadata.annotations and not spec.reverts:
        verdict: Verdict | None = _inconclusive("ClosedByHand", "the Incident was closed by hand")
    elif clock() < verification.due_at(status.progress, settings):
        return verification.due_at(status.progress, settings)
    else:
        try:
            verdict = await _look(services, stored)
        except ApiError as error:
            if not error.denied:
                raise
            verdict = _inconclusive("Forbidden", f"the workload cannot be read: {error}")
    if verdict is None:
        return verification.due_at(status.progress, settings)
    return await conclude(services, stored, verdict)


async def conclude(services: Services, stored: Stored[Remediation], verdict: Verdict) -> datetime | None:
    """End with the verdict, or first take the change back."""
    spec, status = stored.model.spec, stored.model.status
    assert status.intent
    takes_back = spec.reverts or (spec.type != "Restart" and (spec.type != "RolloutUndo" or verdict.worse))
    if verdict.outcome in ("Failed", "Blocked") and takes_back and not status.intent.keep_on_failure:
        if spec.delivery == "Direct":
            return await revert.begin(services, stored, verdict)
        # Nothing of ours can take it back. It ends all the same, so that the lesson does not wait for a merge.
        status.awaits_revert = True
    await end(services, stored, verdict)
    return None


def _inconclusive(reason: str, why: str) -> Verdict:
    return Verdict(outcome="Inconclusive", reason=reason, message=f"{why}; the change is kept")


async def _look(services: Services, stored: Stored[Remediation]) -> Verdict | None:
    status, signals = stored.model.status, stored.model.spec.verification.signals
    intent = status.intent
    assert intent and status.progress
    now, settings = clock(), intent.verification
    if not (live := await read_target(services, stored.model)):
        return target_gone(stored.model)
    if drifts := interference(intent.expected, live, intent.at, scaled=stored.model.spec.type == "Scale"):
        return await overwritten(services, stored.model, live, drifts)
    may_delete_pods = stored.model.spec.type != "Scale" and stored.model.spec.delivery == "Direct"
    if may_delete_pods and (refusal := await free_rollout(services, live, intent.at, settings)):
        return _inconclusive("RolloutStuck", refusal)

    # Pods that the autoscaler added may be what heals it.
    intent.confounded |= stored.model.spec.type != "Scale" and autoscaled(intent.expected, live) > 0
    rolled = rollout(live, intent.at)
    readings = await read_signals(services.prometheus, live, signals, verification.calm(settings), now)
    progress = verification.follow_rollout(status.progress, rolled, settle_time(signals), now)
    status.progress = verification.count(progress, readings, intent.baseline, now)
    verdict = verification.verdict(status.progress, rolled, intent.baseline, settings, now)
    if verdict and stored.model.spec.reverts:
        verdict = reversal.judge(verdict, readings, intent.baseline)
    if harmed := await look_for_harm(services, stored.model):
        return harmed
    if verdict is None or (verdict.outcome == "Verified" and is_harm_suspected(stored.model)):
        await enter(services, stored, "Verifying", *_stage(status.progress, rolled, settings.samples, now))
        return None
    if verdict.reason in ("StillBreached", "MadeWorse") and autoscaled(intent.expected, live) < 0:
        return await overwritten(services, stored.model, live, drift(intent.expected, live, intent.at))
    if verdict.outcome == "Inconclusive":
        return _inconclusive(verdict.reason, verdict.message)
    return verdict


def _stage(progress: Progress, rolled: Rollout, samples: int, now: datetime) -> tuple[str, str]:
    if not progress.counts_from:
        return "RollingOut", f"waiting for the rollout: {rolled.detail}"
    if now < progress.counts_from:
        return "Settling", f"readings count from {progress.counts_from:%H:%M:%S} UTC, when they hold no older data"
    trouble = describe(progress.readings, "Unhealthy") or describe(progress.readings, "Unknown")
    return "Reading", f"{progress.healthy} of {samples} healthy readings in a row; {trouble}".removesuffix("; ")
