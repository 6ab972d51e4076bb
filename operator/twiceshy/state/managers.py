"""Who wrote a field, and when, as managedFields tells it."""

import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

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


def owners_in_template(workload: Json, fields: list[str]) -> list[Write]:
    """The writers of the pod template that own one of these fields, as a diff names them."""

    def owns(tree: Json, rest: str) -> bool:
        # A list that is not merged by name is owned as a whole.
        names = {
            key[2:] if key[0] == "f" else json.loads(key[2:]).get("name"): it
            for key, it in tree.items()
            if key[:2] in ("f:", "k:")
        }
        steps = ((str(name), child) for name, child in names.items())
        is_whole = not names or None in names
        return is_whole or any(
            name == rest or (rest.startswith(f"{name}.") and owns(child, rest[len(name) + 1 :]))
            for name, child in steps
        )

    paths = [each if each.startswith("metadata.") else f"spec.{each}" for each in fields]
    entries = workload["metadata"].get("managedFields", [])
    trees = ((each, each.get("fieldsV1", {}).get("f:spec", {}).get("f:template")) for each in entries)
    owning = [entry for entry, tree in trees if tree and (not paths or any(owns(tree, each) for each in paths))]
    return writes_to({"metadata": {"managedFields": owning}}, "spec", "template")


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


class Touch(NamedTuple):
    at: datetime
    by: str | None
    # False if nobody has written the object since it was created.
    is_edit: bool


def last_written(obj: Json) -> Touch:
    """Its creation, or else the last write to anything but its status."""
    meta = obj["metadata"]
    entries = (each for each in meta.get("managedFields") or () if each.get("time") and not each.get("subresource"))
    at, by = max(((each["time"], each.get("manager")) for each in entries), default=(meta["creationTimestamp"], None))
    return Touch(datetime.fromisoformat(at), by, at > meta["creationTimestamp"])


def is_by_hand(manager: str | None) -> bool:
    """A pipeline that deploys from Git applies whole objects."""
    return manager in ("kubectl-edit", "kubectl-patch", "kubectl-set", "kubectl-rollout", "kubectl-annotate", "k9s")
