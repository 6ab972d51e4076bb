"""Schedule readings, count them, and say what they prove."""

from datetime import datetime, timedelta

from twiceshy.model.base import format_duration
from twiceshy.model.policy import Verification
from twiceshy.model.remediation import Verdict
from twiceshy.model.signals import Progress, Reading, describe, named, overall
from twiceshy.workload.rollouts import Rollout


def calm(settings: Verification) -> timedelta:
    """How long a container must have been up to count as not restarting."""
    return settings.interval * settings.samples


def due_at(progress: Progress, settings: Verification) -> datetime:
    return progress.read_at + settings.interval if progress.read_at else progress.started_at


def count(progress: Progress, readings: list[Reading], baseline: list[Reading], now: datetime) -> Progress:
    """Take in one reading of every signal. It changes the counts only once readings count."""
    progress = progress.model_copy(update={"read_at": now, "readings": readings})
    if progress.counts_from and now >= progress.counts_from:
        state = overall(readings)
        progress.healthy = progress.healthy + 1 if state == "Healthy" else 0
        progress.unhealthy += state == "Unhealthy"
        progress.harmed = progress.harmed + 1 if _harm(readings, baseline) else 0
    return progress


def _harm(readings: list[Reading], baseline: list[Reading]) -> list[Reading]:
    return [each for each in readings if each.state == "Unhealthy" and each.name in named(baseline, "Healthy")]


def follow_rollout(progress: Progress, rollout: Rollout, settle: timedelta, now: datetime) -> Progress:
    if progress.counts_from:
        return progress
    if rollout.state == "Complete":
        return progress.model_copy(update={"counts_from": now + settle, "harmed": 0})
    # An image pull or a quota can fail for a moment, so it takes as many looks as any other verdict.
    stalled = rollout.state in ("CannotStart", "Refused")
    return progress.model_copy(update={"harmed": progress.harmed + 1 if stalled else 0})


def verdict(
    progress: Progress, rollout: Rollout, baseline: list[Reading], settings: Verification, now: datetime
) -> Verdict | None:
    """None while it is too early to say."""
    readings = progress.readings
    harm = _harm(readings, baseline)

    def failed(reason: str, message: str) -> Verdict:
        return Verdict(outcome="Failed", reason=reason, message=message, worse=bool(harm))

    if rollout.state == "CrashLooping":
        return failed("CrashLoop", rollout.detail)
    if progress.counts_from is None:
        late = now >= progress.started_at + settings.rollout_timeout
        if rollout.state == "Refused" and (late or rollout.is_final or progress.harmed >= settings.samples):
            return Verdict(outcome="Blocked", reason="PodsRefused", message=f"new pods are refused: {rollout.detail}")
        if progress.harmed >= settings.samples:
            return failed("PodsCannotStart", rollout.detail)
        if late:
            limit = format_duration(settings.rollout_timeout)
            return failed("RolloutTimeout", f"the rollout was not complete after {limit}: {rollout.detail}")
        return None

    if progress.harmed >= settings.samples:
        return failed("MadeWorse", f"what was healthy is now broken: {describe(harm, 'Unhealthy')}")
    if progress.healthy >= settings.samples:
        if not named(baseline, "Unhealthy"):
            message = "no signal was breached before, so healthy signals prove nothing; add one that shows the fault"
            return Verdict(outcome="Inconclusive", reason="NothingBreached", message=message)
        return Verdict(outcome="Verified", reason="Healthy", message=describe(readings, "Healthy"))
    # A healthy streak that began in time may finish.
    if now < progress.counts_from + settings.timeout or progress.healthy:
        return None
    if overall(readings) == "Unhealthy":
        after = format_duration(now - progress.started_at)
        return failed("StillBreached", f"after {after}, {describe(readings, 'Unhealthy')}")
    return Verdict(outcome="Inconclusive", reason="NoData", message=describe(readings, "Unknown"))


def watch_verdict(progress: Progress, settings: Verification, now: datetime) -> Verdict | None:
    """Verified means that the fix held. A blip is no relapse, but as many bad readings as prove a fix are."""
    readings, end = progress.readings, progress.started_at + settings.watch
    if progress.unhealthy >= settings.samples and overall(readings) == "Unhealthy":
        after = format_duration(now - progress.started_at)
        return Verdict(
            outcome="Relapsed", reason="BreachReturned", message=f"after {after}, {describe(readings, 'Unhealthy')}"
        )
    if now >= end and progress.healthy >= (settings.samples if progress.unhealthy else 1):
        return Verdict(outcome="Verified", reason="Held", message=describe(readings, "Healthy"))
    if now >= end + settings.timeout and overall(readings) == "Unknown":
        return Verdict(outcome="Inconclusive", reason="NoData", message=describe(readings, "Unknown"))
    return None
