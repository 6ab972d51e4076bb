"""Fill in and inspect PromQL."""

import functools
import re
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from twiceshy.api.signals import Signal
from twiceshy.clients.prometheus import syntax

_VARIABLE = re.compile(r"\$(?:\{(namespace|workload|pods)\}|(namespace|workload|pods)\b)")
# A part of a query that is offset this far is a past to compare with, such as yesterday, and needs no waiting for.
_REFERENCE_OFFSET = timedelta(hours=1)
# What VictoriaMetrics takes for a range that is left out, and for each step of one such as [3i].
_IMPLIED_RANGE = timedelta(minutes=5)
_RATE = re.compile(r"""\b(?:i?rate|increase)\(\s*([\w:]+)\s*(\{(?:[^"{}]|"[^"]*")*\})?\s*\[(\w+)\]\s*\)""")
_NO_REQUESTS = re.compile(r"cpu|period|byte|seconds_total|gc_")
_LONGEST = timedelta(days=365)
_STATED_SPAN = re.compile(
    rf"(?P<offset>\boffset\s{{1,100}})?(?P<duration>{syntax.DURATION.pattern})|\b(?P<steps>\d{{1,6}})i\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Scope:
    namespace: str
    workload: str
    # A regular expression.
    pods: str
    # True if a query must keep to the namespace, whatever the operator's settings.
    is_confined: bool = False

    def for_signal(self, signal: Signal) -> "Scope":
        return replace(self, is_confined=bool(signal.confined))


def pattern_of(names: list[str]) -> str:
    """Matches only these names. `[.]` needs no backslash, so it means the same inside any kind of quotes."""
    # An empty pattern would match every series that has no pod label.
    return "|".join(sorted(name.replace(".", "[.]") for name in names)) or "NO_PODS"


def fill(query: str, scope: Scope) -> str:
    return _VARIABLE.sub(lambda match: str(getattr(scope, match[1] or match[2])), query)


def load_query(query: str) -> str | None:
    """The requests a second, if this is a share of requests or a percentile of their times."""
    rates = _RATE.findall(query)
    if not rates or _NO_REQUESTS.search((last := rates[-1])[0]):
        return None
    metric, matchers, window = last
    if metric.endswith("_bucket") and not re.search(r"\ble\s*=", matchers):
        return f"sum(rate({metric.removesuffix('_bucket')}_count{matchers}[{window}]))"
    return f"sum(rate({metric}{matchers}[{window}]))" if rates[1:] and "/" in syntax.bare(query) else None


@dataclass(frozen=True)
class Shape:
    metrics: list[str]
    # How far back in time a reading looks.
    lookback: timedelta
    # Why the query could not be parsed, in which case `lookback` is a guess on the long side.
    unparsed: str | None = None


@functools.lru_cache(1024)
def inspect(query: str) -> Shape:
    query = fill(query, Scope("x", "x", "x"))
    try:
        tree = syntax.parse(query)
        metrics = {name for name in map(syntax.metric_of, syntax.selectors(tree)) if name}
        return Shape(sorted(metrics), _lookback(tree))
    except (ValueError, OverflowError) as error:
        return Shape([], _lookback_at_most(query), str(error))


def _lookback(tree: Any) -> timedelta:
    longest, waiting = timedelta(0), [(tree, timedelta(0))]
    while waiting:
        node, reach = waiting.pop()
        offset = getattr(node, "offset", None) or timedelta(0)
        if offset < _REFERENCE_OFFSET:
            reach += offset + getattr(node, "range", timedelta(0))
            below = syntax.children(node)
            waiting += [(each, reach) for each in below]
            longest = longest if below else max(longest, reach)
    return min(longest, _LONGEST)


def _lookback_at_most(query: str) -> timedelta:
    """Adds up the query's durations, as if each were nested in the one before."""
    total = 0.0
    for span in _STATED_SPAN.finditer(syntax.bare(query)):
        steps, duration = span["steps"], span["duration"]
        length = int(steps) * _IMPLIED_RANGE.total_seconds() if steps else syntax.seconds(duration.lower())
        if not span["offset"] or length < _REFERENCE_OFFSET.total_seconds():
            total += length
    return max(_IMPLIED_RANGE, timedelta(seconds=min(total, _LONGEST.total_seconds())))
