"""What twiceshy needs of a Git host."""

import base64
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from twiceshy.api.base import Json
from twiceshy.clients.git.repository_api import Client, HostError
from twiceshy.clients.git.settings import GitError, Repository
from twiceshy.gitops.revert.commits import Logged
from twiceshy.gitops.source.commit_files import Texts

PAGE = 50
_MAX_PAGES = 20
_LARGEST_FILE = 2**20


class Entry(NamedTuple):
    path: str
    is_folder: bool


class Comment(NamedTuple):
    by: str
    text: str
    at: datetime


class Closer(NamedTuple):
    name: str
    at: datetime
    # An account counts as a bot only if the host says so.
    is_bot: bool


@dataclass(frozen=True)
class Changes:
    # None for the first commit of all.
    parent: str | None
    files: list[str]


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    state: Literal["Open", "Merged", "Closed"]
    has_conflicts: bool = False
    merged_by: str | None = None
    merged_at: datetime | None = None


def step(name: str) -> str:
    """Quotes the name as one segment of a URL's path."""
    return quote(name, safe="")


def with_path(address: str, path: str) -> str:
    """As a keyword, `path` would clash with the parameter of that name."""
    return address if path == "." else f"{address}?path={step(path)}"


def text_of(path: str, file: Json) -> str:
    if file["size"] > _LARGEST_FILE:
        raise GitError(f"{path} is larger than 1 MiB", "narrow git.path in the policy")
    # Bytes that are no UTF-8 come back as they were.
    return base64.b64decode(file["content"]).decode(errors="surrogateescape")


def encoded(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


class Host(ABC):
    """Every method raises GitError."""

    # The path of the repository in the API, and under it those to which commits and pull requests are posted.
    _home: str
    _commits: str
    _pulls: str

    def __init__(self, repository: Repository, client: Client) -> None:
        self.repository, self.client = repository, client

    async def _call(self, method: str, path: str, body: Any = None, **query: str) -> Any:
        return await self.client.call(method, f"{self._home}/{path}".rstrip("/"), body, **query)

    async def _find(self, path: str, **query: str) -> Any:
        return await self.client.find(f"{self._home}/{path}", **query)

    async def _find_if_allowed(self, path: str) -> Any:
        try:
            return await self._find(path)
        except HostError as error:
            if error.status != HTTPStatus.FORBIDDEN:
                raise
            return None

    async def _pages(self, path: str, size: str = "per_page", **query: str) -> list[Json]:
        found: list[Json] = []
        for number in range(1, _MAX_PAGES + 1):
            found += (page := await self._find(path, page=str(number), **{size: str(PAGE)}, **query) or [])
            if len(page) < PAGE:
                break
        return found

    async def default_branch(self) -> str:
        return str((await self._call("GET", ""))["default_branch"])

    async def head_of(self, branch: str) -> str:
        if head := await self.head(branch):
            return head
        cause = f"{self.repository.project} has no branch {branch} that the token can see"
        raise GitError(cause, "check git.branch in the policy, and the token")

    async def missing_rights(self) -> list[str]:
        """An empty request makes nothing, and is refused as invalid only where the token has the right."""
        missing = []
        for right, path in (("push a branch", self._commits), ("open a pull request", self._pulls)):
            try:
                await self._call("POST", path, {})
            except HostError as error:
                if error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                    missing.append(right)
                elif error.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
                    raise
        return missing

    @abstractmethod
    async def head(self, branch: str) -> str | None:
        """Its latest commit."""

    @abstractmethod
    async def entries(self, commit: str, folder: str) -> list[Entry]:
        """None if it is no folder. Links and submodules are left out."""

    @abstractmethod
    async def read(self, commit: str, path: str) -> str | None: ...

    @abstractmethod
    async def changes_of(self, commit: str) -> Changes:
        """A file that was moved is there under both names."""

    @abstractmethod
    async def history(self, commit: str, path: str, count: int) -> list[Logged]:
        """The latest commits up to this one that changed the path, the newest first."""

    @abstractmethod
    async def needs_signed_commits(self, branch: str) -> bool:
        """Whether it does, and ours are not. False if the token may not know."""

    @abstractmethod
    async def push(self, branch: str, base: str, parent: str, texts: Texts, message: str) -> str:
        """Make the branch, with one commit on `parent`, which was the head of `base`. Gives that commit."""

    @abstractmethod
    async def pull_from(self, branch: str, base: str) -> Pull | None:
        """In any state."""

    @abstractmethod
    async def open(self, branch: str, base: str, title: str, text: str) -> Pull: ...

    @abstractmethod
    async def pull(self, number: int) -> Pull: ...

    @abstractmethod
    async def close(self, number: int) -> None: ...

    @abstractmethod
    async def closer(self, number: int) -> Closer | None:
        """None if the host does not say, or the account is gone."""

    @abstractmethod
    async def comments(self, number: int) -> list[Comment]:
        """The oldest first."""

    @abstractmethod
    async def comment(self, number: int, text: str) -> None: ...
