"""Fetch within a budget of bytes, following redirects only where allowed."""

import ssl
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

import aiohttp
from aiohttp.connector import Connection
from w3lib.encoding import html_to_unicode
from yarl import URL

from twiceshy.sitecheck.references import resolve

MAX_REDIRECTS = 10
PAGE_BYTES = 2_000_000
TOO_LATE = "did not answer in time"
_REDIRECTS = (301, 302, 303, 307, 308)


class Response(aiohttp.ClientResponse):
    """Keeps the certificate's expiry, because a short answer gives its connection back at once."""

    expires_at: datetime | None = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        if connection.transport and (certificate := connection.transport.get_extra_info("peercert")):
            self.expires_at = datetime.fromtimestamp(ssl.cert_time_to_seconds(certificate["notAfter"]), UTC)
        return await super().start(connection)


@dataclass
class Answer:
    # After the redirects.
    url: URL
    status: int | None = None
    problem: str | None = None
    # Each as its status and where it led.
    redirects: list[tuple[int, URL]] = field(default_factory=list)
    # Until the last answer's headers.
    seconds: float = 0
    # By their names in lower case.
    headers: dict[str, str] = field(default_factory=dict)
    expires_at: datetime | None = None
    html: str | None = None
    is_cut: bool = False
    # Its body had begun to arrive, and did not end in time.
    is_stalled: bool = False


def same_origin(one: URL, other: URL) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


class Fetcher:
    def __init__(self, session: aiohttp.ClientSession, max_bytes: int) -> None:
        self._session = session
        self.bytes_left = max_bytes

    async def fetch(self, answer: Answer, *, read: bool, within: URL | None) -> Answer:
        """Fills in `answer`, which so keeps what was learned if this is cancelled.

        A redirect that leaves the origin `within` is not followed. Only HTML is read, and only with `read`.
        """
        began = time.monotonic()
        try:
            while onward := await self._hop(answer, began, read):
                if within and not same_origin(onward, within):
                    break
                if onward.scheme not in ("http", "https"):
                    answer.problem = "redirects to what is no web address"
                elif len(answer.redirects) == MAX_REDIRECTS:
                    answer.problem = f"redirects more than {MAX_REDIRECTS} times"
                if answer.problem:
                    break
                assert answer.status
                answer.redirects.append((answer.status, onward))
                answer.url = onward
        except aiohttp.ClientConnectorCertificateError as error:
            why = getattr(error.certificate_error, "verify_message", error.certificate_error)
            answer.problem = f"has a certificate that is not trusted: {why}"
        except TimeoutError:
            answer.problem = None if answer.is_stalled else TOO_LATE
        except (aiohttp.ClientError, OSError, ValueError, LookupError) as error:
            answer.problem = f"gave no usable answer: {getattr(error, 'strerror', None) or error}"
        return answer

    async def _hop(self, answer: Answer, began: float, read: bool) -> URL | None:
        answer.status = None
        async with self._session.get(answer.url, allow_redirects=False) as response:
            answer.status, answer.seconds = response.status, time.monotonic() - began
            answer.headers = {name.lower(): value for name, value in response.headers.items()}
            answer.expires_at = getattr(response, "expires_at", None)
            if response.status in _REDIRECTS and "location" in answer.headers:
                return resolve(answer.url, answer.headers["location"])
            if read and response.ok and response.content_type in ("text/html", "application/xhtml+xml"):
                await self._read(answer, response)
        return None

    async def _read(self, answer: Answer, response: aiohttp.ClientResponse) -> None:
        body, answer.is_stalled = bytearray(), True
        try:
            while (room := min(PAGE_BYTES - len(body), self.bytes_left)) > 0 and (
                part := await response.content.read(room)
            ):
                body += part
                self.bytes_left -= len(part)
            answer.is_stalled, answer.is_cut = False, not response.content.at_eof()
        finally:
            _, answer.html = html_to_unicode(answer.headers["content-type"], bytes(body))
