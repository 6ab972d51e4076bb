"""The further programs that tests need, installed as the sandbox's servers are."""

from pathlib import Path

from twiceshy.cli.printing import say
from twiceshy.sandbox.install import CONDA_PACKAGES, install_packages


def helm() -> Path:
    return install_packages(say, "Helm", ("kubernetes-helm==4.2.0",)) / "bin" / "helm"


def coredns() -> Path:
    return install_packages(say, "CoreDNS", ("coredns==1.8.4",)) / "bin" / "coredns"


def kubectl() -> Path:
    return install_packages(say, "Kubernetes", CONDA_PACKAGES) / "bin" / "kubectl"


def gitea() -> Path:
    return install_packages(say, "Gitea", ("gitea==1.25.5",)) / "bin" / "gitea"


def kustomize() -> Path:
    return install_packages(say, "kustomize", ("kustomize==5.8.1",)) / "bin" / "kustomize"


def redis() -> Path:
    return install_packages(say, "Redis", ("redis-server==8.8.0",)) / "bin" / "redis-server"
