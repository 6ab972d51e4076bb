"""Where Gitea's API differs from GitHub's."""

from datetime import datetime
from urllib.parse import quote

from twiceshy.clients.git.github import GitHub, comment_in
from twiceshy.clients.git.host import Closer, Comment, Commit, Pull, encoded, step

# The id that stands for every deleted account.
_GHOST = -1


class Gitea(GitHub):
    _commits = "contents"

    async def head(self, branch: str) -> str | None:
        found = await self._find(f"branches/{quote(branch)}")
        return found and str(found["commit"]["id"])

    async def commit(self, commit: str) -> Commit:
        return self._commit_in(await self._call("GET", f"git/commits/{step(commit)}", verification="false"))

    async def push(self, branch: str, base: str, parent: str, texts: dict[str, str], message: str) -> str:
        # It commits on the head of a branch. With each file's digest, it refuses if that file has changed since.
        files = [
            {
                "operation": "update",
                "path": path,
                "content": encoded(text),
                "sha": (await self._file(parent, path) or {}).get("sha"),
            }
            for path, text in texts.items()
        ]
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
