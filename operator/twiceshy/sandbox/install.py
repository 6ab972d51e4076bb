"""Install the pinned servers into a cache folder, once."""

import asyncio
import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock
import platformdirs
import rattler
import uv

from twiceshy.sandbox.failure import SandboxError

CONDA_PACKAGES = (
    "etcd==3.4.16",
    "kubernetes-client==1.34.3",
    "kubernetes-server==1.34.3",
    "pgvector==0.8.1",
    "postgresql==18.6",
    "prometheus==2.34.0",
)
_DATABASE_PACKAGES = tuple(pin for pin in CONDA_PACKAGES if pin.startswith(("pgvector", "postgresql")))
EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
_HINDSIGHT_PINS = Path(__file__).with_name("hindsight-requirements.txt")
_DOWNLOAD_TIMEOUT_SECONDS = 1800

Say = Callable[[str], None]


@dataclass(frozen=True)
class Programs:
    bin: Path
    hindsight: Path
    embedding_model: Path


def cache_folder() -> Path:
    if chosen := os.environ.get("TWICESHY_CACHE_DIR"):
        return Path(chosen).absolute()
    # Postgres refuses root and runs as `nobody`, who cannot read root's home.
    return Path("/var/cache/twiceshy") if os.geteuid() == 0 else platformdirs.user_cache_path("twiceshy")


def install(say: Say, *, memory_only: bool = False) -> Programs:
    what, packages = "etcd, Kubernetes, Prometheus and Postgres", tuple[str, ...](CONDA_PACKAGES)
    if memory_only and not _marker(str(packages)).exists():
        what, packages = "Postgres", _DATABASE_PACKAGES
    servers = install_packages(say, what, packages)
    with _installing():
        python = f"{sys.base_prefix} {sys.version} {_HINDSIGHT_PINS.read_text()}"
        hindsight = _once(say, "Hindsight (1.5 GB)", python, _install_hindsight)
        model = _once(say, EMBEDDING_MODEL, EMBEDDING_MODEL, lambda to: _download_model(hindsight, to))
    return Programs(servers / "bin", hindsight / "bin" / "hindsight-api", model)


def install_packages(say: Say, what: str, packages: tuple[str, ...]) -> Path:
    """From conda-forge, into a folder of their own."""
    with _installing():
        return _once(say, what, str(packages), lambda to: _install_servers(packages, to))


@contextlib.contextmanager
def _installing() -> Iterator[None]:
    cache, umask = cache_folder(), os.umask(0o022)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(cache / "install.lock"):
            yield
    except OSError as error:
        raise SandboxError(f"cannot install into {cache}: {error}. TWICESHY_CACHE_DIR picks another folder") from error
    finally:
        os.umask(umask)


def _marker(pins: str) -> Path:
    return cache_folder() / hashlib.sha256(pins.encode()).hexdigest()[:12] / ".installed"


def _once(say: Say, what: str, pins: str, fill: Callable[[Path], None]) -> Path:
    done = _marker(pins)
    folder = done.parent
    if not done.exists():
        say(f"Installing {what} into {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        try:
            fill(folder)
        except Exception as error:  # each installer has error types of its own
            raise SandboxError(f"could not install {what}: {error}. Check the network and run this again") from error
        done.touch()
    return folder


def _install_servers(packages: tuple[str, ...], folder: Path) -> None:
    async def fetch() -> None:
        downloads = cache_folder() / "downloads"
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder, cache_dir=downloads / "packages", show_progress=False)

    asyncio.run(asyncio.wait_for(fetch(), _DOWNLOAD_TIMEOUT_SECONDS))  # noqa: TID251


def _install_hindsight(folder: Path) -> None:
    # An environment of its own: its 190 pins must not constrain the operator's.
    tool = [uv.find_uv_bin(), "--no-cache"]
    _run(*tool, "venv", "--quiet", "--no-project", "--python", sys.executable, folder)
    _run(*tool, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, "-r", _HINDSIGHT_PINS)


def _download_model(hindsight: Path, folder: Path) -> None:
    script = (
        "import sys, huggingface_hub as hub, huggingface_hub.utils; hub.utils.disable_progress_bars(); "
        "hub.snapshot_download(sys.argv[1], local_dir=sys.argv[2], allow_patterns=sys.argv[3:])"
    )
    _run(hindsight / "bin" / "python", "-c", script, EMBEDDING_MODEL, folder, "onnx/model.onnx", "*.json", "vocab.txt")


def _run(*argv: str | Path) -> None:
    subprocess.run(argv, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=_DOWNLOAD_TIMEOUT_SECONDS)
