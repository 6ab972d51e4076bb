"""One repository's HTTP API: the token, the timeouts, and what each refusal means."""

import asyncio
import ssl
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any

import aiohttp
from pydantic_core import from_json
from yarl import URL

from twiceshy import metrics
from twiceshy.clients.git.github_app import App
from twiceshy.clients.git.settings import GitError, Repository

_TIMEOUT = aiohttp.ClientTimeout(total=20)
_CALLS_AT_ONCE = 4
_LARGEST_ANSWER = 8 * 2**20
_LONGEST_PAUSE = timedelta(hours=1)


class HostError(GitError):
    def __init__(self, status: int, cause: str, advice: str) -> None:
        super().__init__(cause, advice)
        self.status = status

    @property
    def may_pass(self) -> bool:
        """Whether the same request may soon be granted."""
        passing = (0, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
        return self.status in passing or self.status >= HTTPStatus.INTERNAL_SERVER_ERROR


class Client:
    def __init__(self, repository: Repository, may_write: Callable[[], bool]) -> None:
        self._repository, self._may_write = repository, may_write
        self._calls = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._session: aiohttp.ClientSession | None = None
        self._limited_until = datetime.min.replace(tzinfo=UTC)
        self._app = App(repository, self._send) if repository.app_id else None

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def find(self, path: str, **query: str) -> Any:
        """None if there is no such thing."""
        try:
            return await self.call("GET", path, **query)
        except HostError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    async def call(self, method: str, path: str, body: Any = None, **query: str) -> Any:
        """`path` is quoted already."""
        try:
            token = await self._app.token() if self._app else self._token()
            return await self._send(token, method, path, body, **query)
        except HostError as error:
            if self._app and error.status == HTTPStatus.UNAUTHORIZED:
                self._app.forget()
            raise

    async def _send(self, token: str, method: str, path: str, body: Any, /, **query: str) -> Any:
        provider, url = self._repository.provider, URL(f"{self._repository.api}/{path}", encoded=True) % query
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json", "User-Agent": "twiceshy"}
        try:
            async with self._calls:
                if datetime.now(UTC) < self._limited_until:
                    raise self._rate_limit()
                if method != "GET" and not self._may_write():
                    raise HostError(0, "this replica is not the leader", "the leader goes on with it")
                # A redirect could lead the token elsewhere.
                async with self._open().request(
                    method, url, json=body, headers=headers, allow_redirects=False
                ) as answer:
                    data = await _limited(answer)
            if answer.status < HTTPStatus.MULTIPLE_CHOICES:
                return from_json(data or b"null")
        except (aiohttp.ClientError, OSError) as error:
            metrics.ERRORS.labels("git").inc()
            why = str(error).replace(token, "***") or "it timed out"
            raise HostError(0, f"{provider} did not answer ({why})", "check it and the network") from error
        except ValueError as error:
            raise HostError(
                0, f"what answered is not {provider}'s API", "check the repository's url and apiUrl"
            ) from error
        if answer.status != HTTPStatus.NOT_FOUND:
            metrics.ERRORS.labels("git").inc()
        raise self._refusal(answer, _message(data).replace(token, "***")[:300])

    def _open(self) -> aiohttp.ClientSession:
        if not self._session:
            tls = ssl.create_default_context(cafile=self._repository.ca_file)
            connector = aiohttp.TCPConnector(ssl=tls)
            self._session = aiohttp.ClientSession(connector=connector, timeout=_TIMEOUT, trust_env=True)
        return self._session

    def _token(self) -> str:
        """Read at each call, so that a rotated one needs no restart."""
        file = self._repository.secret_file
        try:
            token = file.read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            raise GitError(f"cannot read the token in {file} ({type(error).__name__})", "check tokenFile") from error
        if not (token.isascii() and token.isprintable() and token):
            raise GitError(f"{file} does not hold a token on one line", "check tokenFile")
        return token

    def _rate_limit(self) -> HostError:
        cause = f"{self._repository.provider} has rate-limited the token"
        return HostError(HTTPStatus.TOO_MANY_REQUESTS, cause, f"twiceshy goes on at {self._limited_until:%H:%M} UTC")

    def _refusal(self, answer: aiohttp.ClientResponse, said: str) -> HostError:
        status, provider = answer.status, self._repository.provider
        if pause := _pause_asked_by(answer, said):
            self._limited_until = datetime.now(UTC) + min(pause, _LONGEST_PAUSE)
            return self._rate_limit()
        if status == HTTPStatus.UNAUTHORIZED:
            return HostError(
                status, f"{provider} does not accept the token", f"put a valid one in {self._repository.secret_file}"
            )
        if status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            advice = f"check that the token may write to {self._repository.project} and open pull requests there"
            return HostError(status, f"{provider} answered {status}: {said}", advice)
        if status < HTTPStatus.BAD_REQUEST:
            return HostError(
                status, f"{provider} answered with a redirect", "the repository may have moved; correct its url"
            )
        return HostError(status, f"{provider} answered {status}: {said}", "twiceshy tries again")


async def _limited(answer: aiohttp.ClientResponse) -> bytes:
    data = bytearray()
    async for piece in answer.content.iter_any():
        data += piece
        if len(data) > _LARGEST_ANSWER:
            raise GitError(f"an answer is larger than {_LARGEST_ANSWER // 2**20} MiB", "narrow git.path in the policy")
    return bytes(data)


def _pause_asked_by(answer: aiohttp.ClientResponse, said: str) -> timedelta | None:
    """GitHub also says 403 for a rate limit, and may tell a secondary one only in the message."""
    headers, now = answer.headers, datetime.now(UTC).timestamp()
    after, reset = headers.get("Retry-After", ""), headers.get("X-RateLimit-Reset", headers.get("RateLimit-Reset", ""))
    is_spent = headers.get("X-RateLimit-Remaining", headers.get("RateLimit-Remaining")) == "0"
    is_limit = answer.status == HTTPStatus.FORBIDDEN and (after or is_spent or "rate limit" in said.lower())
    if answer.status != HTTPStatus.TOO_MANY_REQUESTS and not is_limit:
        return None
    # Every answer says when the main allowance is renewed, even if another limit was hit.
    seconds = int(after[:6]) if after.isdecimal() else int(reset[:11]) - now if is_spent and reset.isdecimal() else 60
    return timedelta(seconds=max(seconds, 1))


def _message(data: bytes) -> str:
    try:
        body = from_json(data)
        # GitHub's message for an invalid request is always the same; the reason is in `errors`.
        details = [each.get("message") for each in body.get("errors") or () if isinstance(each, dict)]
        return (
            ": ".join(str(each) for each in (body.get("message") or body.get("error"), *details) if each) or "no reason"
        )
    except (ValueError, AttributeError, TypeError):
        return "no reason"
