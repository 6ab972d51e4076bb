"""A plan's changes, as the single values that the source must come to give."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.api.remediation import Change
from twiceshy.gitops.source.commit_files import SourceError
from twiceshy.gitops.source.tree import Item, Path
from twiceshy.gitops.source.writing import nested
from twiceshy.masking import secret_spans
from twiceshy.state.fields import TEMPLATE, GoneError
from twiceshy.state.files.field import FileError
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.kinds.object_kind import METADATA_KEYS
from twiceshy.state.kinds.object_registry import AROUND, OBJECTS
from twiceshy.state.leaks import secret_in
from twiceshy.state.live import Live
from twiceshy.state.states import read_by
from twiceshy.state.targets.target_kind import referenced_by
from twiceshy.state.targets.target_registry import kind_of
from twiceshy.state.templates import MERGE_KEYS, without_stamps
from twiceshy.state.writes import after, reverse

RESTART_PATH: Path = ("spec", "template", "metadata", "annotations", annotations.RESTART)


@dataclass(frozen=True)
class Setting:
    kind: str
    name: str
    path: Path
    # None if it is not set.
    before: Any
    after: Any

    @property
    def field(self) -> str:
        """What a policy calls it: `image`, `replicas`, `memory`, or the name of a variable or key."""
        is_variable = self.path[-3:-2] == ("env",) and self.path[-1] == "value"
        return str(self.path[-2 if is_variable else -1])

    @property
    def is_image(self) -> bool:
        return self.kind != "ConfigMap" and self.path[-1] == "image" and bool(self.before and self.after)

    def __str__(self) -> str:
        return f"{self.field} of {self.kind} {self.name}"


def settings_for(live: Live, changes: list[Change]) -> list[Setting]:
    """They are the same whether or not the changes have been made in the cluster. Raises SourceError."""
    try:
        old, new = after(live, reverse(changes)), after(live, changes)
    except (GoneError, FileError, KeyError) as error:
        raise SourceError(f"what the plan changes is no longer in the cluster ({error})") from error
    found: list[Setting] = []
    for kind, name in dict.fromkeys(
        (each.kind, each.name) for each in changes if not each.creates and not each.is_whole
    ):
        before, wanted = (_without_noise(each.object(kind, name) or {}, changes) for each in (old, new))
        for each in _differences(Setting(kind, name, (), before, wanted)):
            found += _behind_a_new_name(each, old, new) or [each]
    is_undo = any(each.path == TEMPLATE for each in changes)
    for each in found:
        whole = new.object(each.kind, each.name) or {}
        if leak := secret_in(_as_patch(each), whole, live.secrets(), is_undo=is_undo) or _secret_under_an_old_key(each):
            raise SourceError(f"{leak} of {each.kind} {each.name} looks like a secret, which must not reach Git")
    return [as_stored(each, live) for each in found]


def as_stored(it: Setting, live: Live) -> Setting:
    """A CronJob has its pod template deeper down, and a Rollout may have it in a Deployment."""
    if it.kind != live.target.kind or it.path[:2] != tuple(TEMPLATE):
        return it
    holder, path = referenced_by(live.workload) or live.workload, kind_of(live.workload).template_path
    return replace(it, kind=holder["kind"], name=holder["metadata"]["name"], path=(*path, *it.path[2:]))


def restart_setting(live: Live, marker: Change | None) -> Setting | None:
    if not marker or tuple(marker.path) != RESTART_PATH:
        return None
    return as_stored(Setting(marker.kind, marker.name, RESTART_PATH, marker.from_, marker.to), live)


def _without_noise(obj: Json, changes: list[Change]) -> Json:
    """Restart markers and checksums are not what a rollback is about, and follow from the rest."""
    if obj.get("kind") == "ConfigMap":
        return {"data": obj.get("data", {})}
    if obj["kind"] in AROUND:
        return {"metadata": {key: obj["metadata"].get(key, {}) for key in METADATA_KEYS}, "spec": obj["spec"]}
    if any(each.path == TEMPLATE for each in changes):
        return {"spec": obj["spec"] | {"template": without_stamps(obj["spec"]["template"])}}
    return {"spec": obj["spec"]}


def _differences(it: Setting) -> Iterator[Setting]:
    before, wanted, key = it.before, it.after, MERGE_KEYS.get(str(it.path[-1])) if it.path else None
    if before == wanted:
        return
    if key and isinstance(before or wanted, list) and it.kind not in OBJECTS:
        before, wanted = ({Item(key, str(item[key])): item for item in each or ()} for each in (before, wanted))
    elif it.path and it.path[-1] in ("metadata", "annotations", "labels") and it.kind != "ConfigMap":
        before, wanted = before or {}, wanted or {}
    if not (isinstance(before, dict) and isinstance(wanted, dict)):
        yield it
        return
    for step in {**before, **wanted}:
        yield from _differences(replace(it, path=(*it.path, step), before=before.get(step), after=wanted.get(step)))


def _behind_a_new_name(it: Setting, old: Live, new: Live) -> list[Setting]:
    """A generator names a ConfigMap for its content. So the name goes back when the content does."""
    is_reference = it.path[-1] == "name" and str(it.path[-2]).startswith("configMap")
    if it.path[-1] == "envFrom" and it.before and it.after and len(it.before) == len(it.after):
        names = (it.before, it.after)
        pairs = [[each.get("configMapRef", {}).get("name") for each in pair] for pair in zip(*names, strict=True)]
    else:
        pairs = [[it.before, it.after]] if is_reference else []
    found: list[Setting] = []
    for before, wanted in (pair for pair in pairs if pair[0] != pair[1]):
        if not (before and wanted and source_name(before) == source_name(wanted)):
            return []
        if before not in old.config_maps or wanted not in new.config_maps:
            raise SourceError(f"ConfigMap {before} or {wanted} is gone, so nobody can say how they differ")
        sides = (read_by(side.template, side.config_maps[name]) for side, name in ((old, before), (new, wanted)))
        found += _differences(Setting("ConfigMap", before, ("data",), *sides))
    return found


def _secret_under_an_old_key(it: Setting) -> str | None:
    """In a file, the line that tells what a value is may be one that does not change."""
    if not isinstance(it.after, str) or not isinstance(it.before, str):
        return None
    is_new = any(it.after[start:end] not in it.before for start, end in secret_spans(it.after))
    return it.field if is_new else None


def _as_patch(it: Setting) -> Any:
    """Of a file, only the lines that are new. The others are in Git already."""
    value = it.after
    if isinstance(value, str) and isinstance(it.before, str) and "\n" in value:
        known = set(it.before.splitlines())
        value = "\n".join(line for line in value.splitlines() if line not in known)
    return nested(it.path, value)
