"""File alerts under their workload's one open Incident. The API server decides every race, also between replicas."""

import asyncio
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from weakref import WeakValueDictionary

import tenacity

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.intake import findings
from twiceshy.intake.alerts import Alert
from twiceshy.intake.locating import Reference, locate, namespace_of, references
from twiceshy.model import annotations
from twiceshy.model.base import Json, digest
from twiceshy.model.resource import Target

_LOOKUPS_AT_ONCE = 8


@dataclass(frozen=True)
class _Subject:
    """A workload, or with none, the alert's name."""

    namespace: str
    kind: str | None
    name: str

    @property
    def label(self) -> str:
        return digest([self.kind, self.name])

    def is_that_of(self, incident: Json) -> bool:
        if target := incident["spec"].get("target"):
            return bool((target["kind"], target["name"]) == (self.kind, self.name))
        return bool(incident["metadata"].get("labels", {}).get(annotations.FROM_ALERT) == self.label)


@dataclass
class Receipt:
    # As namespace/name.
    incidents: list[str] = field(default_factory=list)
    # Alerts of namespaces that this operator does not serve, and old news.
    ignored: int = 0


class Filer:
    def __init__(self, cluster: Cluster, served: tuple[str, ...], fallback_namespace: str) -> None:
        self._cluster = cluster
        self._served = served
        self._fallback = fallback_namespace
        self._lookups = asyncio.Semaphore(_LOOKUPS_AT_ONCE)
        # They only spare the API server conflicts.
        self._locks: WeakValueDictionary[_Subject, asyncio.Lock] = WeakValueDictionary()

    async def file(self, alerts: list[Alert]) -> Receipt:
        """Returns once all is stored. Safe to repeat."""
        places = [(namespace_of(alert.labels), references(alert.labels)) for alert in alerts]
        wanted = [place for place in dict.fromkeys(places) if not self._served or place[0] in (None, *self._served)]
        targets = dict(zip(wanted, await asyncio.gather(*(self._locate(*place) for place in wanted)), strict=True))
        receipt, groups = Receipt(), defaultdict(list)
        for alert, place in zip(alerts, places, strict=True):
            if place not in targets:
                receipt.ignored += 1
            elif target := targets[place]:
                groups[_Subject(place[0] or "", target.kind, target.name)].append(alert)
            else:
                groups[_Subject(place[0] or self._fallback, None, alert.name)].append(alert)

        # One group that cannot be stored must not keep the others out.
        stored = await asyncio.gather(*(self._store(*group) for group in groups.items()), return_exceptions=True)
        for name, group in zip(stored, groups.values(), strict=True):
            if isinstance(name, BaseException):
                raise name
            receipt.incidents += [name] if name else []
            receipt.ignored += 0 if name else len(group)
        return receipt

    async def _locate(self, namespace: str | None, candidates: tuple[Reference, ...]) -> Target | None:
        try:
            async with self._lookups:
                return await locate(self._cluster, namespace, candidates) if namespace else None
        except ApiError as error:
            if not error.denied:
                raise
            return None

    async def _store(self, subject: _Subject, alerts: list[Alert]) -> str | None:
        try:
            async with self._locks.setdefault(subject, asyncio.Lock()), self._lookups:
                return await self._join_or_open(subject, alerts)
        except ApiError as error:
            if not (error.denied or error.status == 404) or subject.namespace == self._fallback:
                raise
        # Its namespace does not exist, is being deleted, or is closed to us.
        return await self._store(_Subject(self._fallback, None, alerts[0].name), alerts)

    @tenacity.retry(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, ApiError) and error.conflict),
        wait=tenacity.wait_random(0, 0.1),
        stop=tenacity.stop_after_attempt(20),
        reraise=True,
    )
    async def _join_or_open(self, subject: _Subject, alerts: list[Alert]) -> str | None:
        everything = await self._cluster.find("Incident", subject.namespace)
        own = [each for each in everything if subject.is_that_of(each)]
        now, closed = datetime.now(UTC), [each for each in own if not findings.is_open(each)]
        if incident := max(filter(findings.is_open, own), key=_leads, default=None):
            if patch := findings.merged(incident, alerts):
                patch["metadata"]["resourceVersion"] = incident["metadata"]["resourceVersion"]
                if annotations.FROM_ALERT in incident["metadata"].get("labels", {}):
                    patch["spec"]["severity"] = _severity(alerts, incident["spec"].get("severity"))
                await self._cluster.merge(incident, patch)
        else:
            firing = (alert for alert in alerts if alert.status == "firing")
            news = [alert for alert in firing if not any(findings.is_echo(alert, each, now) for each in closed)]
            if not news:
                return None
            incident = await self._cluster.create("Incident", subject.namespace, _opened(subject, news, everything))
        return f"{subject.namespace}/{incident['metadata']['name']}"


def _leads(incident: Json) -> tuple[bool, str]:
    return not incident.get("status", {}).get("attachedTo"), incident["metadata"]["creationTimestamp"]


def _severity(alerts: list[Alert], so_far: str | None) -> str | None:
    told = [so_far, *(alert.severity for alert in alerts if alert.status == "firing")]
    return "critical" if "critical" in told else next(filter(None, told), None)


def _opened(subject: _Subject, alerts: list[Alert], neighbours: list[Json]) -> Json:
    # Whoever sees the same Incidents picks the same name, so only one of them can create it.
    stem = re.sub("[^a-z0-9]+", "-", subject.name.lower())[:48].strip("-") or "unnamed"
    taken = (re.fullmatch(rf"{stem}-alert-(\d{{1,9}})", each["metadata"]["name"]) for each in neighbours)
    number = 1 + max((int(match[1]) for match in taken if match), default=0)
    parts = findings.merged({"metadata": {}, "spec": {}}, alerts)
    assert parts
    target = {"target": {"kind": subject.kind, "name": subject.name}} if subject.kind else {}
    labels = {annotations.FROM_ALERT: subject.label}
    return {
        "metadata": {"name": f"{stem}-alert-{number}", "labels": labels, **parts["metadata"]},
        "spec": {"summary": alerts[0].summary, "severity": _severity(alerts, None), **target, **parts["spec"]},
    }
