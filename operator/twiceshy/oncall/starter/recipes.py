"""Make signals of a workload's metrics."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from twiceshy.api.signals import Bounds, Signal
from twiceshy.oncall.starter import metric_names
from twiceshy.oncall.starter.metric_names import Metric, quoted, selector_of

_HTTP_STATUS = r"[1-5](\d\d|xx|XX)"
_GRPC_FAULT = "(?i)(unknown|deadline_?exceeded|internal|unavailable|data_?loss|2|4|13|14|15)"
_GRPC_STATUS = rf"{_GRPC_FAULT}|ok|\d\d?"
_BAD_OUTCOME = "(?i)(.*error|fail.*)"
# Probes and scrapes go on succeeding while users' requests fail, and would hide them or stand in for no traffic.
_PROBES = (
    "/(actuator(/.*)?|q/(health.*|metrics)|metrics|prometheus|health(z|check|/.*)?|(ready|live)z?|(readi|live)ness)"
)
_PER_KIND = 2
# By the word in a metric's name: the unit, and how many make a second.
_UNITS = {
    "nanoseconds|ns": ("nanoseconds", 10**9),
    "microseconds|us": ("microseconds", 10**6),
    # OpenTelemetry's older conventions measure in milliseconds, and may be stored without the unit.
    "milliseconds|ms|millis|(?:http|rpc)_server_duration(?!_seconds)": ("milliseconds", 1000),
}


@dataclass(frozen=True)
class Candidate:
    signal: Signal
    about: str
    # What it reads now.
    reading: str = ""
    has_data: bool = False
    is_breached: bool = False


def candidates(metrics: list[Metric], matchers: str, window: int) -> list[Candidate]:
    usable = sorted(
        (each for each in metrics if not metric_names.is_inside(each.name)), key=lambda it: metric_names.rank(it.name)
    )
    finished = [each for each in usable if not metric_names.is_under_way(each.name)]
    queries = _Queries(matchers, window)
    # A worker's HTTP server may see only probes. It is taken if nothing else is there, as users may be yet to come.
    served = [each for each in finished if not metric_names.is_outgoing(each.name)]
    busy = [each for each in served if not _sees_only_probes(each)]
    working = busy if any(_error_rates(busy, queries)) else served
    return [
        *(_first_few(_error_rates(working, queries)) or _outgoing_errors(finished, queries)),
        *itertools.islice(_latencies(working, queries), 1),
        *_first_few(_levels(usable, queries)),
    ]


def _first_few(found: Iterator[Candidate]) -> list[Candidate]:
    return list(itertools.islice(found, _PER_KIND))


def _route_label(metric: Metric) -> str | None:
    return metric.label(metric_names.ROUTE_LABELS, "/.*")


def _sees_only_probes(metric: Metric) -> bool:
    route = _route_label(metric)
    return route is not None and all(re.fullmatch(_PROBES, each.get(route, "")) for each in metric.labels)


@dataclass(frozen=True)
class _Queries:
    matchers: str
    window: int

    def rate(self, metric: Metric, *more: str) -> str:
        route = _route_label(metric)
        no_probes = [f'{quoted(route)}!~"{_PROBES}"'] if route else []
        return f"rate({selector_of(metric.name, ','.join([self.matchers, *no_probes, *more]))}[{self.window}s])"

    def per_second(self, metric: Metric, *more: str) -> str:
        rate = self.rate(metric, *more)
        return f"sum(histogram_count({rate}))" if metric.is_native else f"sum({rate})"

    def share(self, bad: Metric, every: Metric, *more: str) -> str:
        return f"({self.per_second(bad, *more)} or vector(0))\n/ {self.per_second(every)}"

    def share_with(self, metric: Metric, label: str, values: str) -> str:
        return self.share(metric, metric, f'{quoted(label)}=~"{values}"')


def _signal(name: str, query: str, below: float, about: str) -> Candidate:
    name = re.sub("[_.]", "-", name.lower())[:60].strip("-")
    return Candidate(Signal(name=name, query=query, healthy=Bounds(below=below)), about)


def _error_rate(query: str, about: str) -> Candidate:
    return _signal("error-rate", query, 0.05, about)


def _counters(metrics: list[Metric]) -> list[Metric]:
    return [each for each in metrics if each.is_native or each.words.endswith(("_total", "_count", "_requests"))]


def _labelled(metrics: list[Metric], labels: tuple[str, ...], value: str) -> list[tuple[Metric, str]]:
    """Those that count all outcomes, each with the label that tells them apart."""
    of_all = (each for each in metrics if not metric_names.ERRORS.search(each.words))
    return [(each, label) for each in of_all if (label := each.label(labels, value))]


def _error_rates(metrics: list[Metric], queries: _Queries) -> Iterator[Candidate]:
    counters = _counters(metrics)
    http = _labelled(counters, metric_names.STATUS_LABELS, _HTTP_STATUS)
    grpc = _labelled([each for each in counters if "rpc" in each.words], metric_names.GRPC_LABELS, _GRPC_STATUS)
    # A histogram's count says the same as a counter beside it, so the first is enough.
    for metric, label in http[:1]:
        query = queries.share_with(metric, label, "5..")
        yield _error_rate(query, "The share of requests that are answered with a 5xx")
    for metric, label in grpc[:1]:
        query = queries.share_with(metric, label, _GRPC_FAULT)
        yield _error_rate(query, "The share of gRPC calls that fail on the server's side")
    # Beside a status, an outcome says nothing new, and calls a 404 an error.
    others = [each for each in counters if all(each is not metric for metric, _ in (*http, *grpc))]
    for metric, label in _labelled(others, metric_names.OUTCOME_LABELS, f"{_BAD_OUTCOME}|ok|succe.*")[:1]:
        query = queries.share_with(metric, label, _BAD_OUTCOME)
        yield _error_rate(query, f"The share of {metric.name} whose {label} is a failure")
    for metric in others:
        if metric_names.ERRORS.search(metric.words) and not metric.words.endswith("_seconds_count"):
            yield _counted_errors(metric, others, queries)


def _counted_errors(errors: Metric, counters: list[Metric], queries: _Queries) -> Candidate:
    stem, family = metric_names.ERRORS.sub("", errors.words), errors.words.partition("_")[0]
    work = [
        each for each in counters if metric_names.WORK.search(each.words) and not metric_names.ERRORS.search(each.words)
    ]
    wholes = [each for each in counters if each.words == stem]
    wholes += [each for each in work if each.words.partition("_")[0] == family]
    if wholes:
        return _error_rate(queries.share(errors, wholes[0]), f"{errors.name} as a share of {wholes[0].name}")
    name = errors.words.removesuffix("_total")
    return _signal(name, queries.per_second(errors), 0.1, "Errors a second, as no metric counts all work")


def _outgoing_errors(metrics: list[Metric], queries: _Queries) -> list[Candidate]:
    about = "The share of its own calls to others that fail, as no metric counts what it serves"
    found = _error_rates([each for each in metrics if metric_names.is_outgoing(each.name)], queries)
    shares = (each.signal for each in found if each.signal.name == "error-rate")
    return [_signal("outgoing-error-rate", each.query, 0.05, about) for each in itertools.islice(shares, 1)]


def _latencies(metrics: list[Metric], queries: _Queries) -> Iterator[Candidate]:
    for metric in metrics:
        if (metric.is_native or metric.words.endswith("_bucket")) and metric_names.DURATION.search(metric.words):
            stated = (it for word, it in _UNITS.items() if re.search(f"(^|_)({word})(_|$)", metric.words))
            unit, second = next(stated, ("seconds", 1))
            query = f"histogram_quantile(0.95, sum{'' if metric.is_native else ' by (le) '}({queries.rate(metric)}))"
            yield _signal(f"p95-{unit}", query, second, "The time within which 95% are done")


def _levels(metrics: list[Metric], queries: _Queries) -> Iterator[Candidate]:
    for metric in metrics:
        if metric.is_native or re.search("_(total|g?count|g?sum|bucket|created)$", metric.words):
            continue
        query = f"max({selector_of(metric.name, queries.matchers)})"
        if metric_names.SHARE.search(metric.words):
            yield _signal(metric.name, query, 90 if "percent" in metric.words else 0.9, "How full it is")
        elif metric_names.BACKLOG.search(metric.words):
            yield _signal(metric.name, query, 1000, "Work that waits")
