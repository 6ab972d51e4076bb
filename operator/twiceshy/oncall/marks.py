"""Say that a state was bad or good, or that its change is meant, and take that back."""

from collections.abc import Iterable
from typing import Literal

from twiceshy.api.annotations import KEEP, MARK, MARK_REASON, author
from twiceshy.api.base import Json
from twiceshy.api.checkpoint import Checkpoint
from twiceshy.clients.cluster.access import own_name
from twiceshy.clients.cluster.api import Cluster
from twiceshy.oncall.decisions import annotate
from twiceshy.oncall.error_lines import CannotError

Said = Literal["Bad", "Good", "Keep"]
MAX_REASON = 400
_NOTES = {MARK: (MARK, MARK_REASON, author(MARK)), KEEP: (KEEP, author(KEEP))}


def can_be_kept(checkpoint: Checkpoint) -> bool:
    """The first state that was seen changed nothing, even if it has come back since."""
    return bool(checkpoint.status.changes and checkpoint.status.periods[-1].after)


async def mark(cluster: Cluster, stored: Json, said: Said, reason: str) -> Json:
    checkpoint = Checkpoint.model_validate(stored)
    if not 0 < len(reason := reason.strip()) <= MAX_REASON:
        raise CannotError(f"give a reason of up to {MAX_REASON} characters: the next responder will read it")
    if said != "Keep":
        return await annotate(cluster, stored, {MARK: said, MARK_REASON: reason, author(MARK): await own_name(cluster)})
    if not can_be_kept(checkpoint):
        raise CannotError(f"state {checkpoint.spec.number} is the first that twiceshy saw, so it has no change to keep")
    return await annotate(cluster, stored, {KEEP: reason, author(KEEP): await own_name(cluster)})


async def take_back(cluster: Cluster, stored: Json, marks: Iterable[str] = _NOTES) -> Json:
    """`marks` are MARK, KEEP or both."""
    checkpoint = Checkpoint.model_validate(stored)
    present = [key for each in marks for key in _NOTES[each] if key in checkpoint.metadata.annotations]
    if not present:
        raise CannotError(f"state {checkpoint.spec.number} has no such mark to take back")
    return await annotate(cluster, stored, dict.fromkeys(present))


def marks_of(checkpoint: Checkpoint) -> list[str]:
    said = [f"Marked {checkpoint.marked} by {checkpoint.mark}, which outranks its trial"] if checkpoint.mark else []
    return said + ([f"Every Restore keeps its change, as asked by {checkpoint.keep}"] if checkpoint.keep else [])
