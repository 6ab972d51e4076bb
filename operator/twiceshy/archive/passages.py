"""Cut a write-up into passages that are short enough for an embedder to read whole."""

import itertools
import re
import textwrap

from markdown_it import MarkdownIt

from twiceshy.api.write_up import WriteUp

PARSER = MarkdownIt("commonmark").enable("table")
_LENGTH = 600


def plain_blocks(markdown: str, *, inline: bool = False) -> list[str]:
    """Its headings, paragraphs, items and code blocks, without markup or link targets."""
    blocks = []
    for token in PARSER.parseInline(markdown) if inline else PARSER.parse(markdown):
        if token.type == "inline":
            shown = (
                child.content if child.type in ("text", "code_inline") else " " * child.type.endswith("break")
                for child in token.children or []
            )
            blocks.append("".join(shown))
        elif token.type == "html_block":
            blocks.append(re.sub(r"<[^<>]*>", " ", token.content))
        else:
            blocks.append(token.content)
    return [" ".join(block.split()) for block in blocks if block.strip()]


def whole_paragraphs(markdown: str) -> list[str]:
    """Those that are as short as a passage. No heading, and no block of code."""
    tokens = PARSER.parse(markdown)
    found = (inner.content for outer, inner in itertools.pairwise(tokens) if outer.type == "paragraph_open")
    return [block for each in found for block in plain_blocks(each, inline=True) if len(block) <= _LENGTH]


def bodies(write_up: WriteUp) -> list[str]:
    """Its text in pieces. There is always at least one."""
    pieces = [
        piece
        for block in plain_blocks(write_up.text)
        for piece in textwrap.wrap(re.sub(r"https?://\S+", "", block), _LENGTH, break_on_hyphens=False)
    ]
    packed = [""]
    for piece in pieces:
        if packed[-1] and len(packed[-1]) + len(piece) > _LENGTH:
            packed.append("")
        packed[-1] += f"{piece} "
    return [text.strip() for text in dict.fromkeys(packed)]


def passages(write_up: WriteUp) -> list[str]:
    """Each is the title, a line break and a body, so that a passage from the middle still says what it is about."""
    return [f"{write_up.title}\n{body}".strip() for body in bodies(write_up)]


def title_passage(write_up: WriteUp) -> str:
    """A body can drown a title that says it all, so that is embedded alone too. Empty if there is no body."""
    return write_up.title.strip() if write_up.text and any(bodies(write_up)) else ""
