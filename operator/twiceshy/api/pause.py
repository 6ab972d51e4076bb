"""Pause and ClusterPause: while one lasts, twiceshy starts no change."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from twiceshy.api.base import Identifier, Model, Time

MAX_REASON = 512


class PauseSpec(Model):
    reason: Annotated[str, Field(min_length=1, max_length=MAX_REASON)]
    """Why, for whoever finds a proposal waiting."""
    until: Time | None = None
    """When it ends by itself. Without this, it lasts until it is deleted."""
    by: Identifier | None = None
    """Who paused. It can only be set to the caller's own name."""


class _Name(Model):
    name: str
    namespace: str | None = None


class Pause(Model):
    """While it lasts, twiceshy starts no change in this namespace. Those under way, and their reverts, finish."""

    metadata: _Name
    spec: PauseSpec
    """Why, and for how long."""

    def lasts(self, now: datetime) -> bool:
        return self.spec.until is None or now < self.spec.until

    @property
    def resume_command(self) -> str:
        return f"twiceshy resume {f'-n {self.metadata.namespace}' if self.metadata.namespace else '-A'}"

    def __str__(self) -> str:
        where = f"in namespace {self.metadata.namespace}" if self.metadata.namespace else "in every namespace"
        who = f" by {self.spec.by}" if self.spec.by else ""
        end = f" until {self.spec.until.astimezone(UTC):%d %b %H:%M:%S} UTC" if self.spec.until else ""
        return f'twiceshy is paused {where}{who}{end}: "{self.spec.reason}"'


class ClusterPause(Pause):
    """While it lasts, twiceshy starts no change anywhere. Changes that have started, and their reverts, finish."""


@dataclass
class Pauses:
    # Those of the whole cluster first.
    lasting: list[Pause] = field(default_factory=list)
    # True if one of the two kinds may not be listed, so that there could be more.
    incomplete: bool = False
