"""Fetch the files that an edit needs, and none that the namespace may not change."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from twiceshy.clients.git.host import Host
from twiceshy.clients.git.settings import GitError
from twiceshy.gitops.source.commit_files import Files, SourceError, UnreadError, is_yaml

_MAX_READS = 300
_MAX_CHARACTERS = 8 * 2**20
_Result = TypeVar("_Result")


class Checkout:
    """One commit, as one namespace may see it."""

    def __init__(self, host: Host, commit: str, namespace: str, root: str) -> None:
        self._host, self._commit, self._namespace = host, commit, namespace
        self._files, self._reads = Files(root, [], {}), 0
        self._refused: list[str] = []

    async def list_files(self) -> list[str]:
        """Raises GitError."""
        files, folders = self._files, [self._files.root]
        while folders:
            self._count(len(folders))
            listed = await asyncio.gather(*(self._host.entries(self._commit, each) for each in folders))
            entries = [each for found in listed for each in found if "/." not in f"/{each.path}" or not each.is_folder]
            files.names += sorted(each.path for each in entries if not each.is_folder)
            folders = [each.path for each in entries if each.is_folder]
        if not files.names and files.root != "." and await self._fetch(files.root) is not None:
            files.names.append(files.root)
        if not files.names:
            raise GitError(
                f"repository {self._host.repository.name} has no {files.root}", "correct git.path in the policy"
            )
        return files.names

    async def run(self, work: Callable[[Files], _Result]) -> _Result:
        """Raises GitError or SourceError."""
        wanted = [each for each in await self.list_files() if is_yaml(each)]
        while True:
            self._count(len(wanted))
            await asyncio.gather(*map(self._fetch, wanted))
            try:
                return await asyncio.to_thread(work, self._files)
            except UnreadError as unread:
                wanted = [unread.path]
            except SourceError as error:
                if not self._refused:
                    raise
                beyond = f"It is also built from {self._refused[0]}, which this namespace may not change"
                raise SourceError(f"{error}. {beyond}") from error

    async def _fetch(self, path: str) -> str | None:
        texts = self._files.texts
        if not self._host.repository.allows(self._namespace, path):
            self._refused.append(path)
            texts[path] = None
        elif path not in texts:
            texts[path] = await self._host.read(self._commit, path)
            self._count(0)
        return texts[path]

    def _count(self, reads: int) -> None:
        self._reads += reads
        if self._reads > _MAX_READS or sum(len(each or "") for each in self._files.texts.values()) > _MAX_CHARACTERS:
            limit = f"{_MAX_READS} folders and YAML files, or {_MAX_CHARACTERS // 2**20} MiB"
            raise GitError(f"{self._files.root} has more than {limit}", "narrow git.path in the policy")
