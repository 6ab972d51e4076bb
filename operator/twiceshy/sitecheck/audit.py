"""Walk a site's own links, within limits."""

import asyncio
import ssl
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
from yarl import URL

from twiceshy.sitecheck.fetching import PAGE_BYTES, TOO_LATE, Answer, Fetcher, Response, same_origin
from twiceshy.sitecheck.front_page import fault_of, judge, shown, slowness
from twiceshy.sitecheck.references import references, resolve
from twiceshy.sitecheck.result import Audit, Finding, Hop

_REQUEST_SECONDS = 10
_ADDRESSES_PER_PAGE = 25
_PAGES_NAMED = 5
# It may be having an incident.
_AT_ONCE = 4
# These say that the page is there, and not for us.
_GUARDED = (401, 403, 405, 429)


@dataclass(frozen=True)
class Limits:
    pages: int = 20
    bytes: int = 10_000_000
    seconds: float = 60


def address(text: str) -> URL:
    """Raises ValueError. With no scheme it is HTTPS, unless it has a port that does not end in 443."""
    if "://" not in (text := text.strip()):
        port = URL(f"https://{text}").explicit_port
        text = f"{'http' if port and port % 1000 != 443 else 'https'}://{text}"
    url = URL(text)
    if url.scheme not in ("http", "https") or not url.host or not url.port or " " in url.host:
        raise ValueError("it must be an address such as https://shop.example.com")
    return resolve(url, text)


async def audit(url: URL, limits: Limits, ca_file: Path | None = None) -> Audit:
    """Raises OSError if the CA cannot be read."""
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=ca_file)),
        timeout=aiohttp.ClientTimeout(_REQUEST_SECONDS),
        headers={"User-Agent": "twiceshy-check-site"},
        response_class=Response,
        trust_env=True,
        # Without `unsafe`, a site that is reached by its IP address gets no cookie back.
        cookie_jar=aiohttp.CookieJar(unsafe=True),
        max_field_size=65536,
    ) as session:
        walk = _Walk(Fetcher(session, limits.bytes), url, limits)
        try:
            async with asyncio.timeout(limits.seconds):
                await walk.run()
        except TimeoutError:
            walk.reached(f"the time limit of {limits.seconds:g}s")
            if not walk.result.checked:
                walk.front.problem = None if walk.front.status else TOO_LATE
                walk.judge_front()
    walk.result.findings += walk.broken_references()
    walk.result.findings.sort(key=lambda each: each.level)
    return walk.result


class _Walk:
    def __init__(self, fetcher: Fetcher, url: URL, limits: Limits) -> None:
        self._fetcher, self._origin, self._limits = fetcher, url, limits
        self.result = Audit(url=shown(url))
        self.front = Answer(url)
        self._seen = {url}
        self._read: set[URL] = set()
        # Each address, and whether it is an asset.
        self._waiting: deque[tuple[URL, bool]] = deque()
        self._pages_naming: dict[URL, list[str]] = {}
        self._broken: list[tuple[URL, bool, str]] = []

    def broken_references(self) -> Iterator[Finding]:
        """Only at the end is it known which pages have each."""
        for url, is_asset, fault in self._broken:
            pages = list(dict.fromkeys(self._pages_naming[url]))
            more = f" and {len(pages) - _PAGES_NAMED} more" if pages[_PAGES_NAMED:] else ""
            where = f"page{'s' if pages[1:] else ''} {', '.join(pages[:_PAGES_NAMED])}{more}"
            message = f"{url.raw_path_qs}, on the {where}, {fault}"
            yield Finding(level="error", check="asset" if is_asset else "link", message=message)

    def reached(self, limit: str) -> None:
        if limit not in self.result.limits_reached:
            self.result.limits_reached.append(limit)

    def judge_front(self) -> None:
        result, answer = self.result, self.front
        result.findings += judge(self._origin, answer, datetime.now(UTC))
        result.checked, result.status, result.certificate_expires_at = 1, answer.status, answer.expires_at
        result.latency_seconds = round(answer.seconds, 3) if answer.status else None
        result.redirects = [Hop(status=status, to=shown(url)) for status, url in answer.redirects]

    async def run(self) -> None:
        await self._fetcher.fetch(self.front, read=True, within=None)
        self.judge_front()
        self._origin = self.front.url
        await self._take_in(self.front)
        while self._waiting:
            batch = [self._waiting.popleft() for _ in range(min(_AT_ONCE, len(self._waiting)))]
            await asyncio.gather(*(self._check(*each) for each in batch))

    async def _check(self, url: URL, is_asset: bool) -> None:
        wanted = not is_asset and self.result.pages < self._limits.pages
        answer = await self._fetcher.fetch(Answer(url), read=wanted, within=self._origin)
        self.result.checked += 1
        if not is_asset and not wanted and "html" in answer.headers.get("content-type", "") and not fault_of(answer):
            self.reached(f"the limit of {self._limits.pages} pages")
        if (fault := fault_of(answer)) and (is_asset or answer.status not in _GUARDED):
            self._broken.append((url, is_asset, fault))
        else:
            self.result.findings += slowness(answer, url.raw_path_qs)
        await self._take_in(answer)

    async def _take_in(self, answer: Answer) -> None:
        if answer.html is None or answer.url in self._read:
            return
        if self.result.pages >= self._limits.pages:
            self.reached(f"the limit of {self._limits.pages} pages")
            return
        if answer.is_cut:
            spent = self._fetcher.bytes_left <= 0
            self.reached(
                f"the limit of {self._limits.bytes} bytes" if spent else f"the limit of {PAGE_BYTES} bytes a page"
            )
        self.result.pages += bool(answer.html)
        self._seen.add(answer.url)
        self._read.add(answer.url)
        most = self._limits.pages * _ADDRESSES_PER_PAGE
        async for url, is_asset in references(answer.html, answer.url):
            if url in self._pages_naming:
                self._pages_naming[url].append(answer.url.raw_path_qs)
            if url in self._seen or not same_origin(url, self._origin):
                continue
            if len(self._seen) > most:
                self.reached(f"the limit of {most} addresses")
                return
            self._seen.add(url)
            self._pages_naming[url] = [answer.url.raw_path_qs]
            self._waiting.append((url, is_asset))
