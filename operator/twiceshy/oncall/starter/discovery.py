"""Find out which metrics Prometheus has of a workload's pods."""

import asyncio
import contextlib
import itertools
import statistics
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from twiceshy.api.base import Json
from twiceshy.clients.prometheus.queries import Scope
from twiceshy.clients.prometheus.reader import BadQueryError, Prometheus
from twiceshy.oncall.starter import metric_names
from twiceshy.oncall.starter.metric_names import Metric, quoted, selector_of

# Scrape configurations and OpenTelemetry name a pod in these ways. The first that finds the app's metrics is taken.
_MATCHERS = (
    'namespace="$namespace",pod=~"$pods"',
    'kubernetes_namespace="$namespace",kubernetes_pod_name=~"$pods"',
    'k8s_namespace_name="$namespace",k8s_pod_name=~"$pods"',
    '"k8s.namespace.name"="$namespace","k8s.pod.name"=~"$pods"',
    'namespace="$namespace",app="$workload"',
    'namespace="$namespace",service="$workload"',
    'namespace="$namespace",job="$workload"',
    'job="$namespace/$workload"',
)
_PLAIN_LABELS = tuple(dict.fromkeys(map(metric_names.plain, metric_names.LABELS)))
_NAMES_A_QUERY = 32
_MAX_NAMES = 512
_NAME_LABEL = "twiceshy_metric"


@dataclass(frozen=True)
class Found:
    # Those that select the workload's series.
    matchers: str
    metrics: list[Metric]


async def own_metrics(prometheus: Prometheus, scope: Scope) -> Found:
    """Raises QueryError."""
    try:
        return await _first_found(prometheus, scope, None)
    except BadQueryError:
        # Google's service wants a metric's name in every selector.
        of_use = (
            name
            for name in await prometheus.metric_names()
            if metric_names.is_own(name) and metric_names.may_be_of_use(name)
        )
        return await _first_found(prometheus, scope, sorted(of_use, key=metric_names.rank)[:_MAX_NAMES])


async def window(prometheus: Prometheus, scope: Scope, found: Found) -> int | None:
    """Four scrapes, so that a rate outlasts a missed one. Metrics that are pushed have no `up`."""
    smallest = min(found.metrics, key=lambda each: each.size)
    for name in ("up", smallest.name):
        series = await prometheus.series(f"{selector_of(name, found.matchers)}[5m]", scope)
        samples = (each.get("values") or each["histograms"] for each in series)
        if gaps := [after[0] - before[0] for each in samples for before, after in itertools.pairwise(each)]:
            return max(30, 4 * round(statistics.median(gaps)))
    return None


async def _first_found(prometheus: Prometheus, scope: Scope, among: list[str] | None) -> Found:
    for matchers in _MATCHERS:
        try:
            metrics = await _metrics(prometheus, scope, matchers, among, _PLAIN_LABELS)
        except BadQueryError:
            if matchers.startswith('"'):
                continue  # Prometheus 2 knows no quoted names
            raise
        if any("." in each.name for each in metrics):
            with contextlib.suppress(BadQueryError):
                metrics = await _metrics(prometheus, scope, matchers, among, {*_PLAIN_LABELS, *metric_names.LABELS})
        if metrics:
            native = await _native_histograms(prometheus, scope, matchers, metrics)
            return Found(matchers, [replace(each, is_native=each.name in native) for each in metrics])
    return Found(_MATCHERS[0], [])


async def _metrics(
    prometheus: Prometheus, scope: Scope, matchers: str, among: list[str] | None, labels: Collection[str]
) -> list[Metric]:
    by = ", ".join(sorted(map(quoted, labels)))
    if among is None:
        found = await prometheus.series(f"count by (__name__, {by}) ({{{matchers}}})", scope)
    else:
        counts = {name: f"count by ({by}) ({selector_of(name, matchers)})" for name in among}
        found = await _for_each_name(prometheus, scope, counts)
    grouped = defaultdict(list)
    for series in found:
        grouped[series["metric"].get(_NAME_LABEL) or series["metric"].get("__name__", "")].append(series)
    return [
        Metric(name, [each["metric"] for each in series], sum(float(each["value"][1]) for each in series))
        for name, series in sorted(grouped.items())
        if metric_names.is_own(name)
    ]


async def _native_histograms(prometheus: Prometheus, scope: Scope, matchers: str, metrics: list[Metric]) -> set[str]:
    """By name and labels they look like gauges."""
    likely = [
        each.name
        for each in metrics
        if metric_names.may_be_of_use(each.name) and not metric_names.has_type_suffix(each.name)
    ]
    counts = {name: f"count(histogram_count({selector_of(name, matchers)}))" for name in likely[:_MAX_NAMES]}
    try:
        return {each["metric"][_NAME_LABEL] for each in await _for_each_name(prometheus, scope, counts)}
    except BadQueryError:
        return set()  # a server without the function has none


async def _for_each_name(prometheus: Prometheus, scope: Scope, queries: dict[str, str]) -> list[Json]:
    """The series of every query, labelled with its key."""
    parts = [f'label_replace({query}, "{_NAME_LABEL}", "{name}", "", "")' for name, query in queries.items()]
    joined = (" or ".join(parts[at : at + _NAMES_A_QUERY]) for at in range(0, len(parts), _NAMES_A_QUERY))
    answers = await asyncio.gather(*(prometheus.series(query, scope) for query in joined))
    return [series for answer in answers for series in answer]
