"""How to reach Prometheus. Files are read at each call, so that rotated credentials need no restart."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests
from requests.auth import HTTPBasicAuth

from twiceshy.clients.prometheus.namespace_labels import NAMESPACE_LABELS


@dataclass(frozen=True)
class Connection:
    url: str | None
    token_file: Path | None = None
    username: str | None = None
    password_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    ca_file: Path | None = None
    headers: tuple[tuple[str, str], ...] = ()
    # The labels by which this server's series name their namespace.
    namespace_labels: tuple[str, ...] = NAMESPACE_LABELS

    def session(self) -> requests.Session:
        """Raises OSError or UnicodeError if a file cannot be read."""
        session = _FormSession()
        session.headers.update(self.headers)
        if self.token_file:
            session.auth = _Bearer(_secret(self.token_file))
        elif self.username and self.password_file:
            session.auth = HTTPBasicAuth(self.username.encode(), _secret(self.password_file).encode())
        if self.cert_file:
            session.cert = (str(self.cert_file), str(self.key_file or self.cert_file))
        if self.ca_file:
            session.verify = str(self.ca_file)
        return session


def _secret(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig").strip()


@dataclass
class _Bearer(requests.auth.AuthBase):
    """Passes the token as `auth`, because a ~/.netrc would replace a plain header."""

    token: str

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request


class _FormSession(requests.Session):
    """The client puts even a POST's query in the URL, where `$pods` soon outgrows what a proxy accepts."""

    def request(self, *args: Any, **options: Any) -> requests.Response:
        return super().request(*args, **{**options, "params": None, "data": options.get("params")})
