"""Plan an Edit. Its values are checked in full each time, because memory is trusted no more than a suggester."""

import itertools
import re
from collections.abc import Iterator
from decimal import InvalidOperation

from twiceshy.actions import side_effects
from twiceshy.actions.config_patch import editable_config_map, other_consumers, require_read
from twiceshy.actions.edits import bounds
from twiceshy.actions.edits.groups import field_name, group_of, place_of, require_harmless, require_open
from twiceshy.actions.edits.passages import with_passage
from twiceshy.actions.edits.reach import reached
from twiceshy.actions.edits.values import require_fit_to_show
from twiceshy.actions.kind import Kind
from twiceshy.actions.plan import (
    AlreadyAppliedError,
    Context,
    Plan,
    RuledOutError,
    change,
    direction,
    patch_marker,
    require_rolling,
    restart_marker,
    with_content,
)
from twiceshy.api.actions import Action
from twiceshy.api.base import Json
from twiceshy.api.edits import FieldValue
from twiceshy.api.evidence import Difference
from twiceshy.api.memory import Effect
from twiceshy.api.quantities import parse_quantity
from twiceshy.api.remediation import Change, Content
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state import fields
from twiceshy.state.autoscalers import VPA
from twiceshy.state.files.editing import fields_in
from twiceshy.state.kinds.object_registry import part_written
from twiceshy.state.live import Live
from twiceshy.state.sealing import SEAL, Sealer
from twiceshy.state.state_changes import json_differences, value_differences
from twiceshy.state.states import sealed_value, state_digest
from twiceshy.state.writes import after

NEEDS_VALUES = "it needs values, so it is proposed only as a suggestion or as a remembered fix of this fault"


def plan(action: Action, context: Context) -> Plan:
    assert action.edit
    live, notes = context.live, list[str]()
    if not context.values:
        raise RuledOutError(NEEDS_VALUES)
    for each in context.values:
        require_open(each.kind, each.name, each.path, action.edit.allow)
        require_fit_to_show(each, live.secrets())
        require_harmless(each)
    changes = changes_for(list(context.values), live)
    result = after(live, changes)
    for it in (each for each in changes if each.kind == CONFIG_MAP):
        editable_config_map(it.name, context)
        notes += require_read(live, it.name, it.path[1])
    if is_rolled := any(each.kind == CONFIG_MAP or each.path[:2] == fields.TEMPLATE for each in changes):
        require_rolling(result)
    shared_with = other_consumers({each.name for each in changes if each.kind == CONFIG_MAP}, context)
    shared_with[:0] = (each for each in side_effects.sharers(changes, context) if each not in shared_with)
    good = live.history and live.history.last_good
    is_a_return = good and live.history and state_digest(result, live.history.salt) == good.spec.digest
    pods = "Every pod is replaced by one with the new values" if is_rolled else "No pod is replaced"
    return Plan(
        changes=changes,
        marker=_marker(changes, context),
        effects=effects_of(list(context.values)),
        expected=". ".join(dict.fromkeys([pods, *notes])),
        rollback="The old values are put back" + (", and the pods are replaced again" if is_rolled else ""),
        shared_with=shared_with,
        amounts_to="Restore" if is_a_return else None,
        warnings=bounds.warnings_of(changes, result, context),
    )


def changes_for(values: list[FieldValue], live: Live) -> list[Change]:
    """ConfigMaps come first, so that new pods find them. Raises RuledOutError if a value no longer fits."""
    changes = list[Change]()
    for (ref, path), same in itertools.groupby(values, lambda each: (each.ref, each.path)):
        obj, own = reached(live, ref), list(same)
        changes += _in_a_file(obj, own, live) if own[0].is_passage else _of_a_field(obj, path, own[0])
    if not changes:
        raise AlreadyAppliedError("every field has that value")
    return sorted(changes, key=lambda each: each.kind != CONFIG_MAP)


def _no_longer_fits(it: FieldValue) -> RuledOutError:
    return RuledOutError(f"{place_of(it.kind, it.name, it.path)} is not as it was when these values were found")


def _raises_it_still(it: FieldValue, now: str | None) -> bool:
    """The first time, a step that was not enough may have come before it."""
    if group_of(it.kind, it.path) not in ("Replicas", "Resources") or not (now and it.from_ and it.to):
        return False
    try:
        return 0 < parse_quantity(now) < parse_quantity(it.from_) < parse_quantity(it.to)
    except InvalidOperation:
        return False


def _of_a_field(obj: Json, path: list[str], it: FieldValue) -> Iterator[Change]:
    is_named = obj["kind"] == CONFIG_MAP or fields.is_variable(path)
    if is_named and not re.fullmatch(r"[-._a-zA-Z0-9]+", path[-1]):
        raise RuledOutError("a key or variable may have only letters, digits, '-', '_' and '.' in its name")
    if (now := fields.read(obj, path)) == it.to:
        return
    if now != it.from_ and not _raises_it_still(it, now):
        raise _no_longer_fits(it)
    made = change(obj, path, it.to)
    if part_written(made) and obj["kind"] != CONFIG_MAP:
        yield made.describe(list(json_differences(path[-1], now, it.to)))
    else:
        old, new = ("unset" if each is None else each or '""' for each in (now, it.to))
        yield made.describe([Difference(field=field_name(path), from_=old, to=new)])


def _in_a_file(obj: Json, passages: list[FieldValue], live: Live) -> Iterator[Change]:
    path = passages[0].path
    key, place = path[-1], place_of(CONFIG_MAP, obj["metadata"]["name"], path)
    before = text = obj.get("data", {}).get(key, "")
    for each in passages:
        if (text := with_passage(text, each.from_ or "", each.to or "")) is None:
            raise _no_longer_fits(each)
    if text == before:
        return
    if fields_in(key, before) and not fields_in(key, text):
        raise RuledOutError(f"{place} could no longer be read in its format")
    old, new = (sealed_value(Sealer(live.salt, live.secrets()), key, each) for each in (before, text))
    if sorted(SEAL.findall(old)) != sorted(SEAL.findall(new)):
        raise RuledOutError(f"what looks like a secret in {place} would change, and secrets are not edited")
    yield with_content(Ref.of(obj), path, Content(from_=old, to=new), list(value_differences(key, old, new)))


def effects_of(values: list[FieldValue]) -> list[Effect]:
    """In the terms of the other types, so that their lessons and vetoes apply to it too."""
    effects = []
    for it in values:
        group, key = group_of(it.kind, it.path), it.path[-1]
        if group in ("ConfigMap", "Env") and it.to and not it.is_passage:
            effects.append(Effect(key=key, to=it.to, direction=direction(it.from_, it.to)))
        elif group in ("Replicas", "Resources") and it.from_ and it.to:
            try:
                amounts = [str(parse_quantity(each)) for each in (it.from_, it.to)]
            except InvalidOperation:
                continue
            effects.append(Effect(key=key, direction=direction(*amounts)))
    return effects


def _marker(changes: list[Change], context: Context) -> Change | None:
    """A new tag is a release of its own."""
    if own := [each for each in changes if each.path[:2] == fields.TEMPLATE]:
        return None if any(each.path[5:] == ["image"] for each in own) else patch_marker(context.live, own)
    return restart_marker(context) if any(each.kind == CONFIG_MAP for each in changes) else None


def _in_words(changes: list[Change]) -> str:
    return " and ".join(
        f"change {each.field} of {it.kind} {it.name} from {each.from_} to {each.to}"
        for it in changes
        for each in it.differences or ()
    )


KIND = Kind(
    plan,
    take_back=lambda changes, context: (_marker(changes, context), "The fields have their earlier values"),
    in_words=_in_words,
    lists=("ScaledObject", VPA),
    needs_history=True,
    takes_values=True,
    cannot_help=(),
)
