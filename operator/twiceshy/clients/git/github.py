"""GitHub's REST API. Gitea's is modelled on it."""

from datetime import datetime
from urllib.parse import quote

from twiceshy.api.base import Json
from twiceshy.clients.git.host import Changes, Closer, Comment, Entry, Host, Pull, encoded, step, text_of, with_path
from twiceshy.clients.git.repository_api import Client
from twiceshy.clients.git.settings import GitError, Repository
from twiceshy.gitops.revert.commits import Logged
from twiceshy.gitops.source.commit_files import Texts


def login_of(user: Json | None) -> str | None:
    return user["login"] if user else None


def comment_in(found: Json) -> Comment:
    return Comment(login_of(found["user"]) or "", found.get("body") or "", datetime.fromisoformat(found["created_at"]))


class GitHub(Host):
    _commits, _pulls = "git/refs", "pulls"

    def __init__(self, repository: Repository, client: Client) -> None:
        super().__init__(repository, client)
        self._home = f"repos/{quote(repository.project)}"

    async def head(self, branch: str) -> str | None:
        found = await self._find(f"git/ref/heads/{quote(branch)}")
        return found and str(found["object"]["sha"])

    async def _contents(self, commit: str, path: str) -> Json | list[Json] | None:
        found: Json | list[Json] | None = await self._find(
            "contents" if path == "." else f"contents/{quote(path)}", ref=commit
        )
        return found

    async def entries(self, commit: str, folder: str) -> list[Entry]:
        found = await self._contents(commit, folder)
        listed = found if isinstance(found, list) else []
        return [Entry(each["path"], each["type"] == "dir") for each in listed if each["type"] in ("dir", "file")]

    async def _file(self, commit: str, path: str) -> Json | None:
        """GitHub answers for a link with the file that it leads to."""
        found = await self._contents(commit, path)
        return found if isinstance(found, dict) and (found["type"], found["path"]) == ("file", path) else None

    async def read(self, commit: str, path: str) -> str | None:
        return text_of(path, file) if (file := await self._file(commit, path)) else None

    async def changes_of(self, commit: str) -> Changes:
        return self._changes_in(await self._call("GET", f"commits/{step(commit)}"))

    def _changes_in(self, found: Json) -> Changes:
        if not found.get("files"):
            raise GitError(f"{self.repository.provider} does not say which files commit {found['sha']} changed")
        names = (each.get(key) for each in found["files"] for key in ("previous_filename", "filename"))
        return Changes(next((each["sha"] for each in found["parents"]), None), list(dict.fromkeys(filter(None, names))))

    async def history(self, commit: str, path: str, count: int) -> list[Logged]:
        return await self._history(commit, path, per_page=str(count))

    async def _history(self, commit: str, path: str, **query: str) -> list[Logged]:
        found = await self._find(with_path("commits", path), sha=commit, **query)
        return [
            Logged(
                each["sha"],
                it["message"],
                it["author"]["name"],
                datetime.fromisoformat(it["committer"]["date"]),
                each["html_url"],
            )
            for each in found or ()
            for it in [each["commit"]]
        ]

    async def needs_signed_commits(self, branch: str) -> bool:
        """GitHub signs the commits of an App."""
        if self.repository.app_id:
            return False
        rules = await self._find_if_allowed(f"rules/branches/{quote(branch)}") or []
        protection = await self._find_if_allowed(f"branches/{quote(branch)}/protection/required_signatures") or {}
        return any(each["type"] == "required_signatures" for each in rules) or bool(protection.get("enabled"))

    async def _mode_of(self, tree: str, path: str) -> str:
        """A new tree must state it, and only the old trees tell it."""
        entry: Json | None = {"sha": tree}
        for name in path.split("/"):
            listed = (await self._call("GET", f"git/trees/{step(entry['sha'])}"))["tree"] if entry else []
            entry = next((each for each in listed if each["path"] == name), None)
        if not entry:
            return "100644"
        if entry["mode"] not in ("100644", "100755"):
            raise GitError(f"{path} is not a plain file", "point git.path in the policy at the file itself")
        return str(entry["mode"])

    async def push(self, branch: str, base: str, parent: str, texts: Texts, message: str) -> str:
        before = (await self._call("GET", f"git/commits/{step(parent)}"))["tree"]["sha"]
        files = []
        for path, text in texts.items():
            mode = await self._mode_of(before, path)
            body = None if text is None else {"content": encoded(text), "encoding": "base64"}
            # An entry with no blob deletes the file.
            blob = body and (await self._call("POST", "git/blobs", body))["sha"]
            files.append({"path": path, "mode": mode, "type": "blob", "sha": blob})
        tree = await self._call("POST", "git/trees", {"base_tree": before, "tree": files})
        made = await self._call("POST", "git/commits", {"message": message, "tree": tree["sha"], "parents": [parent]})
        await self._call("POST", "git/refs", {"ref": f"refs/heads/{branch}", "sha": made["sha"]})
        return str(made["sha"])

    async def pull_from(self, branch: str, base: str) -> Pull | None:
        owner = self.repository.project.partition("/")[0]
        found = await self._call("GET", "pulls", head=f"{owner}:{branch}", state="all")
        return await self.pull(found[0]["number"]) if found else None

    async def open(self, branch: str, base: str, title: str, text: str) -> Pull:
        return self._pull_in(
            await self._call("POST", "pulls", {"head": branch, "base": base, "title": title, "body": text})
        )

    async def pull(self, number: int) -> Pull:
        return self._pull_in(await self._call("GET", f"pulls/{number}"))

    def _pull_in(self, found: Json) -> Pull:
        number, url = found["number"], found["html_url"]
        if found["merged"]:
            at = datetime.fromisoformat(found["merged_at"]) if found["merged_at"] else None
            return Pull(number, url, "Merged", False, login_of(found["merged_by"]), at)
        # It is null while GitHub works it out.
        return (
            Pull(number, url, "Open", found["mergeable"] is False)
            if found["state"] == "open"
            else Pull(number, url, "Closed")
        )

    async def close(self, number: int) -> None:
        await self._call("PATCH", f"pulls/{number}", {"state": "closed"})

    async def closer(self, number: int) -> Closer | None:
        found = await self._call("GET", f"issues/{number}")
        user, at = found.get("closed_by"), found.get("closed_at")
        # `ghost` stands for every deleted account.
        if not user or not at or user["login"] == "ghost":
            return None
        return Closer(user["login"], datetime.fromisoformat(at), user.get("type") == "Bot")

    async def comments(self, number: int) -> list[Comment]:
        return [comment_in(each) for each in await self._pages(f"issues/{number}/comments")]

    async def comment(self, number: int, text: str) -> None:
        await self._call("POST", f"issues/{number}/comments", {"body": text})
