"""Compare a plan's changes with the live objects."""

from collections.abc import Iterable
from datetime import datetime

from twiceshy.model.base import Json, copied
from twiceshy.model.remediation import Change
from twiceshy.workload import fields, managers
from twiceshy.workload.diffs import differences
from twiceshy.workload.live import Live
from twiceshy.workload.templates import content_hash


def has_value(live: Live, change: Change, value: str | None) -> bool:
    obj = live.object(change.kind, change.name)
    return obj is not None and fields.read(obj, change.path) == value


def amounts_to(live: Live, change: Change, value: str | None) -> bool:
    """As `has_value`, but a template's lists may be in another order, as kustomize leaves them."""
    if change.path != fields.TEMPLATE:
        return has_value(live, change, value)
    wanted = (each.template for each in live.revisions if content_hash(each.template) == value)
    return has_value(live, change, value) or any(not differences(template, live.template) for template in wanted)


def reverse(changes: Iterable[Change]) -> list[Change]:
    return [change.model_copy(update={"from_": change.to, "to": change.from_}) for change in changes]


def after(live: Live, changes: Iterable[Change]) -> Live:
    """What the objects would be. Raises GoneError if a change has nothing to go to."""
    for change in changes:
        if not (found := live.object(change.kind, change.name)):
            raise fields.GoneError(f"{change.kind} {change.name} is gone")
        # Only the part that changes is copied: a large ConfigMap's managedFields are as large as its data.
        obj = found | {part: _copy(part, found[part]) for part in change.path[:1] if part in found}
        fields.write(obj, change.path, change.to, live.revisions)
        live = live.having(obj)
    return live


def _copy(part: str, value: Json) -> Json:
    return dict(value) if part == "data" else copied(value)


class OverwrittenError(Exception):
    """A field holds neither what the plan found nor what it writes."""


def unwritten(live: Live, changes: list[Change], planned_at: datetime) -> list[Change]:
    pending = [change for change in changes if not has_value(live, change, change.to)]
    for change in pending:
        if not has_value(live, change, change.from_):
            obj = live.object(change.kind, change.name) or {"metadata": {}}
            write = managers.last_by_others(obj, *change.path[:2], since=planned_at)
            who = write.manager if write else "someone"
            raise OverwrittenError(f"{who} changed {change.path[-1]} of {change.kind} {change.name} before we could")
    return pending


def restorations(live: Live, changes: list[Change]) -> list[Change]:
    """The reverse of each change whose field still holds what we wrote."""
    return reverse(change for change in changes if has_value(live, change, change.to))
