"""Count readings and say what they prove, for twiceshy's own change, a person's, and one that came through Git."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean, median_low

from twiceshy.api.base import format_duration
from twiceshy.api.policy import Verification
from twiceshy.api.remediation import Proof, Verdict
from twiceshy.api.signals import HISTORY, READY, Progress, Reading, Sample, describe, named, overall
from twiceshy.diagnose.readings import falls_steadily
from twiceshy.machine.reasons import Reason
from twiceshy.machine.worsening import worse_signals
from twiceshy.state.rollouts import Rollout

# Shares of the gap that a signal had before the change.
_CLEARLY_BETTER = 0.8
_CLEARLY_WORSE = 1.2
_WIDEST_SHARE = 1e6

_UNSTEADY = "the signals keep going in and out of their healthy range"


@dataclass(frozen=True)
class Standard:
    """What a change is judged by."""

    # The readings just before it.
    baseline: list[Reading]
    settings: Verification
    added_signals: list[str] | None = None
    # For a revert, a breach that is not known to be older counts as harm.
    is_revert: bool = False

    def decisive(self, readings: list[Reading]) -> list[Reading]:
        """Those that can fail it. Anyone who may edit an Incident can add a signal that never recovers."""
        added = self.added_signals or ()
        if not added or set(named(self.baseline, "Unhealthy")) <= set(added):
            return readings
        return [each for each in readings if each.name not in added]


@dataclass(frozen=True)
class Observation:
    at: datetime
    readings: list[Reading]
    rollout: Rollout
    settle: timedelta = timedelta(0)
    # True while the change cannot have had any effect.
    is_untouched: bool = False
    # None if they could not be read.
    alerts: list[Reading] | None = None
    # The signals that count only once they have settled, however bad they seem.
    warming_up: frozenset[str] = frozenset()


def due_at(progress: Progress, settings: Verification) -> datetime:
    return progress.read_at + settings.interval if progress.read_at else progress.started_at


def count(progress: Progress, readings: list[Reading], now: datetime, decisive: list[Reading] | None = None) -> bool:
    """Take in one reading of every signal. True if it counts."""
    progress.read_at, progress.readings = now, readings
    if not progress.counts_from or now < progress.counts_from:
        return False
    if any(each.unanswered for each in readings):
        # An outage of Prometheus is waited out, for as long as any other doubt.
        progress.healthy = 0
        return False
    state = overall(decisive or readings)
    progress.healthy = progress.healthy + 1 if overall(readings) == "Healthy" else 0
    progress.unhealthy += state == "Unhealthy"
    progress.unread += state == "Unknown"
    progress.counted += 1
    return True


def count_blips(progress: Progress, readings: list[Reading], samples: int) -> None:
    """Call it before `count`. `ready` has no blips, since it already makes allowances for pods that come and go."""
    before = dict.fromkeys(named(progress.readings, "Healthy"), 0) | (progress.blips or {})
    open_ = (each for each in readings if each.name in before and each.name != READY and each.state != "Healthy")
    counts = {each.name: before[each.name] + (each.state == "Unhealthy") for each in open_}
    progress.blips = {name: number for name, number in counts.items() if number < samples} or None


def is_only_a_blip(progress: Progress | None) -> bool:
    """Whether each breach of the last readings began under twiceshy's eyes, and has not lasted yet."""
    breached = named(progress.readings, "Unhealthy") if progress else []
    return bool(progress and breached and set(breached) <= set(progress.blips or ()))


def gaps_left(readings: list[Reading], baseline: list[Reading]) -> dict[str, float]:
    """Of each signal that was breached and can be read: the share of its gap that is left."""
    before = {each.name: each.gap for each in baseline if each.state == "Unhealthy"}

    def share(reading: Reading) -> float:
        gap = before[reading.name]
        if reading.state == "Healthy":
            return 0
        return min(round(reading.gap / gap, 4), _WIDEST_SHARE) or 0.0001 if gap and reading.gap else 1

    return {each.name: share(each) for each in readings if each.name in before and each.state != "Unknown"}


def has_stalled(progress: Progress, rollout: Rollout, settings: Verification, now: datetime) -> bool:
    """Whether the rollout has gone `rolloutTimeout` without gaining a ready pod."""
    if rollout.ready > (progress.ready_pods or 0):
        progress.ready_pods, progress.advanced_at = rollout.ready, now
    if rollout.state == "Waiting":
        progress.advanced_at = now
    return now >= (progress.advanced_at or progress.started_at) + settings.rollout_timeout


def verify(progress: Progress, standard: Standard, observed: Observation) -> Verdict | None:
    """None while it is too early to say."""
    rollout, decisive = observed.rollout, standard.decisive(observed.readings)
    harm = [each for each in decisive if each.state == "Unhealthy" and each.name in named(standard.baseline, "Healthy")]
    new_alerts = _new_alerts(progress, observed, standard.settings)
    if not progress.counts_from and rollout.state == "Complete":
        progress.counts_from, progress.harmed = observed.at + observed.settle, 0
    is_late = bool(progress.counts_from and observed.at >= progress.counts_from + standard.settings.timeout)
    firing = [each for each in new_alerts if each.alert == "Firing"]
    harm += [each for each in firing if each.name not in (progress.early_alerts or ())]
    if count(progress, observed.readings, observed.at, decisive):
        progress.harmed = progress.harmed + 1 if harm else 0
        sample = Sample(at=observed.at, state=overall(decisive), left=gaps_left(decisive, standard.baseline))
        progress.history = [*progress.history[1 - HISTORY :], sample]
    if observed.is_untouched:
        progress.untouched_at = observed.at
    worse = _worse(progress, standard, observed)

    if rollout.state == "CrashLooping":
        verdict: Verdict | None = Reason.CRASH_LOOP.verdict(rollout.detail)
    elif not progress.counts_from:
        verdict = _of_the_rollout(progress, standard.settings, observed)
    elif progress.harmed >= standard.settings.samples:
        verdict = Reason.MADE_IT_WORSE.verdict(f"what was healthy is now broken: {describe(harm, 'Unhealthy')}")
    elif worse:
        verdict = Reason.MADE_IT_WORSE.verdict(f"it made things worse: {worse}")
    elif progress.healthy >= standard.settings.samples and not harm and (is_late or not new_alerts):
        if firing:
            progress.coincidence = f"{firing[0]} since its rollout, which may be its doing or the fault's"
        verdict = _of_health(progress, standard)
    # A healthy streak that began in time may finish.
    elif is_late and not progress.healthy:
        verdict = _at_timeout(progress, standard, observed)
    else:
        return None
    if verdict and verdict.outcome == "Failed":
        verdict.worse = bool(harm or worse)
    return verdict


def _new_alerts(progress: Progress, observed: Observation, settings: Verification) -> list[Reading]:
    """A pending one only delays the verdict, because any rollout makes stock alerts pending for a while."""
    if observed.alerts is None:
        return []
    if progress.old_alerts is None:
        progress.old_alerts = [each.name for each in observed.alerts]
    new = [each for each in observed.alerts if each.name not in progress.old_alerts]
    # Rules are evaluated a little after the pods have changed.
    if not progress.counts_from or observed.at < progress.counts_from - max(
        observed.settle - settings.calm, timedelta(0)
    ):
        progress.early_alerts = [each.name for each in new] or None
    return new


def _worse(progress: Progress, standard: Standard, observed: Observation) -> str:
    if not progress.counts_from:
        return ""
    is_settled, decisive = observed.at >= progress.counts_from, standard.decisive(observed.readings)
    readings = [each for each in decisive if is_settled or each.name not in observed.warming_up]
    found = worse_signals(progress, standard.baseline, readings, observed.settle, standard.settings.samples)
    return "; ".join(
        f"{now.name} went from {now.shown(before.value)} to {now.shown(now.value)}" for before, now in found
    )


def _of_the_rollout(progress: Progress, settings: Verification, observed: Observation) -> Verdict | None:
    rollout = observed.rollout
    # An image pull or a quota can fail for a moment, so it takes as many readings as any other verdict.
    progress.harmed = progress.harmed + 1 if rollout.state in ("CannotStart", "Refused") else 0
    is_lasting, is_late = progress.harmed >= settings.samples, has_stalled(progress, rollout, settings, observed.at)
    if rollout.state == "Refused" and (is_late or is_lasting or rollout.is_final):
        return Reason.PODS_REFUSED.verdict(f"new pods are refused: {rollout.detail}")
    if is_lasting:
        return Reason.PODS_CANNOT_START.verdict(rollout.detail)
    if rollout.state == "Waiting" and observed.at >= progress.started_at + rollout.patience:
        return Reason.ROLLOUT_STUCK.verdict(f"after {format_duration(rollout.patience)}, {rollout.detail}")
    if is_late:
        limit = format_duration(settings.rollout_timeout)
        return Reason.ROLLOUT_TIMEOUT.verdict(f"the rollout gained no ready pod in {limit}: {rollout.detail}")
    return None


def _of_health(progress: Progress, standard: Standard) -> Verdict:
    if not named(standard.baseline, "Unhealthy"):
        return Reason.NOTHING_BREACHED.verdict("no signal was breached before, so healthy signals prove nothing")
    return Reason.HEALTHY.verdict(describe(progress.readings, "Healthy"))


def _at_timeout(progress: Progress, standard: Standard, observed: Observation) -> Verdict | None:
    assert progress.counts_from
    settings, readings, decisive = standard.settings, observed.readings, standard.decisive(observed.readings)
    if progress.unread * 2 > progress.counted:
        return _mostly_unread(progress)
    known = [each for each in progress.history if each.state != "Unknown"]
    recent, enough = known[-settings.samples :], min(settings.samples, HISTORY)
    states, now = {each.state for each in recent}, overall(decisive)
    if now == "Healthy" and states == {"Healthy"} and len(recent) >= enough:
        return _of_added_signals(readings)

    # Only what was breached before has a gap to close.
    is_tracked = set(named(decisive, "Unhealthy")) <= set(named(standard.baseline, "Unhealthy"))
    window = [each for each in known if each.at >= observed.at - settings.timeout or each in known[-3:]]
    is_improving = is_tracked and now == "Unhealthy" and all(map(_is_on_its_way, _by_signal(window)))
    # A signal that has only just broken may be a blip, beside which the others cannot be judged.
    is_plain = now == "Unhealthy" and states == {"Unhealthy"} and not progress.harmed
    if observed.at < progress.counts_from + settings.longest_wait and (
        is_improving or not is_plain or len(recent) < enough
    ):
        return None

    trouble = f"after {format_duration(observed.at - progress.started_at)}, {describe(readings, 'Unhealthy')}"
    means = [fmean(each) for each in _by_signal(recent)]
    if is_improving:
        return Reason.STILL_IMPROVING.verdict(f"it is still getting better, but {trouble}")
    if now == "Unknown":
        return Reason.NO_DATA.verdict(describe(readings, "Unknown"))
    if not standard.is_revert and not {*named(decisive, "Unhealthy")} <= {
        each.name for each in standard.baseline if each.state != "Unknown"
    }:
        return Reason.NO_DATA.verdict(
            f"it could not be read before the change, so nobody can say if it helped: {trouble}"
        )
    if not is_plain:
        return Reason.UNSTEADY.verdict(_UNSTEADY)
    if is_tracked and means and min(means) <= _CLEARLY_BETTER and max(means) < _CLEARLY_WORSE:
        return Reason.IMPROVED.verdict(f"it is clearly better, but {trouble}")
    return Reason.STILL_BREACHED.verdict(trouble)


def _by_signal(samples: list[Sample]) -> list[list[float]]:
    names = samples[-1].left if samples else {}
    return [[each.left[name] for each in samples if name in each.left] for name in names] or [[1]]


def _is_on_its_way(shares: list[float]) -> bool:
    """Whether the signal is getting better, or is healthy but for a blip."""
    return not median_low(shares[-3:]) or not shares[-1] or falls_steadily(shares if shares[2:] else [1, *shares])


def _mostly_unread(progress: Progress) -> Verdict:
    why = describe(progress.readings, "Unknown")
    return Reason.NO_DATA.verdict(why or f"{progress.unread} of {progress.counted} readings had no data")


def _of_added_signals(readings: list[Reading]) -> Verdict:
    trouble = describe(readings, "Unhealthy") or describe(readings, "Unknown")
    return Reason.ADDED_SIGNAL_BREACHED.verdict(
        f"the policy's signals are healthy, but not the Incident's own: {trouble}"
    )


def watch(
    progress: Progress, proof: Proof, before: list[Reading], readings: list[Reading], now: datetime
) -> Verdict | None:
    """Whether a verified fix holds. `before` are the readings of the fault."""
    settings = proof.settings
    assert settings
    decisive = Standard(before, settings, proof.added_signals).decisive(readings)
    count(progress, readings, now, decisive)
    if not progress.counts_from or now < progress.counts_from:
        return None
    state, end = overall(decisive), progress.counts_from + settings.watch
    progress.harmed = progress.harmed + 1 if state == "Unhealthy" else 0
    if progress.harmed >= settings.samples:
        after = format_duration(now - progress.started_at)
        return Reason.BREACH_RETURNED.verdict(f"after {after}, {describe(readings, 'Unhealthy')}")
    if now < end:
        return None
    is_unread = progress.unread * 2 > progress.counted
    if not is_unread and progress.healthy >= (settings.samples if progress.unhealthy else 1):
        return Reason.HELD.verdict(describe(readings, "Healthy"))
    if now < end + (settings.longest_wait if any(each.unanswered for each in readings) else settings.timeout):
        return None
    if is_unread or state == "Unknown":
        return _mostly_unread(progress)
    if state == "Healthy" and not progress.healthy:
        return _of_added_signals(readings)
    return Reason.UNSTEADY.verdict(_UNSTEADY) if now >= end + settings.longest_wait else None


def begin_again(progress: Progress, now: datetime) -> None:
    """After someone's restart, no reading counts until that rollout has ended."""
    progress.counts_from, progress.ready_pods, progress.advanced_at = None, None, now
    progress.healthy = progress.harmed = 0


def stage(progress: Progress, settings: Verification, observed: Observation) -> tuple[Reason, str]:
    """How far a verification has come."""
    if not progress.counts_from:
        return Reason.ROLLING_OUT, f"waiting for the rollout: {observed.rollout.detail}"
    if observed.at < progress.counts_from:
        return (
            Reason.SETTLING,
            f"waiting until {progress.counts_from:%H:%M:%S} UTC, when the queries include no older data",
        )
    parts = [f"{progress.healthy} of {settings.samples} healthy readings in a row"]
    if observed.at >= progress.counts_from + settings.timeout:
        limit = progress.counts_from + settings.longest_wait
        parts.append(f"it may still recover, so the wait goes on until {limit:%H:%M:%S} UTC at most")
    trouble = describe(observed.readings, "Unhealthy") or describe(observed.readings, "Unknown")
    parts += [
        f"{each} since the change" for each in observed.alerts or () if each.name not in (progress.old_alerts or ())
    ]
    return Reason.READING, "; ".join(filter(None, (*parts, trouble)))
