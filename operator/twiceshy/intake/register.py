"""One namespace's Incidents by their subject, from one listing. It may be behind, so every write is conditional."""

import asyncio
import re
import time
from collections import defaultdict
from dataclasses import dataclass

from twiceshy.api import annotations
from twiceshy.api.alert_stages import stages_in
from twiceshy.api.base import Json, digest
from twiceshy.clients.cluster.api import Cluster
from twiceshy.intake.alerts import Alert

_NUMBERED = re.compile(r"(.+)-alert-(\d{1,9})")


@dataclass(frozen=True)
class Subject:
    """A workload, or with none, one alert."""

    namespace: str
    kind: str | None
    name: str
    alert: str | None = None

    @classmethod
    def of(cls, alert: Alert, namespace: str) -> "Subject":
        return cls(namespace, None, alert.name, alert.id)

    @property
    def label(self) -> str:
        return digest([self.kind, self.alert or self.name])

    @property
    def stem(self) -> str:
        """What its Incidents' names start with. Other subjects may have the same."""
        return re.sub("[^a-z0-9]+", "-", self.name.lower())[:48].strip("-") or "unnamed"


class Register:
    def __init__(self, cluster: Cluster, namespace: str) -> None:
        self._cluster, self._namespace = cluster, namespace
        self._listing = asyncio.Lock()
        self._listed_at = float("-inf")
        self._by_label: dict[str | None, dict[str, Json]] = defaultdict(dict)
        self._last_number: dict[str, int] = {}

    async def catch_up(self, asked_at: float) -> None:
        """A listing that began after a request came is fresh for it, so requests that come together share one."""
        async with self._listing:
            if self._listed_at <= asked_at:
                began = time.monotonic()
                listed = await self._cluster.find("Incident", self._namespace)
                self._listed_at, self._by_label, self._last_number = began, defaultdict(dict), {}
                for incident in listed:
                    self.enter(incident)

    async def read_again(self, subject: Subject, name: str) -> None:
        incident = await self._cluster.get("Incident", self._namespace, name)
        self._by_label[subject.label].pop(name, None)
        if incident:
            self.enter(incident)

    def enter(self, incident: Json) -> None:
        meta, target = incident["metadata"], incident["spec"].get("target")
        label = meta.get("labels", {}).get(annotations.FROM_ALERT)
        if target:
            label = Subject(self._namespace, target["kind"], target["name"]).label
        self._by_label[label][meta["name"]] = incident
        if match := _NUMBERED.fullmatch(meta["name"]):
            self._last_number[match[1]] = max(int(match[2]), self._last_number.get(match[1], 0))

    def of(self, subject: Subject) -> list[Json]:
        # The first release kept all alerts of one name together. Those still answer for the alerts that they have.
        shared = self._by_label[digest([None, subject.name])].values() if subject.alert else ()
        earlier = (each for each in shared if subject.alert in stages_in(each["metadata"].get("annotations", {})))
        return [*self._by_label[subject.label].values(), *earlier]

    def next_name(self, subject: Subject) -> str:
        """Whoever sees the same Incidents picks the same name, so only one of them can create it."""
        return f"{subject.stem}-alert-{self._last_number.get(subject.stem, 0) + 1}"
