"""The part of a Restore that lies around the workload: an object is changed back, made again or removed."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from twiceshy.actions.destination import Destination
from twiceshy.actions.plan import Context
from twiceshy.api.base import Json, digest
from twiceshy.api.checkpoint import Part
from twiceshy.api.remediation import WHOLE_OBJECT, Change, Content
from twiceshy.api.resource import Ref
from twiceshy.state import stamps
from twiceshy.state.history import SLACK, History
from twiceshy.state.kinds.object_kind import as_json
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.kinds.strategy import STRATEGY
from twiceshy.state.ownership import owner_of
from twiceshy.state.revisions import created_at
from twiceshy.state.sealing import SEAL
from twiceshy.state.state_changes import json_differences, part_differences
from twiceshy.state.states import part_of, secrets_by_seal

_LONGEST_PLAIN = 200


@dataclass
class Around:
    changes: list[Change] = field(default_factory=list)
    # What differs and stays all the same, and why.
    left: list[str] = field(default_factory=list)


def plan_around(context: Context, history: History, to: Destination, kinds: Collection[str], *, alone: bool) -> Around:
    """`kinds` are those that the policy names. `alone` means that the rest of the Restore changes nothing."""
    live, plan = context.live, Around()
    wanted = {each.ref: each for each in to.state.objects or () if each.kind in live.covered}
    added = [ref for ref in live.parts if OBJECTS[ref.kind].is_around and ref not in wanted]
    for ref in (*wanted, *added):
        obj, is_beside_more = live.object(*ref), bool(plan.changes) or not alone
        now = part_of(obj, live, history.salt) if obj else None
        if now and ref in added and is_beside_more and not _restricts(now, wanted.values()):
            plan.left.append(f"{ref.kind} {ref.name} was added since, and stays")
            continue
        changes = list(_changes(context, ref, now, wanted.get(ref)))
        # A chart labels every object with its version.
        if all(each.path == ["metadata", "labels"] and not alone for each in changes):
            continue
        why = _why_it_stays(context, ref, obj, kinds) or _why_not_known(context, now, wanted.get(ref))
        if why := why or (_why_not_removed(obj, to) if obj and ref in added else None):
            plan.left.append(f"{ref.kind} {ref.name} differs, but {why}")
        else:
            plan.changes += changes
    return plan


def _values(part: Part) -> Json:
    return {key: json.loads(text) for key, text in part.data.items()}


def _restricts(added: Part, earlier: Collection[Part]) -> bool:
    restricts = OBJECTS[added.ref.kind].restricts
    return bool(restricts and restricts(_values(added), [_values(it) for it in earlier if it.kind == added.kind]))


def _changes(context: Context, ref: Ref, now: Part | None, wanted: Part | None) -> Iterator[Change]:
    kind, live = OBJECTS[ref.kind], context.live
    place = {"kind": live.target.kind if ref.kind == STRATEGY else ref.kind, "name": ref.name}
    if not now or not wanted:
        before, to = (as_json(_values(part)) if part else None for part in (now, wanted))
        yield _with_content(place, WHOLE_OBJECT, before, to).describe(part_differences(now, wanted))
        return
    for key in sorted((now.data | wanted.data).keys() - {*kind.assigned, *stamps.keys_of(ref, live.stamps)}):
        before, to = now.data.get(key), wanted.data.get(key)
        if before != to:
            is_plain = all(len(each) <= _LONGEST_PLAIN and not SEAL.search(each) for each in (before, to) if each)
            path = kind.path_of(key)
            made = (
                Change(**place, path=path, from_=before, to=to) if is_plain else _with_content(place, path, before, to)
            )
            yield made.describe(list(json_differences(key, before, to)))


def _with_content(place: Json, path: list[str], before: str | None, to: str | None) -> Change:
    content = Content(from_=before, to=to)
    return Change(**place, path=path, from_=before and digest(before), to=to and digest(to), content=content)


def _why_it_stays(context: Context, ref: Ref, obj: Json | None, kinds: Collection[str]) -> str | None:
    if not (kinds if ref.kind == STRATEGY else ref.kind in kinds):
        return f"restore.kinds in the policy {'is not set' if not kinds else f'does not list {ref.kind}'}"
    if ref.kind in context.surroundings.unwritable:
        return "the operator may not write it; `twiceshy doctor` says which role it lacks"
    owner = obj and ref.kind != STRATEGY and owner_of(obj, context.live.workload)
    return f"{owner} owns it" if owner else None


def _why_not_removed(obj: Json, to: Destination) -> str | None:
    """It may have served other pods before, with values that this workload's history does not hold."""
    added_from = min((each.period.since for each in to.undone), default=None)
    if added_from and created_at(obj) >= added_from - 2 * SLACK:
        return None
    return "it is older than the change, and what it held before is not recorded; put it right by hand"


def _why_not_known(context: Context, now: Part | None, wanted: Part | None) -> str | None:
    had, needed = ({*SEAL.findall(as_json(part.data))} if part else set() for part in (now, wanted))
    if had - needed:
        return "it now holds a secret or a very large value, which a revert could not put back"
    if needed - had - secrets_by_seal(context.live).keys():
        return "it held a secret or a very large value, which is kept only as a digest; put it back by hand"
    return None
