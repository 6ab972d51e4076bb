"""Load the words by which lines and signals are understood."""

import functools
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import yaml

from twiceshy.api.evidence import CauseKind

Patterns = tuple[re.Pattern[str], ...]


@dataclass(frozen=True)
class Rule:
    name: str
    cause: CauseKind | None
    codes: Patterns
    words: Patterns
    unless: Patterns
    is_about_a_call: bool
    is_vague: bool
    is_a_backlog: bool


@dataclass(frozen=True)
class Vocabulary:
    symptoms: tuple[Rule, ...]
    measures: tuple[Rule, ...]
    status_or_timeout: re.Pattern[str]
    answer: re.Pattern[str]


def as_written() -> Any:
    return yaml.safe_load(files(__package__).joinpath("vocabulary.yaml").read_text("utf-8"))


@functools.cache
def vocabulary() -> Vocabulary:
    written = as_written()

    def compiled(pattern: str) -> re.Pattern[str]:
        return re.compile(re.sub("|".join(written["terms"]), lambda term: written["terms"][term[0]], pattern))

    def rule(entry: dict[str, Any]) -> Rule:
        codes, words, unless = (tuple(map(compiled, entry.get(key, ()))) for key in ("codes", "words", "unless"))
        flags = {key: entry.get(key, False) for key in ("is_about_a_call", "is_vague", "is_a_backlog")}
        return Rule(entry["name"], entry.get("cause"), codes, words, unless, **flags)

    return Vocabulary(
        symptoms=tuple(map(rule, written["symptoms"])),
        measures=tuple(map(rule, written["measures"])),
        status_or_timeout=compiled(written["status_or_timeout"]),
        answer=compiled(written["answer"]),
    )
