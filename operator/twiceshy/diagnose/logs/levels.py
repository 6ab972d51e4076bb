"""How much a line matters."""

import re
from typing import Literal, NamedTuple

Level = Literal["Error", "Warning", "Answer", "Routine"]
_BY_NAME: dict[Level, re.Pattern[str]] = {
    "Error": re.compile(r"err(or)?|eror|fatal|ftl|panic|dpanic|crit(ical)?|severe|emerg(ency)?|alert|fail|[5-9]\d"),
    "Warning": re.compile(r"warn(ing)?|wrn|4\d"),
    "Routine": re.compile(r"inf(o(rmation(al)?)?)?|debug|dbu?g|trace|trce|verbose|fine(r|st)?|notice|log|[123]\d"),
}
# Answers that are refusals. A 404 is mostly the caller's own mistake.
_FAILED = re.compile(r"5\d\d|40[138]|429")


class Entry(NamedTuple):
    # None if the line does not say.
    level: Level | None
    text: str


def level_named(word: str) -> Level | None:
    """By its name in any usual library, or by pino's and Bunyan's number."""
    return next((level for level, names in _BY_NAME.items() if names.fullmatch(word.lower())), None)


def answer(status: str, flags: str = "") -> Entry:
    """A line of an access log."""
    if not _FAILED.fullmatch(status):
        return Entry("Routine", "")
    return Entry("Answer", f"answered with status {status} {flags}".strip())
