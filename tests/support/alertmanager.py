"""The real Alertmanager, on loopback."""

import contextlib
import shutil

import pytest
import yaml

from support import programs
from twiceshy.sandbox.processes import LOOPBACK, answers, free_port

_PROGRAM = shutil.which("prometheus-alertmanager")
needs_alertmanager = pytest.mark.skipif(not _PROGRAM, reason="Debian's prometheus-alertmanager is not installed")


@contextlib.contextmanager
def alertmanager(folder, config):
    """Yields host:port."""
    folder.mkdir()
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    address = f"{LOOPBACK}:{free_port()}"
    flags = [f"--config.file={folder}/alertmanager.yml", f"--storage.path={folder}", "--cluster.listen-address="]
    argv = [_PROGRAM, f"--web.listen-address={address}", *flags]
    with programs.server(argv, folder, lambda: answers(f"http://{address}/-/ready")):
        yield address
