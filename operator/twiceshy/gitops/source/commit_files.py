"""The files of one commit, as far as they have been read, and the edits made to them."""

import posixpath
from dataclasses import dataclass, field

from twiceshy.state.files.byte_order_mark import split_mark

# By file. None stands for a file that does not exist.
Texts = dict[str, str | None]


class SourceError(Exception):
    """The change cannot be made in the source. The message says why and what to do, and quotes no secret."""


class UnreadError(Exception):
    """Whoever can fetch this file should do so, and then begin again."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.path = path


@dataclass
class Files:
    # The policy's path, and the names of all files under it.
    root: str
    names: list[str]
    # None for a file that does not exist, or that may not be read.
    texts: Texts
    edited: Texts = field(default_factory=dict)
    # The files elsewhere that those under the path name.
    outside: list[str] = field(default_factory=list)

    @property
    def all_names(self) -> list[str]:
        return [*self.names, *self.outside]

    def read(self, path: str) -> str | None:
        """Leaves out a byte order mark, which `write` puts back."""
        text = self.read_whole(path)
        return text and split_mark(text)[1]

    def write(self, path: str, text: str, *, is_whole: bool) -> None:
        self.edited[path] = text if is_whole else split_mark(self.read_whole(path) or "")[0] + text

    def read_whole(self, path: str) -> str | None:
        if path not in self.texts:
            if not is_under(path, self.root) or path in self.names:
                raise UnreadError(path)
            self.texts[path] = None
        return self.edited.get(path, self.texts[path])


def is_under(path: str, folder: str) -> bool:
    return folder == "." or path == folder or path.startswith(f"{folder}/")


def beside(file: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), relative))


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml", ".json")) or posixpath.basename(path) == "Kustomization"
