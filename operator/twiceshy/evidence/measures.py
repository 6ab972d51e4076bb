"""Load, CPU use, throttling and memory use, from Prometheus where it has them. No policy needs to name them."""

import itertools
import math
from collections.abc import Iterator
from datetime import datetime
from statistics import median
from typing import NamedTuple

from twiceshy.api.evidence import Measure, MeasureName
from twiceshy.api.quantities import parse_quantity
from twiceshy.api.signals import Signal
from twiceshy.clients.prometheus.queries import inspect, load_query
from twiceshy.clients.prometheus.reader import Prometheus, QueryError
from twiceshy.diagnose.logs.symptoms import is_a_backlog
from twiceshy.evidence.series import read_past
from twiceshy.evidence.sharing import together
from twiceshy.state.live import Live

_CONTAINERS = 3


class Series(NamedTuple):
    name: MeasureName
    container: str | None
    # By Unix time.
    points: dict[float, float]

    def measure(self, onset: datetime | None) -> Measure:
        earlier = [value for at, value in self.points.items() if onset and at <= onset.timestamp()]
        before = round(median(earlier), 4) if earlier else None
        return Measure(
            name=self.name, container=self.container, now=round(self.points[max(self.points)], 4), before=before
        )


def _queries(live: Live, signals: list[Signal]) -> Iterator[tuple[Series, str, Signal | None]]:
    loads = ((Series("Load", None, {}), load, each) for each in signals if (load := load_query(each.query)))
    yield from itertools.islice(loads, 1)
    if any(is_a_backlog(each.name, inspect(each.query).metrics) for each in signals):
        # It tells a consumer that has stopped from one that has too much to do.
        used = 'sum(rate(container_cpu_usage_seconds_total{namespace="$namespace",pod=~"$pods",container!=""}[2m]))'
        yield Series("CPU", None, {}), used, None
    for container in live.template["spec"]["containers"][:_CONTAINERS]:
        name, limits = container["name"], container.get("resources", {}).get("limits", {})
        own = f'{{namespace="$namespace",pod=~"$pods",container="{name}"}}'
        if "cpu" in limits:
            held, every = (f"sum(rate(container_cpu_cfs_{each}periods_total{own}[2m]))" for each in ("throttled_", ""))
            yield Series("Throttling", name, {}), f"{held} / {every}", None
        if limit := int(parse_quantity(limits.get("memory", "0"))):
            yield Series("Memory", name, {}), f"max(container_memory_working_set_bytes{own}) / {limit}", None


async def read_measures(prometheus: Prometheus, live: Live, signals: list[Signal], now: datetime) -> list[Series]:
    async def read(series: Series, query: str, source: Signal | None) -> Series:
        try:
            past = await read_past(prometheus, live, query, now, source)
        except QueryError:
            return series
        # A rate is too low until its series is as old as its range.
        start = min(past, default=0) + inspect(query).lookback.total_seconds()
        whole = {at: max(each) for at, each in past.items() if at >= start and all(map(math.isfinite, each))}
        return series._replace(points=whole)

    found = await together(*(read(*each) for each in _queries(live, signals)))
    # One that ended long ago says nothing of now.
    return [each for each in found if each.points and now.timestamp() - max(each.points) < 120]
