"""Fill in and inspect PromQL."""

import functools
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import promql_parser

_VARIABLE = re.compile(r"\$(?:\{(namespace|workload|pods)\}|(namespace|workload|pods)\b)")
# A part of a query that is offset this far is a past to compare with, such as yesterday, and needs no waiting for.
_REFERENCE_OFFSET = timedelta(hours=1)


@dataclass(frozen=True)
class Scope:
    namespace: str
    workload: str
    # A regular expression.
    pods: str


def pattern_of(names: list[str]) -> str:
    """Matches only these names. `[.]` needs no backslash, so it means the same inside any kind of quotes."""
    # An empty pattern would match every series that has no pod label.
    return "|".join(sorted(name.replace(".", "[.]") for name in names)) or "NO_PODS"


def fill(query: str, scope: Scope) -> str:
    return _VARIABLE.sub(lambda match: str(getattr(scope, match[1] or match[2])), query)


@dataclass(frozen=True)
class Shape:
    metrics: list[str]
    # How far back in time a reading looks.
    lookback: timedelta
    error: str | None = None


@functools.lru_cache(1024)
def inspect(query: str) -> Shape:
    metrics: set[str] = set()
    reaches = [timedelta(0)]
    longest = timedelta(0)

    def enter(node: Any) -> None:
        nonlocal longest
        selector = getattr(node, "vector_selector", node)
        if isinstance(selector, promql_parser.VectorSelector) and selector.name:
            metrics.add(selector.name)
        # A range's own selector is visited next, and adds the offset then.
        own = (getattr(node, "range", None), getattr(node, "offset", None))
        reaches.append(sum((span for span in own if span), reaches[-1]))
        if (getattr(selector, "offset", None) or timedelta(0)) < _REFERENCE_OFFSET:
            longest = max(longest, reaches[-1])

    def leave(_node: Any) -> None:
        reaches.pop()

    try:
        promql_parser.walk(promql_parser.parse(fill(query, Scope("x", "x", "x"))), enter, leave)
    except ValueError as error:
        return Shape([], timedelta(0), str(error))
    return Shape(sorted(metrics), longest)
