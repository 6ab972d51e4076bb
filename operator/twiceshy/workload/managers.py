"""Who wrote a field, and when, as managedFields tells it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from twiceshy.model.base import FIELD_MANAGER, Json

# The HPA writes replicas under the first name.
AUTOSCALERS = ("kube-controller-manager", "keda")


@dataclass(frozen=True)
class Write:
    manager: str
    # The manager's last write to any field of the object. `kubectl scale` leaves none.
    at: datetime | None
    fields: list[str]


def writes_to(obj: Json, *path: str) -> list[Write]:
    writes = []
    for entry in obj["metadata"].get("managedFields", []):
        owned = entry.get("fieldsV1")
        for step in path:
            owned = (owned or {}).get(f"f:{step}")
        if owned is not None:
            at = datetime.fromisoformat(entry["time"]) if entry.get("time") else None
            writes.append(Write(entry.get("manager", ""), at, [key[2:] for key in owned if key.startswith("f:")]))
    return writes


def last_by_others(obj: Json, *path: str) -> Write | None:
    others = [write for write in writes_to(obj, *path) if write.manager != FIELD_MANAGER]
    # Times are in whole seconds. In a tie, whoever owns less came later and took it from the other.
    never = datetime.min.replace(tzinfo=UTC)
    return max(others, key=lambda write: (write.at or never, -len(write.fields)), default=None)
