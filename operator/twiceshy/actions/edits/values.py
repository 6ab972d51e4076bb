"""An Edit is judged by what comes of it: the fields in which an object differs before and after."""

import itertools
import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from twiceshy.actions.edits.groups import place_of, require_harmless, require_open
from twiceshy.actions.edits.passages import passages_between
from twiceshy.actions.plan import RuledOutError
from twiceshy.api.base import Json
from twiceshy.api.checkpoint import MAX_VALUE_KEPT
from twiceshy.api.edits import LONGEST_IN_ALL, LONGEST_VALUE, MAX_VALUES, FieldValue, Group
from twiceshy.api.resource import CONFIG_MAP
from twiceshy.masking import MASK, looks_secret
from twiceshy.state import fields
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.kinds.strategy import is_in_strategy
from twiceshy.state.sealing import SEAL, Sealer, shown
from twiceshy.state.states import sealed_value

_MAPS = ("data", "resources", "limits", "requests")


def values_between(pairs: Iterable[tuple[Json, Json]], allow: Collection[Group], known: list[str]) -> list[FieldValue]:
    """Takes each object before and after. `known` are the workload's secrets. Raises RuledOutError."""
    values = list[FieldValue]()
    for before, after in pairs:
        kind, name = before["kind"], before["metadata"]["name"]
        section = "data" if kind == CONFIG_MAP else "spec"
        for path in _differing(kind, before.get(section), after.get(section), [section]):
            require_open(kind, name, path, allow)
            found = _values(kind, name, path, fields.read(before, path), fields.read(after, path), known)
            values += itertools.islice(found, MAX_VALUES + 1)
            if len(values) > MAX_VALUES:
                raise RuledOutError(f"it changes more than {MAX_VALUES} fields or passages, too many to review")
    if sum(len(each.from_ or "") + len(each.to or "") for each in values) > LONGEST_IN_ALL:
        raise RuledOutError(f"its old and new values have over {LONGEST_IN_ALL} characters, too many to review")
    return values


def _differing(kind: str, old: Any, new: Any, path: list[str]) -> Iterator[list[str]]:
    if old == new:
        return
    is_whole = fields.is_variable(path) or is_in_strategy(path) or (path[1:] and kind in (*AROUND, CONFIG_MAP))
    if not is_whole and path[-1] in _MAPS:
        old, new = old or {}, new or {}
    elif not is_whole and (path[3:] in ([it] for it in fields.CONTAINER_LISTS) or fields.is_variable([*path, ""])):
        old, new = ({item["name"]: item for item in each or ()} for each in (old, new))
        is_whole = path[-1] != "env" and list(old) != list(new)
    if is_whole or not (isinstance(old, dict) and isinstance(new, dict)):
        yield path
        return
    for key in old | new:
        yield from _differing(kind, old.get(key), new.get(key), [*path, key])


def _values(
    kind: str, name: str, path: list[str], before: str | None, to: str | None, known: list[str]
) -> Iterator[FieldValue]:
    place = place_of(kind, name, path)
    if before == to != fields.UNREADABLE:
        return
    if fields.UNREADABLE in (before, to):
        raise RuledOutError(f"{place} comes from valueFrom, or would, and no Edit changes a reference")
    is_file = kind == CONFIG_MAP and before and to and "\n" in before.strip()
    for old, new in _passages(place, path[-1], str(before), str(to), known) if is_file else [(before, to)]:
        if max(len(old or ""), len(new or "")) > LONGEST_VALUE:
            raise RuledOutError(f"{place} changes by over {LONGEST_VALUE} characters in one piece, too many to review")
        it = FieldValue(kind=kind, name=name, path=path, from_=old, to=new, is_passage=bool(is_file) or None)
        require_fit_to_show(it, known)
        require_harmless(it)
        yield it


def _passages(place: str, key: str, before: str, to: str, known: list[str]) -> Iterator[tuple[str, str]]:
    """Whoever was shown the file without its secrets may send it back so."""
    if max(len(before), len(to)) > MAX_VALUE_KEPT:
        raise RuledOutError(f"{place} is larger than {MAX_VALUE_KEPT // 1024} KiB, or would be")
    earlier, later = Sealer("", known), Sealer("", known)
    sides = sealed_value(earlier, key, before), sealed_value(later, key, to)
    if SEAL.fullmatch(sides[0]):
        raise RuledOutError(f"{place} is a secret, or in a format whose secrets twiceshy cannot find")
    if {*later.secrets.values()} - {*earlier.secrets.values(), MASK}:
        raise RuledOutError(f"{place} would hold what looks like a new secret, and secrets are not edited")
    return passages_between(*map(shown, sides))


def require_fit_to_show(it: FieldValue, known: list[str]) -> None:
    """Every value is shown whole, stored and remembered. Raises RuledOutError."""
    for text in (each for each in (it.from_, it.to) if each is not None):
        if MASK in text or SEAL.search(text) or _holds_a_secret(it, text, known):
            what = "has what looks like a secret" + (" in or next to the lines that change" if it.is_passage else "")
            raise RuledOutError(f"{place_of(it.kind, it.name, it.path)} {what}, and secrets are not edited")


def _holds_a_secret(it: FieldValue, text: str, known: list[str]) -> bool:
    sealer, key = Sealer("", known), it.path[-1]
    if it.is_passage:
        # Only the whole file tells, and that is sealed apart.
        return False
    if it.kind == CONFIG_MAP or fields.is_variable(it.path):
        seal = sealer.value if it.kind == CONFIG_MAP else sealer.free_text
        return looks_secret(key, text) or seal(key, text) != text
    node = json.loads(text) if it.kind in AROUND or fields.is_structured(it.path) else text
    return bool(sealer.template(node, tuple(it.path)) != node)
