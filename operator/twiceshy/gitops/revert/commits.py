"""Commits, as a revert needs them."""

import difflib
import posixpath
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from twiceshy.api.base import safe_text
from twiceshy.api.git import Commit
from twiceshy.gitops.revert.hunks import Hunk, hunks_between, lines_of

_Versions = dict[str, tuple[str | None, str | None]]
_ALIKE = 0.6
_MOST_MOVED = 32


@dataclass(frozen=True)
class Logged:
    id: str
    message: str
    author: str
    # When it was committed, which for a squash or a rebase is when it was merged.
    at: datetime
    url: str

    @property
    def commit(self) -> Commit:
        subject = self.message.strip().partition("\n")[0]
        return Commit(id=self.id, subject=safe_text(subject, 200), author=self.author, url=self.url[:2048])


@dataclass(frozen=True, eq=False)
class Patch:
    logged: Logged
    # Each file's text before the commit and after it. None stands for no file.
    versions: _Versions

    @cached_property
    def hunks(self) -> list[Hunk]:
        return [each for file, sides in self.versions.items() for each in hunks_between(file, *sides)]


@dataclass(frozen=True)
class Window:
    """Where the commits lie that were deployed with the change."""

    since: datetime | None = None
    until: datetime | None = None
    recorded: frozenset[str] = field(default_factory=frozenset)

    def has(self, it: Logged) -> bool:
        return it.id in self.recorded or bool(self.since and self.until and self.since < it.at <= self.until)


def _likeness(old: tuple[str, str], new: tuple[str, str]) -> float:
    is_namesake = posixpath.basename(old[0]) == posixpath.basename(new[0])
    return difflib.SequenceMatcher(None, lines_of(old[1]), lines_of(new[1])).quick_ratio() + is_namesake / 10


def under_todays_names(patches: list[Patch]) -> list[Patch]:
    """They are the newest first. A file that was moved counts as one that was there all along."""
    found, moved = [], dict[str, str]()
    for patch in patches:
        versions, now = dict(patch.versions), dict[str, str]()
        gone = [(file, old) for file, (old, new) in versions.items() if old and new is None][:_MOST_MOVED]
        for old in gone:
            added = [(file, new) for file, (earlier, new) in versions.items() if new and earlier is None][:_MOST_MOVED]
            if (new := max(added, key=lambda it: _likeness(old, it), default=None)) and _likeness(old, new) > _ALIKE:
                del versions[old[0]]
                versions[new[0]], now[old[0]] = (old[1], new[1]), moved.get(new[0], new[0])
        found.append(Patch(patch.logged, {moved.get(file, file): sides for file, sides in versions.items()}))
        moved |= now
    return found
