"""What a write does to an object. Nothing is changed in place, so an old version stays as it was."""

from collections.abc import Iterator
from typing import Any

import jsonpatch

from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import ApiError


def json_patched(obj: Json, operations: list[Json]) -> Json:
    """Only two levels are copied, because the operator's paths go no deeper and a deep copy is slow."""
    copy = {key: dict(part) if isinstance(part, dict) else part for key, part in obj.items()}
    try:
        return dict(jsonpatch.apply_patch(copy, operations, in_place=True))
    except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException) as error:
        raise ApiError(422, "the server rejected our request due to an error in our request") from error


def merged(old: Any, patch: Any, *, by_name: bool = False) -> Any:
    """`by_name` merges containers, env and volumes as a strategic merge does."""
    if by_name and old and isinstance(patch, list) and all(isinstance(it, dict) and "name" in it for it in patch):
        named = {each["name"]: each for each in patch}
        kept = [merged(each, named.pop(each["name"], {}), by_name=True) for each in old]
        return [*named.values(), *kept]
    if not isinstance(patch, dict):
        return patch
    result = dict(old) if isinstance(old, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value, by_name=by_name)
    return result


def without_empties(node: Any) -> Any:
    """A built-in kind stores no empty list, and no empty annotations."""
    if isinstance(node, list):
        return [without_empties(each) for each in node]
    if not isinstance(node, dict):
        return node
    kept = {key: value for key, value in node.items() if value not in (None, []) and (value or key != "annotations")}
    return {key: without_empties(value) for key, value in kept.items()}


def _leaves(node: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _leaves(child, (*path, key))
    else:
        yield path, node


def _owned(tree: Json) -> set[tuple[str, ...]]:
    def paths(node: Json, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        for key, child in node.items():
            yield from paths(child, (*path, key[2:])) if child else [(*path, key[2:])]

    return set(paths(tree, ()))


def _tree(paths: set[tuple[str, ...]]) -> Json:
    tree: Json = {}
    for path in sorted(paths):
        node = tree
        for step in path:
            node = node.setdefault(f"f:{step}", {})
    return tree


def managed_fields(old: Json, new: Json, writer: Json) -> list[Json]:
    """The writer takes over each field of `spec` or `data` that it changed. A list counts as one field."""
    before, after = (dict(_leaves({part: obj.get(part, {}) for part in ("spec", "data")}, ())) for obj in (old, new))
    changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
    entries: list[Json] = old["metadata"].get("managedFields", [])
    if not changed:
        return entries
    others, ours = [], changed & after.keys()
    for entry in entries:
        left = _owned(entry["fieldsV1"]) - changed
        if (entry["manager"], entry.get("subresource")) == (writer["manager"], writer.get("subresource")):
            ours |= left
        elif left:
            others.append(entry | {"fieldsV1": _tree(left)})
    return [*others, writer | {"operation": "Update", "fieldsV1": _tree(ours)}] if ours else others
