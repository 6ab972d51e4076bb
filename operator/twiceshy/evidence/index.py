"""What the watches have told of the cluster, so that no Incident has to list a namespace."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime

from cachetools import TTLCache

from twiceshy import clock
from twiceshy.api.base import Json
from twiceshy.api.evidence import NearbyChange
from twiceshy.diagnose.paths import Caller
from twiceshy.state.history import RECENT

# Of one kind in one namespace, so that a busy kind does not crowd out the others.
_CHANGES_KEPT = 32
_CALLEES_KEPT = 1024
Key = tuple[str, str]


class Index:
    """An empty one, as a command has, covers nothing. What belongs to no namespace is kept under ""."""

    def __init__(self) -> None:
        # The outlines, by kind and namespace, and then by name.
        self.outlines: dict[Key, dict[str, Json]] = defaultdict(dict)
        # Since when each kind has been watched in a namespace, or with None in all.
        self.watched_since: dict[tuple[str, str | None], datetime] = {}
        # Likewise, those whose CRD or right is missing, or of which there are too many.
        self.refused: set[tuple[str, str | None]] = set()
        # The workloads whose states hold or held an object. Both are known by their namespace and Kind/name.
        self.holders: dict[Key, set[Key]] = defaultdict(set)
        # The latest change of each workload that has Checkpoints.
        self.changes_of: dict[Key, list[NearbyChange]] = {}
        # By workload: those whose calls to it were found broken. Its own Incident checks these calls again.
        self.callers: TTLCache[Key, dict[Key, Caller]] = TTLCache(
            _CALLEES_KEPT, RECENT.total_seconds(), clock.monotonic
        )
        # Clear while the watches have yet to bring what a state is made of.
        self.is_ready = asyncio.Event()
        self.is_ready.set()
        self._changes: dict[str, dict[str, dict[str, NearbyChange]]] = defaultdict(lambda: defaultdict(dict))

    def covered_since(self, kind: str, namespace: str) -> datetime | None:
        return self.watched_since.get((kind, None)) or self.watched_since.get((kind, namespace))

    def is_refused(self, kind: str, namespace: str) -> bool:
        return bool(self.refused & {(kind, None), (kind, namespace)})

    def of(self, kind: str, namespace: str) -> Mapping[str, Json]:
        return self.outlines.get((kind, namespace), {})

    def note(self, change: NearbyChange, under: str) -> None:
        """Only an object's latest change is kept, and only the latest run of a CronJob."""
        known = self._changes[under][change.kind]
        key = change.link or change.name
        known[key] = max(change, known.get(key, change), key=lambda each: each.at)
        if len(known) > _CHANGES_KEPT:
            del known[min(known, key=lambda name: known[name].at)]

    def changes_in(self, namespace: str, now: datetime) -> Iterator[NearbyChange]:
        """With those of the cluster itself."""
        kinds = (known for under in (namespace, "") for known in self._changes.get(under, {}).values())
        return (each for known in kinds for each in known.values() if now - each.at <= RECENT)

    def forget_changes(self, namespace: str) -> None:
        self._changes.pop(namespace, None)
