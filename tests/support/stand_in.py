"""A stand-in for Flux's kustomize-controller. `make test-gitops` runs the same tests against the real one."""

import contextlib
import io
import json
import shutil
import tarfile
import threading

import requests

from support.sources import rendered
from twiceshy.sandbox.client import until
from twiceshy.sandbox.failure import SandboxError

FLUX_PAUSE = "kustomize.toolkit.fluxcd.io/reconcile"


class StandIn:
    """Applies a repository's folder apps/web to its shop, server-side and with Flux's marks and pause."""

    kind, name, writer = None, "Flux", "kustomize-controller"

    def __init__(self, git):
        self.git, self.shop, self._syncs, self._failure, self._built = git, git.shop, 0, None, (None, [])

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
            yield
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
