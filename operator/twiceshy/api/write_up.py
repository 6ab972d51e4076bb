"""A post-mortem or runbook that a team brought along."""

import datetime
import re
import shlex
from typing import Annotated

from pydantic import Field

from twiceshy.api.base import Link, Model, Text, Word, digest
from twiceshy.api.excerpts import excerpt
from twiceshy.api.links import safe_link
from twiceshy.api.memory import FORMAT
from twiceshy.masking import mask_lines

MAX_LENGTH = 200_000
_SHOWN_LENGTH = 2048
_UNPRINTABLE = re.compile("\x1b\\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def safe_prose(text: str) -> str:
    return mask_lines(printable(text)).strip()


Shown = Annotated[str, Field(max_length=_SHOWN_LENGTH)]


class WriteUp(Model):
    format: int = FORMAT
    """The version of this layout."""
    id: str
    """Its own id, or else its path."""
    source: str
    """Its file, as a path under the imported folder."""
    file: str = ""
    """A digest of that file's full path, by which it is known when imported from another folder level."""
    slot: str = ""
    """Its place in that file: `=` and its own id, or `#` and its number. Empty for a file that is one write-up."""
    namespace: str | None = None
    """The only namespace that sees it. Absent if all do."""
    title: str = ""
    url: str | None = None
    service: str = ""
    date: datetime.date | None = None
    symptoms: str = ""
    root_cause: str = ""
    resolution: str = ""
    is_runbook: bool | None = None
    """True if all of it is a runbook, which `runbook` then holds whole. Earlier releases did not say."""
    runbook: str = ""
    lesson: str = ""
    failed_actions: list[str] = Field(default_factory=list)
    corrections: list[str] = Field(default_factory=list)
    fixed_by: list[str] = Field(default_factory=list)
    text: str = ""
    """All of it, as Markdown."""
    links: dict[str, str] | None = None
    """For the path of each relative link, the `file` that it leads to. Earlier releases did not say."""

    @property
    def key(self) -> str:
        """Its document id in Hindsight."""
        return f"write-up-{digest([self.namespace, self.id], 24)}"

    @property
    def show_command(self) -> str:
        scope = ["-n", self.namespace] if self.namespace else []
        return shlex.join(["twiceshy", "memory", "show", *scope, *["--"] * self.id.startswith("-"), self.id])

    def shortened(self, text: str, limit: int = _SHOWN_LENGTH) -> str:
        """One of its parts. If that does not fit, it begins by saying so."""
        # An id that is a path has no bound.
        where = f"`{self.show_command}`" if len(self.show_command) < limit / 2 else "`twiceshy memory show`"
        return excerpt(text, limit, f"**Only part of this fits here.** Read all of it before you act: {where}")


class QuotingWriteUp(WriteUp):
    """One that was found because it quotes an error of the Incident at hand."""


class Related(Model):
    id: Word
    """For `twiceshy memory show`."""
    title: Word
    """Its title."""
    source: Text
    """Its file, as a path under the imported folder."""
    date: Word | None = None
    """When it happened, if it says."""
    score: float
    """How well it matches. Higher is closer."""
    passage: Text
    """The part that matched."""
    url: Link | None = None
    """Its own address, if it gives one."""
    runbook: Shown = ""
    """Its runbook. One that is too long says so, and keeps its first blocks and its warnings."""
    lesson: Shown = ""
    """Its lesson, shortened in the same way."""


class Match(Model):
    write_up: WriteUp
    score: float
    passage: str
    prose: str
    """Its whole text without markup, a block to a line."""

    def related(self) -> Related:
        found = self.write_up
        return Related(
            id=found.id,
            title=found.title,
            source=found.source,
            date=found.date.isoformat() if found.date else None,
            score=round(self.score, 2),
            passage=self.passage,
            url=safe_link(found.url),
            runbook=found.shortened(found.runbook),
            lesson=found.shortened(found.lesson),
        )


class WeakHit(Model):
    """It is below the threshold. It is no `Match`, so that nothing can take it for evidence."""

    write_up: WriteUp
    passage: str


class Hits(Model):
    """What a person who searches is shown."""

    matches: list[Match] = Field(default_factory=list)
    weak: list[WeakHit] = Field(default_factory=list)
