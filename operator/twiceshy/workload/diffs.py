"""How two pod templates differ, and how that is shown."""

from collections.abc import Iterator
from typing import Any

from twiceshy.model.base import Json
from twiceshy.model.masking import MASK, mask_known, secrets_in, shown
from twiceshy.workload.templates import literal_env, without_restarts


def differences(old: Json, new: Json) -> dict[tuple[str, ...], tuple[str | None, str | None]]:
    """The fields that differ, restarts aside, each with its old and its new value."""
    before, after = (dict(_leaves(without_restarts(template), ())) for template in (old, new))
    paths = sorted(before.keys() | after.keys())
    return {path: (before.get(path), after.get(path)) for path in paths if before.get(path) != after.get(path)}


def masked_diff(old: Json, new: Json) -> list[str]:
    secrets = secrets_in([*literal_env(old), *literal_env(new)])

    def show(path: tuple[str, ...], value: str | None) -> str:
        if value is None:
            return "unset"
        if "httpHeaders" in path:
            return MASK
        # A reference names a Secret and does not hold one.
        name = "" if "valueFrom" in path or "volumes" in path else path[-1]
        return mask_known(shown(name, value), secrets)[:200]

    return [
        f"{'.'.join(path).removeprefix('spec.')} {show(path, before)} -> {show(path, after)}"
        for path, (before, after) in differences(old, new).items()
    ]


def _leaves(node: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(node, dict):
        if path[-2:-1] == ("env",) and "valueFrom" not in node:
            yield path, node.get("value", "")
            return
        for key, child in node.items():
            yield from _leaves(child, (*path, key))
    elif isinstance(node, list) and all(isinstance(item, dict) for item in node):
        for index, item in enumerate(node):
            rest = {key: value for key, value in item.items() if key != "name"}
            yield from _leaves(rest, (*path, item.get("name", str(index))))
    else:
        yield path, " ".join(map(str, node)) if isinstance(node, list) else str(node)
