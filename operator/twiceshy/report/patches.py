"""A plan's changes as strategic merge patches, which kustomize takes."""

from twiceshy.api.base import Json
from twiceshy.api.remediation import Change
from twiceshy.state.fields import TEMPLATE, GoneError
from twiceshy.state.files.field import FileError
from twiceshy.state.leaks import secret_in
from twiceshy.state.live import Live
from twiceshy.state.templates import MERGE_KEYS
from twiceshy.state.writes import after, reverse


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
        if secret := secret_in(patch, wanted, live.secrets(), is_undo=any(it.path == TEMPLATE for it in changes)):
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
        elif key in MERGE_KEYS and isinstance(before or after_, list):
            patch[key] = _list_difference(before or [], after_ or [], MERGE_KEYS[key])
        else:
            patch[key] = after_
    return {key: value for key, value in patch.items() if value not in ({}, []) or new.get(key) == value}


def _list_difference(old: list[Json], new: list[Json], key: str) -> list[Json]:
    before, wanted = ({item[key]: item for item in items} for items in (old, new))
    changed = [item for name, item in wanted.items() if item != before.get(name)]
    removed = [{key: name, "$patch": "delete"} for name in before if name not in wanted]
    return [{key: item[key], **_difference(before.get(item[key], {}), item)} for item in changed] + removed
