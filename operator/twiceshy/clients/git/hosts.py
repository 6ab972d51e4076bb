"""The hosts of the listed repositories."""

from collections.abc import Callable

from twiceshy.api.git import GitSource
from twiceshy.clients.git.gitea import Gitea
from twiceshy.clients.git.github import GitHub
from twiceshy.clients.git.gitlab import GitLab
from twiceshy.clients.git.host import Host
from twiceshy.clients.git.repository_api import Client
from twiceshy.clients.git.settings import Repositories

_PROVIDERS: dict[str, type[GitHub | GitLab]] = {"GitHub": GitHub, "GitLab": GitLab, "Gitea": Gitea}


class Hosts:
    def __init__(self, listed: Repositories | None = None, may_write: Callable[[], bool] = lambda: True) -> None:
        self.listed = listed or Repositories()
        self._hosts = {it.name: _PROVIDERS[it.provider](it, Client(it, may_write)) for it in self.listed.repositories}

    def named(self, name: str) -> Host:
        """Raises GitError."""
        return self._hosts[self.listed.named(name).name]

    def of(self, source: GitSource, namespace: str) -> Host:
        """Raises GitError unless the namespace may change the source's path, which is filled in already."""
        return self._hosts[self.listed.for_path(source.repository, namespace, source.path).name]

    async def close(self) -> None:
        for each in self._hosts.values():
            await each.client.close()
