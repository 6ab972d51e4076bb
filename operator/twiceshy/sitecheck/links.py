"""What a page refers to."""

import contextlib
from html.parser import HTMLParser

from yarl import URL

_LINKS = {"a": "href", "area": "href", "iframe": "src"}
_ASSETS = ("img", "script", "source", "video", "audio", "track", "embed")
_LOADED = {"stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload"}


class _Collector(HTMLParser):
    def __init__(self, base: URL) -> None:
        super().__init__()
        self._base = base
        self.found: dict[URL, bool] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: (value or "").strip() for name, value in attrs}
        if tag == "base":
            self._base = self._resolved(given.get("href")) or self._base
        elif tag in _LINKS:
            self._note(given.get(_LINKS[tag]), is_asset=False)
        elif tag == "link" and _LOADED & set(given.get("rel", "").lower().split()):
            self._note(given.get("href"), is_asset=True)
        elif tag in _ASSETS:
            choices = [] if "data:" in given.get("srcset", "") else given.get("srcset", "").split(", ")
            for address in (
                given.get("src"),
                given.get("poster"),
                *(each.strip().partition(" ")[0] for each in choices),
            ):
                self._note(address, is_asset=True)

    def _resolved(self, address: str | None) -> URL | None:
        with contextlib.suppress(ValueError):
            url = self._base.join(URL(address or "")).with_fragment(None)
            # The port is parsed only now, and may be no number.
            return url if address and url.scheme in ("http", "https") and url.port else None
        return None

    def _note(self, address: str | None, *, is_asset: bool) -> None:
        if url := self._resolved(address):
            self.found.setdefault(url, is_asset)


def references(html: str, page: URL) -> dict[URL, bool]:
    """Each web address, and whether the page loads it rather than links to it."""
    collector = _Collector(page)
    # What was found before a broken declaration still counts.
    with contextlib.suppress(AssertionError):
        collector.feed(html)
    return collector.found
