"""Read and write one field of a file. Only the value's own characters are replaced, so comments and layout stay."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from twiceshy.state.files import dotenv, nested, properties
from twiceshy.state.files.byte_order_mark import split_mark
from twiceshy.state.files.field import MAX_FIELDS, Field, FileError


class Format(NamedTuple):
    fields: Callable[[str, int], list[Field]]
    literal: Callable[[str, str], str]
    # Whether every reader takes the last of two entries with one name.
    last_wins: bool


_NESTED = Format(nested.fields, nested.literal, last_wins=False)
_BY_NAME = {
    r"\.(json|ya?ml)$": _NESTED,
    r"\.properties$": Format(properties.fields, properties.literal, last_wins=True),
    r"(^|\.)env$|^\.env\.": Format(dotenv.fields, dotenv.literal, last_wins=True),
}


def format_named_by(name: str) -> Format | None:
    return next((found for ending, found in _BY_NAME.items() if re.search(ending, name.lower())), None)


def format_of(name: str) -> Format:
    return format_named_by(name) or _NESTED


def _read(name: str, text: str, limit: int) -> list[Field]:
    """The spans count a byte order mark, though the format's reader does not see it."""
    mark, body = split_mark(text)
    found = format_of(name).fields(body, limit)
    return [replace(it, span=slice(it.span.start + 1, it.span.stop + 1)) for it in found] if mark else found


# A file is read again at each reconcile while its patch is verified, before and after the change.
@functools.lru_cache(16)
def _parsed(name: str, text: str) -> tuple[Field, ...] | str:
    try:
        return tuple(_read(name, text, MAX_FIELDS)) or "it holds no fields"
    except FileError as error:
        return str(error)


def _fields(name: str, text: str) -> tuple[Field, ...]:
    if isinstance(parsed := _parsed(name, text), str):
        raise FileError(parsed)
    return parsed


def is_file(name: str, text: str) -> bool:
    """Of a format that has fields."""
    return bool(format_named_by(name)) or text[:100].lstrip().startswith("{")


def fields_in(name: str, text: str, limit: int = MAX_FIELDS) -> list[Field]:
    """None if it is no file of a known format, or cannot be read as one."""
    try:
        return _read(name, text, limit) if is_file(name, text) else []
    except FileError:
        return []


def find(name: str, text: str, path: str) -> Field:
    """The one place that gives the field its value."""
    fields = _fields(name, text)
    if not (found := [each for each in fields if each.path == path]):
        aliases = (each for each in fields if each.obstacle and path.startswith(f"{each.path.removesuffix('.<<')}."))
        if alias := next(aliases, None):
            raise FileError(f"it has no field {path} of its own: {alias.path} {alias.obstacle}")
        raise FileError(f"it has no field {path} with a single value")
    last = found[-1]
    if last.obstacle:
        raise FileError(f"{path} {last.obstacle}")
    if any(each.document != last.document and _relaxed(each.path) == _relaxed(path) for each in fields):
        raise FileError(f"{path} is set in several documents, and twiceshy cannot tell which of them the app uses")
    if len(found) > 1 and not format_of(name).last_wins:
        raise FileError(f"{path} is set twice, and readers differ on which counts")
    return last


def _relaxed(path: str) -> str:
    """Spring reads `maxSize`, `max-size` and `max_size` as one name."""
    return path.lower().replace("-", "").replace("_", "")


def read_field(name: str, text: str, path: str) -> str:
    """The value as it is written, quotes included."""
    return text[find(name, text, path).span]


def write_field(name: str, text: str, path: str, written: str) -> str:
    span = find(name, text, path).span
    return text[: span.start] + written + text[span.stop :]


def checked_literal(name: str, text: str, path: str, value: str) -> str:
    """How to write the value. The result is parsed, to see that this field has it and that no other has changed."""
    before, old = _fields(name, text), find(name, text, path)
    reference = re.compile(rf"\$(?:\{{{re.escape(path)}[:}}-]|{re.escape(path)}\b)")
    if user := next((each for each in before if reference.search(each.value)), None):
        raise FileError(f"{user.path} is built from {path}, and would change too")
    written = format_of(name).literal(value, text[old.span])
    after = _parsed(name, write_field(name, text, path, written))
    expected = [(each.path, value if each is old else each.value) for each in before]
    if isinstance(after, str) or [(each.path, each.value) for each in after] != expected:
        raise FileError(f"with the new value in place of {path}, the file would not read as intended")
    return written
