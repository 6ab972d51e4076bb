"""Turn watch events into work. What is kept here only says where to look; every step reads for itself."""

from collections import defaultdict
from datetime import datetime

from twiceshy.controllers.incident.finalise import RETAINED
from twiceshy.controllers.incident.recall import AVAILABLE
from twiceshy.controllers.policy import reconcile_policy
from twiceshy.controllers.queue import Key, WorkQueue
from twiceshy.controllers.reconcile import reconcile
from twiceshy.controllers.remediation.phases import FINALIZER
from twiceshy.controllers.services import Services
from twiceshy.model.base import Json
from twiceshy.model.remediation import OPEN


class Dispatcher:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._incidents = WorkQueue("incident", self._reconcile)
        self._policies = WorkQueue("policy", lambda key: reconcile_policy(services, *key))
        self._unfinished: dict[Key, set[str]] = defaultdict(set)
        # Each open Incident, with its phase and the Incident that it follows.
        self._open: dict[Key, tuple[object, str | None]] = {}
        self._waiting_for_memory: set[Key] = set()
        self._nudged: set[Key] = set()

    async def close(self) -> None:
        await self._incidents.close()
        await self._policies.close()

    def see(self, kind: str, obj: Json, deleted: bool) -> None:
        see = {"Incident": self._see_incident, "Remediation": self._see_remediation}.get(kind, self._see_policy)
        see((obj["metadata"]["namespace"], obj["metadata"]["name"]), obj, deleted)

    def look_at(self, incident: Key) -> None:
        self._incidents.add(incident)

    def memory_has_news(self) -> None:
        for key in self._waiting_for_memory:
            self._incidents.add(key)

    def _see_incident(self, key: Key, obj: Json, deleted: bool) -> None:
        status = obj.get("status", {})
        before = self._open.pop(key, None)
        if not deleted and status.get("phase") != "Resolved":
            self._open[key] = ((status.get("phase"), status.get("remediation")), status.get("attachedTo"))
        if before != self._open.get(key):
            self._nudge([other for other, (_, leader) in self._open.items() if (other[0], leader) == key])
        lacking = {each["type"] for each in status.get("conditions", []) if each["status"] == "False"}
        self._waiting_for_memory.discard(key)
        if not deleted and lacking & {RETAINED, AVAILABLE}:
            self._waiting_for_memory.add(key)
        self._incidents.add(key)

    def _see_remediation(self, key: Key, obj: Json, deleted: bool) -> None:
        incident = (key[0], obj["spec"]["incident"])
        unfinished = obj.get("status", {}).get("phase") in OPEN or FINALIZER in obj["metadata"].get("finalizers", [])
        self._unfinished[incident].discard(key[1])
        if unfinished and not deleted:
            self._unfinished[incident].add(key[1])
        elif not self._unfinished[incident]:
            del self._unfinished[incident]
        self._incidents.add(incident)

    def _see_policy(self, key: Key, _obj: Json, _deleted: bool) -> None:
        self._policies.add(key)
        self._nudge([incident for incident in self._open if incident[0] == key[0]])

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
