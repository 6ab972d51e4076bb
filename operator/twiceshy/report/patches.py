"""A plan's changes as strategic merge patches, which kustomize takes."""

from collections.abc import Iterator

from twiceshy.model.base import Json
from twiceshy.model.masking import looks_secret, mask, mask_known
from twiceshy.model.masking.doubts import holds_a_random_string
from twiceshy.model.remediation import Change
from twiceshy.workload.changes import after, reverse
from twiceshy.workload.diffs import is_free_text, leaves
from twiceshy.workload.fields import TEMPLATE, GoneError
from twiceshy.workload.files.field import FileError
from twiceshy.workload.live import Live

# How Kubernetes merges a pod template's lists. Any other list is replaced whole.
_MERGE_KEYS = {
    **dict.fromkeys(("containers", "initContainers", "env", "volumes", "imagePullSecrets", "resourceClaims"), "name"),
    "volumeMounts": "mountPath",
    "volumeDevices": "devicePath",
    "ports": "containerPort",
    "hostAliases": "ip",
    "topologySpreadConstraints": "topologyKey",
}


class PatchError(Exception):
    """No patch can be given. The message says why."""


def patches(live: Live, changes: list[Change]) -> list[Json]:
    """One for each object. They are the same whether or not the changes have arrived."""
    if made := next((each for each in changes if each.creates), None):
        raise PatchError(f"no patch can bring back ConfigMap {made.name}; revert the commit that replaced it")
    try:
        old, new = after(live, reverse(changes)), after(live, changes)
    except (GoneError, FileError, KeyError) as error:
        raise PatchError(f"what the plan changes is no longer there ({error})") from error
    found = []
    for kind, name in dict.fromkeys((change.kind, change.name) for change in changes):
        before, wanted = old.object(kind, name), new.object(kind, name)
        assert before and wanted
        patch = _difference(before, wanted)
        if secret := next(_secrets(patch, wanted, changes, live.secrets()), None):
            raise PatchError(f"{secret} of {kind} {name} holds what looks like a secret, which must not reach Git")
        # With no namespace, as a base has none; kustomize sets it after patching.
        metadata = {"name": name, **patch.pop("metadata", {})}
        found.append({"apiVersion": wanted["apiVersion"], "kind": kind, "metadata": metadata, **patch})
    return found


def _difference(old: Json, new: Json) -> Json:
    patch: Json = {}
    for key in {**old, **new}:
        before, after_ = old.get(key), new.get(key)
        if before == after_:
            continue
        if isinstance(before, dict) and isinstance(after_, dict):
            patch[key] = _difference(before, after_)
        elif key in _MERGE_KEYS and isinstance(before or after_, list):
            patch[key] = _list_difference(before or [], after_ or [], _MERGE_KEYS[key])
        else:
            patch[key] = after_
    return {key: value for key, value in patch.items() if value not in ({}, []) or new.get(key) == value}


def _list_difference(old: list[Json], new: list[Json], key: str) -> list[Json]:
    before, wanted = ({item[key]: item for item in items} for items in (old, new))
    changed = [item for name, item in wanted.items() if item != before.get(name)]
    removed = [{key: name, "$patch": "delete"} for name in before if name not in wanted]
    return [{key: item[key], **_difference(before.get(item[key], {}), item)} for item in changed] + removed


def _secrets(patch: Json, wanted: Json, changes: list[Change], known: list[str]) -> Iterator[str]:
    """The names of the fields that hold one."""
    # An undo brings back values that nobody has read, since its diff hides the doubtful ones.
    is_undo = any(change.path == TEMPLATE for change in changes)
    whole = dict(leaves(wanted))
    for path, value in leaves(patch):
        if not value:
            continue
        if "httpHeaders" in path:
            yield "httpHeaders"
        elif is_free_text(path) or path[0] == "data":
            # The program tells which of its arguments is a password.
            program = whole.get((*path[:-1], "command"), "") if path[-1] == "args" else ""
            is_doubtful = is_undo and "annotations" not in path and holds_a_random_string(path[-1], value)
            if is_doubtful or looks_secret(path[-1], f"{program} {value}".strip()) or mask_known(value, known) != value:
                yield path[-1]
        elif mask(value) != value:
            yield path[-1]
