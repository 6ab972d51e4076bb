"""What others changed lately: by the Checkpoints, and for the time before those, as far as the cluster recorded it."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from twiceshy.api.base import FIELD_MANAGER
from twiceshy.api.checkpoint import Checkpoint
from twiceshy.api.evidence import RecentChange
from twiceshy.api.resource import CONFIG_MAP
from twiceshy.api.signals import Reading, onset_of
from twiceshy.state import managers, stamps
from twiceshy.state.barriers import change_cause_of
from twiceshy.state.diffs import masked_differences
from twiceshy.state.history import RECENT, SLACK, History, Run
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.kinds.strategy import STRATEGY
from twiceshy.state.live import Live
from twiceshy.state.pods import is_failing
from twiceshy.state.releases import Releases
from twiceshy.state.revisions import created_at
from twiceshy.state.state_changes import changes_between, fields_of
from twiceshy.state.templates import without_stamps
from twiceshy.state.uptake import uptake


def recent_changes(live: Live, readings: list[Reading], now: datetime) -> list[RecentChange]:
    """The latest first."""
    onset = onset_of(readings)
    known_from = live.history.runs[0].period.since if live.history else None
    recorded = [_with_its_timing(each, live, onset) for each in (*_release(live), *_config(live))]
    changes = [
        *(_from_history(live.history, live, onset, now) if live.history else ()),
        *(each for each in recorded if each.at and now - each.at <= RECENT and each.at <= (known_from or now)),
        *(each for each in _replicas(live) if each.at is None or now - each.at <= RECENT),
    ]
    for each in (each for each in changes if each.aspect == "Release"):
        _note_failing_pods(each, live, now)
    return sorted(changes, key=lambda each: each.at or now, reverse=True)


def _from_history(history: History, live: Live, onset: datetime | None, now: datetime) -> Iterator[RecentChange]:
    runs, current = history.runs, history.current.latest
    # A state that has not proven itself stays in question however old it is, as do those that it followed closely.
    newest = now if runs[-1].verdict == "Good" else min(now, current.since)
    for place, run in enumerate(runs):
        period = run.period
        if period.by == FIELD_MANAGER or not period.after or newest - (period.rolled_out_at or period.since) > RECENT:
            continue
        is_return = any(each.checkpoint is run.checkpoint for each in history.in_effect(runs[:place]))
        # A return ends a fault at least as often as it begins one, so it takes a healthy time before it to suspect it.
        left_in_health = place and runs[place - 1].verdict == "Good"
        is_a_reply = is_return and run.verdict != "Bad" and not (left_in_health or (onset and onset >= period.since))
        facts = {
            "state": run.checkpoint.spec.number,
            "rollback": is_a_reply or None,
            "unread": (period is current and not uptake(history, live).began_at) or None,
            "ran_well": _ran_well(runs[place:], onset, now),
            "passed_trial": run.verdict == "Good" or None,
        }
        # If the workload came to the same state again later, that is the change which counts.
        is_superseded = any(
            it.checkpoint is run.checkpoint and it.period.by != FIELD_MANAGER for it in runs[place + 1 :]
        )
        for change in history.changes_of(run):
            what = f"{change.what} (back to an earlier state)" if is_return else change.what
            is_gone = is_superseded or (period is not current and not _is_in_effect(change, runs[place:], history))
            is_unused = change.kind == STRATEGY and not any(it.written >= period.since - SLACK for it in live.revisions)
            own = {"what": what, "taken_back": is_gone or None} | ({"unread": is_unused or None} if change.kind else {})
            yield change.model_copy(update=facts | own)


def _is_in_effect(change: RecentChange, runs: list[Run], history: History) -> bool:
    """Of a change of the first of these runs: whether any field that it changed still differs from before."""
    run, own = runs[0], fields_of(change)
    if not (before := history.named(run.period.after)):
        return any(each.period is run.period for each in history.in_effect())

    def differ(one: Checkpoint, other: Checkpoint) -> bool:
        since = changes_between(one.spec.state, other.spec.state, history.stamps)
        if change.kind:
            return any(each.ref == change.ref for each in since)
        return any(each.aspect == change.aspect and (fields_of(each) & own or not own) for each in since)

    # Once it has been taken back, another value in the same field is a later change's doing.
    return all(differ(before, each.checkpoint) for each in runs[1:]) or not differ(run.checkpoint, history.current)


def _ran_well(runs: list[Run], onset: datetime | None, now: datetime) -> timedelta:
    """Of the first of these runs. If it was replaced before its rollout had ended, it took effect with a later one."""
    period = runs[0].period
    # With no other word on the onset, a trial that has seen no breach says that it is recent.
    began = min(filter(None, (onset, period.broke_at if period.verdict == "Bad" else None, now)))
    rolled_out_at = next(filter(None, (each.period.rolled_out_at for each in runs)), began)
    return max(began - rolled_out_at, timedelta(0))


def _note_failing_pods(release: RecentChange, live: Live, now: datetime) -> None:
    old = [
        pod for pod in live.pods if release.at and created_at(pod) < release.at - SLACK and pod not in live.current_pods
    ]
    if any(is_failing(pod, now) for pod in old):
        release.failing_pods = "OldToo"
    elif old and any(is_failing(pod, now) for pod in live.pods):
        release.failing_pods = "OnlyNew"


def _with_its_timing(change: RecentChange, live: Live, onset: datetime | None) -> RecentChange:
    """A change can take effect as late as the start of the oldest pod."""
    if onset and change.at:
        in_effect_at = max(change.at, min(map(created_at, live.current_pods), default=onset))
        change.ran_well = max(onset - in_effect_at, timedelta(0))
        change.rollback = (change.rollback and onset < change.at) or None
    return change


def _release(live: Live) -> Iterator[RecentChange]:
    for release in Releases(live).latest():
        differences = masked_differences(
            *(without_stamps(each, live.stamps) for each in (release.previous.template, release.template))
        )
        yield RecentChange(
            aspect="Release",
            what=f"{'a rollback as ' if release.is_rollback else ''}revision {release.revision}",
            at=release.at,
            by=release.by,
            details=[str(each) for each in differences],
            differences=differences,
            change_cause=next((change_cause_of(it) for it in live.revisions if it.number == release.revision), None),
            rollback=release.is_rollback or None,
        )


def _config(live: Live) -> Iterator[RecentChange]:
    for ref, obj in (each for each in live.parts.items() if each[0].kind != STRATEGY):
        writes = managers.by_others(obj, OBJECTS[ref.kind].section)
        write = managers.latest(it for it in writes if not stamps.keys_of(ref, live.stamps) & {*it.fields})
        # The write that created it, or one from before the workload existed, changed nothing under the pods.
        if write and write.at and write.at > max(created_at(obj), created_at(live.workload)):
            kind, what = None if ref.kind == CONFIG_MAP else ref.kind, f"{ref.kind} {ref.name}"
            yield RecentChange(
                aspect="Config",
                what=what,
                kind=kind,
                name=ref.name,
                at=write.at,
                by=write.manager,
                details=write.fields,
            )


def _replicas(live: Live) -> Iterator[RecentChange]:
    write = managers.last_by_others(live.workload, "spec", "replicas")
    # A manager's time moves with any field that it writes, so it dates a scale only if it owns nothing else.
    only_scales = write and write.manager not in (
        each.manager for each in managers.writes_to(live.workload, "spec", "template")
    )
    if write and only_scales and (write.at or not live.wanted_pods):
        yield RecentChange(aspect="Replicas", what=f"replicas set to {live.wanted_pods}", at=write.at, by=write.manager)
