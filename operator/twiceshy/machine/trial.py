"""The trial of the state that runs. Only its turning points are stored, so after a restart its count begins again."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from twiceshy.api.base import FIELD_MANAGER, format_duration
from twiceshy.api.checkpoint import Why
from twiceshy.api.policy import PolicySpec, Verification
from twiceshy.api.signals import READY, Health, Progress, Reading, describe
from twiceshy.diagnose.readings import LEAST_GAP
from twiceshy.machine import verify
from twiceshy.machine.noise import Gaps, Noise, Record, noise_in
from twiceshy.state.history import SLACK, History
from twiceshy.state.live import Live
from twiceshy.state.pods import BROKEN_SHARE, are_only_starting, is_broken, readiness_changed_at
from twiceshy.state.rollouts import rollout, why_it_cannot_roll
from twiceshy.state.uptake import uptake

# So that a bad change is noticed before an alert with `for: 2m` would be.
_LONGEST_INTERVAL_TO_DETECT = timedelta(seconds=30)
_MAX_BACKOFF = timedelta(minutes=5)
# Looks may come late. A longer time than this many intervals was not watched.
_WATCHED_INTERVALS = 4


@dataclass
class Trial:
    # That of its period.
    since: datetime
    # When something last happened that is worth looking often for.
    moved_at: datetime
    rollout: Progress
    # By signal or alert, once its past has been read.
    records: dict[str, Record] = field(default_factory=lambda: {READY: Record(Noise(), can_break=True)})
    alerts: set[str] = field(default_factory=set)
    read_at: datetime | None = None
    healthy_for: timedelta = timedelta(0)
    healthy_readings: int = 0
    first_healthy_at: datetime | None = None
    unread: int = 0
    # When what was breached before the change began to be. For `ready`, nobody knows.
    breaches_before: dict[str, datetime | None] = field(default_factory=dict)

    @classmethod
    def begin(cls, since: datetime, now: datetime) -> "Trial":
        return cls(since, now, Progress(started_at=now))


@dataclass(frozen=True)
class Observation:
    at: datetime
    live: Live
    health: Health
    policy: PolicySpec
    settle: timedelta


def interval_of(policy: PolicySpec) -> timedelta:
    usual = policy.verification.interval
    return min(usual, _LONGEST_INTERVAL_TO_DETECT) if policy.detect else usual


def next_look(trial: Trial, policy: PolicySpec, now: datetime) -> datetime:
    return (trial.read_at or now) + max(interval_of(policy), min((now - trial.moved_at) / 4, _MAX_BACKOFF))


def take_past(trial: Trial, history: History, past: dict[str, Gaps], settings: Verification) -> None:
    """`past` has signals or alerts that are new to the trial, up to when the state took effect."""
    bad = [period for _, period in history.runs if period.verdict == "Bad"]
    was_good = bool(history.previous and history.previous.period.verdict == "Good")

    def is_explained(at: datetime) -> bool:
        return any(each.until and each.since <= at <= each.until for each in bad)

    for name, gaps in past.items():
        noise = noise_in(gaps, settings.samples, is_explained)
        trial.records[name] = Record(noise, not noise.breached_since and (noise.is_known or was_good))
        if noise.breached_since:
            trial.breaches_before[name] = noise.breached_since


def advance(trial: Trial, history: History, observed: Observation) -> None:
    """Take in one observation, and give the verdict if it is due."""
    live, period, settings = observed.live, history.current.latest, observed.policy.verification
    elapsed = min(observed.at - (trial.read_at or observed.at), _WATCHED_INTERVALS * interval_of(observed.policy))
    if (
        not trial.read_at
        and _gap(_ready(observed), observed)
        and not are_only_starting(live, settings.rollout_timeout, observed.at)
    ):
        trial.breaches_before[READY] = None
    read_before, trial.read_at = trial.read_at or period.since, observed.at
    if not live.wanted_pods:
        return _wait(history, "ScaledToZero", "it has no pods, so it cannot be judged")
    if not uptake(history, live).began_at:
        trial.rollout = Progress(started_at=observed.at)
        return _wait(history, "WaitingForNewPods", "no pod has it yet, because pods read that only when they start")
    if not period.rolled_out_at:
        _follow_rollout(trial, history, observed, read_before)
    counts_from = period.rolled_out_at and period.rolled_out_at + observed.settle
    is_settled = bool(counts_from and observed.at >= counts_from)
    readings = _readings(trial, observed, counts_from)
    gaps = {each.name: _gap(each, observed) for each in readings}
    _count(trial, history, observed, readings, is_settled=is_settled)
    if not is_settled or not counts_from:
        trial.moved_at = observed.at if period.rolled_out_at else trial.moved_at
        return None
    is_unread = None in gaps.values() or not observed.health.are_alerts_known or gaps.keys() - trial.records.keys()
    trial.unread = trial.unread + 1 if is_unread else 0
    if trial.unread >= settings.samples:
        why = describe(readings, "Unknown") or "Prometheus did not answer when asked for alerts or earlier values"
        return None if period.reason == "WaitingForSignals" else _wait(history, "WaitingForSignals", why)
    if trial.unread:
        return None
    breached = [*(name for name, gap in gaps.items() if gap), *(each.name for each in observed.health.alerts)]
    if lasting := [each for each in breached if each in trial.breaches_before and not trial.records[each].can_break]:
        # What seemed healthy until now was read without it.
        trial.healthy_for, trial.healthy_readings = timedelta(0), 0
        return _wait(history, "Breached", f"it cannot become Good while this older breach lasts: {lasting[0]}")
    _wait(history, "Reading", f"it will be Good once it has been healthy for {format_duration(settings.watch)}")
    if breached:
        return None
    trial.moved_at, trial.first_healthy_at = observed.at, trial.first_healthy_at or observed.at
    trial.healthy_for += elapsed * bool(trial.healthy_readings)
    trial.healthy_readings += 1
    if trial.healthy_for >= settings.watch and trial.healthy_readings >= settings.samples:
        _pass(history, observed)
        if trial.first_healthy_at <= counts_from + settings.timeout:
            _blame_what_it_took_back(trial, history)
    return None


def _pass(history: History, observed: Observation) -> None:
    current, watch = history.current, format_duration(observed.policy.verification.watch)
    current.latest.passed_at, current.latest.judged_by = observed.at, [each.name for each in observed.health.readings]
    only_ready = (
        f"its pods were ready for {watch}, with no alert. It has no signals, so it was judged by readiness alone"
    )
    said = only_ready if current.latest.judged_by == [READY] else f"its signals were healthy for {watch}"
    current.judge("Good", "Healthy", said)
    # It has now run well with whatever the later releases left behind.
    for each in (each for each in history.checkpoints if each.spec.release == current.spec.release):
        each.status.barriers = None


def _readings(trial: Trial, observed: Observation, counts_from: datetime | None) -> list[Reading]:
    """Those that count now. Any rollout makes its pods unready, and stock alerts pending for a while after."""
    if not counts_from:
        return [each for each in observed.health.readings if each.name != READY]
    is_calm = observed.at >= counts_from + observed.policy.verification.calm
    active = {each.name: each for each in observed.health.alerts}
    ended = [Reading(name=name, state="Healthy") for name in sorted(trial.alerts - active.keys())]
    trial.alerts |= active.keys() & trial.records.keys()
    return [*observed.health.readings, *ended, *(each for each in active.values() if is_calm or each.alert == "Firing")]


def _ready(observed: Observation) -> Reading:
    return next(each for each in observed.health.readings if each.name == READY)


def _gap(reading: Reading, observed: Observation) -> float | None:
    """0 if it is healthy, and None if that is not known."""
    if reading.state != "Unhealthy":
        return 0 if reading.state == "Healthy" else None
    if reading.name == READY and not is_broken(reading, observed.live, observed.policy.verification, observed.at):
        return 0
    return max(reading.gap or 0, LEAST_GAP)


def _wait(history: History, reason: Why, message: str) -> None:
    if history.current.latest.verdict == "OnTrial":
        history.current.judge("OnTrial", reason, message)


def _fail(trial: Trial, history: History, at: datetime, reason: Why, message: str) -> None:
    trial.healthy_for, trial.healthy_readings = timedelta(0), 0
    current, previous = history.current, history.previous
    # A Good state that is put back in the middle of trouble is not the cause of it.
    is_excused = current.verdict == "Good" and not (previous and previous.period.verdict == "Good")
    if current.latest.verdict != "Bad" and not is_excused:
        current.latest.broke_at = at
        current.judge("Bad", reason, message)


def _follow_rollout(trial: Trial, history: History, observed: Observation, read_before: datetime) -> None:
    live, period, progress, settings = (
        observed.live,
        history.current.latest,
        trial.rollout,
        observed.policy.verification,
    )
    now = rollout(live, period.since - SLACK)
    progress.harmed = progress.harmed + 1 if now.state in ("CannotStart", "Refused") else 0
    is_stalled = verify.has_stalled(progress, now, settings, observed.at)
    has_old_pods = live.is_rolling or not uptake(history, live).is_complete
    is_nearly_done = is_stalled and now.ready > (1 - BROKEN_SHARE) * live.wanted_pods
    if not has_old_pods and (now.state == "Complete" or is_nearly_done):
        # It ended between two readings. Which of two changes is blamed can turn on when.
        period.rolled_out_at = min(observed.at, max([read_before, *map(readiness_changed_at, live.pods)]))
    elif has_old_pods and (now.state == "Complete" or why_it_cannot_roll(live.workload)):
        progress.advanced_at = observed.at
        _wait(history, "WaitingForNewPods", "some of its pods still run the previous state, and nothing replaces them")
    elif now.state == "CrashLooping" or progress.harmed >= settings.samples or is_stalled:
        _fail(trial, history, period.since, "NeverReady", f"it never became ready: {now.detail}")
    elif now.state == "Waiting":
        _wait(history, "RollingOut", now.detail)
    else:
        trial.moved_at = observed.at
        _wait(history, "RollingOut", "its rollout has not ended")


def _count(trial: Trial, history: History, observed: Observation, readings: list[Reading], *, is_settled: bool) -> None:
    samples = observed.policy.verification.samples
    for reading in readings:
        if not (record := trial.records.get(reading.name)) or (gap := _gap(reading, observed)) is None:
            continue
        record.take(observed.at, gap, samples, is_settled=is_settled)
        if at := record.broke_at(samples):
            _fail(trial, history, at, "BrokeSignals", f"it became unhealthy during its trial: {reading}")
        elif gap and record.can_break:
            trial.moved_at = observed.at


def _blame_what_it_took_back(trial: Trial, history: History) -> None:
    """If this state came back, and that ended a fault which had begun under a later one."""
    current, path = history.current, history.in_effect(history.runs[:-1])
    place = next((place for place, each in enumerate(path) if each.checkpoint is current), len(path))
    later = path[place + 1 :]
    if not later or not trial.breaches_before:
        return
    onset = min(filter(None, trial.breaches_before.values()), default=None)
    if onset:
        first = max((place for place, each in enumerate(later) if each.period.since <= onset), default=len(later))
        suspects = later[first:]
    else:
        suspects = [each for each in later[-1:] if each.period.by != FIELD_MANAGER]
    cured = ", ".join(sorted(trial.breaches_before))
    for checkpoint, _ in (each for each in suspects if each.checkpoint.latest.verdict != "Bad"):
        checkpoint.judge("Bad", "TakenBack", f"it breached {cured}, and going back to {current.name} ended that")


def is_worth_an_incident(history: History) -> bool:
    """Whether someone's change has broken something that worked."""
    period = history.current.latest
    has_broken = period.reason == "BrokeSignals" or (period.reason == "NeverReady" and bool(period.after))
    return has_broken and period.by != FIELD_MANAGER
