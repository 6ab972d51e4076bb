"""Shorten Markdown between whole blocks, so that no command is cut and no warning is lost."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_CAUTION = re.compile(
    r"pre-?req|pre-?condition|pre-?flight|requirements|before (you|we|start|begin)|you (will )?need\b"
    r"|read (this )?first|warning|caution|caveat|danger|important|attention|beware|careful|safety|\brisks?\b|⚠",
    re.IGNORECASE,
)
_FORBIDS = re.compile(r"\b(never|do not|don.t|must not|irreversible|cannot be undone|data loss)\b", re.IGNORECASE)
_GAP = "[…]"


def is_caution(label: str) -> bool:
    """Whether a heading or a key stands for prerequisites or a warning."""
    return bool(_CAUTION.search(label))


@dataclass(frozen=True)
class _Block:
    text: str
    cautions: bool
    # A heading, or a sentence that ends in a colon, means nothing without the next block.
    leads_on: bool


def _blocks(markdown: str) -> Iterator[_Block]:
    """Each item of a list is one, with all that is nested in it."""
    # Few commands need the parser, and all of them import the models.
    from markdown_it import MarkdownIt

    lines, tokens = markdown.split("\n"), MarkdownIt("commonmark").enable("table").parse(markdown)
    firsts = [
        (token.map[0], token)
        for token in tokens
        if token.map and not token.type.endswith("list_open") and token.level == (token.type == "list_item_open")
    ]
    under: str | None = None
    is_announced = False
    for (start, token), end in zip(firsts, [*(line for line, _ in firsts[1:]), len(lines)], strict=False):
        text, is_heading = "\n".join(lines[start:end]).rstrip(), token.type == "heading_open"
        if is_heading and (not under or token.tag <= under):
            under = token.tag if is_caution(text) else None
        is_code = token.type in ("fence", "code_block")
        warns = not is_code and (is_caution(text) or bool(_FORBIDS.search(text)))
        leads_on = is_heading or (not is_code and text.rstrip("*_").endswith(":"))
        cautions = bool(under) or warns or is_announced
        is_announced = cautions and (leads_on or (is_announced and token.type == "list_item_open"))
        yield _Block(text, cautions, leads_on)


def excerpt(markdown: str, limit: int, notice: str) -> str:
    """All of it if it fits. Else the notice, its start, and its later warnings. No step is shown without those."""
    if len(markdown) <= limit:
        return markdown
    blocks = list(_blocks(markdown))
    room = limit - len(notice) - len(_GAP) - 2
    # Each warning may need a gap of its own.
    room -= sum(len(each.text) + len(_GAP) + 4 for each in blocks if each.cautions)
    if room < 0:
        return notice
    start = 0
    for place, block in enumerate(blocks, 1):
        if (room := room - (0 if block.cautions else len(block.text) + 2)) < 0:
            break
        start = start if block.leads_on else place
    shown = [notice]
    for place, block in enumerate(blocks):
        if place < start or block.cautions:
            shown.append(block.text)
        elif shown[-1] != _GAP:
            shown.append(_GAP)
    return "\n\n".join(shown)
