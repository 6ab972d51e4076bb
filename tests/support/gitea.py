"""The real Gitea on loopback, and people who use it."""

import base64
import os
import pwd
import secrets
import subprocess

import requests
import yaml
from tools.programs import gitea

from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import LOOPBACK, answers, clean_environment, free_port

_SETTINGS = """\
WORK_PATH = {folder}
[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
ROOT_URL = http://{host}:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, site):
        self.folder, port = site.private("gitea"), free_port()
        self.url, self._run_as = f"http://{LOOPBACK}:{port}", {}
        (self.folder / "app.ini").write_text(_SETTINGS.format(folder=self.folder, host=LOOPBACK, port=port))
        if os.geteuid() == 0:  # it refuses root
            nobody = pwd.getpwnam("nobody")
            self._run_as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "app.ini"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        self._program = [gitea(), "--config", self.folder / "app.ini", "--work-path", self.folder]
        self._env = {"HOME": str(self.folder), "PATH": f"{gitea().parent}:/usr/bin:/bin"}
        self._cli("migrate")
        for user in ("maintainer", "bot"):
            flags = (
                f"--email={user}@example.invalid",
                f"--password={secrets.token_hex(12)}",
                "--must-change-password=false",
            )
            self._cli("admin", "user", "create", f"--username={user}", *flags)
        self.tokens = {
            "maintainer": self.token("maintainer", "all"),
            "bot": self.token("bot", "write:repository,write:issue"),
        }
        self.server = site.start(
            "gitea",
            [*self._program, "web"],
            lambda: answers(f"{self.url}/api/healthz"),
            env=self._env,
            run_as=self._run_as,
        )
        self.server.wait()

    def _cli(self, *args):
        options = {"env": clean_environment() | self._env, "cwd": self.folder, "text": True, "timeout": 120}
        return subprocess.check_output([*self._program, *args], **options, **self._run_as)

    def token(self, user, scopes):
        flags = (f"--username={user}", f"--token-name={secrets.token_hex(4)}", f"--scopes={scopes}", "--raw")
        return self._cli("admin", "user", "generate-access-token", *flags).split()[-1]

    def call(self, method, path, **body):
        """As the maintainer."""
        with requests.Session() as session:
            session.trust_env = False
            headers = {"Authorization": f"token {self.tokens['maintainer']}"}
            return session.request(method, f"{self.url}/api/v1/{path}", json=body or None, headers=headers, timeout=60)


class Deployed:
    """A repository whose folder apps/web is deployed to a shop by a tool."""

    def __init__(self, host, shop, folder, files, tool, branch="main"):
        self.host, self.shop, self.folder, self.branch = host, shop, folder, branch
        self._home, self.url = f"repos/maintainer/{shop.namespace}", f"{host.url}/maintainer/{shop.namespace}"
        self.tool = tool(self)
        # The real tools are given no password.
        host.call(
            "POST", "user/repos", name=shop.namespace, private=not self.tool.kind, auto_init=True, default_branch=branch
        ).raise_for_status()
        self.call("PUT", "collaborators/bot", permission="write")
        self.commit(files, "Add web")
        self.token_file, self.settings = folder / "token", folder / "git.yaml"
        self.token_file.write_text(host.tokens["bot"] + "\n")
        entry = {"name": "deploy", "provider": "Gitea", "url": self.url}
        entry |= {"tokenFile": str(self.token_file), "namespaces": {shop.namespace: ["apps"]}}
        self.settings.write_text(yaml.safe_dump({"repositories": [entry]}))

    def call(self, method, path, **body):
        answer = self.host.call(method, f"{self._home}/{path}", **body)
        assert answer.ok, answer.text
        return answer.json() if "json" in answer.headers.get("Content-Type", "") and answer.content else answer.content

    def text(self, file, branch=None):
        return self.call("GET", f"raw/apps/web/{file}?ref={branch or self.branch}").decode()

    def commit(self, files, message, branch=None):
        """None for a file that is to go."""
        changes = []
        for name, text in files.items():
            path = f"apps/web/{name}"
            old = self.host.call("GET", f"{self._home}/contents/{path}?ref={branch or self.branch}")
            operation = "delete" if text is None else "update" if old.ok else "create"
            own = {"path": path, "content": _encoded(text or ""), "sha": old.json().get("sha")}
            changes.append({"operation": operation, **own})
        self.call("POST", "contents", files=changes, message=message, branch=branch or self.branch)

    def edit(self, file, old, new, branch=None, message="Change it"):
        text = self.text(file, branch)
        assert old in text
        files = {file: text.replace(old, new)}
        if self.tool.kind == "HelmRelease":
            version = self.chart_version()
            files["Chart.yaml"] = self.text("Chart.yaml").replace(version, f"{int(version[0]) + 1}.0.0")
        self.commit(files, message, branch)

    def pulls(self):
        return self.call("GET", "pulls?state=all&sort=oldest")

    def pull(self, number):
        return self.call("GET", f"pulls/{number}")

    def changed_lines(self, number):
        lines = self.call("GET", f"pulls/{number}.diff").decode().splitlines()
        return [each for each in lines if each.startswith(("+", "-")) and not each.startswith(("+++", "---"))]

    def merge(self, number):
        until(
            lambda: self.host.call("POST", f"{self._home}/pulls/{number}/merge", Do="squash").ok, "it to be mergeable"
        )

    def close(self, number, comment):
        self.call("POST", f"issues/{number}/comments", body=comment)
        self.call("PATCH", f"pulls/{number}", state="closed")

    def says(self, number, words):
        def find():
            return [each["body"] for each in self.call("GET", f"issues/{number}/comments") if words in each["body"]]

        (comment,) = until(find, f"a comment with {words!r}")
        return comment

    def head(self):
        return self.call("GET", f"branches/{self.branch}")["commit"]["id"]

    def chart_version(self):
        return yaml.safe_load(self.text("Chart.yaml"))["version"]

    def rolled_out(self):
        self.tool.rolled_out()


def _encoded(text):
    return base64.b64encode(text.encode()).decode()
