"""A Hindsight that runs for one command, on data that lasts."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import filelock
import platformdirs

from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.hindsight import start_hindsight
from twiceshy.sandbox.install import Say, install
from twiceshy.sandbox.postgres import start_postgres
from twiceshy.sandbox.site import Site

_WAIT_SECONDS = 900


def default_data_folder() -> Path:
    # Postgres refuses root and runs as `nobody`, who cannot read root's home.
    return Path("/var/lib/twiceshy") if os.geteuid() == 0 else platformdirs.user_data_path("twiceshy")


@contextlib.contextmanager
def local_hindsight(folder: Path, say: Say) -> Iterator[str]:
    """Yields its URL. Commands on one folder take turns."""
    lock = filelock.FileLock(folder / "lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if os.geteuid() == 0 and not any(folder.iterdir()):  # Postgres must pass through
            folder.chmod(folder.stat().st_mode | 0o001)
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(blocking=False)
        if not lock.is_locked:
            say(f"Waiting for another command that is using {folder}")
            lock.acquire(timeout=_WAIT_SECONDS)
    except OSError as error:
        raise SandboxError(f"cannot use {folder}: {error}. TWICESHY_DATA_DIR picks another folder") from error
    with contextlib.ExitStack() as running:
        running.callback(lock.release)
        site = running.enter_context(Site(install(say, memory_only=True)))
        say(f"Starting a local Hindsight on {folder}")
        url = start_hindsight(site, start_postgres(site, "postgres", folder / "postgres"))
        site.servers["hindsight"].wait()
        yield url
