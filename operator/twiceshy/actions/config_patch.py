import re

from twiceshy.actions.kind import Declared, Kind, Remedy
from twiceshy.actions.plan import (
    AlreadyAppliedError,
    Context,
    Plan,
    RuledOutError,
    change,
    container_named,
    direction,
    patch_marker,
    require_rolling,
    restart_marker,
)
from twiceshy.api.actions import Action
from twiceshy.api.base import Json
from twiceshy.api.memory import Effect
from twiceshy.api.policy import Selector
from twiceshy.api.remediation import MAX_CONSUMERS, MAX_VALUE_LENGTH, Change, Consumer
from twiceshy.masking import looks_secret
from twiceshy.state import fields
from twiceshy.state.config_readers import readers_of
from twiceshy.state.files import editing
from twiceshy.state.files.field import FileError
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.live import Live, Neighbour
from twiceshy.state.templates import config_map_names


def plan(action: Action, context: Context) -> Plan:
    patch, live = action.config_patch, context.live
    assert patch
    require_rolling(live)
    container = None if patch.config_map else container_named(live, patch.container)["name"]
    if config_map := patch.config_map and _full_name(patch.config_map, live):
        obj = editable_config_map(config_map, context)
        base = ["data", patch.file] if patch.file else ["data"]
    else:
        obj = live.workload
        base = fields.container_path(live.template["spec"], str(container), "env")

    changes, effects, notes = [], [], ["Every pod is replaced by one with the new settings"]
    for key, value in sorted({**patch.set, **dict.fromkeys(patch.bump, context.fresh_value)}.items()):
        if not re.fullmatch(r"[-._a-zA-Z0-9]{1,253}", key):
            raise RuledOutError(f"{key!r} is not a valid key: use letters, digits, '-', '_' and '.'")
        notes += require_read(live, config_map, patch.file or key) if config_map else []
        before, to = _in_file(obj, patch.file, key, value) if patch.file else (_current(obj, [*base, key]), value)
        if looks_secret(key, before) or looks_secret(key, value):
            raise RuledOutError(f"{key} looks like a secret, and secrets are not patched")
        if before != value:
            if max(len(fields.read(obj, [*base, key]) or ""), len(to)) > MAX_VALUE_LENGTH:
                raise RuledOutError(f"{key} is longer than {MAX_VALUE_LENGTH} characters; `file` patches one field")
            changes.append(change(obj, [*base, key], to))
        moved = direction(before, value)
        effects.append(Effect(key=key) if key in patch.bump else Effect(key=key, to=value, direction=moved))
    if not changes:
        raise AlreadyAppliedError(f"{', '.join(patch.set)} would not change")
    return Plan(
        changes=changes,
        marker=restart_marker(context) if patch.config_map else patch_marker(live, changes),
        effects=effects,
        expected=". ".join(dict.fromkeys(notes)),
        rollback="The old values are restored, and the pods are replaced again",
        container=container,
        shared_with=other_consumers({config_map} if config_map else set(), context),
    )


def require_read(live: Live, config_map: str, key: str) -> list[str]:
    """Says which containers will not see it, if only some will."""
    readers = readers_of(live.template, live.config_maps, config_map, key)
    if readers.containers:
        return [f"Not every container will see {key}: {each}" for each in readers.overrides]
    if readers.overrides:
        raise RuledOutError(f"no pod would see {key} of ConfigMap {config_map}: {readers.overrides[0]}; patch it there")
    raise RuledOutError(f"{live.target} does not read {key} of ConfigMap {config_map}")


def _in_file(config_map: Json, file: str, field: str, value: str) -> tuple[str, str]:
    """The field's value now, and how the new one is written."""
    name = config_map["metadata"]["name"]
    if (text := config_map.get("data", {}).get(file)) is None:
        raise RuledOutError(f"ConfigMap {name} has no key {file}")
    try:
        before = editing.find(file, text, field).value
        return before, value if before == value else editing.checked_literal(file, text, field, value)
    except FileError as error:
        raise RuledOutError(f"{file} in ConfigMap {name} cannot be patched: {error}") from error


def _current(obj: Json, path: list[str]) -> str | None:
    value = fields.read(obj, path)
    if value == fields.UNREADABLE:
        raise RuledOutError(f"{path[-1]} comes from valueFrom; patch its source instead")
    return value


def other_consumers(config_maps: set[str], context: Context) -> list[Consumer]:
    """Those that can be watched come first."""
    others = (each for each in context.surroundings.neighbours if each.uid != context.live.target.uid)
    found = [Consumer(kind=each.kind, name=each.name) for each in others if each.config_maps & config_maps]
    if sum(each.is_workload for each in found) > MAX_CONSUMERS:
        raise RuledOutError(
            f"over {MAX_CONSUMERS} other workloads consume ConfigMap {min(config_maps)}, too many to watch for harm"
        )
    return sorted(found, key=lambda each: (not each.is_workload, each.kind, each.name))


def _full_name(name: str, live: Live) -> str:
    """A generator adds a hash to the name that its source gives."""
    consumed = config_map_names(live.template["spec"])
    suffixed = sorted(each for each in consumed if each != name == source_name(each))
    if name not in consumed and suffixed[1:]:
        raise RuledOutError(f"{name} could mean {' or '.join(suffixed)}; name one in full")
    return name if name in consumed or not suffixed else suffixed[0]


def editable_config_map(name: str, context: Context) -> Json:
    live = context.live
    if name not in config_map_names(live.template["spec"]):
        raise RuledOutError(f"{live.target} does not consume ConfigMap {name}")
    if name not in live.config_maps:
        raise RuledOutError(f"ConfigMap {name} does not exist")
    if live.config_maps[name].get("immutable"):
        raise RuledOutError(f"ConfigMap {name} is immutable")
    require_consumers_selected(name, live, context.surroundings.neighbours, [context.selector])
    return live.config_maps[name]


def require_consumers_selected(name: str, live: Live, neighbours: list[Neighbour], selectors: list[Selector]) -> None:
    for other in (each for each in neighbours if name in each.config_maps and each.uid != live.target.uid):
        if not any(selector.matches(other.labels) for selector in selectors):
            raise RuledOutError(
                f"{other.kind} {other.name} also consumes ConfigMap {name}, and the policy does not select it"
            )


def _declared(action: Action) -> Declared:
    patch = action.config_patch
    assert patch
    effects = [Effect(key=key, to=patch.set.get(key)) for key in sorted([*patch.set, *patch.bump])]
    return Declared(effects, patch.container, patch.config_map)


def _take_back(changes: list[Change], context: Context) -> tuple[Change, str]:
    marker = restart_marker(context) if changes[0].kind == "ConfigMap" else patch_marker(context.live, changes)
    return marker, "Every pod is replaced by one with the earlier values"


KIND = Kind(
    plan,
    declared=_declared,
    take_back=_take_back,
    in_words=lambda changes: f"set {' and '.join(f'{it.path[-1]} to {it.to}' for it in changes)}, and restart the pods",
    sets_named_keys=True,
    can_be_misconfigured=True,
    helps={"OutOfMemory": Remedy(1, "heap|memory|xmx"), "ConnectionExhaustion": Remedy(1, "pool|conn")},
)
