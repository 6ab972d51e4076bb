"""A plan's changes as strategic merge patches, which kustomize takes."""

from collections.abc import Iterator
from typing import Any

from twiceshy.model.base import Json
from twiceshy.model.masking import looks_secret, mask_known
from twiceshy.model.remediation import Change
from twiceshy.workload.changes import after, reverse
from twiceshy.workload.fields import GoneError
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
    try:
        old, new = after(live, reverse(changes)), after(live, changes)
    except (GoneError, FileError, KeyError) as error:
        raise PatchError(f"what the plan changes is no longer there ({error})") from error
    found = []
    for kind, name in dict.fromkeys((change.kind, change.name) for change in changes):
        before, wanted = old.object(kind, name), new.object(kind, name)
        assert before and wanted
        patch = _difference(before, wanted)
        if secret := next(_secrets(patch, live.secrets()), None):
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


def _secrets(node: Any, known: list[str], name: str = "") -> Iterator[str]:
    if name == "httpHeaders" and node:
        yield name
    elif isinstance(node, dict):
        if isinstance(node.get("value"), str) and looks_secret(node.get("name", ""), node["value"]):
            yield node.get("name", name)
        for key, child in node.items():
            yield from _secrets(child, known, key)
    elif isinstance(node, list):
        if all(isinstance(item, str) for item in node):
            node = [" ".join(node)]  # a flag and its value
        for item in node:
            yield from _secrets(item, known, name)
    elif isinstance(node, str) and mask_known(node, known) != node:
        yield name
