"""Turn watch events into work. What is kept here only says where to look; every step reads for itself."""

import functools
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from twiceshy import metrics
from twiceshy.cluster.election import Leadership
from twiceshy.controllers.incident.finalise import RETAINED
from twiceshy.controllers.incident.recall import AVAILABLE
from twiceshy.controllers.policy import reconcile_policy
from twiceshy.controllers.queue import Key, WorkQueue
from twiceshy.controllers.reconcile import reconcile
from twiceshy.controllers.remediation.phases import FINALIZER
from twiceshy.controllers.services import Services
from twiceshy.model.base import Json
from twiceshy.model.incident import Phase
from twiceshy.model.remediation import OPEN


@dataclass(frozen=True)
class _Seen:
    uid: str
    phase: str | None
    remediation: str | None
    follows: str | None


class Dispatcher:
    def __init__(self, services: Services, leadership: Leadership) -> None:
        self._services = services
        self._urgent: set[Key] = set()
        self._incidents = WorkQueue("incident", self._reconcile, leadership, self._urgent)
        self._policies = WorkQueue("policy", lambda key: reconcile_policy(services, *key), leadership)
        self._unfinished: dict[Key, set[str]] = defaultdict(set)
        self._seen: dict[Key, _Seen] = {}
        self._waiting_for_memory: set[Key] = set()
        self._nudged: set[Key] = set()
        for phase in get_args(Phase):
            metrics.INCIDENTS.labels(phase).set_function(functools.partial(self._count, phase))

    def _count(self, phase: str) -> int:
        return sum(each.phase == phase for each in self._seen.values())

    def _open(self, namespace: str) -> dict[Key, _Seen]:
        return {key: each for key, each in self._seen.items() if key[0] == namespace and each.phase != "Resolved"}

    async def close(self) -> None:
        await self._incidents.close()
        await self._policies.close()

    def see(self, kind: str, obj: Json, deleted: bool) -> None:
        see = {"Incident": self._see_incident, "Remediation": self._see_remediation}.get(kind, self._see_policy)
        see((obj["metadata"]["namespace"], obj["metadata"]["name"]), obj, deleted)

    def look_at(self, incident: Key) -> None:
        if incident in self._seen or incident in self._unfinished:
            self._incidents.add(incident)
        else:
            self._incidents.drop(incident)
            self._nudged.discard(incident)

    def memory_has_news(self) -> None:
        for key in self._waiting_for_memory:
            self._incidents.add(key)

    def forget(self, kind: str, namespace: str, name: str) -> None:
        """For a deletion that no watch told of."""
        if kind == "Incident":
            self._see_incident((namespace, name), {}, True)

    def _see_incident(self, key: Key, obj: Json, deleted: bool) -> None:
        status = obj.get("status", {})
        before = self._seen.pop(key, None)
        self._urgent.discard(key)
        self._waiting_for_memory.discard(key)
        if before and deleted:
            self._services.quiet_until.pop(before.uid, None)
        if not deleted:
            self._seen[key] = _Seen(obj["metadata"]["uid"], *map(status.get, ("phase", "remediation", "attachedTo")))
            # A change that is under way must not wait behind a storm of investigations either.
            if obj["spec"].get("severity", "").lower() == "critical" or status.get("phase") == "Remediating":
                self._urgent.add(key)
            if {each["type"] for each in status.get("conditions", []) if _waits(each)} & {RETAINED, AVAILABLE}:
                self._waiting_for_memory.add(key)
        if before != self._seen.get(key):
            self._nudge([other for other, each in self._open(key[0]).items() if each.follows == key[1]])
        self.look_at(key)

    def _see_remediation(self, key: Key, obj: Json, deleted: bool) -> None:
        incident = (key[0], obj["spec"]["incident"])
        unfinished = obj.get("status", {}).get("phase") in OPEN or FINALIZER in obj["metadata"].get("finalizers", [])
        self._unfinished[incident].discard(key[1])
        if unfinished and not deleted:
            self._unfinished[incident].add(key[1])
        elif not self._unfinished[incident]:
            del self._unfinished[incident]
        self.look_at(incident)

    def _see_policy(self, key: Key, _obj: Json, deleted: bool) -> None:
        (self._policies.drop if deleted else self._policies.add)(key)
        self._nudge(list(self._open(key[0])))

    def _nudge(self, keys: list[Key]) -> None:
        for key in keys:
            self._nudged.add(key)
            self._incidents.add(key)

    async def _reconcile(self, key: Key) -> datetime | None:
        nudged = key in self._nudged
        self._nudged.discard(key)
        try:
            return await reconcile(self._services, *key, list(self._unfinished.get(key, ())), nudged=nudged)
        except Exception:
            if nudged:
                self._nudged.add(key)
            raise


def _waits(condition: Json) -> bool:
    return bool(condition["status"] == "False" and condition["reason"] != "NothingYet")
