"""What changed in a namespace: by its Checkpoints, and for the rest by what each object's metadata says."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from twiceshy.api.base import FIELD_MANAGER, Json
from twiceshy.api.evidence import NearbyChange
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.evidence.stored_checkpoints import history_in
from twiceshy.evidence.watched_kinds import DELETED, SECRETS, WATCHED, WatchedKind, change_of, find_kind
from twiceshy.state.history import SLACK, History
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.kinds.strategy import STRATEGY
from twiceshy.state.pods import last_seen
from twiceshy.state.targets.target_registry import TARGETS

MOST_SHOWN = 500


@dataclass
class Entry:
    change: NearbyChange
    # The masked differences, where a Checkpoint has them.
    details: list[str] = field(default_factory=list)
    # The workloads whose state it changed.
    workloads: list[str] = field(default_factory=list)

    def to_json(self) -> Json:
        return self.change.to_json() | {"details": self.details, "workloads": self.workloads}


@dataclass
class Changes:
    # The latest first.
    entries: list[Entry]
    # How many older ones are left out.
    more: int
    # The kinds that could not be read, and why.
    unread: list[str]


async def read_changes(
    cluster: Cluster, namespace: str, since: datetime, named: Sequence[str], *, secrets: bool
) -> Changes:
    """`named` are further kinds, as in TWICESHY_WATCH_KINDS. Raises ApiError."""
    unread: list[str] = []

    async def listed(kind: str, scope: str | None, *, metadata_only: bool = True, **query: str) -> list[Json]:
        try:
            return [each async for each in cluster.each(kind, scope, metadata_only=metadata_only, **query)]
        except ApiError as error:
            if not error.unserved:
                raise
            unread.extend([kind] if error.denied else [])
            return []

    async def of_kind(kind: WatchedKind) -> list[NearbyChange]:
        only = {"fieldSelector": f"metadata.name={namespace}"} if kind.name == "Namespace" else {}
        objects = await listed(
            kind.name, kind.home or (namespace if kind.is_namespaced else None), metadata_only=True, **only
        )
        found = sorted(filter(None, (change_of(each, kind) for each in objects)), key=lambda each: each.at)
        # Of a CronJob's runs, the latest stands for all.
        return list({each.link or each.name: each for each in found if each.at >= since}.values())

    kinds = [*map(WatchedKind, (*TARGETS, CONFIG_MAP, *AROUND)), *WATCHED, *([SECRETS] if secrets else [])]
    kinds += [await find_kind(cluster, each) for each in named]
    checkpoints, deletions, seen = await asyncio.gather(
        listed("Checkpoint", namespace, metadata_only=False),
        listed("Event", namespace, metadata_only=False, fieldSelector=f"reason={DELETED}"),
        asyncio.gather(*map(of_kind, dict.fromkeys(kinds))),
    )
    entries = _merged(
        [*_recorded(checkpoints, namespace), *_deleted(deletions), *(Entry(it) for own in seen for it in own)]
    )
    entries = sorted(
        (each for each in entries if each.change.at >= since), key=lambda each: each.change.at, reverse=True
    )
    return Changes(entries[:MOST_SHOWN], len(entries[MOST_SHOWN:]), sorted({*unread}))


def _recorded(stored: list[Json], namespace: str) -> Iterator[Entry]:
    histories: dict[str, History] = defaultdict(lambda: History([]))
    for each in history_in(stored).checkpoints:
        histories[str(each.spec.target)].checkpoints.append(each)
    for workload, history in histories.items():
        for run in (each for each in history.runs if each.period.after):
            own = run.checkpoint.spec.target
            for it in history.changes_of(run):
                ref = it.ref if it.ref and it.kind != STRATEGY else Ref(own.kind, own.name)
                verb = "created" if it.is_added else "deleted" if it.is_deleted else "changed"
                change = NearbyChange(
                    kind=ref.kind, namespace=namespace, name=ref.name, verb=verb, at=run.period.since, by=run.period.by
                )
                yield Entry(change, it.details, [workload])


def _deleted(events: list[Json]) -> Iterator[Entry]:
    for event in (each for each in events if each.get("source", {}).get("component") == FIELD_MANAGER):
        about = {key: event["involvedObject"][key] for key in ("kind", "namespace", "name")}
        yield Entry(NearbyChange(**about, verb="deleted", at=last_seen(event)))


def _merged(entries: list[Entry]) -> list[Entry]:
    """Each workload that shares an object tells of its change, and so does the object itself."""
    known: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for it in entries:
        own = known[it.change.kind, it.change.name]
        same = (
            each for each in own if abs(each.change.at - it.change.at) <= SLACK and it.details in ([], each.details)
        )
        if first := next((each for each in same if not {*it.workloads} & {*each.workloads}), None):
            first.workloads += it.workloads
            first.change.by = first.change.by or it.change.by
        else:
            own.append(it)
    return [each for own in known.values() for each in own]
