"""GitLab's REST API, in which a pull request is a merge request."""

import re
from datetime import datetime
from http import HTTPStatus

from twiceshy.api.base import Json
from twiceshy.clients.git.host import Changes, Closer, Comment, Entry, Host, Pull, encoded, step, text_of, with_path
from twiceshy.clients.git.repository_api import Client, HostError
from twiceshy.clients.git.settings import GitError, Repository
from twiceshy.gitops.revert.commits import Logged
from twiceshy.gitops.source.commit_files import Texts

_LINK = "120000"


def _name_of(user: Json | None) -> str | None:
    return user["username"] if user else None


def _inert(text: str) -> str:
    """GitLab runs a line such as `/merge` as a command, with the token's rights."""
    return re.sub(r"(?m)^(\s*)/(?=[A-Za-z])", r"\1\\/", text)


def _pull_in(found: Json) -> Pull:
    number, url = found["iid"], found["web_url"]
    if found["state"] == "merged":
        at = datetime.fromisoformat(found["merged_at"]) if found.get("merged_at") else None
        return Pull(number, url, "Merged", False, _name_of(found.get("merge_user")), at)
    # It is `locked` while it is being merged.
    return (
        Pull(number, url, "Closed")
        if found["state"] == "closed"
        else Pull(number, url, "Open", bool(found.get("has_conflicts")))
    )


class GitLab(Host):
    _commits, _pulls = "repository/commits", "merge_requests"

    def __init__(self, repository: Repository, client: Client) -> None:
        super().__init__(repository, client)
        self._home = f"projects/{step(repository.project)}"

    async def default_branch(self) -> str:
        if branch := (await self._call("GET", "")).get("default_branch"):
            return str(branch)
        raise GitError(
            f"{self.repository.project} has no branch that the token can see", "give the token the Developer role"
        )

    async def missing_rights(self) -> list[str]:
        """GitLab refuses an empty merge request before it checks the role, and one from a branch to itself after."""
        missing, right = await super().missing_rights(), "open a pull request"
        if right in missing:
            return missing
        try:
            await self._call(
                "POST", self._pulls, dict.fromkeys(("source_branch", "target_branch", "title"), "twiceshy-check")
            )
        except HostError as error:
            if error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                missing.append(right)
            elif error.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
                raise
        return missing

    async def head(self, branch: str) -> str | None:
        found = await self._find(f"repository/branches/{step(branch)}")
        return found and str(found["commit"]["id"])

    async def entries(self, commit: str, folder: str) -> list[Entry]:
        found = await self._pages(with_path("repository/tree", folder), ref=commit)
        kept = (each for each in found if each["type"] in ("tree", "blob") and each["mode"] != _LINK)
        return [Entry(each["path"], each["type"] == "tree") for each in kept]

    async def read(self, commit: str, path: str) -> str | None:
        found = await self._find(f"repository/files/{step(path)}", ref=commit)
        return found and text_of(path, found)

    async def changes_of(self, commit: str) -> Changes:
        home = f"repository/commits/{step(commit)}"
        parents, changes = (await self._call("GET", home))["parent_ids"], await self._pages(f"{home}/diff")
        names = (each.get(key) for each in changes for key in ("old_path", "new_path"))
        return Changes(next(iter(parents), None), list(dict.fromkeys(filter(None, names))))

    async def history(self, commit: str, path: str, count: int) -> list[Logged]:
        found = await self._find(with_path(self._commits, path), ref_name=commit, per_page=str(count))
        return [
            Logged(
                it["id"], it["message"], it["author_name"], datetime.fromisoformat(it["committed_date"]), it["web_url"]
            )
            for it in found or ()
        ]

    async def needs_signed_commits(self, branch: str) -> bool:
        return bool((await self._find_if_allowed("push_rule") or {}).get("reject_unsigned_commits"))

    async def push(self, branch: str, base: str, parent: str, texts: Texts, message: str) -> str:
        actions = []
        for path, text in texts.items():
            action = "delete" if text is None else "create" if await self.read(parent, path) is None else "update"
            actions.append({"action": action, "file_path": path, "content": encoded(text or ""), "encoding": "base64"})
        body = {"branch": branch, "start_sha": parent, "commit_message": message, "actions": actions}
        return str((await self._call("POST", self._commits, body))["id"])

    async def pull_from(self, branch: str, base: str) -> Pull | None:
        """Anyone may open one from a fork's branch of this name."""
        found = await self._call("GET", self._pulls, source_branch=branch, state="all")
        return next((_pull_in(each) for each in found if each["source_project_id"] == each["target_project_id"]), None)

    async def open(self, branch: str, base: str, title: str, text: str) -> Pull:
        body = {"source_branch": branch, "target_branch": base, "title": title, "description": _inert(text)}
        return _pull_in(await self._call("POST", self._pulls, body | {"remove_source_branch": True}))

    async def pull(self, number: int) -> Pull:
        return _pull_in(await self._call("GET", f"{self._pulls}/{number}"))

    async def close(self, number: int) -> None:
        await self._call("PUT", f"{self._pulls}/{number}", {"state_event": "close"})

    async def closer(self, number: int) -> Closer | None:
        found = await self._call("GET", f"{self._pulls}/{number}")
        user, at = found.get("closed_by"), found.get("closed_at")
        if not user or not at:
            return None
        # Only the account itself says whether it is a bot. Its name is enough where the token may not read that.
        try:
            account = await self.client.find(f"users/{int(user['id'])}") or {}
        except HostError as error:
            if error.status != HTTPStatus.FORBIDDEN:
                raise
            account = {}
        return Closer(user["username"], datetime.fromisoformat(at), bool(account.get("bot")))

    async def comments(self, number: int) -> list[Comment]:
        # GitLab drops system notes that the token may not see after paging, and a short page looks like the last.
        found = await self._pages(
            f"{self._pulls}/{number}/notes", "per_page", sort="asc", activity_filter="only_comments"
        )
        return [
            Comment(_name_of(each["author"]) or "", each["body"], datetime.fromisoformat(each["created_at"]))
            for each in found
            if not each["system"]
        ]

    async def comment(self, number: int, text: str) -> None:
        await self._call("POST", f"{self._pulls}/{number}/notes", {"body": _inert(text)})
