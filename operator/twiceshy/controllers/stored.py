"""A resource as the API server has it, beside the model that the machines work on."""

import functools
from typing import Generic, TypeVar

from pydantic.alias_generators import to_camel

from twiceshy.api.base import API_VERSION, Json
from twiceshy.api.incident import Incident
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.remediation import Remediation
from twiceshy.api.resource import Metadata, Status
from twiceshy.clients.cluster.api import Cluster

Resource = TypeVar("Resource", Incident, Remediation, RemediationPolicy)
_alias = functools.cache(to_camel)


def version_of(obj: Json) -> int:
    return int(obj["metadata"]["resourceVersion"])


class Stored(Generic[Resource]):
    def __init__(self, cluster: Cluster, kind: type[Resource], raw: Json, *, is_new: bool = False) -> None:
        """The first status of a new object is saved whatever has happened since: a quick approval may have come."""
        self._is_new = is_new
        self._cluster = cluster
        self.raw = raw
        self.model: Resource = kind.model_validate(raw)
        # The status as it is stored.
        self.saved: Json = raw.get("status", {})
        # By field: the value that was last dumped, and its dump. At first, with the defaults that `saved` may lack.
        self._values: dict[str, object] = {}
        self._dumped: Json = {}
        self._changes()

    def _changes(self) -> tuple[Json, list[str]]:
        """The fields of the status that differ from the last time, and those that are gone."""
        status: Status = self.model.status
        values, before = vars(status), self._dumped
        same = {name for name in status.replaced_whole if values[name] is self._values.get(name)}
        dumped = status.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=same)
        kept = {alias: before[alias] for name in same if (alias := _alias(name)) in before}
        self._values, self._dumped = dict(values), dumped | kept
        changed = {key: value for key, value in dumped.items() if value != before.get(key)}
        return changed, [key for key in before if key not in self._dumped and key in self.saved]

    async def save(self) -> None:
        """Write what has changed. A conflict if anyone wrote the object since it was read."""
        status: Status = self.model.status
        generation = status.observed_generation = self.model.metadata.generation
        for condition in (each for each in status.conditions if each.observed_generation != generation):
            condition.observed_generation = generation
        changed, removed = self._changes()
        if not changed and not removed:
            return
        # Validated again, because changing a list in place goes round the bounds and the masking.
        checked = type(status).model_validate(changed)
        changed = checked.model_dump(mode="json", by_alias=True, exclude_none=True, include=checked.model_fields_set)
        # The first time, also the fields that are at their defaults.
        changed = changed if "conditions" in self.saved else self._dumped | changed
        if self._is_new:
            first = {"metadata": {"uid": self.model.metadata.uid}, "status": changed}
            metadata = (await self._cluster.merge(self.raw, first, subresource="status"))["metadata"]
            self.model.metadata, self._is_new = Metadata.model_validate(metadata), False
        else:
            metadata = await self._cluster.update_status(self.raw, changed, removed)
        self.saved = {key: value for key, value in self.saved.items() if key not in removed} | changed
        self.raw = self.raw | {"metadata": metadata, "status": self.saved}

    async def is_current(self) -> bool:
        meta = self.raw["metadata"]
        stored = await self._cluster.get(self.raw["kind"], meta["namespace"], meta["name"])
        return stored is not None and version_of(stored) == version_of(self.raw)

    async def set_finalizer(self, name: str, *, present: bool) -> None:
        finalizers: list[str] = self.model.metadata.finalizers
        if present != (name in finalizers):
            wanted = [*finalizers, name] if present else [each for each in finalizers if each != name]
            self.raw = await self._cluster.replace_if_unchanged(self.raw, {"/metadata/finalizers": wanted})
            self.model.metadata.finalizers = wanted

    async def set_owner(self, incident: Incident | None) -> None:
        owners: list[Json] = self.raw["metadata"].get("ownerReferences", [])
        others: list[Json] = [
            each for each in owners if (each["apiVersion"], each["kind"]) != (API_VERSION, "Incident")
        ]
        if (others == owners) == bool(incident):
            wanted = [*others, owner_reference(incident)] if incident else others
            self.raw = await self._cluster.replace_if_unchanged(self.raw, {"/metadata/ownerReferences": wanted})


def owner_reference(incident: Incident) -> Json:
    meta = incident.metadata
    return {"apiVersion": API_VERSION, "kind": "Incident", "name": meta.name, "uid": meta.uid, "controller": True}


async def load(cluster: Cluster, kind: type[Resource], namespace: str, name: str) -> Stored[Resource] | None:
    raw = await cluster.get(kind.__name__, namespace, name)
    return Stored(cluster, kind, raw) if raw else None


def is_made_for(remediation: Remediation, incident_uid: str) -> bool:
    """Tells the Remediation that was made for this Incident from a copy that has taken its name."""
    return bool(remediation.status.origin and remediation.status.origin.incident_uid == incident_uid)
