"""Sign in as a GitHub App. Its tokens last an hour, and GitHub signs the commits that it makes."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from twiceshy.clients.git.settings import GitError, Repository

_RIGHTS = {"contents": "write", "pull_requests": "write", "issues": "read"}
_RENEWED_BEFORE = timedelta(minutes=5)
# Takes a token, a method, a path and a body.
_Send = Callable[[str, str, str, Any], Awaitable[Any]]


class App:
    def __init__(self, repository: Repository, send: _Send) -> None:
        self._repository, self._send, self._renewing = repository, send, asyncio.Lock()
        self._token, self._expires_at = "", datetime.min.replace(tzinfo=UTC)

    async def token(self) -> str:
        """It is good for this repository alone. Raises GitError."""
        async with self._renewing:
            if datetime.now(UTC) + _RENEWED_BEFORE >= self._expires_at:
                proof, project = self._proof(), self._repository.project
                try:
                    installation = await self._send(proof, "GET", f"repos/{quote(project)}/installation", None)
                except GitError as error:
                    if getattr(error, "status", None) != HTTPStatus.NOT_FOUND:
                        raise
                    raise GitError(f"the App is not installed on {project}", "install it there") from None
                body = {"repositories": [project.partition("/")[2]], "permissions": _RIGHTS}
                made = await self._send(
                    proof, "POST", f"app/installations/{int(installation['id'])}/access_tokens", body
                )
                self._token, self._expires_at = made["token"], datetime.fromisoformat(made["expires_at"])
            return self._token

    def forget(self) -> None:
        self._expires_at = datetime.min.replace(tzinfo=UTC)

    def _proof(self) -> str:
        # It is large, and few operators need it.
        import jwt

        file, now = self._repository.secret_file, int(datetime.now(UTC).timestamp())
        # GitHub allows ten minutes, and advises dating it back against a clock that is ahead.
        claims = {"iss": str(self._repository.app_id), "iat": now - 60, "exp": now + 480}
        try:
            return jwt.encode(claims, file.read_text(encoding="utf-8-sig"), "RS256")
        except (OSError, ValueError, TypeError, AttributeError, jwt.PyJWTError) as error:
            raise GitError(f"{file} is no private key of an App ({type(error).__name__})", "check keyFile") from None
