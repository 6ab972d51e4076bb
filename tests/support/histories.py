"""A repository's history in memory, as a Git host gives it."""

import asyncio
import functools
import posixpath
from datetime import UTC, datetime, timedelta

from twiceshy.clients.git.host import Changes, Entry
from twiceshy.clients.git.reading import Checkout
from twiceshy.clients.git.settings import Repository
from twiceshy.gitops.revert.commits import Logged, Window
from twiceshy.gitops.revert.rollback import rollback_for
from twiceshy.gitops.source.commit_files import is_under

START = datetime(2031, 5, 6, tzinfo=UTC)


class Trees:
    """A commit's id is its place among the trees."""

    def __init__(self, namespace, *trees, paths=(".",)):
        self.repository = Repository(
            name="deploy", provider="Gitea", url="http://git.test/a/b", token_file="t", namespaces={namespace: [*paths]}
        )
        self.trees, self.parents = list(trees), {place + 1: place for place in range(len(trees) - 1)}
        self.logs = {place: (f"Change {place}", START + timedelta(hours=place)) for place in range(len(trees))}
        self.reads = 0

    async def entries(self, commit, folder):
        inside = (each for each in self.trees[int(commit)] if is_under(each, folder) and each != folder)
        firsts = {posixpath.relpath(each, folder).partition("/")[::2] for each in inside}
        return sorted({Entry(posixpath.normpath(f"{folder}/{name}"), bool(rest)) for name, rest in firsts})

    async def read(self, commit, path):
        self.reads += 1
        return self.trees[int(commit)].get(path)

    async def changes_of(self, commit):
        parent = self.parents.get(int(commit))
        before = {} if parent is None else self.trees[parent]
        files = sorted({path for path, _ in self.trees[int(commit)].items() ^ before.items()})
        return Changes(None if parent is None else str(parent), files)

    async def history(self, commit, path, count):
        found, at = [], int(commit)
        while at is not None:
            if any(is_under(each, path) for each in (await self.changes_of(at)).files):
                found.append(Logged(str(at), self.logs[at][0], "Ida", self.logs[at][1], f"http://git.test/c/{at}"))
            at = self.parents.get(at)
        return found[:count]


def rolled_back(trees, root, subject, changes, deployed=None, others=()):
    """Gives the edits and the tree that they make. `deployed` has the places of the good and of the bad tree."""
    host = Trees(subject.live.namespace, *trees)
    window = Window(*(START + timedelta(hours=each, minutes=1) for each in deployed)) if deployed else Window()

    async def work():
        checkout = await Checkout(host, str(len(trees) - 1), subject.live.namespace, root).open()
        patches = [await checkout.patch_of(each) for each in await checkout.history()]
        given = {"it": subject, "changes": changes, "patches": patches, "window": window, "others": list(others)}
        return await checkout.run(functools.partial(rollback_for, **given))

    edits = asyncio.run(work())
    return edits, {path: text for path, text in (trees[-1] | edits.texts).items() if text is not None}
