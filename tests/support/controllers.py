"""The real controllers of Flux and Argo CD, as local processes on loopback.

TWICESHY_TEST_PROGRAMS names a folder with their programs, and their CRDs in `flux-crds/` and `argocd-crds/`.
"""

import contextlib
import os
import secrets
from pathlib import Path

import psutil
import yaml
from tools.programs import helm, kustomize, redis

from support import foreign
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.processes import LOOPBACK, answers, free_port
from twiceshy.sandbox.stack import SHIPPED

FOLDER = Path(os.environ.get("TWICESHY_TEST_PROGRAMS", "/nonexistent"))
HAS_FLUX = (FOLDER / "source-controller").exists()
HAS_ARGO_CD = (FOLDER / "argocd-repo-server").exists()


def _define(stack, folder):
    files = f"--filename={FOLDER / folder}"
    stack.plane.kubectl("apply", "--server-side", "--force-conflicts", files)
    foreign.established(stack, files)


def _start(running, stack, name, argv, ready, **env):
    server = stack.site.start(name, argv, ready, env={key: str(value) for key, value in env.items()})
    running.callback(server.stop)
    server.wait()
    own = (each for each in psutil.Process().children() if each.cmdline()[:1] == [str(argv[0])])
    hosts = {each.laddr.ip for process in own for each in process.net_connections() if each.status == "LISTEN"}
    assert hosts <= {LOOPBACK}, f"{name} listens on {hosts}"


@contextlib.contextmanager
def flux(stack):
    _define(stack, "flux-crds")
    folder, storage = stack.site.private("flux"), f"{LOOPBACK}:{free_port()}"
    own = {
        "source": (f"--storage-path={folder}", f"--storage-addr={storage}", f"--storage-adv-addr={storage}"),
        "kustomize": (),
        "helm": (),
    }
    with contextlib.ExitStack() as running:
        for name, flags in own.items():
            health = f"{LOOPBACK}:{free_port()}"
            argv = [FOLDER / f"{name}-controller", "--metrics-addr=0", f"--health-addr={health}", *flags]
            env = {"KUBECONFIG": stack.plane.kubeconfig, "HOME": folder, "TMPDIR": folder}
            _start(running, stack, f"flux-{name}", argv, lambda at=health: answers(f"http://{at}/readyz"), **env)
        yield


@contextlib.contextmanager
def argo_cd(stack):
    _define(stack, "argocd-crds")
    settings = yaml.safe_load((SHIPPED / "manifests/optional/argocd-health.yaml").read_text())["data"]
    labels, anywhere = {"app.kubernetes.io/part-of": "argocd"}, [{"server": "*", "namespace": "*"}]
    objects = [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "argocd"}},
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "argocd-cm", "labels": labels},
            "data": settings,
        },
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "argocd-secret", "labels": labels}}
        | {"stringData": {"server.secretkey": secrets.token_hex()}},
        {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": {"name": "default"}}
        | {"spec": {"sourceRepos": ["*"], "destinations": anywhere}},
    ]
    stack.plane.kubectl("apply", "--server-side", "-n", "argocd", "-f", "-", stdin=yaml.safe_dump_all(objects))
    stack.plane.kubectl("apply", "--server-side", "-f", SHIPPED / "manifests/optional/argocd-hold.yaml")
    folder, cache, repositories = stack.site.private("argocd"), free_port(), free_port()
    env = {
        **dict.fromkeys(("HOME", "TMPDIR", "ARGOCD_PLUGINSOCKFILEPATH"), folder),
        "PATH": f"{FOLDER}:{helm().parent}:{kustomize().parent}:/usr/bin:/bin",
        "KUBECONFIG": stack.plane.kubeconfig,
        "ARGOCD_FAKE_IN_CLUSTER": "true",
        "ARGOCD_GPG_ENABLED": "false",
        "ARGOCD_ASK_PASS_SOCK": folder / "ask",
    }
    flags = {
        "repo-server": f"--address={LOOPBACK} --port={repositories} --metrics-address={LOOPBACK} --disable-tls "
        "--client-ca-path= "
        "--revision-cache-expiration=3s",
        "application-controller": f"--namespace=argocd --repo-server={LOOPBACK}:{repositories} --repo-server-plaintext "
        f"--commit-server={LOOPBACK}:{free_port()} --app-resync=3 --app-resync-jitter=0",
    }
    with contextlib.ExitStack() as running:
        argv = [redis(), "--bind", LOOPBACK, "--port", str(cache), "--save", "", "--dir", folder]
        _start(running, stack, "argocd-redis", argv, lambda: True)
        for name, own in flags.items():
            port = free_port()
            argv = [FOLDER / f"argocd-{name}", f"--redis={LOOPBACK}:{cache}", f"--metrics-port={port}", *own.split()]
            _start(
                running,
                stack,
                f"argocd-{name}",
                argv,
                lambda at=port: answers(f"http://{LOOPBACK}:{at}/metrics"),
                **env,
            )
        yield


class _Tool:
    """Deploys a repository's folder apps/web to its shop."""

    def __init__(self, git):
        self.git, self.api = git, git.shop.api

    def rolled_out(self):
        until(lambda: self.has(self.git.head()), lambda: f"a sync, but {self.status()}", 60)
        self.git.shop.rolled_out()


class Flux(_Tool):
    kind, name, writer = "Kustomization", "Flux", "kustomize-controller"

    def deployer(self):
        spec = {"interval": "2s", "retryInterval": "2s", "prune": True, "path": "./apps/web"}
        spec |= {"targetNamespace": self.git.shop.namespace, "sourceRef": {"kind": "GitRepository", "name": "deploy"}}
        return {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "spec": spec}

    @contextlib.contextmanager
    def syncing(self):
        spec = {"interval": "1s", "url": self.git.url, "ref": {"branch": self.git.branch}}
        source = {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository", "spec": spec}
        self.api.create(source | {"metadata": {"name": "deploy"}})
        self.api.create(self.deployer() | {"metadata": {"name": "apps"}})
        try:
            self.rolled_out()
            yield
        finally:
            self.git.shop.kubectl("delete", "gitrepository/deploy", f"{self.kind}/apps", "--wait=false")

    def status(self):
        return self.api.get(self.kind, "apps").get("status", {})

    def has(self, commit):
        return self.status().get("lastAppliedRevision", "").endswith(commit)


class FluxHelm(Flux):
    """With the chart in Git, and Flux's default of building it by its version."""

    kind, writer = "HelmRelease", "helm-controller"

    def deployer(self):
        chart = {"chart": "./apps/web", "interval": "2s", "sourceRef": {"kind": "GitRepository", "name": "deploy"}}
        spec = {"interval": "2s", "chart": {"spec": chart}, "driftDetection": {"mode": "enabled"}}
        return {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "spec": spec}

    def has(self, commit):
        last = next(iter(self.status().get("history", [])), {})
        return (last.get("status"), last.get("chartVersion")) == ("deployed", self.git.chart_version())


class ArgoCD(_Tool):
    kind, name, writer = "Application", "Argo CD", "argocd-controller"

    @contextlib.contextmanager
    def syncing(self):
        name, self.api = self.git.shop.namespace, Client(self.git.shop.stack.plane, "argocd")
        spec = {
            "project": "default",
            "source": {"repoURL": self.git.url, "path": "apps/web", "targetRevision": self.git.branch},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": name},
            "syncPolicy": {"automated": {"selfHeal": True, "prune": True}},
        }
        self.api.create(
            {"apiVersion": "argoproj.io/v1alpha1", "kind": self.kind, "metadata": {"name": name}, "spec": spec}
        )
        try:
            self.rolled_out()
            yield
        finally:
            self.api.delete(self.kind, name)

    def status(self):
        return self.api.get(self.kind, self.git.shop.namespace).get("status", {})

    def has(self, commit):
        sync = self.status().get("sync", {})
        return (sync.get("status"), sync.get("revision")) == ("Synced", commit)
