"""A workload's history of states, as people read it."""

import contextlib
from dataclasses import dataclass, field
from datetime import timedelta

from twiceshy.api.base import Json
from twiceshy.api.checkpoint import Checkpoint, Period, Verdict
from twiceshy.api.evidence import RecentChange
from twiceshy.api.incident import Attempt, Incident
from twiceshy.api.resource import PinnedTarget, Target
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.evidence.stored_checkpoints import history_in, read_checkpoints
from twiceshy.oncall.error_lines import CannotError
from twiceshy.oncall.marks import can_be_kept, marks_of
from twiceshy.report.diff import Line, difference_lines, more_lines
from twiceshy.report.text import visible

_OF_A_FIX = {"action", "remediation", "by"}
# A state is dated to the second, and one that came through Git is seen up to an interval late.
_ABOUT_THEN = timedelta(minutes=2)


@dataclass
class Entry:
    """One period of one state."""

    checkpoint: Checkpoint
    period: Period
    changes: list[RecentChange]
    # The names of the Incidents that were opened while it ran.
    incidents: list[str] = field(default_factory=list)
    # The Incident whose fix brought it, and that fix.
    made_by: tuple[str, Attempt] | None = None

    @property
    def approval(self) -> str | None:
        """Of the fix that brought it."""
        if not self.made_by:
            return None
        fix = self.made_by[1]
        who = "the policy" if fix.approval == "Automatic" else fix.by
        return fix.action + (f", {'merged' if fix.in_git else 'approved'} by {who}" if who else "")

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

    @property
    def is_latest(self) -> bool:
        """What holds for the state as a whole is shown once, with its latest period."""
        return self.period is self.checkpoint.latest

    @property
    def verdict(self) -> Verdict:
        return self.checkpoint.marked or self.period.verdict

    @property
    def can_be_kept(self) -> bool:
        return can_be_kept(self.checkpoint)

    @property
    def invites_a_return(self) -> bool:
        state = self.checkpoint
        is_barred = any(each.kind == "NoRollback" for each in state.status.barriers or ())
        return bool(state.latest.until) and state.verdict != "Bad" and not is_barred

    @property
    def notes(self) -> list[str]:
        """What people said of the state, and what stands in the way of a return to it."""
        status, said = self.checkpoint.status, marks_of(self.checkpoint)
        said += [f"Change cause: {status.change_cause}"] if status.change_cause else []
        said += [f"It cannot be rolled back: {status.no_rollback}"] if status.no_rollback else []
        for each in status.barriers or ():
            effect = "forbids a return to it" if each.kind == "NoRollback" else "may have migrated data since"
            said.append(f"The release {each.release} {effect}: {each.text}")
        return said if self.is_latest else []

    def to_json(self) -> Json:
        state = self.checkpoint
        said = {
            "mark": state.mark and {"verdict": state.marked, **state.mark._asdict()},
            "keep": state.keep and state.keep._asdict(),
            "changeCause": state.status.change_cause,
            "noRollback": state.status.no_rollback,
            "incidents": self.incidents,
            "madeBy": self.made_by and {"incident": self.made_by[0], **self.made_by[1].model_dump(include=_OF_A_FIX)},
            "barriers": [each.to_json() for each in state.status.barriers or ()],
        }
        return {
            "checkpoint": state.name,
            "number": state.spec.number,
            **self.period.to_json(),
            **{key: value for key, value in said.items() if value},
            "changes": [each.to_json() for each in self.changes],
        }


async def read_stored(cluster: Cluster, namespace: str, target: Target | PinnedTarget) -> list[Json]:
    """Raises CannotError if Checkpoints cannot be read."""
    try:
        return await read_checkpoints(cluster, namespace, target)
    except ApiError as error:
        if error.status == 404:
            raise CannotError("the cluster lacks the CRD of Checkpoint; run: kubectl apply -f crds/") from error
        if error.denied:
            raise CannotError(
                "you may not list Checkpoints; the current ClusterRole twiceshy-viewer allows it"
            ) from error
        raise


async def read_entries(cluster: Cluster, namespace: str, target: Target | PinnedTarget) -> list[Entry]:
    """The latest first."""
    history = history_in(await read_stored(cluster, namespace, target))
    entries = [
        Entry(*run, [] if run.period.after == run.checkpoint.name else history.changes_of(run))
        for run in reversed(history.runs)
    ]
    # The history is worth showing without them.
    with contextlib.suppress(ApiError):
        async for stored in cluster.each("Incident", namespace):
            if {"kind": target.kind, "name": target.name}.items() <= stored["spec"].get("target", {}).items():
                _link(Incident.model_validate(stored), entries)
    return entries


def _link(incident: Incident, entries: list[Entry]) -> None:
    meta = incident.metadata
    for fix in incident.status.attempts:
        # New pods, or more of them, make no new state.
        if not (ran_at := fix.ran_at) or fix.fix.type in ("Restart", "Scale"):
            continue
        near = (it for it in entries if it.period.since >= fix.at and abs(it.period.since - ran_at) < _ABOUT_THEN)
        if entry := min(near, key=lambda it: abs(it.period.since - ran_at), default=None):
            entry.made_by = meta.name, fix
    # The cluster dates the Incident to the second, and its own fix can come within that.
    others = (each for each in entries if not each.made_by or each.made_by[0] != meta.name)
    ran_then = (each for each in others if each.period.since.replace(microsecond=0) <= meta.creation_timestamp)
    if (entry := next(ran_then, None)) and meta.name != entry.period.incident:
        entry.incidents.append(meta.name)
