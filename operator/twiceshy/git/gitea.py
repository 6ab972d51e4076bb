"""Where Gitea's API differs from GitHub's."""

from urllib.parse import quote

from twiceshy.git.github import GitHub, login_of
from twiceshy.git.host import Comment, Commit, Pull, encoded, step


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

    async def closer(self, number: int) -> str | None:
        events = await self._pages(f"issues/{number}/timeline", "limit")
        return next((login_of(each["user"]) for each in reversed(events) if each["type"] == "close"), None)

    async def comments(self, number: int) -> list[Comment]:
        found = await self._call("GET", f"issues/{number}/comments")
        return [Comment(login_of(each["user"]) or "", each["body"]) for each in found]
