"""Carry a change over to another version of a pod template or of a ConfigMap's value."""

import contextlib
import difflib
import json
from typing import Any

from twiceshy.state.files.editing import fields_in, is_file, read_field, write_field
from twiceshy.state.files.field import FileError
from twiceshy.state.templates import MERGE_KEYS

# Each entry of these stands by itself. Half of any other object, such as a probe, would be invalid.
_MAPS = ("annotations", "labels", "nodeSelector", "resources", "limits", "requests")


class ConflictError(Exception):
    """The other version lacks the place that the change was made in."""


def carried_over(before: Any, after: Any, onto: Any, field: str = "") -> Any:
    """`onto`, with whatever differs between `before` and `after` as it is in `after`. None stands for unset."""
    if before == after:
        return onto
    sides = (before, after, onto)
    if (key := MERGE_KEYS.get(field)) and all(isinstance(each, list | None) for each in sides):
        return list(_entries(*({item.get(key): item for item in each or ()} for each in sides)).values()) or None
    if field in _MAPS or all(isinstance(each, dict) for each in sides):
        return _entries(*(each or {} for each in sides)) or (None if field in _MAPS else {})
    if all(isinstance(each, list) for each in sides) and onto not in (before, after):
        if len({*map(len, sides)}) == 1 and all(isinstance(item, dict) for each in sides for item in each):
            return [carried_over(*items) for items in zip(*sides, strict=True)]
        # Such as `args`, whose other items may have changed too.
        return [
            json.loads(item) for item in _by_line(*([json.dumps(it, sort_keys=True) for it in each] for each in sides))
        ]
    return after


def _entries(before: dict[Any, Any], after: dict[Any, Any], onto: dict[Any, Any]) -> dict[Any, Any]:
    merged = {key: carried_over(before.get(key), after.get(key), onto.get(key), str(key)) for key in onto | after}
    return {key: value for key, value in merged.items() if value is not None}


def carried_over_text(key: str, before: str | None, after: str | None, onto: str | None) -> str | None:
    """The same for one value of a ConfigMap: by field in a file that has fields, and else by line."""
    if before == after:
        return onto
    if before is None or after is None or onto is None or onto in (before, after):
        return after
    old, new = ({each.path: each.value for each in fields_in(key, text)} for text in (before, after))
    if old and old.keys() == new.keys():
        with contextlib.suppress(FileError):
            merged = onto
            for path in (each for each in old if old[each] != new[each]):
                merged = write_field(key, merged, path, read_field(key, after, path))
            return merged
    if not is_file(key, after) and not any("\n" in each.strip() for each in (before, after, onto)):
        return after
    merged = "".join(_by_line(*(f"{each}\n".splitlines(keepends=True) for each in (before, after, onto))))[:-1]
    if new and not fields_in(key, merged):
        raise ConflictError
    return merged


def _by_line(before: list[str], after: list[str], onto: list[str]) -> list[str]:
    """Unlike Git's merge, it takes changes to neighbouring lines, as two flags of one file often are."""
    blocks = difflib.SequenceMatcher(None, before, onto, autojunk=False).get_matching_blocks()
    places = {start + step: there + step for start, there, size in blocks for step in range(size)}
    places |= {-1: -1, len(before): len(onto)}
    merged = list(onto)
    edits = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for _, start, end, new_start, new_end in reversed([each for each in edits if each[0] != "equal"]):
        if start == end:
            at = places[start - 1] + 1 if start - 1 in places else places.get(start)
        else:
            at = places.get(start)
        if at is None or any(places.get(start + step) != at + step for step in range(end - start)):
            raise ConflictError
        merged[at : at + end - start] = after[new_start:new_end]
    return merged
