"""The alerts that are pending or firing for a workload, from Prometheus's series ALERTS.

One reading of it serves every workload, and each alert's workload is found as a webhook's is.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime, timedelta

from twiceshy import clock
from twiceshy.api.base import Json
from twiceshy.api.signals import Reading, alert_name, alert_reading, tells_of_trouble
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.prometheus.reader import BadQueryError, Prometheus, QueryError
from twiceshy.clock import monotonic
from twiceshy.diagnose.logs.novelty import Span
from twiceshy.evidence.healthy_time import BEFORE_AN_ALERT
from twiceshy.intake.labels import AlertLabels, Reference
from twiceshy.intake.locating import Locator, namespaces_with
from twiceshy.intake.progress import Try
from twiceshy.machine.noise import Gaps
from twiceshy.state.live import Live

_LONGEST_KEPT = timedelta(seconds=5)
_PLACES_KEPT_SECONDS = 60
_PER_NAMESPACE = 1000
_PER_WORKLOAD = 16
_PAST_POINTS = 120
PAST_STEP = timedelta(seconds=30)

_Named = tuple[str | None, tuple[Reference, ...]]
# By the namespace that they name, and then by all that they name.
_Sorted = dict[str | None, dict[_Named, list[Json]]]
_Read = Callable[[], Coroutine[None, None, _Sorted]]


class ActiveAlerts:
    def __init__(self, cluster: Cluster, prometheus: Prometheus, labels: AlertLabels, served: tuple[str, ...]) -> None:
        self._cluster, self._prometheus, self._labels, self._served = cluster, prometheus, labels, served
        self._latest: dict[_Read, tuple[float, asyncio.Task[_Sorted]]] = {}
        self._places: dict[_Named, tuple[str, str, str] | None] = {}
        self._places_since = 0.0

    async def on(self, live: Live, interval: timedelta) -> list[Reading]:
        """One reading for each name. Raises QueryError."""
        if not self._prometheus.is_configured:
            return []
        own = await self._about(live, await self._shared(self._read, min(interval / 2, _LONGEST_KEPT)))
        # Of several with one name, a firing one counts.
        firing = {alert_name(each["metric"]) for each in own if each["metric"].get("alertstate") == "firing"}
        names = sorted({alert_name(each["metric"]) for each in own})[:_PER_WORKLOAD]
        return [alert_reading(name, is_firing=name in firing) for name in names]

    async def past_of(self, live: Live, alert: Reading, end: datetime, interval: timedelta) -> Gaps:
        """Gives the alert's past as a series that is 1 while it was active. Raises QueryError."""
        step = max(1, round(interval.total_seconds()))
        times = range(int(end.timestamp()) - step * _PAST_POINTS, int(end.timestamp()) + 1, step)
        start, end = (datetime.fromtimestamp(each, UTC) for each in (times[0], times[-1]))
        found = await self._prometheus.alert_history(alert.name.partition(" ")[2], start, end, step)
        active = {round(at) for each in await self._about(live, self._sorted(found)) for at, _ in each["values"]}
        return [(datetime.fromtimestamp(at, UTC), float(at in active)) for at in times]

    async def times_of(self, live: Live) -> list[Span]:
        """When it had any alert in the last hour, as far as Prometheus says."""
        try:
            own = await self._about(live, await self._shared(self._read_past, _LONGEST_KEPT))
        except QueryError:
            return []
        times = {datetime.fromtimestamp(at, UTC) for each in own for at, _ in each["values"]}
        return [(at - BEFORE_AN_ALERT, at + PAST_STEP) for at in sorted(times)]

    async def _shared(self, read: _Read, kept: timedelta) -> _Sorted:
        began, reading = self._latest.get(read, (0, None))
        if not reading or monotonic() - began > kept.total_seconds():
            _, reading = self._latest[read] = monotonic(), asyncio.create_task(read())
        return await asyncio.shield(reading)

    async def _read_past(self) -> _Sorted:
        now, step = clock.now(), round(PAST_STEP.total_seconds())
        return self._sorted(await self._prometheus.alert_history(None, now - PAST_STEP * _PAST_POINTS, now, step))

    async def _read(self) -> _Sorted:
        try:
            return self._sorted(await self._prometheus.alerts())
        except BadQueryError:
            return {}  # a proxy that admits only queries for one namespace

    def _sorted(self, series: list[Json]) -> _Sorted:
        found: _Sorted = defaultdict(lambda: defaultdict(list))
        for each in (each for each in series if tells_of_trouble(each["metric"])):
            namespace, named = self._labels.namespace_of(each["metric"]), self._labels.references(each["metric"])
            if named and len(found[namespace]) < _PER_NAMESPACE:
                found[namespace][namespace, named].append(each)
        return found

    async def _about(self, live: Live, alerts: _Sorted) -> list[Json]:
        if monotonic() - self._places_since > _PLACES_KEPT_SECONDS:
            self._places, self._places_since = {}, monotonic()
        places, candidates = self._places, {**alerts.get(live.namespace, {}), **alerts.get(None, {})}
        unknown, locators = [each for each in candidates if each not in places], dict[str, Locator]()
        for namespace, named in unknown:
            homes = [namespace] if namespace else await namespaces_with(self._cluster, named, self._served)
            target = None
            if len(homes) == 1:
                locator = locators.setdefault(homes[0], Locator(self._cluster, homes[0], Try({}), len(unknown)))
                target = (await locator.locate(named)).target
            places[namespace, named] = (homes[0], target.kind, target.name) if target else None
        own = live.namespace, live.target.kind, live.target.name
        return [each for named, series in candidates.items() if places[named] == own for each in series]
