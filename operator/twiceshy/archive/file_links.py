"""Find the files that a write-up links to, and the write-ups that were imported from them."""

import contextlib
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from twiceshy.api.base import digest
from twiceshy.api.write_up import WriteUp
from twiceshy.archive.passages import PARSER

# Wikis and site generators link to a page without its file's ending, or to its folder.
_ENDINGS = ("", ".md", ".mdx", ".md.erb", ".html.md.erb", "/README.md", "/index.md", "/_index.md")


def fingerprint(file: Path) -> str:
    return digest(str(file.resolve()), 16)


def split_link(href: str) -> tuple[str, str] | None:
    """Its path and its fragment, unless it leads to another host or program."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(href)
        if not (parts.scheme or parts.netloc) and (parts.path or parts.fragment):
            return unquote(parts.path), unquote(parts.fragment)
    return None


def linked_files(text: str, file: Path, root: Path) -> dict[str, str]:
    """For `WriteUp.links`. No linked file is read."""
    links = (each for block in PARSER.parse(text) for each in block.children or () if each.type == "link_open")
    paths = {parts[0] for each in links if (parts := split_link(str(each.attrs["href"]))) and parts[0]}
    return {path: _linked(root if path.startswith("/") else file.parent, path.strip("/")) for path in sorted(paths)}


def _linked(folder: Path, path: str) -> str:
    names = [name + ending for name in (path, path.removesuffix(".html")) for ending in _ENDINGS]
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        # A file that is not there yet may be imported later.
        return fingerprint(next((folder / each for each in names if (folder / each).is_file()), folder / path))
    return ""


class Targets:
    def __init__(self, write_ups: Iterable[WriteUp]) -> None:
        self._by_file: dict[tuple[str | None, str], list[WriteUp]] = defaultdict(list)
        self._by_source: dict[tuple[str | None, str], list[WriteUp]] = defaultdict(list)
        for each in write_ups:
            self._by_file[each.namespace, each.file].append(each)
            self._by_source[each.namespace, each.source].append(each)

    def find(self, origin: WriteUp, path: str, fragment: str) -> WriteUp | None:
        """In the origin's own namespace, or else among those that all see. None if it could be one of several."""
        if not path:
            known, name = self._by_file, origin.file
        elif origin.links is not None:
            known, name = self._by_file, origin.links.get(path, "")
        else:
            # Earlier releases did not note the files.
            known, name = self._by_source, posixpath.normpath(posixpath.join(posixpath.dirname(origin.source), path))
        found = known.get((origin.namespace, name)) or known.get((None, name), [])
        if found[1:]:
            found = [each for each in found if each.id == fragment]
        return found[0] if name and found else None
