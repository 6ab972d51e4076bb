"""The real Gitea on loopback, people who use it, and a loop that applies what they merge."""

import base64
import contextlib
import io
import json
import os
import pwd
import secrets
import shutil
import subprocess
import tarfile
import threading

import requests
import yaml
from tools.programs import gitea

from support.sources import rendered
from twiceshy.sandbox.client import until
from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.processes import LOOPBACK, answers, clean_environment, free_port

FLUX_PAUSE = "kustomize.toolkit.fluxcd.io/reconcile"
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
    """A repository whose folder apps/web is applied to a shop, server-side and with Flux's marks and pause."""

    def __init__(self, host, shop, folder, files, branch="main"):
        self.host, self.shop, self.folder, self.branch = host, shop, folder, branch
        self._home, self._syncs, self._failure, self._built = f"repos/maintainer/{shop.namespace}", 0, None, (None, [])
        host.call(
            "POST", "user/repos", name=shop.namespace, private=True, auto_init=True, default_branch=branch
        ).raise_for_status()
        self.call("PUT", "collaborators/bot", permission="write")
        new = [
            {"operation": "create", "path": f"apps/web/{name}", "content": _encoded(text)}
            for name, text in files.items()
        ]
        self.call("POST", "contents", files=new)
        self.token_file, self.settings = folder / "token", folder / "git.yaml"
        self.token_file.write_text(host.tokens["bot"] + "\n")
        entry = {"name": "deploy", "provider": "Gitea", "url": f"{host.url}/maintainer/{shop.namespace}"}
        entry |= {"tokenFile": str(self.token_file), "namespaces": {shop.namespace: ["apps"]}}
        self.settings.write_text(yaml.safe_dump({"repositories": [entry]}))

    def call(self, method, path, **body):
        answer = self.host.call(method, f"{self._home}/{path}", **body)
        assert answer.ok, answer.text
        return answer.json() if "json" in answer.headers.get("Content-Type", "") and answer.content else answer.content

    def edit(self, file, old, new, branch=None):
        found = self.call("GET", f"contents/apps/web/{file}?ref={branch or self.branch}")
        text = base64.b64decode(found["content"]).decode()
        assert old in text
        self.call(
            "PUT",
            f"contents/apps/web/{file}",
            content=_encoded(text.replace(old, new)),
            sha=found["sha"],
            branch=branch or self.branch,
        )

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

    def _wanted(self):
        head = self.call("GET", f"branches/{self.branch}")["commit"]["id"]
        if head != self._built[0]:
            shutil.rmtree(self.folder / "clone", ignore_errors=True)
            with tarfile.open(fileobj=io.BytesIO(self.call("GET", f"archive/{head}.tar.gz"))) as archive:
                archive.extractall(self.folder / "clone", filter="data")
            self._built = head, rendered(self.folder / "clone" / self.shop.namespace / "apps/web")
        return self._built[1]

    def _sync(self):
        wanted, api = self._wanted(), self.shop.api
        live = {
            (kind, each["metadata"]["name"]): each["metadata"]
            for kind in ("ConfigMap", "Deployment")
            for each in api.find(kind)
        }
        for obj in wanted:
            found = live.pop((obj["kind"], obj["metadata"]["name"]), {})
            marks = {"labels": obj["metadata"].get("labels", {}) | {"kustomize.toolkit.fluxcd.io/name": "apps"}}
            marks |= {"resourceVersion": found["resourceVersion"]} if found else {}
            if found.get("annotations", {}).get(FLUX_PAUSE) != "disabled":
                self._apply(obj | {"metadata": obj["metadata"] | marks})
        for (kind, name), meta in live.items():
            if "kustomize.toolkit.fluxcd.io/name" in meta.get("labels", {}):
                api.delete(kind, name)

    def _apply(self, obj):
        flags = ("--server-side", "--force-conflicts", "--field-manager=kustomize-controller", "--validate=false")
        try:
            self.shop.kubectl("apply", *flags, "-f", "-", stdin=json.dumps(obj))
        except SandboxError as error:
            if "has been modified" not in str(error):
                raise

    @contextlib.contextmanager
    def syncing(self):
        stop = threading.Event()

        def loop():
            try:
                while not stop.wait(0.3):
                    with contextlib.suppress(requests.ConnectionError):
                        self._sync()
                        self._syncs += 1
            except Exception as error:
                self._failure = error

        thread = threading.Thread(target=loop)
        thread.start()
        try:
            self.rolled_out()
            yield self
        finally:
            stop.set()
            thread.join()
            assert not self._failure

    def rolled_out(self):
        """Wait for a whole sync that began after now, and for its rollout."""
        enough = self._syncs + 2
        until(lambda: self._failure or self._syncs >= enough, "a sync")
        assert not self._failure
        self.shop.rolled_out()


def _encoded(text):
    return base64.b64encode(text.encode()).decode()
