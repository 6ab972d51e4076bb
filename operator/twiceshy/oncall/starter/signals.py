"""Find signals among the metrics that Prometheus really has for a workload."""

import asyncio
import itertools
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from twiceshy.decide.readings import figure, judge
from twiceshy.model.base import Json
from twiceshy.model.signals import Bounds, Signal
from twiceshy.prometheus.queries import Scope
from twiceshy.prometheus.reader import Prometheus

_HERE = Path(__file__).parent
# A wheel carries signals/ inside the package; a checkout has it at its root.
_READY_SETS = _HERE / "ready" if (_HERE / "ready").is_dir() else _HERE.parents[3] / "signals"

# As the usual scrape configurations name a pod. The first with any metric of the app's own is taken.
_SELECTORS = (
    'namespace="$namespace",pod=~"$pods"',
    'kubernetes_namespace="$namespace",kubernetes_pod_name=~"$pods"',
    'k8s_namespace_name="$namespace",k8s_pod_name=~"$pods"',
    'namespace="$namespace",app="$workload"',
    'namespace="$namespace",service="$workload"',
    'namespace="$namespace",job="$workload"',
)
_STATUS_LABELS = (
    *("code", "status", "status_code", "statusCode", "response_code"),
    *("http_code", "http_status", "http_status_code", "http_response_status_code"),
)
_OUTCOME_LABELS = ("result", "outcome", "status")
_BAD_OUTCOME = "(?i)(.*error|fail.*)"
_NOT_THE_APPS = re.compile(
    r"(kube|kubelet|container|prober|scrape|go|process|python|promhttp|jvm|nodejs|istio|envoy|ALERTS)(_|$)|.*:|up$"
)
_COUNTER = re.compile(r".*_(total|count)")
_ERRORS = re.compile(r"_?(errors?|fail(?:ed|ures?)|exceptions?)(?=_)")
_WORK = re.compile(r"request|response|call|processed|handled|job|message|order|task")
_LATENCY = re.compile(r"(.*(?:duration|latency|response_time).*)_bucket")
_SHARE = re.compile(r".*(utili[sz]ation|saturation|usage_ratio).*")
_BACKLOG = re.compile(r".*(backlog|_lag\b|_lag_|queue_(length|depth|size)|pending_(jobs|messages|tasks)).*")
_PER_KIND = 2
_USUAL_WINDOW = 120


@dataclass(frozen=True)
class Candidate:
    signal: Signal
    about: str
    # What it reads now.
    reading: str = ""
    has_data: bool = False


@dataclass(frozen=True)
class Survey:
    candidates: list[Candidate]
    # The app's own metrics of which no signal was made.
    unused: list[str]
    # The range that suits its scrapes, in seconds. None until there have been two.
    measured_window: int | None = None

    @property
    def window(self) -> int:
        return self.measured_window or _USUAL_WINDOW

    @property
    def is_complete(self) -> bool:
        """Whether more scrapes would add nothing."""
        return bool(self.measured_window) and all(each.has_data for each in self.candidates)


async def survey(prometheus: Prometheus, scope: Scope) -> Survey:
    """Raises QueryError."""
    selector, metrics = await _own_metrics(prometheus, scope)
    window = await _window(prometheus, scope, selector) if metrics else None
    own = [
        each
        for recipe in (_error_rates, _latencies, _levels)
        for each in itertools.islice(recipe(metrics, selector, f"[{window or _USUAL_WINDOW}s]"), _PER_KIND)
    ]
    tried = await asyncio.gather(*(_read(prometheus, scope, each) for each in (*own, *_ready_sets())))
    found = _named_apart([*tried[: len(own)], *(each for each in tried[len(own) :] if each.has_data)])
    used = {word for each in found for word in re.findall(r"\w+", each.signal.query)}
    return Survey(found, sorted(name for name in metrics if name not in used and not name.endswith("_created")), window)


async def _own_metrics(prometheus: Prometheus, scope: Scope) -> tuple[str, dict[str, list[Json]]]:
    """The selector that finds them, and each one's sets of status labels."""
    labels = ", ".join(dict.fromkeys(_STATUS_LABELS + _OUTCOME_LABELS))
    for selector in _SELECTORS:
        metrics = defaultdict(list)
        query = f"count by (__name__, grpc_code, {labels}) ({{{selector}}})"
        for series in await prometheus.series(query, scope):
            name = series["metric"].get("__name__", "")
            if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not _NOT_THE_APPS.match(name):
                metrics[name].append(series["metric"])
        if metrics:
            return selector, dict(sorted(metrics.items(), key=lambda each: ("client" in each[0], each[0])))
    return _SELECTORS[0], {}


async def _window(prometheus: Prometheus, scope: Scope, selector: str) -> int | None:
    """Four scrapes, so that a rate outlasts a missed one."""
    found = await prometheus.series(f"up{{{selector}}}[5m]", scope)
    gaps = [after[0] - before[0] for each in found for before, after in itertools.pairwise(each["values"])]
    return max(30, 4 * round(statistics.median(gaps))) if gaps else None


def _signal(name: str, query: str, below: float, about: str) -> Candidate:
    name = name.lower().replace("_", "-")[:60].strip("-")
    return Candidate(Signal(name=name, query=query, healthy=Bounds(below=below)), about)


def _error_rates(metrics: dict[str, list[Json]], selector: str, window: str) -> Iterator[Candidate]:
    def share(bad: str, matcher: str, every: str, about: str) -> Candidate:
        failing = f"(sum(rate({bad}{{{selector}{matcher}}}{window})) or vector(0))"
        return _signal("error-rate", f"{failing}\n/ sum(rate({every}{{{selector}}}{window}))", 0.05, about)

    def first_labelled(names: list[str], labels: tuple[str, ...], value: str) -> Iterator[tuple[str, str]]:
        for name, label in itertools.product(names, labels):
            if any(re.fullmatch(value, series.get(label, "")) for series in metrics[name]):
                yield name, label
                return

    counters = [name for name in metrics if _COUNTER.fullmatch(name)]
    work = [name for name in counters if _WORK.search(name) and not _ERRORS.search(name)]
    # A histogram's count says the same as a counter beside it, so the first is enough.
    served_first = sorted(counters, key=lambda each: ("client" in each, not each.endswith("_total")))
    for name, label in first_labelled(served_first, _STATUS_LABELS, r"[1-5](\d\d|xx)"):
        yield share(name, f',{label}=~"5.."', name, "The share of requests that are answered with a 5xx")
    for name, label in first_labelled(counters, _OUTCOME_LABELS, f"{_BAD_OUTCOME}|ok|succe.*"):
        yield share(name, f',{label}=~"{_BAD_OUTCOME}"', name, f"The share of {name} whose {label} is a failure")
    for name in counters:
        if "server" in name and any("grpc_code" in labels for labels in metrics[name]):
            faults = ',grpc_code=~"Unknown|DeadlineExceeded|Internal|Unavailable|DataLoss"'
            yield share(name, faults, name, "The share of gRPC calls that fail on the server's side")
        elif _ERRORS.search(name) and not name.endswith("_seconds_count"):
            stem = _ERRORS.sub("", name)
            akin = [each for each in work if each.partition("_")[0] == name.partition("_")[0]]
            if every := stem if stem in counters else next(iter(akin), None):
                yield share(name, "", every, f"{name} as a share of {every}")
            else:
                query = f"sum(rate({name}{{{selector}}}{window}))"
                yield _signal(name.removesuffix("_total"), query, 0.1, "Errors a second, as no metric counts all work")


def _latencies(metrics: dict[str, list[Json]], selector: str, window: str) -> Iterator[Candidate]:
    for name in itertools.islice(filter(_LATENCY.fullmatch, metrics), 1):
        unit = "milliseconds" if re.search("_(milliseconds|ms)_", name) else "seconds"
        query = f"histogram_quantile(0.95, sum by (le) (rate({name}{{{selector}}}{window})))"
        yield _signal(f"p95-{unit}", query, 1 if unit == "seconds" else 1000, "The time within which 95% are done")


def _levels(metrics: dict[str, list[Json]], selector: str, _window: str) -> Iterator[Candidate]:
    for name in (each for each in metrics if not re.search("_(total|count|sum|bucket|created)$", each)):
        query = f"max({name}{{{selector}}})"
        if _SHARE.fullmatch(name):
            yield _signal(name, query, 90 if "percent" in name else 0.9, "How full it is")
        elif _BACKLOG.fullmatch(name):
            yield _signal(name, query, 1000, "Work that waits")


def _ready_sets() -> Iterator[Candidate]:
    for path in sorted(_READY_SETS.glob("*.yaml")):
        for signal in yaml.safe_load(path.read_text(encoding="utf-8"))["spec"]["signals"]:
            yield Candidate(Signal.model_validate(signal), f"From the ready set {path.stem}")


async def _read(prometheus: Prometheus, scope: Scope, it: Candidate) -> Candidate:
    values = await prometheus.values(it.signal.query, scope)
    if not values:
        return replace(it, reading="It has no data yet; `twiceshy doctor` tries it again")
    if not all(map(math.isfinite, values)):
        return replace(
            it, reading="It is NaN now, as with no traffic. While it is, no fix can be verified", has_data=True
        )
    breached = ", which is a breach" if judge(it.signal, values).state == "Unhealthy" else ""
    return replace(it, reading=f"Now {figure(max(values))}{breached}", has_data=True)


def _named_apart(candidates: list[Candidate]) -> list[Candidate]:
    names = [each.signal.name for each in candidates]
    for place, each in enumerate(candidates):
        if earlier := names[:place].count(names[place]):
            each.signal.name = f"{names[place]}-{earlier + 1}"
    return candidates
