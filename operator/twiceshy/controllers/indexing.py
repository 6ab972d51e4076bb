"""Keep the index up to date, with one watch for each kind. A kind that cannot be watched costs only itself."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

import structlog
from cachetools import TTLCache

from twiceshy import clock
from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import RESOURCES, ApiError
from twiceshy.clients.cluster.election import Leadership
from twiceshy.clients.cluster.events import announce
from twiceshy.controllers.services import Services
from twiceshy.evidence.watched_kinds import DELETED, SECRETS, WATCHED, WatchedKind, change_of, find_kind
from twiceshy.state.history import RECENT
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.outlines import outline_of
from twiceshy.state.targets.target_registry import TARGETS

# With more objects of one kind, that kind is given up until there are fewer.
MOST_OF_A_KIND = 20_000
_MOST_EVENTS = 5_000
_LONGEST_START_SECONDS = 60
_RETRY_SECONDS = {"soon": 1, "soon again": 20, "without the right": 120}
_DELETIONS_TOLD_AN_HOUR = 30
_WHOLE = (*TARGETS, *AROUND, "Node", "Event")
# Takes a namespace, and an object's outline before and after a write. None stands for no object.
Listener = Callable[[str, Json | None, Json | None], None]


@dataclass
class _Watch:
    kind: WatchedKind
    scope: str | None
    # The resourceVersion of each outline, by namespace and name.
    versions: dict[tuple[str, str], int] = field(default_factory=dict)
    # Set once it is known whether the kind can be watched.
    has_answered: asyncio.Event = field(default_factory=asyncio.Event)


class Indexer:
    def __init__(self, services: Services, leadership: Leadership, listener: Listener) -> None:
        self._services, self._leadership, self._listener = services, leadership, listener
        self._cluster, self._index = services.cluster, services.index
        self._index.is_ready.clear()
        self._told: TTLCache[str, list[str]] = TTLCache(4096, RECENT.total_seconds(), clock.monotonic)

    async def run(self) -> None:
        await self._leadership.wait()
        settings = self._services.settings
        needed = [it for name in (*TARGETS, *AROUND) for it in self._watches_of(WatchedKind(name))]
        others = (*WATCHED, WatchedKind("Event"), *([SECRETS] if settings.watch_secrets else []))
        watches = [*needed, *(it for kind in others for it in self._watches_of(kind))]
        async with asyncio.TaskGroup() as tasks:
            for work in (*map(self._keep, watches), *map(self._keep_named, settings.watch_kinds)):
                tasks.create_task(work)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_START_SECONDS):
                    for each in needed:
                        await each.has_answered.wait()
            self._index.is_ready.set()

    def _watches_of(self, kind: WatchedKind) -> list[_Watch]:
        served = self._services.settings.namespaces if kind.is_namespaced and not kind.home else ()
        return [_Watch(kind, scope) for scope in served or (kind.home,)]

    async def _keep_named(self, typed: str) -> None:
        while True:
            try:
                kind = await find_kind(self._cluster, typed)
            except ApiError as error:
                structlog.get_logger().warning("a kind in TWICESHY_WATCH_KINDS is not watched", error=str(error))
                await asyncio.sleep(_RETRY_SECONDS["without the right"])
            else:
                await asyncio.gather(*map(self._keep, self._watches_of(kind) if kind.name not in _WHOLE else ()))
                await asyncio.Future()

    async def _keep(self, watch: _Watch) -> None:
        said, failures = None, 0
        while True:
            try:
                await self._follow(watch)
            except ApiError as error:
                failures = 0 if error.status in (0, 410) else failures + 1
                pause = _RETRY_SECONDS["soon"] * min(2**failures, 30)
                if error.unserved:
                    self._give_up(watch)
                    is_needed = watch.kind.name in TARGETS and not TARGETS[watch.kind.name].is_optional
                    pause = _RETRY_SECONDS["soon again" if error.status == 404 or is_needed else "without the right"]
                    if said != (said := str(error)):
                        structlog.get_logger().info("a kind is not watched", kind=watch.kind.name, why=said)
                await asyncio.sleep(pause)

    async def _follow(self, watch: _Watch) -> None:
        kind, cluster = watch.kind.name, self._cluster
        only = {"fieldSelector": "type=Warning"} if kind == "Event" else {}
        version, is_partial = await cluster.newest_version(kind, watch.scope), kind not in _WHOLE
        async for obj, is_deleted in cluster.changes(kind, watch.scope, version, metadata_only=is_partial, **only):
            if obj:
                self._see(watch, obj, is_deleted=is_deleted)
                continue
            gone = set(watch.versions)
            async for each in cluster.each(kind, watch.scope, metadata_only=is_partial, **only):
                gone.discard((each["metadata"].get("namespace", ""), each["metadata"]["name"]))
                self._see(watch, each, is_deleted=False)
            for place in gone:
                self._store(watch, place, None, 0)
            self._index.watched_since.setdefault((kind, watch.scope), clock.now())
            watch.has_answered.set()

    def _give_up(self, watch: _Watch) -> None:
        self._index.watched_since.pop((watch.kind.name, watch.scope), None)
        self._index.refused.add((watch.kind.name, watch.scope))
        for namespace in {namespace for namespace, _ in watch.versions}:
            self._index.outlines.pop((watch.kind.name, namespace), None)
        watch.versions.clear()
        watch.has_answered.set()

    def _see(self, watch: _Watch, obj: Json, *, is_deleted: bool) -> None:
        kind, meta = watch.kind.name, obj["metadata"]
        place, version = (meta.get("namespace", ""), meta["name"]), int(meta["resourceVersion"])
        # The watch began before the listing, so it tells again of what that has brought.
        if version < watch.versions.get(place, 0):
            return
        is_gone = is_deleted or bool(meta.get("deletionTimestamp"))
        if kind != "Event" and (kind not in TARGETS or TARGETS[kind].runs_jobs):
            self._note(watch, obj, is_deleted=is_deleted)
        self._store(watch, place, None if is_gone else outline_of(obj), version)
        most = _MOST_EVENTS if kind == "Event" else MOST_OF_A_KIND
        if len(watch.versions) > most and (kind not in TARGETS or not TARGETS[kind].has_history):
            raise ApiError(413, f"there are more than {most} of them")

    def _store(self, watch: _Watch, place: tuple[str, str], outline: Json | None, version: int) -> None:
        kind, (namespace, name), outlines = watch.kind.name, place, self._index.outlines
        before = self._index.of(kind, namespace).get(name)
        if outline:
            outlines[kind, namespace][name], watch.versions[place] = outline, version
        elif before:
            del outlines[kind, namespace][name], watch.versions[place]
            if not outlines[kind, namespace]:
                del outlines[kind, namespace]
        if kind == "Namespace" and not outline:
            self._index.forget_changes(name)
        if "mark" in (outline or before or ()):
            self._listener(namespace, before, outline)

    def _note(self, watch: _Watch, obj: Json, *, is_deleted: bool) -> None:
        now, meta = clock.now(), obj["metadata"]
        # A Job is deleted all the time, and what matters is when it ran.
        is_deleted = is_deleted and obj["kind"] != "Job"
        change = change_of(obj, watch.kind, now if is_deleted else None)
        if not change or now - change.at > RECENT:
            return
        own = meta["name"] if obj["kind"] == "Namespace" else meta.get("namespace", "")
        self._index.note(change, "" if watch.kind.home else own)
        if is_deleted and meta.get("namespace") and obj["kind"] not in AROUND and not meta.get("ownerReferences"):
            self._tell_of_the_deletion(obj)

    def _tell_of_the_deletion(self, obj: Json) -> None:
        """For `twiceshy changes`, which cannot ask the operator."""
        meta = obj["metadata"]
        if not self._services.watched.policies(meta["namespace"]):
            return
        if len(told := self._told.setdefault(meta["namespace"], [])) < _DELETIONS_TOLD_AN_HOUR:
            told.append(meta["uid"])
            typed = obj | {"apiVersion": RESOURCES[obj["kind"]][0]}
            announce(self._cluster, typed, DELETED, f"{obj['kind']} {meta['name']} was deleted")
