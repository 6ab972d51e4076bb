"""How two pod templates differ, and how that is shown."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

from twiceshy.api.base import Json, cut
from twiceshy.api.evidence import Difference
from twiceshy.masking import MASK, is_secret_by_name, mask, mask_known, secrets_in
from twiceshy.masking.doubts import without_doubts
from twiceshy.state.sealing import is_a_checksum, shown
from twiceshy.state.templates import literal_env, without_restarts

_LONGEST_READ = 4096
_LONGEST_SHOWN = 200
_LONGEST_EXCERPT = 400
_CONTEXT = 24
# A secret that the limit cuts in two is not recognised, so the end of what was read is not shown.
_UNSAFE_END = 512
_WORD = re.compile(r"[^\s,;&]*[\s,;&]+|[^\s,;&]+")


def differences(old: Json, new: Json) -> dict[tuple[str, ...], tuple[str | None, str | None]]:
    """The fields that differ, restarts aside, each with its old and its new value."""
    before, after = (dict(leaves(without_restarts(template))) for template in (old, new))
    paths = sorted(before.keys() | after.keys())
    return {path: (before.get(path), after.get(path)) for path in paths if before.get(path) != after.get(path)}


def is_free_text(path: tuple[str, ...]) -> bool:
    """Whether the field holds whatever its author likes. The others hold names, references and amounts."""
    parent = path[-2] if path[1:] else ""
    return parent in ("env", "annotations", "options", "volumeAttributes") or path[-1] in ("command", "args")


def masked_diff(old: Json, new: Json) -> list[str]:
    return [str(each) for each in masked_differences(old, new)]


def masked_differences(old: Json, new: Json) -> list[Difference]:
    secrets = secrets_in([*literal_env(old), *literal_env(new)])

    def show(path: tuple[str, ...], value: str | None) -> str:
        if value is None:
            return "unset"
        value = shown(value)
        if "httpHeaders" in path or ("labels" in path and is_a_checksum(path[-1], value)):
            return MASK
        if is_free_text(path) and (is_secret_by_name(path[-1], value) or is_a_checksum(path[-1], value)):
            return MASK
        read = value[:_LONGEST_READ]
        masked = without_doubts(path[-1], mask_known(read, secrets)) if is_free_text(path) else mask(read)
        return masked if read == value else f"{masked[:-_UNSAFE_END]}…"

    def shown_as(path: tuple[str, ...], before: str | None, after: str | None) -> Difference:
        field, is_cut = ".".join(path).removeprefix("spec."), max(len(before or ""), len(after or "")) > _LONGEST_READ
        return difference(field, show(path, before), show(path, after), is_partial=is_cut)

    return [shown_as(path, *pair) for path, pair in differences(old, new).items()]


def difference(field: str, before: str, after: str, *, is_partial: bool = False) -> Difference:
    """Of long values, what they have in common is left out, so that no cut hides what changes."""
    if _LONGEST_SHOWN < max(len(before), len(after)) <= _LONGEST_READ:
        before, after = _without_common_runs(before, after)
    is_partial |= before != after and max(len(before), len(after)) > _LONGEST_EXCERPT
    old, new = (cut(each, _LONGEST_EXCERPT) for each in (before, after))
    return Difference(field=field, from_=old, to=new, partial=is_partial or None)


def _without_common_runs(before: str, after: str) -> tuple[str, str]:
    old, new = (_WORD.findall(each) for each in (before, after))
    left = right = ""
    for how, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        theirs, ours = "".join(old[start:end]), "".join(new[new_start:new_end])
        if how == "equal" and len(ours) > 3 * _CONTEXT:
            theirs = ours = f"{ours[:_CONTEXT]}…{ours[-_CONTEXT:]}"
        left, right = left + theirs, right + ours
    return left, right


def leaves(node: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each field that is set, with its value as text. List items go by name."""
    if isinstance(node, dict):
        if path[-2:-1] == ("env",) and not node.get("valueFrom"):
            yield path, node.get("value") or ""
            return
        for key, child in node.items():
            yield from leaves(child, (*path, key))
    elif isinstance(node, list) and all(isinstance(item, dict) for item in node):
        for index, item in enumerate(node):
            rest = {key: value for key, value in item.items() if key != "name"}
            # An item of `imagePullSecrets` is nothing but its name.
            yield from leaves(rest or item, (*path, item.get("name", str(index))))
    elif node is not None:
        yield path, " ".join(map(str, node)) if isinstance(node, list) else str(node)
