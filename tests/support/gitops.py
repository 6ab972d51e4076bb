"""A stand-in for Argo CD and Flux: a real Git repository, and a loop that applies it server-side."""

import contextlib
import json
import subprocess

import yaml

from support import manifests
from support.sync_loop import SyncLoop, apply
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.processes import clean_environment

FLUX_PAUSE = "kustomize.toolkit.fluxcd.io/reconcile"
ARGO_PAUSE = "argocd.argoproj.io/skip-reconcile"


class Repository:
    """Only what is merged to main is applied. It marks objects, and honours pauses, as each tool documents."""

    def __init__(self, shop, folder, tool):
        self.shop, self.tool, self.folder, self._clone = shop, tool, folder / "repository", folder / "clone"
        self._loop = SyncLoop(self.sync, 0.1)
        self.folder.mkdir()
        self._git("init", "--initial-branch=main")
        self.merge({"config.yaml": manifests.config_map("web", {"POOL": "40"}), "web.yaml": manifests.workload()})
        self._git("clone", ".", self._clone)

    def _git(self, *args, inside=None):
        who = ("-c", "user.name=tests", "-c", "user.email=tests@example.invalid")
        env = clean_environment() | {"GIT_CONFIG_GLOBAL": "/dev/null"}
        subprocess.run(["git", *who, *args], cwd=inside or self.folder, env=env, check=True, timeout=30)

    def propose(self, files=None):
        """Commit these files, and any that were exported into the folder, to a branch."""
        self._git("checkout", "-B", "change")
        for name, body in (files or {}).items():
            (self.folder / name).write_text(yaml.safe_dump(body))
        names = sorted(path.name for path in self.folder.glob("*.yaml") if path.name != "kustomization.yaml")
        kustomization = {
            "namespace": self.shop.namespace,
            "resources": [name for name in names if ".patch." not in name],
            "patches": [{"path": name} for name in names if ".patch." in name],
        }
        (self.folder / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
        self._git("add", "--all")
        self._git("commit", "--allow-empty", "--message=Change")

    def merge(self, files=None):
        self.propose(files)
        self._git("branch", "--force", "main", "change")

    def _marked(self, obj):
        meta = obj["metadata"]
        if self.tool == "Flux":
            meta.setdefault("labels", {})["kustomize.toolkit.fluxcd.io/name"] = "apps"
        else:
            own = f"{obj['apiVersion'].rpartition('/')[0]}/{obj['kind']}:{meta['namespace']}/{meta['name']}"
            meta.setdefault("annotations", {})["argocd.argoproj.io/tracking-id"] = f"{self.shop.namespace}:{own}"
        return obj

    def sync(self):
        until(self._try_to_sync, "a sync that no other write gets in the way of")

    def _try_to_sync(self):
        self._git("fetch", "--quiet", "origin", "main", inside=self._clone)
        self._git("checkout", "--quiet", "--detach", "FETCH_HEAD", inside=self._clone)
        kubectl = self.shop.kubectl
        wanted = [self._marked(obj) for obj in yaml.safe_load_all(kubectl("kustomize", self._clone))]
        found = kubectl("get", "--ignore-not-found", "-f", "-", "-o", "json", stdin=yaml.safe_dump_all(wanted))
        live = {(each["kind"], each["metadata"]["name"]): each for each in json.loads(found or "{}").get("items", [])}
        if self.tool == "Argo CD" and self.application()["metadata"].get("annotations", {}).get(ARGO_PAUSE) == "true":
            return True
        for obj in wanted:
            meta = live.get((obj["kind"], obj["metadata"]["name"]), {}).get("metadata", {})
            is_paused = meta.get("annotations", {}).get(FLUX_PAUSE) == "disabled"
            if not is_paused and not self._apply(obj, meta.get("resourceVersion")):
                return False
        return True

    def _apply(self, obj, version):
        # As of the look for a pause, so that a sync under way cannot slip in after one.
        guarded = {**obj, "metadata": {**obj["metadata"], **({"resourceVersion": version} if version else {})}}
        manager = "kustomize-controller" if self.tool == "Flux" else "argocd-controller"
        return apply(self.shop, guarded, manager)

    def application(self):
        return Client(self.shop.stack.plane, "argocd").get("Application", self.shop.namespace)

    @contextlib.contextmanager
    def syncing(self):
        with self._loop.running():
            self.synced()
            self.shop.rolled_out()
            yield self

    def synced(self):
        self._loop.synced()
