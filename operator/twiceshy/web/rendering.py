"""A write-up's Markdown as HTML. Its own HTML stays text, and no image is loaded."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from twiceshy.api.write_up import WriteUp
from twiceshy.archive.file_links import Targets, split_link

# Line breaks are kept, or two commands that are in no block of code would become one.
_RENDERER = MarkdownIt("js-default", {"breaks": True}).disable("image")
# A page's own headings come first.
_LEVELS_DOWN = 2
_PLAIN_TEXT = (".txt", ".text", ".rst", ".adoc")
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


def _anchor(heading: str) -> str:
    """As Git hosts make it, but with a prefix, so that no heading takes an id that the page's scripts use."""
    return "section-" + re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")


@dataclass(frozen=True)
class Links:
    """Where the links of one write-up lead."""

    origin: WriteUp
    targets: Targets
    page_of: Callable[[WriteUp], str]

    def address(self, href: str) -> str | None:
        if not (parts := split_link(href)) or not (target := self.targets.find(self.origin, *parts)):
            return None
        return self.page_of(target) + (f"#{quote(_anchor(parts[1]))}" if parts[1] else "")


def rendered(text: str, source: str = "", links: Links | None = None, *, anchors: bool = False) -> Markup:
    """Only one text on a page can have `anchors`."""
    if source.lower().endswith(_PLAIN_TEXT):
        # Markdown would take the stars and backslashes out of its commands.
        return Markup("<pre>{}</pre>").format(text)
    env: dict[str, Any] = {}
    if links and "]:" in links.origin.text:
        # The address of `[a link][1]` may be given outside the part that is shown.
        _RENDERER.parse(links.origin.text, env)
    tokens = _RENDERER.parse(text, env)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _LEVELS_DOWN, 6)}"
        # Markdown sets a column's alignment as a style, which the page's policy refuses.
        token.attrs.pop("style", None)
        if token.children:
            token.children = list(_with_safe_links(token.children, links))
    _draw_boxes(tokens)
    if anchors:
        _add_anchors(tokens)
    return Markup(_RENDERER.renderer.render(tokens, _RENDERER.options, {}))


def _with_safe_links(inline: list[Token], links: Links | None) -> Iterator[Token]:
    """The address of this page holds the workspace's token, so no relative link is left for the browser to follow."""
    is_kept = True
    for token in inline:
        if token.type == "link_open":
            href = str(token.attrs["href"])
            address = href if href.lower().startswith(("http://", "https://")) else links and links.address(href)
            token.attrs, is_kept = {"href": address or "", "rel": "noreferrer"}, bool(address)
        if is_kept or token.type not in ("link_open", "link_close"):
            yield token


def _draw_boxes(tokens: list[Token]) -> None:
    for item, inline in zip(tokens, tokens[2:], strict=False):
        if item.type == "list_item_open" and inline.children and (box := _BOXES.get(inline.content[:4])):
            first = inline.children[0]
            first.content = first.content.replace(inline.content[:4], box, 1)


def _add_anchors(tokens: list[Token]) -> None:
    seen = Counter[str]()
    for opening, inline in itertools.pairwise(tokens):
        if opening.type == "heading_open":
            anchor = _anchor("".join(each.content for each in inline.children or ()))
            opening.attrs["id"] = f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1
