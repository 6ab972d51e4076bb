"""The states that a workload has run, in order."""

from dataclasses import dataclass
from typing import NamedTuple

from twiceshy.model.base import Json
from twiceshy.model.checkpoint import Checkpoint, Period, Verdict
from twiceshy.model.evidence import RecentChange
from twiceshy.workload.state_changes import changes_between
from twiceshy.workload.states import release_digest

_KEPT = 10
# So that there is still one to go back to when the newest turns out to be Bad.
_GOOD_KEPT = 2


class Run(NamedTuple):
    """One period of one state."""

    checkpoint: Checkpoint
    period: Period


@dataclass
class History:
    checkpoints: list[Checkpoint]
    # Of its digests. Empty for a reader who only looks.
    salt: str = ""

    @property
    def runs(self) -> list[Run]:
        """The oldest first."""
        found = (Run(each, period) for each in self.checkpoints for period in each.status.periods)
        return sorted(found, key=lambda each: each.period.since)

    @property
    def current(self) -> Checkpoint:
        """The one that runs, or that ran last."""
        return max(self.checkpoints, key=lambda each: each.latest.since)

    @property
    def newest_first(self) -> list[Checkpoint]:
        return sorted(self.checkpoints, key=lambda each: each.latest.since, reverse=True)

    @property
    def last_good(self) -> Checkpoint | None:
        """The newest Good state but for the one that runs."""
        return next((each for each in self.newest_first[1:] if each.status.verdict == "Good"), None)

    @property
    def previous(self) -> Run | None:
        return next(iter(self.runs[-2:-1]), None)

    def named(self, name: str | None) -> Checkpoint | None:
        return next((each for each in self.checkpoints if each.name == name), None)

    def changes_of(self, run: Run) -> list[RecentChange]:
        checkpoint, period = run
        if period is checkpoint.latest:
            return checkpoint.status.changes
        before = self.named(period.after)
        found = changes_between(before.spec.state, checkpoint.spec.state) if before else []
        return [each.model_copy(update={"at": period.since, "by": period.by}) for each in found]

    def in_effect(self, runs: list[Run] | None = None) -> list[Run]:
        """The runs that led to the last state. A return to an earlier state takes back those in between."""
        path: list[Run] = []
        for run in self.runs if runs is None else runs:
            place = next((place for place, each in enumerate(path) if each.checkpoint is run.checkpoint), None)
            path = [*path, run] if place is None else path[: place + 1]
        return path

    def verdict_of(self, template: Json) -> Verdict:
        """A template that ran well with any configuration is Good."""
        release = release_digest(template, self.salt)
        verdicts = {each.status.verdict for each in self.checkpoints if each.spec.release == release}
        return "Good" if "Good" in verdicts else "Bad" if "Bad" in verdicts else "Unknown"

    def surplus(self) -> list[Checkpoint]:
        good = [each for each in self.newest_first if each.status.verdict == "Good"][:_GOOD_KEPT]
        return [each for each in self.newest_first[_KEPT:] if each not in good]
