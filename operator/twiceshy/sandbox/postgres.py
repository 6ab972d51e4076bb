"""A throwaway Postgres."""

import os
import pwd
import secrets
import signal
import subprocess
from typing import Any

import psycopg

from twiceshy.sandbox.errors import SandboxError
from twiceshy.sandbox.processes import LOOPBACK, clean_environment, free_port
from twiceshy.sandbox.site import Site


def start_postgres(site: Site, name: str, **settings: str) -> str:
    """Start a server, wait for it, and return its URL."""
    folder, port, password = site.private(name), free_port(), secrets.token_hex(16)
    (folder / "password").write_text(password)
    run_as: dict[str, Any] = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        run_as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        for path in (folder, folder / "password"):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)

    initdb = [f"{site.programs.bin}/initdb", f"--pgdata={folder}/data", f"--pwfile={folder}/password"]
    initdb += ["--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"]
    try:
        subprocess.run(
            initdb, cwd=folder, env=clean_environment(), check=True, capture_output=True, timeout=120, **run_as
        )
    except PermissionError as error:
        raise SandboxError(
            f"Postgres runs as `nobody`, who must be able to enter {site.programs.bin} and {folder}. "
            "Set TWICESHY_CACHE_DIR and TMPDIR to folders that are open to others"
        ) from error
    except subprocess.CalledProcessError as error:
        raise SandboxError(f"initdb failed: {error.stderr.decode(errors='replace')}") from error

    url = f"postgresql://postgres:{password}@{LOOPBACK}:{port}/postgres"
    options = {"listen_addresses": LOOPBACK, "port": port, "unix_socket_directories": "", "fsync": "off", **settings}
    argv = [f"{site.programs.bin}/postgres", "-D", f"{folder}/data"]
    argv += [f"--{key}={value}" for key, value in options.items()]
    site.start(name, argv, lambda: _accepts(url), run_as=run_as, stop_signal=signal.SIGQUIT).wait()
    return url


def _accepts(url: str) -> bool:
    try:
        psycopg.connect(url, connect_timeout=2).close()
    except psycopg.OperationalError:
        return False
    return True
