"""Where Gitea's API differs from GitHub's."""

from datetime import datetime
from urllib.parse import quote

from twiceshy.clients.git.github import GitHub, comment_in
from twiceshy.clients.git.host import Changes, Closer, Comment, Pull, encoded, step
from twiceshy.gitops.revert.commits import Logged
from twiceshy.gitops.source.commit_files import Texts

# The id that stands for every deleted account.
_GHOST = -1


class Gitea(GitHub):
    _commits = "contents"

    async def head(self, branch: str) -> str | None:
        found = await self._find(f"branches/{quote(branch)}")
        return found and str(found["commit"]["id"])

    async def changes_of(self, commit: str) -> Changes:
        return self._changes_in(await self._call("GET", f"git/commits/{step(commit)}", verification="false"))

    async def history(self, commit: str, path: str, count: int) -> list[Logged]:
        lean = dict.fromkeys(("stat", "verification", "files"), "false")
        return (await self._history(commit, path, limit=str(count), **lean))[:count]

    async def needs_signed_commits(self, branch: str) -> bool:
        found = await self._find_if_allowed(f"branch_protections/{step(branch)}")
        return bool(found and found.get("require_signed_commits"))

    async def push(self, branch: str, base: str, parent: str, texts: Texts, message: str) -> str:
        # It commits on the head of a branch. With each file's digest, it refuses if that file has changed since.
        files = []
        for path, text in texts.items():
            old = await self._file(parent, path)
            operation = "delete" if text is None else "update" if old else "create"
            files.append(
                {"operation": operation, "path": path, "content": encoded(text or ""), "sha": old and old["sha"]}
            )
        made = await self._call(
            "POST", "contents", {"branch": base, "new_branch": branch, "message": message, "files": files}
        )
        return str(made["commit"]["sha"])

    async def pull_from(self, branch: str, base: str) -> Pull | None:
        found = await self._find(f"pulls/{step(base)}/{step(branch)}")
        return self._pull_in(found) if found else None

    async def closer(self, number: int) -> Closer | None:
        events = await self._pages(f"issues/{number}/timeline", "limit")
        close = next((each for each in reversed(events) if each["type"] == "close"), None)
        if not close or not (user := close["user"]) or user["id"] == _GHOST:
            return None
        # Its own accounts, such as that of Gitea Actions, have negative ids. It marks no other bot.
        return Closer(user["login"], datetime.fromisoformat(close["created_at"]), user["id"] < 0)

    async def comments(self, number: int) -> list[Comment]:
        found = await self._call("GET", f"issues/{number}/comments")
        return [comment_in(each) for each in found]
