"""A stand-in for a Git host and for Flux, inside the simulation. It has one repository, with the folder apps/web."""

import dataclasses
from datetime import UTC, datetime

import yaml

from support.histories import Trees
from twiceshy.clients.git.host import Closer, Comment, Pull
from twiceshy.clients.git.hosts import Hosts
from twiceshy.clients.git.settings import Repositories

FLUX_PAUSE = "kustomize.toolkit.fluxcd.io/reconcile"
SOURCE = {"repository": "deploy", "path": "apps/web"}


class Forge(Trees):
    def __init__(self, monkeypatch):
        super().__init__("shop-1", {}, paths=["apps"])
        self.branches, self.pulls, self.said, self.closers = {"main": 0}, [], {}, {}
        self.needs_signatures, self.refusal = False, None
        self._heads, self.shop = {}, None

        def start(hosts):
            hosts.listed, hosts._hosts = Repositories(repositories=[self.repository]), {"deploy": self}

        monkeypatch.setattr(Hosts, "__init__", start)

    # What people and Flux do.

    def deploys(self, shop, files):
        self.shop = shop
        self._commit("main", {f"apps/web/{name}": text for name, text in files.items()})
        for obj in self._objects():
            marks = {"name": "apps", "namespace": shop.namespace}
            obj["metadata"].setdefault("labels", {}).update(
                {f"kustomize.toolkit.fluxcd.io/{it}": marks[it] for it in marks}
            )
            shop.api.create(obj)
        shop.rolled_out()

    def sync(self):
        for obj in self._objects():
            self.shop.api.patch(obj["kind"], obj["metadata"]["name"], obj, manager="kustomize-controller")

    def edit(self, file, old, new, branch="main", message="Change"):
        text = self.trees[self.branches[branch]][path := f"apps/web/{file}"]
        assert old in text
        self._commit(branch, {path: text.replace(old, new)}, message)

    def opened(self, number=1):
        """Gives its branch."""
        self.shop.until(lambda: len(self.pulls) >= number, f"pull request {number}", 400)
        return self._heads[number]

    def merge(self, number=1):
        self._commit("main", self.trees[self.branches[self.opened(number)]])
        self._set(number, state="Merged", merged_by="ida", merged_at=self._now())

    def closed_by(self, name, comment=None, *, is_bot=False, number=1):
        self.opened(number)
        self.said[number] += [Comment(name, comment, self._now())] if comment else []
        self.closers[number] = name and Closer(name, self._now(), is_bot)
        self._set(number, state="Closed")

    def _objects(self):
        return [each for text in self.trees[self.branches["main"]].values() for each in yaml.safe_load_all(text)]

    def _now(self):
        return datetime.fromtimestamp(self.shop.seconds(), UTC)

    def _set(self, number, **fields):
        self.pulls[number - 1] = dataclasses.replace(self.pulls[number - 1], **fields)

    def _commit(self, branch, texts, message="Change"):
        self.trees.append(self.trees[parent := self.branches[branch]] | texts)
        self.branches[branch] = made = len(self.trees) - 1
        self.parents[made], self.logs[made] = parent, (message, self._now())

    # What twiceshy asks of a host.

    async def default_branch(self):
        return "main"

    async def head(self, branch):
        return str(self.branches[branch]) if branch in self.branches else None

    head_of = head

    async def history(self, commit, path, count):
        return await super().history(self.branches.get(commit, commit), path, count)

    async def needs_signed_commits(self, branch):
        return self.needs_signatures

    async def push(self, branch, base, parent, texts, message):
        if self.refusal:
            raise self.refusal
        self.branches[branch] = int(parent)
        self._commit(branch, texts, message)
        return await self.head(branch)

    async def pull_from(self, branch, base):
        return next((each for each in self.pulls if self._heads[each.number] == branch), None)

    async def open(self, branch, base, title, text):
        number = len(self.pulls) + 1
        self.pulls.append(Pull(number, f"http://git.test/a/b/pulls/{number}", "Open"))
        self._heads[number], self.said[number], self.last_text = branch, [], text
        return self.pulls[-1]

    async def pull(self, number):
        return self.pulls[number - 1]

    async def close(self, number):
        self._set(number, state="Closed")

    async def closer(self, number):
        return self.closers.get(number)

    async def comments(self, number):
        return self.said[number]

    async def comment(self, number, text):
        self.said[number].append(Comment("twiceshy", text, self._now()))
