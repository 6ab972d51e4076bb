"""The watches' copies of twiceshy's own objects, so that a step need not read them again.

A copy can be behind. That is safe, because each write of a status is conditional on the version that was read.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cachetools import TTLCache
from pydantic_core import from_json, to_json

from twiceshy.api.annotations import APPROVED, REJECTED
from twiceshy.api.base import Json
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.remediation import OPEN
from twiceshy.api.resource import PinnedTarget, Ref, Target
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.cluster.shelf import Shelf
from twiceshy.clock import monotonic
from twiceshy.controllers.stored import Resource, Stored, load, version_of
from twiceshy.machine.breaches import Breach, breach_of
from twiceshy.state.kinds.object_registry import AROUND

# Parsed objects are several times as large as their text.
_KEPT_PARSED = 64
_CLAIM_SECONDS = 10
_OVER = ("Watching", "Resolved", "Escalated")


@dataclass
class Copy:
    uid: str
    # An Incident's copy has the name of its workload.
    workload: str | None
    workload_kind: str | None
    # This is the phase that the watch last reported.
    phase: str | None = None
    breach: Breach | None = None
    # The latest that the watch has brought, or that a step has read or written.
    version: int = 0
    # The latest that the watch has brought.
    heard: int = 0
    # Of `version`. None while a step has the object, or has left it parsed.
    text: bytes | None = None
    # An Incident's copy keeps these times, because each would cost a write in its status.
    quiet_until: datetime | None = None
    related_at: datetime | None = None
    # A Remediation's copy has its Incident, and the objects around the workload that it writes.
    incident: str | None = None
    writes: tuple[Ref, ...] = ()
    # How many of the successes that it overturned are known to say so.
    relapses_marked: int = 0


class Watched:
    def __init__(self, shelf: Shelf | None = None) -> None:
        # What is left of the objects once they are deleted.
        self.shelf = shelf or Shelf()
        # By kind and namespace, and then by name.
        self._copies: dict[tuple[str, str], dict[str, Copy]] = defaultdict(dict)
        self._policies: dict[str, dict[str, RemediationPolicy]] = defaultdict(dict)
        # They stand in for a Remediation until the watch has brought it.
        self._claims: TTLCache[tuple[str, Ref], str] = TTLCache(1024, _CLAIM_SECONDS, monotonic)
        self._parsed: OrderedDict[str, Stored[Any]] = OrderedDict()

    def see(self, kind: str, obj: Json, *, is_leader: bool) -> bool:
        """False if a step has seen this version already. A standby keeps no text, and reads what it needs later."""
        meta = obj["metadata"]
        if kind == "RemediationPolicy":
            self._policies[meta["namespace"]][meta["name"]] = RemediationPolicy.model_validate(obj)
            return True
        copies, version = self._copies[kind, meta["namespace"]], version_of(obj)
        # A watch goes back only when etcd has been restored from a backup.
        if not (copy := copies.get(meta["name"])) or copy.uid != meta["uid"] or version < copy.heard:
            target = obj["spec"].get("target", {})
            copy = copies[meta["name"]] = Copy(meta["uid"], target.get("name"), target.get("kind"))
            if kind == "Remediation":
                changes = (each for each in obj["spec"].get("changes", []) if each["kind"] in AROUND)
                copy.incident, copy.writes = (
                    obj["spec"]["incident"],
                    tuple(Ref(it["kind"], it["name"]) for it in changes),
                )
            self._parsed.pop(copy.uid, None)
        copy.heard, copy.phase = version, obj.get("status", {}).get("phase")
        copy.breach = breach_of(obj) if kind == "Incident" and copy.workload else None
        if version <= copy.version:
            return False
        copy.version, copy.text = version, _text_of(obj) if is_leader else None
        return True

    def forget(self, kind: str, namespace: str, name: str) -> None:
        self._copies[kind, namespace].pop(name, None)
        if kind == "RemediationPolicy":
            self._policies[namespace].pop(name, None)

    def copy_of(self, kind: str, namespace: str, name: str) -> Copy | None:
        return self._copies[kind, namespace].get(name)

    def policies(self, namespace: str) -> list[RemediationPolicy]:
        return [each for each in self._policies[namespace].values() if not each.metadata.deletion_timestamp]

    def incidents_of(self, namespace: str, workloads: frozenset[str] | None) -> list[str]:
        copies = self._copies["Incident", namespace].items()
        return [name for name, copy in copies if workloads is None or copy.workload in workloads]

    def phases_of(self, namespace: str, workload: str) -> set[str | None]:
        """Gives the phases of the workload's Incidents."""
        return {copy.phase for copy in self._copies["Incident", namespace].values() if copy.workload == workload}

    def breaches_of(self, namespace: str, target: Target | PinnedTarget) -> list[Breach]:
        own = (it for it in self._copies["Incident", namespace].values() if it.workload == target.name)
        return [each.breach for each in own if each.breach and each.workload_kind == target.kind]

    def in_trouble(self, namespace: str) -> list[tuple[str, str]]:
        """The kind and name of each workload whose Incident has no fix yet."""
        copies = (each for each in self._copies["Incident", namespace].values() if each.phase not in _OVER)
        return list(dict.fromkeys((it.workload_kind, it.workload) for it in copies if it.workload and it.workload_kind))

    def claim(self, namespace: str, refs: Sequence[Ref], incident: str) -> tuple[Ref, str] | None:
        """Gives an object that another Incident has an open plan for, and that Incident. Else all are now claimed."""
        plans = (each for each in self._copies["Remediation", namespace].values() if each.writes and each.phase in OPEN)
        taken = {ref: self._claims.get((namespace, ref)) for ref in refs} | {
            ref: it.incident for it in plans for ref in it.writes
        }
        if found := next(
            (
                (ref, other)
                for ref in refs
                if (other := taken[ref]) and other != incident and self._is_open(namespace, other)
            ),
            None,
        ):
            return found
        self._claims.update({(namespace, ref): incident for ref in refs})
        return None

    def _is_open(self, namespace: str, incident: str) -> bool:
        copy = self.copy_of("Incident", namespace, incident)
        return bool(copy and copy.phase not in ("Watching", "Resolved"))

    async def take(self, cluster: Cluster, kind: type[Resource], namespace: str, name: str) -> Stored[Resource] | None:
        """Lends the object to one step. It is read from the API server if there is no copy of the latest version."""
        if copy := self.copy_of(kind.__name__, namespace, name):
            parsed = self._parsed.pop(copy.uid, None)
            if parsed and version_of(parsed.raw) == copy.version:
                return parsed
            if copy.text:
                return Stored(cluster, kind, from_json(copy.text))
        return await load(cluster, kind, namespace, name)

    def give_back(self, stored: Stored[Any]) -> None:
        """Takes the object back from a step that stored all that it changed."""
        if (copy := self._copy_for(stored)) and copy.version <= version_of(stored.raw):
            copy.version, copy.text, self._parsed[copy.uid] = version_of(stored.raw), None, stored
        if len(self._parsed) > _KEPT_PARSED:
            _, oldest = self._parsed.popitem(last=False)
            if (copy := self._copy_for(oldest)) and copy.version == version_of(oldest.raw):
                copy.text = _text_of(oldest.raw)

    def _copy_for(self, stored: Stored[Any]) -> Copy | None:
        meta = stored.model.metadata
        copy = self.copy_of(stored.raw["kind"], meta.namespace, meta.name)
        return copy if copy and copy.uid == meta.uid else None


def _text_of(obj: Json) -> bytes:
    """Of all managedFields, only those that date a decision are needed."""
    is_decided = {APPROVED, REJECTED} & obj["metadata"].get("annotations", {}).keys()
    awaits_us = is_decided and obj.get("status", {}).get("phase") == "Proposed"
    return to_json(obj if awaits_us else obj | {"metadata": obj["metadata"] | {"managedFields": None}})
