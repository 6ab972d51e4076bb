"""Secrets whose name is not just before them: in a table, or in a field that is named afterwards."""

import re
from collections.abc import Iterator

from twiceshy.masking.names import STEMS, Risk, is_password, risk_of
from twiceshy.masking.values import NOTHING, QUOTE, Span, is_common_word, secret_at

_STEM = re.compile(STEMS)
_ROW = re.compile(r"^[^|\n]*+\|[^\n]*+", re.MULTILINE)
_RULE = re.compile(r"\n[ |:]{0,8}+-[ |:-]*+(?=\r?\n)")
_CELL = re.compile(r"[^|]++")
_LABEL = re.compile(r"[*`]{0,3}[\w.\\-]{1,60}(?: \w{1,20}){0,2}:?[*`]{0,3}")
_HTML_CELLS = re.compile(r">([\w -]{1,60}+):?</t[dh]>\s{0,80}+<td[^<>]{0,80}+>(?=[^\s<]{1,200}+</td)")
_NAMED_AFTERWARDS = re.compile(
    rf"value{QUOTE}? ?[:=] ?(?={QUOTE}[^\"'\n]{{1,200}}+[\"'],?\s{{0,80}}+{QUOTE}?(?:name|key){QUOTE}? ?[:=] ?{QUOTE}"
    r"([\w.-]{1,100}+))"
    r"|- value: (?=[^\n]{1,200}+\n {1,80}+name: ([\w.-]{1,100}+))"
)


def find(text: str, lower: str) -> Iterator[Span]:
    if "|" in text:
        yield from _tables(text, lower)
    for hint, pattern in (("</t", _HTML_CELLS), ("value", _NAMED_AFTERWARDS)):
        at = 0 if hint in lower else len(text)
        while found := pattern.search(lower, at):
            yield NOTHING
            at = found.end()
            risk = risk_of(text[slice(*found.span(found.lastindex or 0))])
            if risk and (span := secret_at(text, at, risk)):
                yield span
                at = span[1]


def _tables(text: str, lower: str) -> Iterator[Span]:
    """A cell is named by its column's heading, or by the cell before it."""
    headings: dict[int, str] = {}
    last_end = 0
    for row in _ROW.finditer(text):
        yield NOTHING
        is_heading = bool(_RULE.match(text, row.end()))
        if is_heading or row.start() > last_end + 1:
            headings = {}
        last_end = row.end()
        if not headings and not _STEM.search(lower, *row.span()):
            continue
        before = ""
        for column, cell in enumerate(_CELL.finditer(text, *row.span())):
            yield NOTHING
            content = cell[0].strip()
            label = content if _LABEL.fullmatch(content) and risk_of(content) else ""
            if is_heading and label:
                headings[column] = label
            # Without a bar at each end, it may be a shell's pipe.
            name = headings.get(column) or (before if text.startswith("|", cell.end()) else "")
            if name and not is_heading and (span := _secret_in_cell(cell[0], name)):
                yield cell.start() + span[0], cell.start() + span[1]
            before = label


def _secret_in_cell(cell: str, name: str) -> Span | None:
    word = cell.strip().strip("`")
    if len(word.split()) != 1 or is_common_word(word) or not word.strip("-:"):
        return None
    # A column of Secrets holds their names.
    is_named = name.strip("*`:").lower() in ("secret", "secrets") or (word.isalpha() and not is_password(name))
    return secret_at(cell, len(cell) - len(cell.lstrip()), Risk.POSSIBLE if is_named else risk_of(name))
