"""`make e2e-node`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from tools import programs
from tools.node import images, isolation
from tools.node.cluster import start_node
from twiceshy.cli.printing import say
from twiceshy.cli.sandbox import needing_the_sandbox
from twiceshy.sandbox.control_plane import ControlPlane
from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.install import cache_folder, install
from twiceshy.sandbox.site import Site

_NEEDED = ("buildah", "debootstrap", "containerd", "runc", "ip", "iptables", "/usr/lib/cni/bridge")
_PACKAGES = "buildah debootstrap containerd runc containernetworking-plugins iproute2 iptables"


def _outside() -> int:
    if os.geteuid() or not all(map(shutil.which, _NEEDED)):
        raise SandboxError(f"this needs root, and Debian's {_PACKAGES}")
    # There is no network inside.
    install(say)
    for program in (programs.helm, programs.kubectl, programs.coredns):
        program()
    (folder := cache_folder() / "images").mkdir(exist_ok=True)
    archives = images.build(folder)
    with tempfile.TemporaryDirectory(prefix="twiceshy-node-") as state:
        # So that all of it goes, also when the namespaces are killed.
        os.environ["TMPDIR"] = state
        return isolation.run_isolated([sys.executable, "-m", "tools.node", f"--inside={state}", *map(str, archives)])


def _inside(state: Path, archives: list[Path]) -> int:
    isolation.furnish(state)
    with Site(install(say)) as site:
        say("Starting the control plane, containerd and the kubelet")
        plane = ControlPlane(site, real_node_at=isolation.ADDRESS)
        plane.start()
        start_node(site, plane, programs.coredns(), archives)
        command = ["make", "e2e", "CONTEXT=twiceshy-sandbox", "REGISTRY=localhost"]
        return subprocess.run(command, env={**os.environ, "KUBECONFIG": str(plane.kubeconfig)}, timeout=3600).returncode


@click.command()
@click.option("--inside", type=Path, hidden=True)
@click.argument("archives", nargs=-1, type=Path)
def main(inside: Path | None, archives: tuple[Path, ...]) -> None:
    """Build the images, start a real node in private namespaces, and run `make e2e` on it."""
    with needing_the_sandbox():
        sys.exit(_inside(inside, list(archives)) if inside else _outside())


main()
