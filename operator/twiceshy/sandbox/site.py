"""The folder, programs and processes that the servers of one sandbox share."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from twiceshy.sandbox.install import Programs
from twiceshy.sandbox.processes import Reaper, Server


class Site(contextlib.ExitStack):
    """On exit, stops every server and deletes the folder."""

    def __init__(self, programs: Programs) -> None:
        super().__init__()
        self.programs = programs
        self.folder = Path(tempfile.mkdtemp(prefix="twiceshy-"))
        self.callback(shutil.rmtree, self.folder, ignore_errors=True)
        # Others may pass through, as Postgres must, but what lies inside is private.
        self.folder.chmod(0o711)
        self.servers: dict[str, Server] = {}
        self._reaper = Reaper()
        self.callback(self._reaper.close)

    def private(self, name: str) -> Path:
        folder = self.folder / name
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def start(self, name: str, argv: Sequence[str | Path], ready: Callable[[], bool], **options: Any) -> Server:
        server = self.servers[name] = Server(name, argv, self.folder, self._reaper, ready, **options)
        self.callback(server.stop)
        return server.start()
