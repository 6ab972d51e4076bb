"""Postgres: a throwaway one, or one whose data lasts."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import psycopg

from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.processes import LOOPBACK, clean_environment, free_port
from twiceshy.sandbox.site import Site


def start_postgres(site: Site, name: str, lasting: Path | None = None, **settings: str) -> str:
    """Start a server, wait for it, and return its URL. With `lasting`, its data is in that folder, and durable."""
    folder, port = lasting or site.private(name), free_port()
    folder.mkdir(mode=0o700, exist_ok=True)
    if not (folder / "data").exists():
        (folder / "password").write_text(secrets.token_hex(16))
    run_as: dict[str, Any] = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        run_as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        for path in (folder, folder / "password"):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        _check_that_nobody_can_enter(site.programs.bin, folder)
    if not (folder / "data").exists():
        _initialise(site, folder, run_as, durable=bool(lasting))

    url = f"postgresql://postgres:{(folder / 'password').read_text()}@{LOOPBACK}:{port}/postgres"
    options = {"listen_addresses": LOOPBACK, "port": port, "unix_socket_directories": "", "fsync": bool(lasting)}
    argv = [f"{site.programs.bin}/postgres", "-D", f"{folder}/data"]
    argv += [f"--{key}={value}" for key, value in (options | settings).items()]
    stop = signal.SIGINT if lasting else signal.SIGQUIT
    site.start(name, argv, lambda: _accepts(url), run_as=run_as, stop_signal=stop).wait()
    return url


def _check_that_nobody_can_enter(*folders: Path) -> None:
    for parent in (parent for folder in folders for parent in folder.resolve().parents):
        if not parent.stat().st_mode & 0o001:
            raise SandboxError(
                f"Postgres refuses root and runs as `nobody`, who cannot enter {parent}. Run `chmod o+x` on it, "
                "or set TWICESHY_CACHE_DIR, TWICESHY_DATA_DIR and TMPDIR to folders that others may enter"
            )


def _initialise(site: Site, folder: Path, run_as: dict[str, Any], *, durable: bool) -> None:
    # Renamed when whole, so that an interrupted start leaves no half-made database behind.
    fresh = folder / "data.new"
    shutil.rmtree(fresh, ignore_errors=True)
    initdb = [f"{site.programs.bin}/initdb", f"--pgdata={fresh}", f"--pwfile={folder}/password", "--no-locale"]
    initdb += ["--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", *([] if durable else ["--no-sync"])]
    try:
        subprocess.run(
            initdb, cwd=folder, env=clean_environment(), check=True, capture_output=True, timeout=120, **run_as
        )
    except subprocess.CalledProcessError as error:
        raise SandboxError(f"initdb failed: {error.stderr.decode(errors='replace')}") from error
    fresh.rename(folder / "data")


def _accepts(url: str) -> bool:
    try:
        psycopg.connect(url, connect_timeout=2).close()
    except psycopg.OperationalError:
        return False
    return True
