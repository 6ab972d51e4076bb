"""With `delivery: Git`: whether a plan has reached the cluster, and whether it came alone."""

from twiceshy.model.remediation import Origin, RemediationSpec
from twiceshy.workload import fields
from twiceshy.workload.changes import after, amounts_to, reverse
from twiceshy.workload.diffs import differences
from twiceshy.workload.live import Live
from twiceshy.workload.snapshots import drift


def is_in_place(spec: RemediationSpec, live: Live) -> bool:
    return all(amounts_to(live, change, change.to) for change in spec.changes)


def is_taken_back(spec: RemediationSpec, live: Live) -> bool:
    return not any(amounts_to(live, change, change.to) for change in spec.changes)


def newest_revision(live: Live) -> str | None:
    return next((each.name for each in live.revisions), None)


def has_reached_pods(spec: RemediationSpec, stale_revision: str | None, live: Live) -> bool:
    """A ConfigMap reaches only new pods. They may be rolled by our marker, by a chart's checksum or by Reloader."""
    return newest_revision(live) != stale_revision or not any(change.kind == "ConfigMap" for change in spec.changes)


def third_value(spec: RemediationSpec, live: Live) -> str | None:
    for change in spec.changes:
        if not (amounts_to(live, change, change.from_) or amounts_to(live, change, change.to)):
            return f"{change.path[-1]} of {change.kind} {change.name} was changed to something else"
    return None


def came_with_more(spec: RemediationSpec, origin: Origin, live: Live) -> bool:
    assert origin.found
    try:
        without = after(live, reverse(spec.changes))
    except fields.GoneError:
        return True
    if any(each.aspect != "Release" and not each.by_autoscaler for each in drift(origin.found, without)):
        return True
    before = next((each.template for each in live.revisions if each.name == origin.revision), None)
    return not before or any(path[:2] != ("metadata", "annotations") for path in differences(before, without.template))
