"""Read JSON, JSON Lines, YAML and CSV records."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import yaml

from twiceshy.api.excerpts import is_caution
from twiceshy.api.write_up import MAX_LENGTH, safe_prose
from twiceshy.archive.headings import part_of, plain_label
from twiceshy.archive.problems import NotAWriteUpError, UnreadableError
from twiceshy.archive.record_fields import Draft, Fields, TextLoader, field_of, text_of, yaml_problem
from twiceshy.archive.record_steps import are_bare_steps, keys_of_steps
from twiceshy.archive.record_text import TOO_LONG, as_markdown, labelled

# A record, or why it cannot be read, with its line where the format tells.
Row = tuple[int | None, Any]
_HEADER_WITHIN = 20
# Lists that belong to one record, and hold no records themselves.
_DETAILS = re.compile(r"timeline|event|comment|update|task|action|alert|link|note", re.IGNORECASE)
_WRAPPER = re.compile(r"(run|play) ?books?|procedures")


def _json(text: str) -> Any:
    try:
        return json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise UnreadableError(f"not valid JSON: {error.msg} (column {error.colno})", error.lineno) from error


def _is_record(value: Any) -> bool:
    return isinstance(value, Mapping) and any(part_of(str(key)) or plain_label(str(key)) == "title" for key in value)


def _has_steps(value: Any) -> bool:
    names = (plain_label(str(key)) for key in value) if isinstance(value, Mapping) else ()
    return any(part_of(name) == "runbook" and name != "step" for name in names)


def _wrapped_runbooks(value: Mapping[Any, Any]) -> list[Any]:
    """A key such as `runbooks` names a part of a record, but may as well hold whole records."""
    if any(field_of(str(key)) in ("id", "title", "root_cause", "lesson") for key in value):
        return []
    held = [each for key, each in value.items() if _WRAPPER.fullmatch(plain_label(str(key)))]
    if len(held) != 1:
        return []
    [inner] = held
    if isinstance(inner, list):
        return inner if any(map(_has_steps, inner)) else []
    if isinstance(inner, Mapping) and all(map(_has_steps, inner.values())):
        return [{"id": key, **each} for key, each in inner.items()]
    # The keys beside it may hold a warning.
    beside = {key: each for key, each in value.items() if each is not inner}
    return [{**beside, **inner}] if _has_steps(inner) and not beside.keys() & inner.keys() else []


def _unwrapped(value: Any) -> list[Any]:
    """The records in a list, under a key such as `incidents`, or under their ids."""
    if isinstance(value, list):
        # A file that is only its steps is one runbook, under no key.
        return [{"": value}] if are_bare_steps(value) else value
    if not isinstance(value, Mapping):
        return [] if value is None else [value]
    if wrapped := _wrapped_runbooks(value):
        return wrapped
    lists = [
        each
        for key, each in value.items()
        if isinstance(each, list) and not part_of(str(key)) and not (_is_record(value) and _DETAILS.search(str(key)))
    ]
    is_one = any(part_of(str(key)) not in (None, "symptoms") for key in value)
    is_one |= _is_record(value) and any(field_of(str(key)) == "id" for key in value)
    is_one |= any(map(are_bare_steps, lists))
    if not is_one and (inner := [item for each in lists if any(map(_is_record, each)) for item in each]):
        return inner
    if not _is_record(value) and value and all(map(_is_record, value.values())):
        return [{"id": key, **each} for key, each in value.items()]
    return [value]


def _json_rows(text: str) -> Iterator[Row]:
    return ((None, each) for each in _unwrapped(_json(text)))


def _json_lines(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield number, _json(line)
        except UnreadableError as error:
            yield number, error


def _yaml_rows(text: str) -> Iterator[Row]:
    try:
        yield from ((None, each) for document in yaml.load_all(text, TextLoader) for each in _unwrapped(document))
    except yaml.YAMLError as error:
        raise yaml_problem(error) from error


def _header(lines: list[str]) -> tuple[int, str]:
    """The first line that names two fields or more, and the delimiter under which it names the most."""
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        named = {
            delimiter: len({field_of(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])} - {None})
            for delimiter in ",;\t|"
        }
        delimiter = max(named, key=named.__getitem__)
        if named[delimiter] >= 2:
            return number, delimiter
    raise UnreadableError(f"no header with columns such as title and resolution in the first {_HEADER_WITHIN} lines", 1)


def _csv_rows(text: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = list(io.StringIO(text))
    start, delimiter = _header(lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    line = start + 1
    try:
        names = [name.strip() for name in next(reader)]
        line = start + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[len(names) :]):
                yield line, UnreadableError(f"{len(cells)} cells under {len(names)} columns; is a quote missing?")
            elif any(cell.strip() for cell in cells) and [cell.strip() for cell in cells] != names:
                record: dict[str, list[str]] = {}
                for name, cell in zip(names, cells, strict=False):
                    record.setdefault(name, []).append(cell)
                yield line, record
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UnreadableError(f"not valid CSV from here on: {error}; is a quote missing?", line) from error


READERS: dict[str, Callable[[str], Iterator[Row]]] = {
    ".json": _json_rows,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".yaml": _yaml_rows,
    ".yml": _yaml_rows,
    ".csv": _csv_rows,
    ".tsv": _csv_rows,
}


def read_record(record: Any, source: str, number: int) -> Draft:
    if isinstance(record, UnreadableError):
        raise record
    if not isinstance(record, Mapping):
        raise UnreadableError("it is not an object with keys and values; if it is a step, put its list under `steps`")
    steps = keys_of_steps(record, source)
    if not (steps or _is_record(record)):
        raise NotAWriteUpError("no key such as title, root_cause or resolution, and no list of steps")
    fields, sections, cautions, length = Fields(), [], [], 0
    for key, value in record.items():
        text = as_markdown(str(key), value, numbered=True) if key in steps else text_of(str(key), value)
        # Keys that we do not know stay in the text, where they are searched and shown.
        if text and field_of(str(key)) not in ("id", "title", "date"):
            sections.append(labelled(plain_label(str(key)).capitalize(), text) if key != "" else text)
            cautions += sections[-1:] if is_caution(plain_label(str(key))) and not part_of(str(key)) else []
            if (length := length + len(text)) > MAX_LENGTH:
                raise UnreadableError(TOO_LONG)
    fields.add_keys(record)
    if steps:
        fields.add("runbook", "\n\n".join(sections))
    for stand_in in ("symptoms", "root_cause"):
        fields.add("title", " ".join(safe_prose(next(iter(fields.found[stand_in]), "")).split())[:120])
    if not sections and not fields.first("title"):
        raise NotAWriteUpError("a record with nothing filled in")
    if fields.found["runbook"] and not fields.first("id"):
        fields.add("title", re.sub(r"[-_]+", " ", PurePosixPath(source).stem))
    draft = fields.draft(source, "\n\n".join(sections), slot=f"#{number}")
    write_up = draft.write_up
    write_up.is_runbook = bool(write_up.runbook) and not (write_up.root_cause or write_up.lesson or draft.date)
    if write_up.is_runbook and sections[1:]:
        write_up.runbook = write_up.text
    elif write_up.runbook and not steps:
        write_up.runbook = "\n\n".join([*map(safe_prose, cautions), write_up.runbook])
    return draft
