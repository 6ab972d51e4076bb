"""The part of a Restore that lies around the workload: an object is changed back, made again or removed."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from twiceshy.actions.destination import Destination
from twiceshy.actions.plan import Context, RuledOutError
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
    warnings: list[str] = field(default_factory=list)


def plan_around(context: Context, history: History, to: Destination, kinds: Collection[str], *, alone: bool) -> Around:
    """`kinds` are those that the policy names. `alone` means that the rest of the Restore changes nothing."""
    live, plan = context.live, Around()
    wanted = {each.ref: each for each in to.state.objects or () if each.kind in live.covered}
    added = [ref for ref in live.parts if OBJECTS[ref.kind].is_around and ref not in wanted]
    for ref in (*wanted, *added):
        if ref in added and (plan.changes or not alone) and not OBJECTS[ref.kind].restricts:
            plan.left.append(f"{ref.kind} {ref.name} was added since, and stays")
            continue
        obj = live.object(*ref)
        now = part_of(obj, live, history.salt) if obj else None
        if not (changes := list(_changes(context, ref, now, wanted.get(ref)))):
            continue
        if why := _why_it_stays(context, ref, obj, kinds) or (obj and ref in added and _why_not_removed(obj, to)):
            plan.left.append(f"{ref.kind} {ref.name} differs, but {why}")
            continue
        _require_its_secrets(context, ref, now, wanted.get(ref))
        plan.changes += changes
        plan.warnings += _warnings(context, ref, now, wanted.get(ref))
    return plan


def _values(part: Part | None) -> Json | None:
    return {key: json.loads(text) for key, text in part.data.items()} if part else None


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
    owner = obj and ref.kind != STRATEGY and owner_of(obj, context.live.workload)
    return f"{owner} owns it" if owner else None


def _why_not_removed(obj: Json, to: Destination) -> str | None:
    """It may have served other pods before, with values that this workload's history does not hold."""
    added_from = min((each.period.since for each in to.undone), default=None)
    if added_from and created_at(obj) >= added_from - 2 * SLACK:
        return None
    return "it is older than the change, and what it held before is not recorded; put it right by hand"


def _require_its_secrets(context: Context, ref: Ref, now: Part | None, wanted: Part | None) -> None:
    had, needed = ({*SEAL.findall(as_json(part.data))} if part else set() for part in (now, wanted))
    if had - needed:
        raise RuledOutError(
            f"{ref.kind} {ref.name} now holds a secret or a very large value, which a revert could not put back"
        )
    if needed - had - secrets_by_seal(context.live).keys():
        raise RuledOutError(
            f"{ref.kind} {ref.name} held a secret or a very large value, which is kept only as a digest and is no "
            "longer in the cluster; put it back by hand"
        )


def _warnings(context: Context, ref: Ref, now: Part | None, wanted: Part | None) -> Iterator[str]:
    before, after = _values(now), _values(wanted)
    if OBJECTS[ref.kind].lets_more_in(before, after):
        how = "makes" if not now else "deletes" if not wanted else "changes"
        yield f"It may let more traffic in, because it {how} {ref.kind} {ref.name}{'' if now else ' again'}"
    if ref.kind == "Service" and (other := context.surroundings.moved_to.get(ref.name)):
        yield f"It takes the traffic of Service {ref.name} away from {other}"
    elif not wanted and not OBJECTS[ref.kind].lets_more_in(before, after):
        yield f"It deletes {ref.kind} {ref.name}, which someone added"
