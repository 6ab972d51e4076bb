"""A workload's revisions, as its ReplicaSets or ControllerRevisions record them."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from twiceshy.api.base import Json
from twiceshy.state import managers
from twiceshy.state.templates import release_of, template_of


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
        is_replica_set = obj["kind"] == "ReplicaSet"
        writes = managers.writes_to(obj, "spec" if is_replica_set else "revision")
        written = max([created, *(each.at for each in writes if each.at)])
        if is_replica_set:
            number = int(notes.get("deployment.kubernetes.io/revision", 0))
            earliest = notes.get("deployment.kubernetes.io/revision-history", "").partition(",")[0]
            first_number: int | None = int(earliest) if earliest.isdecimal() else number
        else:
            number = obj["revision"]
            first_number = None if written > created else number
        return cls(meta["name"], meta["uid"], number, template_of(obj), created, first_number, written, notes)

    @cached_property
    def release(self) -> str:
        return release_of(self.template, self.salt)

    @property
    def reused(self) -> bool:
        return self.first_number != self.number

    def runs_in(self, pod: Json) -> bool:
        labels = pod["metadata"].get("labels", {})
        return self.name.endswith(labels.get("pod-template-hash") or labels.get("controller-revision-hash", ""))

    def was_rolled_to_after(self, other: "Revision") -> bool:
        """Whether its latest rollout came after the other's first."""
        if other.first_number is not None:
            return self.number > other.first_number
        return self.number > other.number or self.written > other.created
