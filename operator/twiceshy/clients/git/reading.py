"""Fetch the files and commits that a pull request needs, and no file that the namespace may not change."""

import asyncio
from collections.abc import Callable, Iterable
from typing import TypeVar

from twiceshy.clients.git.host import Host
from twiceshy.clients.git.settings import GitError
from twiceshy.gitops.revert.commits import Logged, Patch
from twiceshy.gitops.source.commit_files import Files, SourceError, UnreadError, is_under
from twiceshy.gitops.source.references import may_name_others, named_outside

_MAX_READS = 300
_MAX_READS_OF_HISTORY = 600
_MAX_CHARACTERS = 16 * 2**20
_MAX_NAMED_OUTSIDE = 24
MAX_COMMITS = 50
_Result = TypeVar("_Result")


class Checkout:
    """One commit, as one namespace may see it."""

    def __init__(self, host: Host, commit: str, namespace: str, root: str) -> None:
        self._host, self._commit, self._namespace = host, commit, namespace
        self._files, self._reads, self._characters = Files(root, [], {}), 0, 0
        self._roots, self._refused = [root], list[str]()

    async def open(self, also: Iterable[str] = ()) -> "Checkout":
        """`also` are further paths that the workload is built from. Raises GitError."""
        files = self._files
        if not (names := await self._walk(files.root)):
            cause = f"repository {self._host.repository.name} has no {files.root}"
            raise GitError(cause, "correct git.path in the policy")
        files.names, tried, given = names, set[str](), [each for each in also if not is_under(files.root, each)]
        while len(tried) < _MAX_NAMED_OUTSIDE and self._reads < _MAX_READS // 2:
            named = (*given, *await asyncio.to_thread(named_outside, files))
            if not (path := next((it for it in named if it not in tried and not self._is_in_scope(it)), None)):
                break
            tried.add(path)
            if self._host.repository.allows(self._namespace, path) and (names := await self._walk(path)):
                files.outside += [each for each in names if each not in files.outside]
                self._roots.append(path)
        return self

    def _is_in_scope(self, path: str) -> bool:
        return any(is_under(path, each) for each in self._roots)

    async def _walk(self, root: str) -> list[str]:
        names, folders = list[str](), [root]
        while folders:
            self._count(len(folders))
            listed = await asyncio.gather(*(self._host.entries(self._commit, each) for each in folders))
            entries = [each for found in listed for each in found if "/." not in f"/{each.path}" or not each.is_folder]
            names += sorted(each.path for each in entries if not each.is_folder)
            folders = [each.path for each in entries if each.is_folder]
        if not names and root != "." and await self._fetch(root) is not None:
            names.append(root)
        self._count(len(wanted := list(filter(may_name_others, names))))
        await asyncio.gather(*map(self._fetch, wanted))
        return names

    async def run(self, work: Callable[[Files], _Result]) -> _Result:
        """Raises GitError or SourceError."""
        while True:
            try:
                return await asyncio.to_thread(work, self._files)
            except UnreadError as unread:
                self._count(1, _MAX_READS + _MAX_READS_OF_HISTORY)
                await self._fetch(unread.path)
            except SourceError as error:
                if not self._refused:
                    raise
                beyond = f"It is also built from {self._refused[0]}, which this namespace may not change"
                raise type(error)(f"{error}. {beyond}") from error

    async def history(self) -> list[Logged]:
        """Of the path and of what it names, the newest first."""
        logs = await asyncio.gather(*(self._host.history(self._commit, each, MAX_COMMITS) for each in self._roots))
        found = {each.id: each for log in logs for each in log}
        return (sorted(found.values(), key=lambda it: it.at, reverse=True) if logs[1:] else logs[0])[:MAX_COMMITS]

    async def patch_of(self, logged: Logged) -> Patch:
        changed = await self._host.changes_of(logged.id)
        # The first commit of all has nothing to go back to.
        files = [each for each in changed.files if changed.parent and self._is_in_scope(each)]
        self._count(1 + 2 * len(files), _MAX_READS + _MAX_READS_OF_HISTORY)
        before, after = [
            await asyncio.gather(*(self._read(commit, each) for each in files))
            for commit in (changed.parent or "", logged.id)
        ]
        return Patch(logged, dict(zip(files, zip(before, after, strict=True), strict=True)))

    async def _fetch(self, path: str) -> str | None:
        texts = self._files.texts
        if not self._host.repository.allows(self._namespace, path):
            self._refused.append(path)
            texts[path] = None
        elif path not in texts:
            texts[path] = await self._read(self._commit, path)
        return texts[path]

    async def _read(self, commit: str, path: str) -> str | None:
        text = await self._host.read(commit, path)
        self._characters += len(text or "")
        self._count(0, self._reads)
        return text

    def _count(self, reads: int, limit: int = _MAX_READS) -> None:
        self._reads += reads
        if self._reads > limit or self._characters > _MAX_CHARACTERS:
            more = f"{limit} folders, files or versions of files, or {_MAX_CHARACTERS // 2**20} MiB"
            raise GitError(f"{self._files.root} takes reading more than {more}", "narrow git.path in the policy")
