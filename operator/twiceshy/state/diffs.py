"""How two pod templates differ, and how that is shown."""

import itertools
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
_CONTEXT = 40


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
        if not is_free_text(path):
            return mask(value[:_LONGEST_READ])
        if is_secret_by_name(path[-1], value) or is_a_checksum(path[-1], value):
            return MASK
        return without_doubts(path[-1], mask_known(value[:_LONGEST_READ], secrets))

    return [
        difference(".".join(path).removeprefix("spec."), show(path, before), show(path, after))
        for path, (before, after) in differences(old, new).items()
    ]


def difference(field: str, before: str, after: str) -> Difference:
    """Long values are cut to where they begin to differ, so that the cut does not hide the change."""
    same = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False)))
    is_cut = max(len(before), len(after)) > _LONGEST_SHOWN and before != after
    start = same - _CONTEXT if is_cut and same > _LONGEST_SHOWN - _CONTEXT else 0
    old, new = (cut("…" * bool(start) + each[start:], _LONGEST_SHOWN) for each in (before, after))
    return Difference(field=field, from_=old, to=new)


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
