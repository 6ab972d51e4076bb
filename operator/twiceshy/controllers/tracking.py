"""Follow the workloads that policies select, and their objects, so that each change is reconciled.

Of ConfigMaps only metadata is watched, and of the rest the index keeps only outlines. kopf would hold whole objects.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime

import structlog
from cachetools import TTLCache

from twiceshy import clock
from twiceshy.api.annotations import TARGET
from twiceshy.api.base import Json
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.cluster.election import Leadership
from twiceshy.controllers.checkpointing import Tracked, reconcile_checkpoints
from twiceshy.controllers.queue import Key, WorkQueue
from twiceshy.controllers.services import Services
from twiceshy.controllers.slots import PacedSlots
from twiceshy.state.kinds.inbound_routes import ROUTES, backends_of
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.kinds.service import SERVICE
from twiceshy.state.targets.target_registry import TARGETS

# One `kubectl apply` writes several objects, and is one change.
_GATHERING_SECONDS = 1
_RECONCILES_AT_ONCE = 8
_SECONDS_BETWEEN_RECONCILES = 0.05
_MAX_PAUSE_SECONDS = 20
# A workload whose objects have changed this often lately is reconciled less and less often, to spare etcd.
_RESTLESS_AFTER = 10
_LONGEST_WAIT_SECONDS = 300


class Tracker:
    """A workload's key is its namespace, and Kind/name."""

    def __init__(self, services: Services, leadership: Leadership, must_yield: Callable[[], bool]) -> None:
        self._services, self._leadership = services, leadership
        self._tracked: dict[Key, Tracked] = {}
        # By namespace, and Kind/name of the object.
        self._readers = services.index.holders
        self._changes: TTLCache[Key, int] = TTLCache(4096, 2 * _LONGEST_WAIT_SECONDS, clock.monotonic)
        self._put_off: set[Key] = set()
        self._gathering: set[Key] = set()
        # For each reconcile that is under way, the objects written since it began. It may turn out to read them.
        self._written_meanwhile: dict[Key, set[Key]] = {}
        self._policies: dict[Key, object] = {}
        # The namespaces, or None for all, in which Checkpoints can be kept.
        self._scopes: set[str | None] = set()
        self._urgent: set[Key] = set()
        slots = PacedSlots(_RECONCILES_AT_ONCE, _SECONDS_BETWEEN_RECONCILES, must_yield)
        self._reconciles = WorkQueue("workload", self._reconcile, leadership, self._urgent, slots)
        self._surveys = WorkQueue("survey", self._survey, leadership)

    async def run(self, namespaces: tuple[str, ...]) -> None:
        await self._services.index.is_ready.wait()
        await asyncio.gather(*map(self._follow, namespaces or (None,)))

    async def close(self) -> None:
        self._gathering.clear()
        await self._surveys.close()
        await self._reconciles.close()

    def enqueue(self, key: Key) -> None:
        self._tracked.setdefault(key, Tracked()).next_reading_at = None
        self._reconciles.add(key)

    def enqueue_if_tracked(self, key: Key) -> None:
        if key in self._tracked:
            self.enqueue(key)

    def see_policy(self, key: Key, policy: Json | None) -> None:
        mark = policy and (policy["metadata"]["uid"], policy["metadata"].get("generation"))
        if self._policies.pop(key, None) != mark and self._scopes & {None, key[0]}:
            self._surveys.add((key[0], ""))
        if mark:
            self._policies[key] = mark

    async def _follow(self, scope: str | None) -> None:
        cluster, pause, said = self._services.cluster, 0.5, None
        while True:
            try:
                await cluster.newest_version("Checkpoint", scope)
                version = await cluster.newest_version(CONFIG_MAP, scope)
                async for obj, _ in cluster.changes(CONFIG_MAP, scope, version):
                    if obj:
                        self._see_object((obj["metadata"]["namespace"], str(Ref.of(obj))))
                    else:
                        await self._catch_up(scope)
                        pause, said = 0.5, None
            except ApiError as error:
                if error.unserved:
                    self._scopes.discard(scope)
                    pause = max(pause, 2)
                    if said != (said := str(error)):
                        warning = "no Checkpoints are kept; `twiceshy doctor` says which CRD or right is missing"
                        structlog.get_logger().warning(warning, error=said)
                elif not error.status:
                    # A server that is away takes no load, and changes must be seen as soon as it is back.
                    pause = 0.5
            await asyncio.sleep(pause := min(pause * 2, _MAX_PAUSE_SECONDS))

    async def _catch_up(self, scope: str | None) -> None:
        """With whatever happened while nothing was watched."""
        versions: dict[Key, int] = defaultdict(int)
        async for each in self._services.cluster.each("Checkpoint", scope, metadata_only=True):
            meta = each["metadata"]
            if target := meta.get("annotations", {}).get(TARGET):
                key = meta["namespace"], target
                versions[key] = max(versions[key], int(meta["resourceVersion"]))
        self._scopes.add(scope)
        for key, version in versions.items():
            self._tracked.setdefault(key, Tracked(version=str(version)))
            self.enqueue(key)
        for namespace in sorted({key[0] for key in (*self._policies, *self._tracked) if scope in (None, key[0])}):
            self._surveys.add((namespace, ""))

    async def _survey(self, key: Key) -> None:
        """A policy that has changed may select other workloads, and judge them otherwise."""
        namespace = key[0]
        for outline in self._workloads(namespace):
            workload = namespace, str(Ref.of(outline))
            if workload in self._tracked or self._is_selected(namespace, outline):
                self.enqueue(workload)

    def _workloads(self, namespace: str) -> list[Json]:
        kinds = (each.name for each in TARGETS.values() if each.has_history)
        return [outline for kind in kinds for outline in self._services.index.of(kind, namespace).values()]

    def _is_selected(self, namespace: str, workload: Json) -> bool:
        policies = self._services.watched.policies(namespace)
        return any(each.spec.selector.matches(workload["metadata"]["labels"]) for each in policies)

    def see_outline(self, namespace: str, before: Json | None, after: Json | None) -> None:
        known = after or before
        assert known
        key, is_change = (namespace, str(Ref.of(known))), (before and before["mark"]) != (after and after["mark"])
        if not self._scopes & {None, namespace}:
            return
        if known["kind"] in AROUND:
            if is_change:
                self._see_around(key, known)
            return
        if is_change:
            self._see_object(key)
        if key not in self._tracked and not (after and self._is_selected(namespace, after)):
            return
        # Its status changes all day. That matters only while its rollout is awaited.
        if self._tracked.setdefault(key, Tracked()).awaits_pods or is_change:
            self._gather(key, is_change=is_change)

    def _see_around(self, key: Key, outline: Json) -> None:
        namespace, kind = key[0], AROUND[outline["kind"]]
        backends = [str(Ref(SERVICE, name)) for name, _ in backends_of(outline)] if kind.name in ROUTES else []
        objects = [key, *((namespace, each) for each in backends)]
        for written in self._written_meanwhile.values():
            written.update(objects)
        own = (it for it in self._workloads(namespace) if kind.belongs_to(outline, it, ()))
        readers = (each for obj in objects for each in self._readers.get(obj, ()))
        for workload in sorted({*readers, *((namespace, str(Ref.of(each))) for each in own)} & self._tracked.keys()):
            self._pace(workload)

    def _pace(self, key: Key) -> None:
        def due() -> None:
            self._put_off.discard(key)
            self._gather(key, is_change=True)

        if key in self._put_off or (key in self._gathering and key in self._urgent):
            return
        self._changes[key] = count = self._changes.get(key, 0) + 1
        if count <= _RESTLESS_AFTER:
            due()
        else:
            self._put_off.add(key)
            wait = min(2 ** min(count - _RESTLESS_AFTER, 10), _LONGEST_WAIT_SECONDS)
            asyncio.get_running_loop().call_later(wait, due)

    def _see_object(self, obj: Key) -> None:
        for written in self._written_meanwhile.values():
            written.add(obj)
        for key in sorted(self._readers.get(obj, ())):
            self._gather(key, is_change=True)

    def _gather(self, key: Key, *, is_change: bool) -> None:
        def due() -> None:
            if key in self._gathering:
                self._gathering.remove(key)
                self._reconciles.add(key)

        if is_change:
            self._urgent.add(key)
        if key not in self._gathering:
            self._gathering.add(key)
            asyncio.get_running_loop().call_later(_GATHERING_SECONDS, due)

    async def _reconcile(self, key: Key) -> datetime | None:
        is_put_off = key in self._put_off and key not in self._urgent
        if not self._scopes & {None, key[0]} or key in self._gathering or is_put_off:
            return None
        tracked = self._tracked.setdefault(key, Tracked())
        is_known = tracked.version and key not in self._urgent
        if is_known and tracked.next_reading_at and clock.now() < tracked.next_reading_at:
            return tracked.next_reading_at
        read_before, self._written_meanwhile[key] = tracked.objects, set()
        self._urgent.discard(key)
        try:
            again = await reconcile_checkpoints(self._services, *key, tracked)
        finally:
            self._index(key, read_before, tracked.objects)
            if self._written_meanwhile.pop(key) & {(key[0], name) for name in tracked.objects}:
                self._gather(key, is_change=True)
        if tracked.is_breached:
            self._urgent.add(key)
        if not again:
            del self._tracked[key]
            self._services.index.changes_of.pop(key, None)
            self._index(key, tracked.objects, frozenset())
        return again

    def _index(self, key: Key, before: frozenset[str], now: frozenset[str]) -> None:
        for name in before - now:
            self._readers[key[0], name].discard(key)
            if not self._readers[key[0], name]:
                del self._readers[key[0], name]
        for name in now - before:
            self._readers[key[0], name].add(key)
