"""A workload's history of states, as people read it."""

from dataclasses import dataclass

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.evidence.checkpoints import history_in, read_checkpoints
from twiceshy.model.base import Json
from twiceshy.model.checkpoint import Checkpoint, Period
from twiceshy.model.evidence import RecentChange
from twiceshy.model.resource import PinnedTarget, Target
from twiceshy.oncall.diff import Line, difference_lines, more_lines
from twiceshy.oncall.errors import CannotError
from twiceshy.oncall.text import visible


@dataclass(frozen=True)
class Entry:
    """One period of one state."""

    checkpoint: Checkpoint
    period: Period
    changes: list[RecentChange]

    @property
    def lines(self) -> list[Line]:
        lines = []
        for change in self.changes:
            notes = [] if change.differences else [Line("note", each) for each in change.details]
            lines += [Line("object", change.what), *difference_lines(change.differences or []), *notes]
            lines += more_lines(change.more)
        return [Line(each.side, visible(each.text)) for each in lines]

    @property
    def remark(self) -> str | None:
        """What to say where there is no diff, or more than a diff."""
        if self.period.warning:
            return f"It was Bad before. {self.period.warning}"
        if self.changes:
            return None
        if self.period.after == self.checkpoint.name:
            return "The same state as before"
        return "The state before it is no longer kept" if self.period.after else "The first state that twiceshy saw"

    def to_json(self) -> Json:
        changes = [each.to_json() for each in self.changes]
        return {"checkpoint": self.checkpoint.name, **self.period.to_json(), "changes": changes}


async def read_entries(cluster: Cluster, namespace: str, target: Target | PinnedTarget) -> list[Entry]:
    """The latest first. Raises CannotError if Checkpoints cannot be read."""
    try:
        history = history_in(await read_checkpoints(cluster, namespace, target))
    except ApiError as error:
        if error.status == 404:
            raise CannotError("the cluster lacks the CRD of Checkpoint; run: kubectl apply -f crds/") from error
        if error.denied:
            raise CannotError(
                "you may not list Checkpoints; the current ClusterRole twiceshy-viewer allows it"
            ) from error
        raise
    return [
        Entry(*run, [] if run.period.after == run.checkpoint.name else history.changes_of(run))
        for run in reversed(history.runs)
    ]
