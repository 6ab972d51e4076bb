"""A workload's revisions: which release runs, since when, and which one an undo should restore."""

import itertools
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from twiceshy.model import annotations
from twiceshy.model.base import Json
from twiceshy.workload import managers
from twiceshy.workload.templates import release_of, template_of


@dataclass(frozen=True)
class Revision:
    name: str
    uid: str
    number: int
    template: Json
    created: datetime
    # Rolling to a template that ran before reuses its object, which then says nothing about when.
    reused: bool

    @classmethod
    def of(cls, obj: Json) -> "Revision":
        meta = obj["metadata"]
        created = datetime.fromisoformat(meta["creationTimestamp"])
        if obj["kind"] == "ReplicaSet":
            notes = meta.get("annotations", {})
            number = int(notes.get("deployment.kubernetes.io/revision", 0))
            reused = "deployment.kubernetes.io/revision-history" in notes
        else:
            number = obj["revision"]
            reused = any(write.at and write.at > created for write in managers.writes_to(obj, "revision"))
        return cls(meta["name"], meta["uid"], number, template_of(obj), created, reused)

    @cached_property
    def release(self) -> str:
        return release_of(self.template)


@dataclass(frozen=True)
class Release:
    revision: int
    previous: Revision
    at: datetime
    by: str | None


def _undone(workload: Json) -> str | None:
    """The release that we undid to get to the one that runs."""
    undone, _, restored = workload["metadata"].get("annotations", {}).get(annotations.UNDONE, "").partition(">")
    return undone if restored == release_of(template_of(workload)) else None


def undo_target(workload: Json, newest_first: list[Revision]) -> Revision | None:
    """Unlike kubectl's choice, never the same release before a restart, nor one that we have just undone."""
    skipped = (release_of(template_of(workload)), _undone(workload))
    return next((revision for revision in newest_first if revision.release not in skipped), None)


def latest_release(workload: Json, newest_first: list[Revision]) -> Release | None:
    """The rollout that brought the running release. None for the first release, and for our own undo."""
    running = release_of(template_of(workload))
    current = list(itertools.takewhile(lambda revision: revision.release == running, newest_first))
    previous = next(iter(newest_first[len(current) :]), None)
    if not current or not previous or previous.release == _undone(workload):
        return None
    first = min(current, key=lambda revision: (revision.created, revision.number))
    write = managers.last_by_others(workload, "spec", "template")
    at = max(first.created, write.at) if first.reused and write and write.at else first.created
    # Whoever restarted it since did not release it.
    came_later = len(current) > 1 and write and write.at and write.at > at
    return Release(first.number, previous, at, write.manager if write and not came_later else None)
