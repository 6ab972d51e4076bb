"""With `delivery: Git`: whether a plan has reached the cluster, and whether it came alone."""

from datetime import datetime

from twiceshy.api.remediation import Origin, RemediationSpec
from twiceshy.state import fields
from twiceshy.state.diffs import differences
from twiceshy.state.generated import under_earlier_names
from twiceshy.state.live import Live
from twiceshy.state.managers import last_written
from twiceshy.state.snapshots import drift
from twiceshy.state.templates import config_map_names, without_stamps
from twiceshy.state.writes import after, amounts_to, reverse


def _as_planned(spec: RemediationSpec, live: Live) -> Live:
    """An edit of a generated ConfigMap arrives under another name."""
    is_released = any(each.path == fields.TEMPLATE for each in spec.changes)
    return live if is_released else under_earlier_names(live, spec.config_maps)


def is_in_place(spec: RemediationSpec, live: Live) -> bool:
    live = _as_planned(spec, live)
    return all(amounts_to(live, change, change.to) for change in spec.changes)


def is_taken_back(spec: RemediationSpec, live: Live) -> bool:
    live = _as_planned(spec, live)
    return not any(amounts_to(live, change, change.to) for change in spec.changes if not change.creates)


def newest_revision(live: Live) -> str | None:
    return next((each.name for each in live.revisions), None)


def has_reached_pods(spec: RemediationSpec, stale_revision: str | None, live: Live) -> bool:
    """A ConfigMap reaches only new pods. They may be rolled by our marker, by a chart's checksum or by Reloader."""
    return newest_revision(live) != stale_revision or not spec.config_maps


def arrived_at(spec: RemediationSpec, live: Live, proposed_at: datetime, now: datetime) -> datetime:
    """The last write to the objects that the plan changes. If that left no trace, it is when it was noticed."""
    changed = (live.object(each.kind, each.name) for each in spec.changes)
    written = (last_written(each).at for each in changed if each)
    return min(max((each for each in written if each >= proposed_at), default=now), now)


def third_value(spec: RemediationSpec, live: Live) -> str | None:
    live = _as_planned(spec, live)
    for change in spec.changes:
        if not (amounts_to(live, change, change.from_) or amounts_to(live, change, change.to)):
            return f"{change.subject} was changed to something else"
    return None


def came_with_more(spec: RemediationSpec, origin: Origin, live: Live) -> bool:
    assert origin.found
    try:
        without = after(_as_planned(spec, live), reverse(spec.changes))
    except fields.GoneError:
        return True
    # A generated ConfigMap is pruned when another takes its place, and then its fingerprint cannot be made again.
    gone = origin.found.config_maps.keys() - live.config_maps.keys() - config_map_names(live.template["spec"])
    pruned = {f"ConfigMap {name}" for name in gone}
    drifts = (each for each in drift(origin.found, without) if each.what not in pruned)
    if any(each.aspect != "Release" and not each.by_autoscaler for each in drifts):
        return True
    before = next((each.template for each in live.revisions if each.name == origin.revision), None)
    changed = differences(
        *(without_stamps(each, live.stamps) for each in (before or without.template, without.template))
    )
    return not before or any(path[:2] != ("metadata", "annotations") for path in changed)
