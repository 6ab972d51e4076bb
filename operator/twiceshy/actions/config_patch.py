import re

from twiceshy.actions.plan import (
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
from twiceshy.model.actions import Action, ConfigPatch
from twiceshy.model.base import Json
from twiceshy.model.masking import looks_secret
from twiceshy.model.memory import Effect
from twiceshy.model.policy import Selector
from twiceshy.model.remediation import MAX_VALUE_LENGTH
from twiceshy.workload import fields, files
from twiceshy.workload.live import Live, Neighbour
from twiceshy.workload.templates import config_map_names, reads_key


def plan(action: Action, context: Context) -> Plan:
    patch, live = action.config_patch, context.live
    assert patch
    require_rolling(live)
    if patch.config_map:
        obj = _config_map(patch.config_map, context)
        base = ["data", patch.file] if patch.file else ["data"]
    else:
        obj = live.workload
        base = fields.container_path(container_named(live, patch.container)["name"], "env")

    changes, effects = [], []
    for key, value in sorted({**patch.set, **dict.fromkeys(patch.bump, context.fresh_value)}.items()):
        written = _current(obj, [*base, key], patch, context)
        before = files.unquoted(written) if patch.file and written else written
        if looks_secret(key, before) or looks_secret(key, value):
            raise RuledOutError(f"{key} looks like a secret, and secrets are not patched")
        if before != value:
            to = files.literal(value, like=written) if patch.file and written else value
            if max(len(written or ""), len(to)) > MAX_VALUE_LENGTH:
                raise RuledOutError(f"{key} is longer than {MAX_VALUE_LENGTH} characters; `file` patches one field")
            changes.append(change(obj, [*base, key], to))
        moved = direction(before, value)
        effects.append(Effect(key=key) if key in patch.bump else Effect(key=key, to=value, direction=moved))
    if not changes:
        raise RuledOutError(f"already applied: {', '.join(patch.set)} would not change")
    return Plan(
        changes=changes,
        marker=restart_marker(context) if patch.config_map else patch_marker(live, changes),
        effects=effects,
        expected="Every pod is replaced by one with the new settings",
        rollback="The old values are restored, and the pods are replaced again",
    )


def _current(obj: Json, path: list[str], patch: ConfigPatch, context: Context) -> str | None:
    key = path[-1]
    if not re.fullmatch(r"[-._a-zA-Z0-9]{1,253}", key):
        raise RuledOutError(f"{key!r} is not a valid key: use letters, digits, '-', '_' and '.'")
    if patch.config_map and not reads_key(context.live.template["spec"], patch.config_map, patch.file or key):
        raise RuledOutError(f"{context.live.target} does not read {patch.file or key} of ConfigMap {patch.config_map}")
    if patch.file:
        if patch.file not in obj.get("data", {}):
            raise RuledOutError(f"ConfigMap {patch.config_map} has no key {patch.file}")
        try:
            return files.read_field(obj["data"][patch.file], key)
        except files.FileError as error:
            raise RuledOutError(f"{patch.file} in ConfigMap {patch.config_map} cannot be patched: {error}") from error
    value = fields.read(obj, path)
    if value == fields.UNREADABLE:
        raise RuledOutError(f"{key} comes from valueFrom; patch its source instead")
    return value


def _config_map(name: str, context: Context) -> Json:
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
