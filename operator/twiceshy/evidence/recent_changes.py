"""What others changed lately: by the Checkpoints, and for the time before those, as far as the cluster recorded it."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from twiceshy.api.base import FIELD_MANAGER
from twiceshy.api.evidence import RecentChange
from twiceshy.api.signals import Reading, onset_of
from twiceshy.state import managers
from twiceshy.state.barriers import change_cause_of
from twiceshy.state.diffs import masked_differences
from twiceshy.state.history import RECENT, History, Run
from twiceshy.state.live import Live
from twiceshy.state.releases import Releases
from twiceshy.state.revisions import created_at
from twiceshy.state.templates import config_map_names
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
    return sorted(changes, key=lambda each: each.at or now, reverse=True)


def _from_history(history: History, live: Live, onset: datetime | None, now: datetime) -> Iterator[RecentChange]:
    runs, in_effect, current = history.runs, history.in_effect(), history.current.latest
    # A state that has not proven itself stays in question however old it is, as do those that it followed closely.
    newest = now if runs[-1].verdict == "Good" else min(now, current.since)
    for place, run in enumerate(runs):
        period = run.period
        if period.by == FIELD_MANAGER or not period.after or newest - (period.rolled_out_at or period.since) > RECENT:
            continue
        is_return = any(each.checkpoint is run.checkpoint for each in history.in_effect(runs[:place]))
        stands = period is current or any(each.period is period for each in in_effect)
        facts = {
            "rollback": (is_return and run.verdict != "Bad") or None,
            "taken_back": not (stands or is_return) or None,
            "unread": (period is current and not uptake(history, live).began_at) or None,
            "ran_well": _ran_well(run, onset, now),
            "passed_trial": run.verdict == "Good" or None,
        }
        for change in history.changes_of(run):
            what = f"{change.what} (back to an earlier state)" if is_return else change.what
            yield change.model_copy(update={"what": what, **facts})


def _ran_well(run: Run, onset: datetime | None, now: datetime) -> timedelta:
    period = run.period
    # With no other word on the onset, a trial that has seen no breach says that it is recent.
    began = min(filter(None, (onset, period.broke_at if period.verdict == "Bad" else None, now)))
    rolled_out_at = period.rolled_out_at or period.until or began
    return max(began - rolled_out_at, timedelta(0))


def _with_its_timing(change: RecentChange, live: Live, onset: datetime | None) -> RecentChange:
    """A change can take effect as late as the start of the oldest pod."""
    if onset and change.at:
        in_effect_at = max(change.at, min(map(created_at, live.current_pods), default=onset))
        change.ran_well = max(onset - in_effect_at, timedelta(0))
    return change


def _release(live: Live) -> Iterator[RecentChange]:
    for release in Releases(live).latest():
        differences = masked_differences(release.previous.template, release.template)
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
    for name in sorted(config_map_names(live.template["spec"]) & live.config_maps.keys()):
        config_map = live.config_maps[name]
        write = managers.last_by_others(config_map, "data")
        # The write that created it, or one from before the workload existed, changed nothing under the pods.
        if write and write.at and write.at > max(created_at(config_map), created_at(live.workload)):
            yield RecentChange(
                aspect="Config",
                what=f"ConfigMap {name}",
                name=name,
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
