"""Make out what someone else changed since the baseline, as an action that memory can know."""

import json
from dataclasses import dataclass, replace
from datetime import datetime

from twiceshy.actions.plan import direction
from twiceshy.actions.planner import kind_of
from twiceshy.api.base import Json
from twiceshy.api.evidence import MAX_SETTINGS
from twiceshy.api.incident import Baseline
from twiceshy.api.memory import Effect, Fix
from twiceshy.api.quantities import format_quantity, parse_quantity
from twiceshy.masking import MASK, looks_secret, mask_known
from twiceshy.state.diffs import differences, masked_diff
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.live import Live
from twiceshy.state.salted import release_in
from twiceshy.state.sealing import Sealer
from twiceshy.state.snapshots import as_seen_by, drift, revision_of, settings_of, snapshot
from twiceshy.state.templates import without_stamps

_LONGEST_SHOWN = 200
_Edits = dict[str, tuple[str | None, str | None]]


@dataclass(frozen=True)
class _Part:
    fix: Fix
    described: list[str]
    # What a policy entry for it needs besides a name and a type.
    entry: Json | None = None


@dataclass(frozen=True)
class OutsideChange:
    fix: Fix
    described: list[str]
    by: str | None
    # Several changes at once, or an autoscaler's: a recovery then credits nothing.
    confounded: bool
    # True if nothing changed but what an autoscaler set.
    by_autoscaler: bool
    # False for a ConfigMap edit with no rollout, which the pods may not have seen. It can work, but cannot fail.
    reached_pods: bool
    # The policy entry that would make this change, on one line.
    entry: str | None
    changed_replicas: bool
    # It was made no earlier than this.
    since: datetime
    # True if an object around the workload was changed, which takes effect with no new pod.
    is_around: bool = False
    # When its first part was written, if the cluster recorded that.
    at: datetime | None = None


def notice(baseline: Baseline, live: Live) -> OutsideChange | None:
    live = as_seen_by(baseline.snapshot, live)
    drifts = drift(baseline.snapshot, live, baseline.at)
    if not drifts:
        return None
    around = [each for each in drifts if each.ref and OBJECTS[each.ref.kind].is_around]
    aspects = {each.aspect for each in drifts if each not in around}
    parts = (
        [_Part(Fix(name=f"a change of {around[0].what}"), [f"{it.what} was changed" for it in around])]
        if around
        else []
    )
    bounds = baseline.snapshot.bounds, snapshot(live).bounds
    if bounds[0] and bounds[1] and bounds[0] != bounds[1]:
        parts.append(_new_bounds(bounds[0], bounds[1]))
    elif "Replicas" in aspects:
        parts.append(_scale(baseline.snapshot.replicas or 0, live.wanted_pods))
    if "Config" in aspects:
        parts.append(_config_edit(baseline, live))
    if "Release" in aspects:
        rollout = _rollout(baseline, live)
        # A restart is how an edit reaches the pods, and no second change.
        if not kind_of(rollout.fix.type).only_rolls or "Config" not in aspects:
            parts.append(rollout)
    only = parts[0] if len(parts) == 1 else _Part(Fix(name="several changes"), [])
    entry = {"name": str(only.fix.type).lower(), "type": only.fix.type, **(only.entry or {})}
    return OutsideChange(
        fix=only.fix,
        described=[line for part in parts for line in part.described],
        by=", ".join(sorted({each.manager for each in drifts if each.manager})) or None,
        confounded=len(parts) > 1 or any(each.by_autoscaler for each in drifts),
        by_autoscaler=all(each.by_autoscaler for each in drifts),
        reached_pods=bool(around) or aspects != {"Config"},
        entry=None if only.entry is None else json.dumps(entry),
        changed_replicas="Replicas" in aspects,
        since=baseline.at.replace(microsecond=0),
        is_around=bool(around),
        at=min((each.at for each in drifts if each.at), default=None),
    )


def with_its_history(change: OutsideChange, live: Live) -> OutsideChange:
    """A return to the last Good state is what a Restore does, however it was made, and even if in several parts."""
    history = live.history
    if not history or not history.previous or history.current.verdict != "Good" or change.changed_replicas:
        return change
    is_return = history.previous.checkpoint is not history.current and not kind_of(change.fix.type).only_rolls
    if not is_return or not history.current.status.periods[1:] or history.current.latest.since < change.since:
        return change
    details = [f"{each.what}: {line}" for each in history.current.status.changes for line in each.details]
    entry = change.entry or json.dumps({"name": "restore", "type": "Restore"})
    fix = change.fix.model_copy(update={"amounts_to": "Restore"})
    return replace(change, fix=fix, confounded=False, entry=entry, described=change.described if fix.type else details)


def _scale(before: int, after: int) -> _Part:
    fix = Fix(
        name="a scale", type="Scale", effects=[Effect(key="replicas", direction="Up" if after > before else "Down")]
    )
    entry = {"scale": {"by": after - before, "max": after}} if after > before else None
    return _Part(fix, [f"replicas from {before} to {after}"], entry)


def _new_bounds(before: list[int], after: list[int]) -> _Part:
    side = int(before[0] == after[0])
    scale = _scale(before[side], after[side])
    return _Part(scale.fix, [f"the autoscaler's bounds from {before} to {after}"], scale.entry)


def _settings(edits: _Edits, place: dict[str, str], live: Live) -> _Part:
    """A removed or a secret value is nothing that a policy could set."""
    effects, lines, secrets = [], [], live.secrets()
    where = ", ".join(f"{field} {name}" for field, name in place.items())
    for key, (before, after) in sorted(edits.items()):
        if (
            after is None
            or after == MASK
            or looks_secret(key, after)
            or mask_known(after, secrets) != after
            or ("container" in place and Sealer("", secrets).free_text(key, after) != after)
            or len(after) > _LONGEST_SHOWN
        ):
            lines.append(f"{key} was {'removed' if after is None else 'changed'} in {where}")
        else:
            effects.append(Effect(key=key, to=after, direction=direction(before, after)))
            lines.append(f"{key} to {after} in {where}")
    if len(effects) < len(edits):
        return _Part(Fix(name="a change of settings"), lines)
    entry = {"configPatch": {**place, "set": {effect.key: effect.to for effect in effects}}}
    return _Part(
        Fix(name="a change of settings", type="ConfigPatch", effects=effects, container=place.get("container")),
        lines,
        entry,
    )


def _config_edit(baseline: Baseline, live: Live) -> _Part:
    now = settings_of(live)
    before, after = ({(each.config_map, each.key): each.value for each in side} for side in (baseline.settings, now))
    edited = [place for place in sorted(before.keys() | after.keys()) if before.get(place) != after.get(place)]
    files = {(name, key.partition("/")[0] if "/" in key else "") for name, key in edited}
    if len(files) != 1 or len(now) > MAX_SETTINGS:
        return _Part(Fix(name="a change of settings"), ["settings changed in the ConfigMaps"])
    ((name, file),) = files
    values = live.contents[name].values if name in live.contents else {}
    edits = {key.split("/", 1)[-1]: (before.get((name, key)), values.get(key)) for _, key in edited}
    return _settings(edits, {"configMap": name, **({"file": file} if file else {})}, live)


def _rollout(baseline: Baseline, live: Live) -> _Part:
    old = revision_of(baseline.snapshot, live)
    if old is None or live.target.uid != baseline.snapshot.uid:
        return _Part(Fix(name="a new deployment"), [f"{live.target} was deployed afresh"])
    changed = differences(*(without_stamps(each, live.stamps) for each in (old.template, live.template)))
    diff = masked_diff(old.template, live.template)
    if not changed:
        return _Part(Fix(name="a restart", type="Restart"), ["the pods were restarted"], {})
    running = release_in(live)
    ran_before = {each.release for each in live.revisions if each.reused or each.number < old.number}
    if running != baseline.release and running in ran_before:
        return _Part(Fix(name="an undo", type="RolloutUndo"), diff, {})
    # Paths run spec, containers, <name>, <field>.
    (place, *others) = {path[1:4] for path in changed}
    part = place[2:] if not others and place[0] in ("containers", "initContainers") else ()
    if part == ("env",) and all(len(path) == 5 for path in changed):
        return _settings({path[-1]: values for path, values in changed.items()}, {"container": place[1]}, live)
    if part == ("resources",):
        return _resources({path[-1]: values for path, values in reversed(changed.items())}, place[1], diff)
    return _Part(Fix(name="a new release"), diff)


def _resources(edits: _Edits, container: str, diff: list[str]) -> _Part:
    steps: Json = {}
    for name, (before, after) in edits.items():
        if name not in ("cpu", "memory") or not before or not after or parse_quantity(after) <= parse_quantity(before):
            return _Part(Fix(name="a change of resources"), diff)
        by = format_quantity(parse_quantity(after) - parse_quantity(before), binary=name == "memory")
        steps[name] = {"by": by, "max": after}
    effects = [Effect(key=name, direction="Up") for name in sorted(steps)]
    fix = Fix(name="a change of resources", type="Resources", effects=effects, container=container)
    return _Part(fix, diff, {"resources": {"container": container, **steps}})
