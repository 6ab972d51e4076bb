"""Find the steps of a record that has no key such as `steps`."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from twiceshy.api.excerpts import is_caution
from twiceshy.archive.headings import part_of, plain_label
from twiceshy.archive.record_fields import field_of
from twiceshy.archive.record_text import CODE_KEYS, as_markdown, as_text, lead_key
from twiceshy.archive.steps import (
    are_steps,
    heads_a_story,
    heads_action_items,
    items_in,
    names_an_incident,
    tell_a_story,
)

# An event has a time, and an action item has someone to do it.
_NOT_OF_A_STEP = {"time", "at", "timestamp", "date", "owner", "assignee", "due", "due date", "status"}


def _may_be_a_step(value: Any) -> bool:
    if not isinstance(value, Mapping):
        return True
    # A key of several words, as in `- Restore the dump: ...`, is the step itself.
    names = [name for key in value if len((name := plain_label(str(key))).split()) < 3 and name != "step"]
    return not any(name in _NOT_OF_A_STEP or part_of(name) not in (None, "symptoms") for name in names)


def _has_code(value: Any) -> bool:
    return isinstance(value, Mapping) and any(plain_label(str(key)) in CODE_KEYS for key in value)


def _is_marked(value: Any) -> bool:
    """Whether its keys say that it is a step. One with a title may be a write-up of its own."""
    names = {plain_label(str(key)) for key in value} if isinstance(value, Mapping) else set()
    return "step" in names or ("title" not in names and _has_code(value))


def _lead(value: Any) -> str:
    if isinstance(value, Mapping):
        key = lead_key(value)
        return str(value[key] if key else next(iter(value), ""))
    return value if isinstance(value, str) else ""


def are_bare_steps(values: list[Any]) -> bool:
    if not values or not all(map(_may_be_a_step, values)):
        return False
    leads = [_lead(each) for each in values]
    if any(map(_is_marked, values)):
        return not tell_a_story(leads)
    # "Drain a node" and "Rotate the key", each with a description, are two write-ups.
    is_titled = any(isinstance(each, Mapping) and plain_label(str(lead_key(each))) == "title" for each in values)
    return are_steps(leads) and (not is_titled or any(map(_has_code, values)))


def _holds_steps(key: str, value: Any) -> bool:
    if isinstance(value, list) and (value[1:] or not isinstance(next(iter(value), ""), str)):
        return are_bare_steps(value) or plain_label(key) == "commands"
    return are_steps(items_in(as_markdown(key, value).split("\n"))) if isinstance(value, str | list) else False


def keys_of_steps(record: Mapping[Any, Any], source: str) -> list[Any]:
    """None in a record that names its runbook, or that tells of an incident."""
    known = {field_of(str(key)): value for key, value in record.items() if value not in (None, "", [], [""])}
    if known.keys() & {"runbook", "root_cause", "lesson", "date"} or any(heads_a_story(str(key)) for key in record):
        return []
    name = PurePosixPath(source).stem
    after = names_an_incident(f"{as_text(known.get('title'))} {source}")
    return [
        key
        for key, value in record.items()
        if field_of(str(key)) in (None, "resolution")
        and not is_caution(plain_label(str(key)))
        and not heads_a_story(str(key) or name)
        and not heads_action_items(str(key) or name, after_an_incident=after)
        and _holds_steps(str(key), value)
    ]
