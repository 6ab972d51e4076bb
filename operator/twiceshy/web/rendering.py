"""A write-up's Markdown as HTML. Its own HTML stays text, and no image is loaded."""

from markdown_it import MarkdownIt
from markupsafe import Markup

# Line breaks are kept, or two commands that are in no block of code would become one.
_RENDERER = MarkdownIt("js-default", {"breaks": True}).disable("image")
# A page's own headings come first.
_LEVELS_DOWN = 2
_PLAIN_TEXT = (".txt", ".text", ".rst", ".adoc")


def rendered(text: str, source: str = "") -> Markup:
    if source.lower().endswith(_PLAIN_TEXT):
        # Markdown would take the stars and backslashes out of its commands.
        return Markup("<pre>{}</pre>").format(text)
    tokens = _RENDERER.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _LEVELS_DOWN, 6)}"
        # Markdown sets a column's alignment as a style, which the page's policy refuses.
        token.attrs.pop("style", None)
        for link in (each for each in token.children or () if each.type == "link_open"):
            # The address of this page holds the workspace's token.
            is_a_web_address = str(link.attrs["href"]).lower().startswith(("http://", "https://"))
            link.attrs = {"href": link.attrs["href"], "rel": "noreferrer"} if is_a_web_address else {}
    return Markup(_RENDERER.renderer.render(tokens, _RENDERER.options, {}))
