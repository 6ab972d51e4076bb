"""What a page refers to, as a browser would read it."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from html.parser import HTMLParser
from urllib.parse import urljoin

from w3lib.url import safe_url_string
from yarl import URL

_LINKS = {"a": "href", "area": "href", "iframe": "src"}
_ASSETS = ("img", "script", "source", "video", "audio", "track", "embed")
_LOADED = {"stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload"}
# An address, and then either its comma or its descriptors.
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,+(?!\S)|\s[^,]*|$)")
# Python's parser would read the `&copy` of `?a=1&copy=2` as a character.
_BARE_AMPERSAND = re.compile(r"&(?![#\w]+;)")
_CHUNK = 16_384


def resolve(base: URL, address: str) -> URL:
    """Escapes stay as they are written, since a signature may cover them. Raises ValueError."""
    return URL(safe_url_string(urljoin(str(base), address.strip())), encoded=True).with_fragment(None)


class _Collector(HTMLParser):
    def __init__(self, base: URL) -> None:
        super().__init__()
        self._base, self._templates = base, 0
        self.found: dict[URL, bool] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: (value or "").strip() for name, value in attrs}
        if tag == "template" or self._templates:
            self._templates += tag == "template"
        elif tag == "base":
            self._base = self._resolved(given.get("href")) or self._base
        elif tag in _LINKS:
            self._note(given.get(_LINKS[tag]), is_asset=False)
        elif tag == "link" and _LOADED & set(given.get("rel", "").lower().split()):
            self._note(given.get("href"), is_asset=True)
        elif tag in _ASSETS:
            for address in (given.get("src"), given.get("poster"), *_CANDIDATE.findall(given.get("srcset", ""))):
                self._note(address, is_asset=True)

    def handle_endtag(self, tag: str) -> None:
        self._templates -= tag == "template" and self._templates > 0

    def _resolved(self, address: str | None) -> URL | None:
        with contextlib.suppress(ValueError):
            url = resolve(self._base, address or "")
            # The port is parsed only now, and may be no number.
            return url if address and url.scheme in ("http", "https") and url.port else None
        return None

    def _note(self, address: str | None, *, is_asset: bool) -> None:
        if url := self._resolved(address):
            self.found.setdefault(url, is_asset)


async def references(html: str, page: URL) -> AsyncIterator[tuple[URL, bool]]:
    """Each web address, and whether the page loads it rather than links to it. In parts, to be cancellable."""
    collector, html = _Collector(page), _BARE_AMPERSAND.sub("&amp;", html)
    for start in range(0, len(html), _CHUNK):
        # What was found before a broken declaration still counts.
        with contextlib.suppress(AssertionError):
            collector.feed(html[start : start + _CHUNK])
        found, collector.found = collector.found, {}
        for each in found.items():
            yield each
        await asyncio.sleep(0)
