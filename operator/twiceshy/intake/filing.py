"""File alerts under their workload's one open Incident. The API server decides every race, also between replicas."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar
from weakref import WeakValueDictionary

import structlog
import tenacity

from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.intake import findings
from twiceshy.intake.alerts import Alert
from twiceshy.intake.labels import AlertLabels, Reference
from twiceshy.intake.locating import Located, Locator, namespaces_with
from twiceshy.intake.progress import Progress, Try
from twiceshy.intake.register import Register, Subject

# The limit holds for each request, so that a small one does not wait behind a storm.
_STEPS_AT_ONCE = 16
_ALWAYS_FIRING = ("Watchdog", "DeadMansSwitch", "InfoInhibitor")

_Place = tuple[str | None, tuple[Reference, ...]]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass
class Receipt:
    # Each Incident is written as namespace/name.
    incidents: list[str] = field(default_factory=list)
    # Alerts of namespaces that this operator does not serve, those that tell of no trouble, and old news.
    ignored: int = 0


@dataclass
class _Request:
    this_try: Try
    asked_at: float = field(default_factory=time.monotonic)
    # Only requests keep them alive.
    registers: set[Register] = field(default_factory=set)
    failures: list[ApiError] = field(default_factory=list)

    async def each(self, items: Iterable[_Item], step: Callable[[_Item], Awaitable[_Result]]) -> dict[_Item, _Result]:
        """One that fails is left out, and must not keep the others out."""
        waiting, results = iter(items), {}

        async def work() -> None:
            for item in waiting:
                try:
                    results[item] = await step(item)
                except ApiError as error:
                    self.failures.append(error)

        await asyncio.gather(*(work() for _ in range(_STEPS_AT_ONCE)))
        return results


class Filer:
    def __init__(
        self, cluster: Cluster, served: tuple[str, ...], fallback_namespace: str, labels: AlertLabels | None = None
    ) -> None:
        self._labels = labels or AlertLabels()
        self._cluster = cluster
        self._served = served
        self._fallback = fallback_namespace
        self._progress = Progress()
        self._registers: WeakValueDictionary[str, Register] = WeakValueDictionary()
        # By namespace and stem. They only spare the API server conflicts.
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def file(self, alerts: list[Alert]) -> Receipt:
        """Returns once all is stored. Safe to repeat."""
        with self._progress.trying() as this_try:
            request = _Request(this_try)
            groups = await self._group(request, [each for each in alerts if not _is_no_trouble(each)])

            def store(subject: Subject) -> Awaitable[str | None]:
                news = tuple((alert.id, alert.stage) for alert in groups[subject])
                return this_try.once((subject, news), lambda: self._store(request, subject, groups[subject]))

            stored = await request.each(groups, store)
            if request.failures:
                raise request.failures[0]
        filed = {subject: name for subject in groups if (name := stored[subject])}
        return Receipt(list(filed.values()), len(alerts) - sum(len(groups[subject]) for subject in filed))

    async def _group(self, request: _Request, alerts: list[Alert]) -> dict[Subject, list[Alert]]:
        places = [(self._labels.namespace_of(alert.labels), self._labels.references(alert.labels)) for alert in alerts]
        unplaced = dict.fromkeys(named for namespace, named in places if not namespace)
        homes = await request.each(unplaced, lambda named: namespaces_with(self._cluster, named, self._served))
        places = [(homes[named][0] if not it and len(homes.get(named, ())) == 1 else it, named) for it, named in places]
        wanted = [place for place in dict.fromkeys(places) if not self._served or place[0] in (None, *self._served)]
        wanted = [place for place in wanted if place[0] or place[1] in homes]
        lookups = Counter(namespace for namespace, _ in wanted if namespace)
        locators = {name: Locator(self._cluster, name, request.this_try, count) for name, count in lookups.items()}

        async def locate(place: _Place) -> Located:
            if place[0]:
                return await locators[place[0]].locate(place[1])
            several = " and ".join(homes[place[1]][:4])
            return Located(problem=(several and f"it names no namespace, and {several} have what it names") or None)

        located = await request.each(wanted, locate)
        groups = defaultdict(list)
        for alert, place in zip(alerts, places, strict=True):
            if not (found := located.get(place)):
                continue
            if found.target:
                groups[Subject(place[0] or "", found.target.kind, found.target.name)].append(alert)
            else:
                told = _without_target(alert, found.problem) if found.problem else alert
                groups[Subject.of(alert, place[0] or self._fallback)].append(told)
        return groups

    async def _store(self, request: _Request, subject: Subject, alerts: list[Alert]) -> str | None:
        register = self._registers.setdefault(subject.namespace, Register(self._cluster, subject.namespace))
        request.registers.add(register)
        try:
            await register.catch_up(request.asked_at)
            async with self._locks.setdefault((subject.namespace, subject.stem), asyncio.Lock()):
                return await self._join_or_open(register, subject, alerts)
        except ApiError as error:
            if not (error.denied or error.status == 404) or subject.namespace == self._fallback:
                raise
            # Its namespace does not exist, is being deleted, or is closed to us.
            problem = f"namespace {subject.namespace} took no Incident, with {error.status}: {error}"
        apart = (self._store(request, Subject.of(it, self._fallback), [_without_target(it, problem)]) for it in alerts)
        return next(filter(None, [await each for each in apart]), None)

    @tenacity.retry(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, ApiError) and error.conflict),
        wait=tenacity.wait_random(0, 0.1),
        stop=tenacity.stop_after_attempt(20),
        reraise=True,
    )
    async def _join_or_open(self, register: Register, subject: Subject, alerts: list[Alert]) -> str | None:
        own = register.of(subject)
        incident = max(filter(findings.is_open, own), key=_leads, default=None)
        name = incident["metadata"]["name"] if incident else register.next_name(subject)
        try:
            if incident:
                register.enter(await self._join(incident, alerts))
            elif news := _news(alerts, own):
                register.enter(await self._cluster.create("Incident", subject.namespace, _opened(name, subject, news)))
            else:
                return None
        except ApiError as error:
            if not (error.conflict or (incident and error.status == 404)):
                raise
            await register.read_again(subject, name)
            raise ApiError(409, str(error)) from error
        return f"{subject.namespace}/{name}"

    async def _join(self, incident: Json, alerts: list[Alert]) -> Json:
        if not (patch := findings.merged(incident, alerts)):
            return incident
        patch["metadata"]["resourceVersion"] = incident["metadata"]["resourceVersion"]
        if annotations.FROM_ALERT in incident["metadata"].get("labels", {}):
            patch["spec"]["severity"] = _severity(alerts, incident["spec"].get("severity"))
        return await self._cluster.merge(incident, patch)


def _is_no_trouble(alert: Alert) -> bool:
    """Some alerts fire all the time, to show that alerting works or to silence others."""
    is_routine = alert.labels.get("severity") == "none" or alert.name in _ALWAYS_FIRING
    return is_routine and alert.status == "firing"


def _without_target(alert: Alert, problem: str) -> Alert:
    structlog.get_logger().warning("an alert has no target", alert=alert.name, problem=problem)
    return alert.with_remark(f"It has no target: {problem}")


def _news(alerts: list[Alert], closed: list[Json]) -> list[Alert]:
    now, firing = datetime.now(UTC), (alert for alert in alerts if alert.status == "firing")
    return [alert for alert in firing if not any(findings.is_echo(alert, each, now) for each in closed)]


def _leads(incident: Json) -> tuple[bool, str]:
    return not incident.get("status", {}).get("attachedTo"), incident["metadata"]["creationTimestamp"]


def _severity(alerts: list[Alert], so_far: str | None) -> str | None:
    told = [so_far, *(alert.severity for alert in alerts if alert.status == "firing")]
    return "critical" if "critical" in told else next(filter(None, told), None)


def _opened(name: str, subject: Subject, alerts: list[Alert]) -> Json:
    parts = findings.merged({"metadata": {}, "spec": {}}, alerts)
    assert parts
    target = {"target": {"kind": subject.kind, "name": subject.name}} if subject.kind else {}
    return {
        "metadata": {"name": name, "labels": {annotations.FROM_ALERT: subject.label}, **parts["metadata"]},
        "spec": {"summary": alerts[0].summary, "severity": _severity(alerts, None), **target, **parts["spec"]},
    }
