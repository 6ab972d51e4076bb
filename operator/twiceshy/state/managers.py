"""Who wrote a field, and when, as managedFields tells it."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from twiceshy.api.base import FIELD_MANAGER, Json

_MAX_FIELDS = 256


@dataclass(frozen=True)
class Write:
    manager: str
    # The manager's last write to any field of the object. `kubectl scale` leaves none.
    at: datetime | None
    fields: list[str]
    subresource: str | None
    # How much it owns there.
    size: int = 0


def _size(owned: Json) -> int:
    return len(owned) + sum(map(_size, itertools.islice(owned.values(), _MAX_FIELDS)))


def writes_to(obj: Json, *path: str) -> list[Write]:
    writes = []
    for entry in obj["metadata"].get("managedFields", []):
        owned = entry.get("fieldsV1")
        for step in path:
            owned = (owned or {}).get(f"f:{step}")
        if owned is not None:
            at = datetime.fromisoformat(entry["time"]) if entry.get("time") else None
            fields = [key[2:] for key in itertools.islice(owned, _MAX_FIELDS) if key.startswith("f:")]
            writes.append(Write(entry.get("manager", ""), at, fields, entry.get("subresource"), _size(owned)))
    return writes


def by_others(obj: Json, *path: str) -> list[Write]:
    return [write for write in writes_to(obj, *path) if write.manager != FIELD_MANAGER]


def last_by_others(obj: Json, *path: str, since: datetime | None = None) -> Write | None:
    """Whoever only removes a field leaves no trace. `since` keeps an earlier writer from being blamed for that."""
    others = [
        each for each in by_others(obj, *path) if not (since and each.at and each.at < since.replace(microsecond=0))
    ]
    return latest(others)


def latest(writes: Iterable[Write]) -> Write | None:
    # Times are in whole seconds. In a tie, whoever owns less came later and took it from the other,
    # unless nothing was left to them.
    never = datetime.min.replace(tzinfo=UTC)
    return max(writes, key=lambda write: (write.at or never, bool(write.fields), -write.size), default=None)
