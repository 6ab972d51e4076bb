"""Build the images with buildah, on a Debian base made here, so that no image registry is needed."""

import os
import shutil
import subprocess
from pathlib import Path

from tools.generate import ROOT
from twiceshy.cli.printing import say

PAUSE = "twiceshy-pause:1"
_BASE = "twiceshy-base:1"
_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


def build(folder: Path) -> list[Path]:
    """Returns their archives. Layers are kept in the folder, for the next run."""
    buildah = ["buildah", f"--root={folder}/storage", f"--runroot={folder}/run", "--storage-driver=vfs"]

    def run(*argv: str | Path) -> str:
        env = {**os.environ, "BUILDAH_ISOLATION": "chroot"}
        return subprocess.run(
            argv, env=env, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True, timeout=3600
        ).stdout

    if f"localhost/{_BASE}" not in run(*buildah, "images", "--format={{.Name}}:{{.Tag}}").split():
        say("Making a base image")
        system = folder / "debian"
        shutil.rmtree(system, ignore_errors=True)
        packages = "--include=python3,python3-venv,python-is-python3,ca-certificates"
        run("debootstrap", "--variant=minbase", packages, "bookworm", system)
        shutil.rmtree(system / "var/cache/apt")
        # The builds download as this machine does.
        shutil.copy(_BUNDLE, system / _BUNDLE.lstrip("/"))
        variables = dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE"), _BUNDLE)
        variables |= {name: value for name, value in os.environ.items() if name.startswith("HF_HUB_")}
        variables["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin"
        container = run(*buildah, "from", "scratch").strip()
        run(*buildah, "add", container, system, "/")
        run(*buildah, "config", *(f"--env={name}={value}" for name, value in variables.items()), container)
        run(*buildah, "commit", container, _BASE)
        run(*buildah, "config", '--entrypoint=["sleep", "infinity"]', "--user=65535", container)
        run(*buildah, "commit", "--rm", container, PAUSE)
        shutil.rmtree(system)

    say("Building the images")
    run("make", "images", f"BUILD={' '.join(buildah)} build --layers --pull-never", f"BASE={_BASE}")
    run(*buildah, "rmi", "--prune")
    names = [name for name in run(*buildah, "images", "--format={{.Name}}:{{.Tag}}").split() if "twiceshy" in name]
    archives = []
    for name in (each for each in names if _BASE not in each):
        archives.append(folder / f"{name.rpartition('/')[2].partition(':')[0]}.tar")
        archives[-1].unlink(missing_ok=True)
        run(*buildah, "push", "--quiet", name, f"docker-archive:{archives[-1]}:{name}")
    return archives
