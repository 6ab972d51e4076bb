"""One rule of credit: the interventions whose windows cover the moment at which the recovery began share it."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from twiceshy.actions.planner import answers_a_change, kind_of
from twiceshy.api.attribution import Attribution, Intervention, Recovery
from twiceshy.api.memory import Fix, Situation
from twiceshy.api.policy import Verification
from twiceshy.api.signals import READY, Progress, Reading, named
from twiceshy.machine.effects import Observed
from twiceshy.machine.noise import Gaps
from twiceshy.state.pods import readiness_changed_at

# With very short intervals, a scrape can take longer than a verdict.
_LEAST_LAG = timedelta(seconds=10)
_MOST_POINTS = 600
# The cluster dates everything to the second.
_SECOND = timedelta(seconds=1)
# A signal counts as falling for as long as it falls at this share of its pace since.
_STILL_FALLING = 1 / 3
# This is the claim of pods that were added while nothing shows that the load was the fault. Any other claim is 1.
_FAINT_CLAIM = 0.25


@dataclass(frozen=True)
class Claim:
    """The fix that has just been verified."""

    fix: Fix
    # The fault that it answered, and the readings just before it.
    fault: Situation
    before: list[Reading]
    progress: Progress
    # When it was made, or last known not to have been.
    began: datetime
    # Why it cannot be what ended the fault, whatever the series show.
    void: str | None = None


def lag(settings: Verification) -> timedelta:
    """How long after its readings begin to count a change that works has shown that."""
    return max(settings.calm, _LEAST_LAG)


def span_to_read(
    began: datetime, settle: timedelta, settings: Verification, now: datetime
) -> tuple[datetime, timedelta]:
    """The start and the step of the series. They must show that the breach had lasted before the change."""
    start = began - settle - 3 * lag(settings)
    return start, timedelta(
        seconds=max(1, round(max(settings.interval / 4, (now - start) / _MOST_POINTS).total_seconds()))
    )


def recovery_in(
    gaps: Gaps, step: timedelta, settings: Verification, *, is_seen_elsewhere: bool = False
) -> Recovery | None:
    """Where the last breach that was no noise began to end. The series must end in health.

    A breach is noise unless it has lasted, or unless pods or error lines showed the fault too.
    """
    runs = [list(run) for breached, run in itertools.groupby(range(len(gaps)), lambda it: gaps[it][1] > 0) if breached]
    lasting = [run for run in runs if not run[0] or len(run) * step > settings.calm - settings.interval]
    worst = max(runs, key=lambda run: sum(gaps[it][1] for it in run), default=[])
    if not (run := lasting[-1] if lasting else worst if is_seen_elsewhere else []):
        return None
    healthy_at = gaps[run[-1] + 1][0]

    def was_falling(place: int) -> bool:
        at, gap = gaps[place]
        then, before = gaps[max((it for it in run if gaps[it][0] <= at - settings.calm), default=run[0])]
        return (
            then < at
            and (before - gap) / (at - then).total_seconds()
            >= _STILL_FALLING * gap / max(healthy_at - at, settings.interval).total_seconds()
        )

    top = next((place for place in reversed(run) if not was_falling(place)), run[0])
    # The walk back along a slope stops a little short of its top.
    short = _STILL_FALLING * settings.calm * (top != run[-1])
    return Recovery(began=gaps[top][0] - short, began_by=gaps[top + 1][0], healthy_at=healthy_at)


def recovery_of(claim: Claim, seen: Observed, settings: Verification) -> Recovery | None:
    """Of the breached signal that was the last to recover. `ready` has no series, so the pods date its recovery."""
    progress, series, step = claim.progress, seen.series, seen.step
    assert progress.counts_from and seen.live
    then, lately = (set(named(each, "Unhealthy")) for each in (claim.fault.signals, claim.before))
    is_seen = bool(claim.fault.logs or claim.fault.pod_reasons)
    # The series may still hold pods that are gone, which the readings do not.
    healthy_from = progress.history[-min(progress.healthy, len(progress.history))].at
    ended = (_between(series[name], claim.began, healthy_from) for name in sorted(series.keys() & (then | lately)))
    found = [each for gaps in ended if (each := recovery_in(gaps, step, settings, is_seen_elsewhere=is_seen))]
    # Pods that were ready again, or only starting, when the change came are no part of the fault.
    if READY in then & lately and seen.live.pods:
        at = max(map(readiness_changed_at, seen.live.pods))
        # If every pod was ready before, it recovered when the broken ones were taken away.
        at = at if at + _SECOND > claim.began else min(progress.counts_from - seen.settle, healthy_from)
        found.append(Recovery(began=at, began_by=at + _SECOND, healthy_at=at))
    return max(found, key=lambda it: (it.began_by - it.began <= 2 * lag(settings), it.healthy_at), default=None)


def _between(gaps: Gaps, breached_at: datetime, healthy_from: datetime) -> Gaps:
    """The readings end the series. They also begin one that is too young to show the breach."""
    earlier = [each for each in gaps if each[0] < healthy_from]
    is_young = not any(gap or at < breached_at for at, gap in earlier)
    return [*([(breached_at - _SECOND, 1.0)] if is_young else []), *earlier, (healthy_from, 0.0)]


def attribute(
    claim: Claim, seen: Observed, others: Iterable[Intervention], settings: Verification, *, may_be_load: bool
) -> Attribution:
    """`seen` has the series. `may_be_load` says that the fault may be one that more pods cure."""
    recovery = recovery_of(claim, seen, settings)
    assert claim.progress.counts_from
    since, until = claim.progress.untouched_at or claim.began, claim.progress.counts_from + lag(settings)
    if claim.void or not recovery:
        unseen = "the series show no lasting breach before it, so that may have been noise"
        doubt = claim.void or (unseen if seen.series else "no series could be read to date the recovery")
        return Attribution(recovery=recovery, share=0, doubt=doubt)
    doubts = {
        "the recovery began before the change had taken effect": recovery.began_by < since,
        "nothing got better for a while after it had taken effect, so something else ended the fault": recovery.began
        > until,
        "the signals have no data for the time of the recovery": recovery.began < since - 2 * lag(settings)
        or recovery.began_by > until + 2 * lag(settings),
    }
    first = next((why for why, applies in doubts.items() if applies), None)
    alone = Attribution(recovery=recovery, share=not first, doubt=first)
    return shared(alone, claim.fix, others, may_be_load=may_be_load)


def shared(so_far: Attribution, fix: Fix, others: Iterable[Intervention], *, may_be_load: bool = True) -> Attribution:
    """With more interventions known."""
    recovery = so_far.recovery
    if not recovery or not so_far.share:
        return so_far
    covering = (it for it in others if it.since <= recovery.began_by and recovery.began <= (it.until or recovery.began))
    if not (rivals := [each for each in covering if not _is_part_of(each, fix)]):
        return so_far
    claims = sum(_FAINT_CLAIM if each.kind == "MorePods" and not may_be_load else 1 for each in rivals)
    share = round(1 / (1 / so_far.share + claims), 2)
    return Attribution(recovery=recovery, share=share, doubt=f"{rivals[-1].what} at the same time")


def _is_part_of(other: Intervention, fix: Fix) -> bool:
    """Whether the fix does all that the other does, or takes it back. If that one ended the fault, so would the fix."""
    kind = kind_of(fix.type)
    does = {"Restart": kind.rolls_pods, "MorePods": kind.meets_load, "Release": answers_a_change(fix.type)}
    return does.get(other.kind, False)


def told(message: str, it: Attribution) -> str:
    """A verdict's message, which begins with any doubt."""
    if not it.doubt:
        return message
    share = f"has {it.share:.0%} of the credit" if it.is_credited else "is not credited"
    return f"it {share}, because {it.doubt}. {message}"
