"""Ask Prometheus what a rule's text leaves open, and try the signals that are made of it."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from twiceshy.api.base import Json
from twiceshy.api.signals import Signal
from twiceshy.clients.prometheus.alert_rules import UnusableError, rivals_of, selectors_of, signals_of
from twiceshy.clients.prometheus.firing import Firing
from twiceshy.clients.prometheus.narrowing import ANY_POD, OUTCOME_LABEL, Labels, Matchers, listed, matching
from twiceshy.clients.prometheus.queries import Scope
from twiceshy.clients.prometheus.reader import Prometheus
from twiceshy.diagnose.readings import judge

_MAX_QUERIES = 24
ReadPast = Callable[[str], Awaitable[dict[float, list[float]]]]


@dataclass(frozen=True)
class Found:
    """The labels of the series that a rule reads."""

    by_metric: dict[str, list[Labels]]
    namespace: str
    # The labels that may name a namespace, if the series must be kept to this one. The best comes first.
    namespace_labels: tuple[str, ...] = ()

    def further(self, metric: str, _selector: str, doubtful: Labels) -> Matchers:
        own = self.by_metric.get(metric, [])
        carried = {
            name: value
            for name, value in doubtful.items()
            if self._has(name, value) and (not own or any(name in each for each in own))
        }
        return matching(carried) + (self._at_home(metric, own) if self.namespace_labels else ())

    def _has(self, name: str, value: str) -> bool:
        return any(each.get(name) == value for series in self.by_metric.values() for each in series)

    def _at_home(self, metric: str, own: list[Labels]) -> Matchers:
        """A series that names no namespace is nobody's, and may be read."""
        labels, home = self.namespace_labels, self.namespace
        if label := next((name for name in labels if any(each.get(name) == home for each in own)), None):
            return ((label, "=", home),)
        if own and all(each.keys() & set(labels) for each in own):
            raise UnusableError(f"it names no namespace, and no series of {metric} is in {home}; give it that label")
        named = [name for name in labels if any(name in each for each in own)]
        # Series that are yet to come are taken to be labelled as the rule's others are.
        likely = [] if own else [next((name for name in labels if self._has(name, home)), "namespace")]
        return tuple((name, "=~", f"{home}|") for name in named or likely)


async def read_rule(
    prometheus: Prometheus,
    it: Firing,
    rules: list[Json],
    scope: Scope,
    read_past: ReadPast,
    namespace_labels: tuple[str, ...] = (),
) -> list[Signal]:
    """With `namespace_labels`, they read no other namespace's series. Raises UnusableError or QueryError."""
    found = await _look_at_series(prometheus, selectors_of(it, rules), scope, namespace_labels)
    rivals = _few(sorted(rivals_of(it, rules, found.further)))
    pasts = dict(zip(rivals, await asyncio.gather(*map(read_past, rivals)), strict=True))
    signals = signals_of(it, rules, found.further, pasts)
    answers = await asyncio.gather(*(prometheus.series(each.query, scope) for each in signals))
    if not any(answers):
        raise UnusableError("narrowed to this workload, its expression gives no data")
    for series in answers:
        if stray := _stray_label(it, [each["metric"] for each in series], scope):
            raise UnusableError(f"its expression cannot be narrowed to the alert's label {stray}")
    values = ([float(each["value"][1]) for each in series] for series in answers)
    states = [each.state for each in map(judge, signals, values)]
    return [
        _while_silent(each) if state == "Unknown" and "Unhealthy" in states else each
        for each, state in zip(signals, states, strict=True)
    ]


def _few(queries: list[str]) -> list[str]:
    if queries[_MAX_QUERIES:]:
        raise UnusableError("its expression is too large for a signal")
    return queries


async def _look_at_series(
    prometheus: Prometheus, selectors: dict[str, tuple[str, Labels]], scope: Scope, namespace_labels: tuple[str, ...]
) -> Found:
    # Prometheus 2 refuses names with dots, so they are asked for only where a selector quotes a name.
    has_dots = any(re.search(r'[{,]"|__name__="\w*\.', each) for each in selectors)
    labels = tuple(each for each in namespace_labels if has_dots or "." not in each)
    names = sorted({*labels, *(name for _, doubtful in selectors.values() for name in doubtful)})
    asked = _few(list(selectors)) if names else []
    answers = await asyncio.gather(*(prometheus.series(f"count by ({listed(names)}) ({it})", scope) for it in asked))
    by_metric = defaultdict[str, list[Labels]](list)
    for selector, series in zip(asked, answers, strict=True):
        by_metric[selectors[selector][0]] += [each["metric"] for each in series]
    return Found(dict(by_metric), scope.namespace, labels)


def _stray_label(it: Firing, series: list[Labels], scope: Scope) -> str | None:
    """One by which the series are not all this alert's."""
    certain = it.certain
    for name in sorted({*certain, *it.set_by_rule}):
        values, wanted = {each[name] for each in series if name in each}, certain.get(name)
        if wanted == ANY_POD:
            is_stray = not all(re.fullmatch(scope.pods, each) for each in values)
        else:
            is_stray = bool(values - {wanted}) if wanted else len(values) > 1
        if is_stray and not OUTCOME_LABEL.search(name):
            return name
    return None


def _while_silent(signal: Signal) -> Signal:
    """An arm of the rule that has nothing to say in the trouble must not keep its fix from being verified."""
    return signal.model_copy(update={"query": f"({signal.query}) > -Inf", "no_data": "Healthy", "note": None})
