"""A workload's revisions, as its ReplicaSets or ControllerRevisions record them."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from twiceshy.api.base import Json
from twiceshy.state import managers
from twiceshy.state.targets.target_registry import TARGETS, revision_kind_of
from twiceshy.state.templates import release_of

_POD_LABELS = [kind.revisions.pod_label for kind in TARGETS.values()]


def created_at(obj: Json) -> datetime:
    return datetime.fromisoformat(obj["metadata"]["creationTimestamp"])


@dataclass(frozen=True)
class Revision:
    name: str
    uid: str
    number: int
    template: Json
    created: datetime
    # Rolling to a template that ran before gives its object a new number. Only a ReplicaSet keeps the first one.
    first_number: int | None
    # Its latest rollout began no later than this. For a ControllerRevision, it began then.
    written: datetime
    # Its controller copies the workload's annotations to it.
    notes: dict[str, str] = field(default_factory=dict)
    # Of its namespace, for a reader who knows it.
    salt: str = ""

    @classmethod
    def of(cls, obj: Json) -> "Revision":
        meta, created = obj["metadata"], created_at(obj)
        notes = meta.get("annotations", {})
        kind = revision_kind_of(obj)
        written = max([created, *(each.at for each in managers.writes_to(obj, kind.rolled_field) if each.at)])
        number, first_number = kind.numbers(obj, written > created)
        return cls(meta["name"], meta["uid"], number, kind.template(obj), created, first_number, written, notes)

    @cached_property
    def release(self) -> str:
        return release_of(self.template, self.salt)

    @property
    def reused(self) -> bool:
        return self.first_number != self.number

    def runs_in(self, pod: Json) -> bool:
        labels = pod["metadata"].get("labels", {})
        return self.name.endswith(next(filter(None, map(labels.get, _POD_LABELS)), ""))

    def was_rolled_to_after(self, other: "Revision") -> bool:
        """Whether its latest rollout came after the other's first."""
        if other.first_number is not None:
            return self.number > other.first_number
        return self.number > other.number or self.written > other.created
