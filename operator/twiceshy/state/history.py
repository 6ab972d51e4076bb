"""The states that a workload has run, in order."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from twiceshy.api.base import Json
from twiceshy.api.checkpoint import Checkpoint, Period, Verdict
from twiceshy.api.evidence import RecentChange
from twiceshy.state.sealing import Sealer
from twiceshy.state.state_changes import changes_between
from twiceshy.state.templates import release_digest, without_stamps

# How long a change stays a suspect.
RECENT = timedelta(hours=1)
# The past is sampled coarsely, so a breach must be this much older than a change to clear it.
ONSET_MARGIN = timedelta(minutes=2)
# A change that leaves no time in the cluster is dated by when it was noticed, which is a moment later.
SLACK = timedelta(seconds=3)
_KEPT = 10
# So that there is still one to go back to when the newest turns out to be Bad.
_GOOD_KEPT = 2


class Run(NamedTuple):
    """One period of one state."""

    checkpoint: Checkpoint
    period: Period

    @property
    def verdict(self) -> Verdict:
        return self.checkpoint.marked or self.period.verdict


@dataclass
class History:
    checkpoints: list[Checkpoint]
    # Of its digests. Empty for a reader who only looks.
    salt: str = ""
    # When each breach began that still lasts, for a reader who knows.
    breached_at: set[datetime] = field(default_factory=set)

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
    def stamps(self) -> frozenset[str]:
        return frozenset((self.current.status.stamps or ()) if self.checkpoints else ())

    @property
    def newest_first(self) -> list[Checkpoint]:
        return sorted(self.checkpoints, key=lambda each: each.latest.since, reverse=True)

    @property
    def last_good(self) -> Checkpoint | None:
        """The newest Good state but for the one that runs, and for one that a lasting breach began soon after."""
        good = [each for each in self.newest_first[1:] if self._is_good(each)]
        return next((each for each in good if not self._began_a_breach(each.latest)), next(iter(good), None))

    def _began_a_breach(self, period: Period) -> bool:
        end = min(period.since + RECENT, (period.until or period.since) - ONSET_MARGIN)
        return any(period.since <= each <= end for each in self.breached_at)

    def _is_good(self, checkpoint: Checkpoint) -> bool:
        return checkpoint.verdict == "Good" and not self.marked_bad(checkpoint)

    def marked_bad(self, checkpoint: Checkpoint) -> Checkpoint | None:
        """The state whose mark condemns this one: itself, or the one that brought its release."""
        if checkpoint.marked:
            return checkpoint if checkpoint.marked == "Bad" else None
        same = (each for each in self.checkpoints if each.spec.release == checkpoint.spec.release)
        return next((each for each in same if each.marked == "Bad" and each.brought_its_release), None)

    def why_marked_bad(self, checkpoint: Checkpoint) -> str | None:
        marked = self.marked_bad(checkpoint)
        return f"state {marked.spec.number} is marked Bad by {marked.mark}" if marked else None

    @property
    def kept(self) -> list[Run]:
        """The first run of each state whose change is kept. What a later return to it changed is not."""
        return [
            each for each in self.runs if each.checkpoint.keep and each.period is each.checkpoint.status.periods[-1]
        ]

    def since(self, checkpoint: Checkpoint) -> list[Run]:
        """The runs that led from this state to the last one."""
        runs = self.runs
        place = max(place for place, each in enumerate(runs) if each.checkpoint is checkpoint)
        return self.in_effect(runs[place:])[1:]

    @property
    def previous(self) -> Run | None:
        return next(iter(self.runs[-2:-1]), None)

    def named(self, name: str | None) -> Checkpoint | None:
        return next((each for each in self.checkpoints if each.name == name), None)

    def changes_of(self, run: Run) -> list[RecentChange]:
        checkpoint, period = run
        before = self.named(period.after)
        # What is stored may be older than the knowledge of a stamp.
        if period is checkpoint.latest and not (before and self.stamps):
            found = checkpoint.status.changes
        else:
            between = changes_between(before.spec.state, checkpoint.spec.state, self.stamps) if before else []
            found = [each.model_copy(update={"at": period.since, "by": period.by}) for each in between]
            if period is checkpoint.latest:
                # Only the stored ones can tell an object that was deleted from one that was turned elsewhere.
                found = [*(it for it in checkpoint.status.changes if it.kind), *(it for it in found if not it.kind)]
        notes = {"change_cause": checkpoint.status.change_cause, "no_rollback": checkpoint.status.no_rollback}
        return [
            it.model_copy(update={"commit": period.commit, **(notes if it.aspect == "Release" else {})}) for it in found
        ]

    def in_effect(self, runs: list[Run] | None = None) -> list[Run]:
        """The runs that led to the last state. A return to an earlier state takes back those in between."""
        path: list[Run] = []
        for run in self.runs if runs is None else runs:
            place = next((place for place, each in enumerate(path) if each.checkpoint is run.checkpoint), None)
            path = [*path, run] if place is None else path[: place + 1]
        return path

    def release_of(self, template: Json) -> str:
        """A template that differs from a recorded one only by stamps is of that one's release."""
        own = release_digest(template, self.salt)
        if not self.stamps or any(each.spec.release == own for each in self.checkpoints):
            return own
        bare = without_stamps(Sealer(self.salt, ()).template(template), self.stamps)
        same = (each for each in self.newest_first if without_stamps(each.spec.state.template, self.stamps) == bare)
        return next((each.spec.release for each in same), own)

    def had_the_breach(self, template: Json) -> bool:
        """Whether a breach that still lasts was already there when this template last ran."""
        release = self.release_of(template)
        ends = [it.latest.until for it in self.checkpoints if it.spec.release == release and it.latest.until]
        return bool(ends) and any(each < max(ends) - SLACK for each in self.breached_at)

    def verdict_of(self, template: Json) -> Verdict:
        """A template that ran well with any configuration is Good."""
        release = self.release_of(template)
        same = (each for each in self.checkpoints if each.spec.release == release)
        verdicts = {"Bad" if self.marked_bad(each) else each.verdict for each in same}
        return "Good" if "Good" in verdicts else "Bad" if "Bad" in verdicts else "Unknown"

    def surplus(self) -> list[Checkpoint]:
        good = [each for each in self.newest_first if self._is_good(each)][:_GOOD_KEPT]
        marked = [each for each in self.newest_first if each.marked or each.keep][:_KEPT]
        # What a kept state changed shows only beside the state before it.
        before = {period.after for each in marked if each.keep for period in each.status.periods}
        return [each for each in self.newest_first[_KEPT:] if each not in (*good, *marked) and each.name not in before]
