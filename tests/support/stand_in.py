"""A stand-in for Flux's kustomize-controller. `make test-gitops` runs the same tests against the real one."""

import contextlib
import io
import shutil
import tarfile

import requests

from support.gitops import FLUX_PAUSE
from support.sources import rendered
from support.sync_loop import SyncLoop, apply


class StandIn:
    """Applies a repository's folder apps/web to its shop, server-side and with Flux's marks and pause."""

    kind, name, writer = None, "Flux", "kustomize-controller"

    def __init__(self, git):
        self.git, self.shop, self._loop, self._built = git, git.shop, SyncLoop(self._sync, 0.3), (None, [])

    def _wanted(self):
        head = self.git.head()
        if head != self._built[0]:
            shutil.rmtree(self.git.folder / "clone", ignore_errors=True)
            with tarfile.open(fileobj=io.BytesIO(self.git.call("GET", f"archive/{head}.tar.gz"))) as archive:
                archive.extractall(self.git.folder / "clone", filter="data")
            self._built = head, rendered(self.git.folder / "clone" / self.shop.namespace / "apps/web")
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
                apply(self.shop, obj | {"metadata": obj["metadata"] | marks}, self.writer, "--validate=false")
        for (kind, name), meta in live.items():
            if "kustomize.toolkit.fluxcd.io/name" in meta.get("labels", {}):
                api.delete(kind, name)

    @contextlib.contextmanager
    def syncing(self):
        with self._loop.running(despite=[requests.ConnectionError]):
            self.rolled_out()
            yield

    def rolled_out(self):
        self._loop.synced()
        self.shop.rolled_out()
