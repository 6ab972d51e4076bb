"""Apply a strategic merge patch. The API server does that neither for a custom resource nor for a mere reader."""

from collections.abc import Mapping
from typing import Any

from twiceshy.api.base import Json
from twiceshy.state.templates import MERGE_KEYS

_DIRECTIVE = "$patch"
_DEEPEST = 16


class MergeError(Exception):
    """The patch cannot be applied. The message says where and why, and quotes no value."""


def merged(obj: Json, patch: Json) -> Json:
    """The result shares with the object what the patch leaves alone."""
    keys = {"ports": "port"} if obj["kind"] == "Service" else MERGE_KEYS
    return dict(_merged(obj, patch, (), keys) or {})


def _merged(old: Any, patch: Any, path: tuple[str, ...], keys: Mapping[str, str]) -> Any:
    """None stands for a field that is not set."""
    place = ".".join(path) or "the patch"
    if len(path) > _DEEPEST:
        raise MergeError(f"{place} is nested too deeply")
    if old is not None and patch is not None and _shape(old) != _shape(patch):
        raise MergeError(f"{place} must be {_shape(old)}")
    if isinstance(patch, list) and (key := keys.get(path[-1])):
        return _items(old or [], patch, key, path, keys) or None
    if isinstance(patch, list):
        return [_merged(None, each, (*path, str(number)), keys) for number, each in enumerate(patch)] or None
    if not isinstance(patch, dict):
        return patch
    directives = {name: value for name, value in patch.items() if name.startswith("$")}
    if directives == {_DIRECTIVE: "delete"}:
        return None
    if directives not in ({}, {_DIRECTIVE: "replace"}):
        raise MergeError(f"{place} has a directive other than `$patch: delete` and `$patch: replace`")
    result = {} if directives else dict(old or {})
    for name in (each for each in patch if each not in directives):
        result[name] = _merged(result.get(name), patch[name], (*path, name), keys)
    return {name: value for name, value in result.items() if value is not None or name not in patch}


def _shape(value: Any) -> str:
    return "an object" if isinstance(value, dict) else "a list" if isinstance(value, list) else "a single value"


def _items(old: list[Json], patch: list[Any], key: str, path: tuple[str, ...], keys: Mapping[str, str]) -> list[Json]:
    items = [] if {_DIRECTIVE: "replace"} in patch else list(old)
    for each in (each for each in patch if each != {_DIRECTIVE: "replace"}):
        if not isinstance(each, dict) or not isinstance(each.get(key), str | int):
            raise MergeError(f"each item of {'.'.join(path)} needs its `{key}`")
        # Of two variables with one name, the last wins.
        found = [place for place, item in enumerate(items) if item.get(key) == each[key]][-1:]
        item = _merged(items[found[0]] if found else None, each, (*path, str(each[key])), keys)
        place = found[0] if found else len(items)
        items[place : place + 1] = [] if item is None else [item]
    return items
