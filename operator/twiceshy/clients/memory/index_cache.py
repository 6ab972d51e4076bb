"""The search index on disk, so that a command need not read the whole bank. It is safe to delete."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import platformdirs

from twiceshy.api.base import digest
from twiceshy.archive.index import Index


class IndexCache:
    def __init__(self, server: str, bank: str) -> None:
        self._folder = platformdirs.user_cache_path("twiceshy") / "index" / digest([server, bank])

    def load(self, version: str) -> Index | None:
        with contextlib.suppress(OSError, ValueError, TypeError, EOFError):
            return Index.load(self._folder / version)
        return None

    def save(self, version: str, index: Index) -> None:
        self.drop()
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            # Only its owner can read it, and it appears whole or not at all.
            draft = Path(tempfile.mkdtemp(dir=self._folder))
            index.save(draft)
            draft.rename(self._folder / version)

    def drop(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
