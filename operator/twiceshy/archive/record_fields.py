"""Turn the keys and values of a record, or of front matter, into the fields of a write-up."""

import itertools
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from twiceshy.api.links import safe_link
from twiceshy.api.write_up import MAX_LENGTH, WriteUp, printable, safe_prose
from twiceshy.archive.dates import Written, first_date, spelled_out
from twiceshy.archive.headings import part_of, plain_label
from twiceshy.archive.problems import UnreadableError
from twiceshy.archive.record_text import TOO_LONG, as_markdown, as_text

# Within each, the better name first.
_NAMES = {
    "id": ("id", "incident id", "uid", "uuid", "key", "issue key", "ref", "number", "ticket"),
    "title": ("title", "incident title", "name", "incident name", "incident", "subject", "headline"),
    "service": ("service", "services", "affected service", "affected services", "workload", "component", "app"),
    "url": ("url", "link", "permalink", "source url", "document url"),
    "date": ("date", "incident date", "occurred", "occurred at", "started", "started at", "when", "timestamp",
             "created", "created at"),
}  # fmt: skip
_LISTS = ("failed_actions", "corrections", "fixed_by")
_MAX_ID_LENGTH = 253


class TextLoader(yaml.SafeLoader):
    """Leaves `007`, `1.10` and `no` as they were written."""


TextLoader.yaml_implicit_resolvers = {
    letter: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
    for letter, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
for _tag in ("bool", "int", "float", "timestamp", "binary"):
    TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def yaml_problem(error: yaml.YAMLError, first_line: int = 1) -> UnreadableError:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return UnreadableError(f"not valid YAML: {error.problem}", error.problem_mark.line + first_line)
    return UnreadableError(f"not valid YAML: {error}")


def field_of(key: str) -> str | None:
    name = plain_label(key)
    return next((field for field, names in _NAMES.items() if name in names), None) or part_of(key)


def text_of(key: str, value: Any) -> str:
    name = field_of(key)
    if name in _NAMES or name in _LISTS:
        return as_text(value)
    return as_markdown(key, value, numbered=name == "runbook")


@dataclass
class Draft:
    """A write-up that has no date yet, because other dates decide how its own is read."""

    write_up: WriteUp
    date: Written | None
    where: str


@dataclass
class Fields:
    """What has been found of one write-up so far."""

    found: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, name: str, text: str) -> None:
        if text.strip():
            self.found[name].append(text.strip())

    def add_keys(self, record: Mapping[Any, Any]) -> None:
        preferred = list(itertools.chain(*_NAMES.values()))
        order = {name: place for place, name in enumerate(preferred)}
        for key in sorted(record, key=lambda each: order.get(plain_label(str(each)), len(order))):
            if name := field_of(str(key)):
                self.add(name, text_of(str(key), record[key]))
            elif isinstance(record[key], Mapping):
                # As in `postmortem: {resolution: ...}`. An inner `id` or `name` is something else's.
                for inner, value in record[key].items():
                    if name := part_of(str(inner)):
                        self.add(name, text_of(str(inner), value))

    def first(self, name: str) -> str:
        return " ".join(next(iter(self.found[name]), "").split())

    def draft(self, source: str, text: str, *, slot: str = "", dated_by: tuple[str, ...] = ()) -> Draft:
        """Its id is its own if it has one; else its path, with `slot`."""
        own_id = printable(self.first("id"))
        if len(text) > MAX_LENGTH:
            raise UnreadableError(TOO_LONG)
        if len(own_id) > _MAX_ID_LENGTH:
            raise UnreadableError(f"its id is longer than {_MAX_ID_LENGTH} characters")
        parts: dict[str, Any] = {
            name: safe_prose("\n\n".join(texts)) for name, texts in self.found.items() if name not in _NAMES
        }
        parts |= {name: _entries(parts.get(name, "")) for name in _LISTS}
        write_up = WriteUp(
            id=own_id or source + slot,
            source=source,
            slot=f"={own_id}" if own_id else slot,
            title=safe_prose(self.first("title"))[:300],
            service=safe_prose(self.first("service"))[:300],
            url=safe_link(self.first("url")),
            text=safe_prose(text),
            **parts,
        )
        return Draft(write_up, first_date(*map(spelled_out, self.found["date"]), *dated_by), source)


def _entries(text: str) -> list[str]:
    """The items of a Markdown list, or else the lines."""
    bullet = re.compile(r"^ *(?:[-*+]|\d+[.)]) +", re.MULTILINE)
    entries = bullet.split(text) if bullet.match(text) else text.splitlines()
    return [" ".join(entry.split()) for entry in entries if entry.strip()]
