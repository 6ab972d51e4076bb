"""A plan's changes as strategic merge patches, which kustomize takes."""

import functools
from collections.abc import Mapping

from twiceshy.api.base import Json
from twiceshy.api.remediation import Change
from twiceshy.state.fields import TEMPLATE, GoneError
from twiceshy.state.files.field import FileError
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.leaks import secret_in
from twiceshy.state.live import Live
from twiceshy.state.targets.target_kind import referenced_by
from twiceshy.state.targets.target_registry import TARGETS, kind_of
from twiceshy.state.templates import MERGE_KEYS
from twiceshy.state.writes import after, reverse

# A custom resource's lists are replaced whole.
_MERGED_BY: dict[str, dict[str, str]] = {"Service": {"ports": "port"}, "Rollout": {}}


class PatchError(Exception):
    """No patch can be given. The message says why."""


def patches(live: Live, changes: list[Change]) -> list[Json]:
    """One for each object. They are the same whether or not the changes have arrived."""
    if made := next((each for each in changes if each.creates or (each.is_whole and each.to)), None):
        raise PatchError(f"no patch can bring back {made.kind} {made.name}; revert the commit that replaced it")
    try:
        old, new = after(live, reverse(changes)), after(live, changes)
    except (GoneError, FileError, KeyError) as error:
        raise PatchError(f"what the plan changes is no longer there ({error})") from error
    found = []
    for kind, name in dict.fromkeys((change.kind, change.name) for change in changes):
        before, wanted = old.object(kind, name), new.object(kind, name)
        if not wanted:
            found.append(
                {"apiVersion": OBJECTS[kind].api_version, "kind": kind, "metadata": {"name": name}, "$patch": "delete"}
            )
            continue
        assert before
        patch = _difference(before, wanted, _MERGED_BY.get(kind, MERGE_KEYS if kind not in OBJECTS else {}))
        if secret := secret_in(patch, wanted, live.secrets(), is_undo=any(it.path == TEMPLATE for it in changes)):
            raise PatchError(f"{secret} of {kind} {name} holds what looks like a secret, which must not reach Git")
        for obj, own in _as_stored(before, wanted, patch):
            # With no namespace, as a base has none; kustomize sets it after patching.
            metadata = {"name": obj["metadata"]["name"], **own.pop("metadata", {})}
            found.append({"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata, **own})
    return found


def _as_stored(before: Json, wanted: Json, patch: Json) -> list[tuple[Json, Json]]:
    """A CronJob has its pod template deeper down, and a Rollout may have it in a Deployment."""
    if wanted["kind"] not in TARGETS or not (template := patch.get("spec", {}).pop("template", None)):
        return [(wanted, patch)]
    if holder := referenced_by(wanted):
        own = _difference(before["spec"]["template"], wanted["spec"]["template"], MERGE_KEYS)
        return [(holder, {"spec": {"template": own}}), *([(wanted, patch)] if patch["spec"] else [])]
    *way, last = kind_of(wanted).template_path
    functools.reduce(lambda parent, step: parent.setdefault(step, {}), way, patch)[last] = template
    return [(wanted, patch)]


def _difference(old: Json, new: Json, merge_keys: Mapping[str, str]) -> Json:
    patch: Json = {}
    for key in {**old, **new}:
        before, after_ = old.get(key), new.get(key)
        if before == after_:
            continue
        if isinstance(before, dict) and isinstance(after_, dict):
            patch[key] = _difference(before, after_, merge_keys)
        elif key in merge_keys and isinstance(before or after_, list):
            patch[key] = _list_difference(before or [], after_ or [], merge_keys[key], merge_keys)
        else:
            patch[key] = after_
    return {key: value for key, value in patch.items() if value not in ({}, []) or new.get(key) == value}


def _list_difference(old: list[Json], new: list[Json], key: str, merge_keys: Mapping[str, str]) -> list[Json]:
    before, wanted = ({item[key]: item for item in items} for items in (old, new))
    changed = [item for name, item in wanted.items() if item != before.get(name)]
    removed = [{key: name, "$patch": "delete"} for name in before if name not in wanted]
    return [{key: it[key], **_difference(before.get(it[key], {}), it, merge_keys)} for it in changed] + removed
