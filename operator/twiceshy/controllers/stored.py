"""A resource as the API server has it, beside the model that steps work on."""

from typing import Generic, TypeVar

from twiceshy.cluster.api import Cluster
from twiceshy.model.base import Json
from twiceshy.model.incident import Incident
from twiceshy.model.policy import RemediationPolicy
from twiceshy.model.remediation import Remediation

_Resource = TypeVar("_Resource", Incident, Remediation, RemediationPolicy)


class Stored(Generic[_Resource]):
    def __init__(self, cluster: Cluster, kind: type[_Resource], raw: Json, *, is_new: bool = False) -> None:
        """The first status of a new object is saved whatever has happened since: a quick approval may have come."""
        self._is_new = is_new
        self._cluster = cluster
        self.raw = raw
        self.model: _Resource = kind.model_validate(raw)
        self._saved = self.model.status.to_json()

    async def save(self) -> None:
        """Write the status if it changed. A conflict if anyone wrote the object since it was read."""
        self.model.status.observed_generation = generation = self.model.metadata.generation
        for condition in self.model.status.conditions:
            condition.observed_generation = generation
        status = self.model.status.to_json()
        if self._is_new:
            first = {"metadata": {"uid": self.model.metadata.uid}, "status": status}
            self.raw = await self._cluster.merge(self.raw, first, subresource="status")
            self._saved, self._is_new = status, False
        elif status != self._saved:
            self.raw = await self._cluster.replace_if_unchanged(self.raw, {"/status": status}, subresource="status")
            self._saved = status

    async def set_finalizers(self, finalizers: list[str]) -> None:
        if finalizers != self.model.metadata.finalizers:
            self.raw = await self._cluster.replace_if_unchanged(self.raw, {"/metadata/finalizers": finalizers})
            self.model.metadata.finalizers = finalizers


async def load(cluster: Cluster, kind: type[_Resource], namespace: str, name: str) -> Stored[_Resource] | None:
    raw = await cluster.get(kind.__name__, namespace, name)
    return Stored(cluster, kind, raw) if raw else None


async def load_own(cluster: Cluster, namespace: str, name: str | None, incident_uid: str) -> Stored[Remediation] | None:
    """The Remediation that was made for this Incident, and not a copy that has taken its name."""
    stored = await load(cluster, Remediation, namespace, name) if name else None
    origin = stored.model.status.origin if stored else None
    return stored if origin and origin.incident_uid == incident_uid else None
