"""One comparison of a rule, as a query with a healthy range, and what it measures."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Any

import promql_parser as promql

from twiceshy.api.signals import Bounds
from twiceshy.clients.prometheus import queries, syntax
from twiceshy.clients.prometheus.arms import Term, is_comparison
from twiceshy.clients.prometheus.narrowing import OUTCOME_LABEL, Writer, matchers_of, unwrapped

_TURNED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}
_NEGATED = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "==": "!=", "!=": "=="}
_WINDOW = re.compile(r"\d+[smhdw]")
# By convention a recorded series ends in its window, as job:errors:rate5m does.
_RECORDED_WINDOW = re.compile(r".*:.*?(\d{1,4}[smhdw])")
_FAILURES = re.compile(
    r"err(or|s?(_|$))|fail|exception|5xx|timeout|timed_out|drop(ped|s)|reject|denied|refus|throttl"
    r"|retr(y|ie[sd])|restart|panic|abort|unavailable|slow",
    re.IGNORECASE,
)
_GOOD_OUTCOME = re.compile(r"(^|[(|])(\[?[123]|0$|ok\b|succe)", re.IGNORECASE)
_BAD_OUTCOME = re.compile(r"[45]|internal|unknown|deadline", re.IGNORECASE)
_KIND_LABEL = re.compile(r"(^|[_.])(type|kind|level|reason|state|class|event)$")
_DURATION = re.compile(r"latenc|duration|response_time")
_TRAFFIC = re.compile(r"request|calls?(_|$)|qps|rps|traffic|throughput|handled|processed|_count$")
_WAITING = re.compile(r"flight|progress|pending|queue|active|wait|backlog|lag")
_PRESENCE = re.compile(r"^up$|_info$|replicas")
_AGE = re.compile(r"start_time|uptime|_created$")


@dataclass(frozen=True)
class Measure:
    """What an expression measures, going by its form and by the names that are usual for metrics and outcomes."""

    text: str

    @cached_property
    def _nodes(self) -> list[Any]:
        return list(syntax.nodes(syntax.parse_exactly(self.text)))

    @property
    def _selectors(self) -> list[Any]:
        return [each for each in self._nodes if isinstance(each, promql.VectorSelector)]

    def _calls(self, *names: str) -> bool:
        return any(isinstance(each, promql.Call) and each.func.name in names for each in self._nodes)

    @cached_property
    def metrics(self) -> set[str]:
        return set(map(_metric, self._selectors))

    @cached_property
    def lookback(self) -> timedelta:
        named = (found[1] for each in self.metrics if (found := _RECORDED_WINDOW.fullmatch(each)))
        return queries.inspect(self.text).lookback + timedelta(seconds=max(map(syntax.seconds, named), default=0))

    @cached_property
    def divisors(self) -> set[str]:
        """The metrics by which it divides another."""
        divisions = (each for each in self._nodes if isinstance(each, promql.BinaryExpr) and str(each.op) == "/")
        return {_metric(each) for it in divisions if any(syntax.selectors(it.lhs)) for each in syntax.selectors(it.rhs)}

    @property
    def is_share(self) -> bool:
        return bool(self.divisors)

    @property
    def is_duration(self) -> bool:
        timed = (each for each in self.metrics if _DURATION.search(each) and not each.endswith(("_count", "_total")))
        return self._calls("histogram_quantile") or (any(timed) and not self._calls("histogram_count"))

    @property
    def is_count(self) -> bool:
        """It grows with the traffic, which a share or a duration does not."""
        return self._calls("rate", "irate", "increase") and not self.is_share and not self.is_duration

    @property
    def is_of_failures(self) -> bool:
        """A sum of failures and successes is not."""
        marked = [
            bool(_FAILURES.search(_metric(it))) or any(_selects_failures(*each) for each in matchers_of(it))
            for it in self._selectors
        ]
        is_a_sum = any(isinstance(each, promql.BinaryExpr) and str(each.op) == "+" for each in self._nodes)
        return any(marked) and (all(marked) or self.is_share or not is_a_sum)

    @property
    def is_amount(self) -> bool:
        return not (self.is_share or self.is_duration or self.is_of_failures)

    @property
    def is_traffic(self) -> bool:
        named = (_TRAFFIC.search(each) and not _WAITING.search(each) for each in self.metrics)
        return self.is_amount and bool(self.metrics) and all(named)

    @property
    def is_presence(self) -> bool:
        return self.is_amount and bool(self.metrics) and all(map(_PRESENCE.search, self.metrics))

    @property
    def is_age(self) -> bool:
        return all(map(_AGE.search, self.metrics)) and not self._calls("changes", "resets")


def _metric(selector: Any) -> str:
    return (syntax.metric_of(selector) or "").replace(".", "_")


def _selects_failures(label: str, sign: str, value: str) -> bool:
    is_outcome, is_good = OUTCOME_LABEL.search(label), _GOOD_OUTCOME.search(value)
    if sign.startswith("!"):
        return bool((is_outcome and is_good) or (_FAILURES.search(label) and value.lower() in ("", "none")))
    if is_outcome:
        return not is_good and bool(_BAD_OUTCOME.search(value) or _FAILURES.search(value))
    return (label, value) == ("success", "false") or bool(_KIND_LABEL.search(label) and _FAILURES.search(value))


@dataclass(frozen=True)
class Threshold:
    term: Term
    query: str
    healthy: Bounds
    measure: Measure
    # True if it holds while there is enough of something, or too much.
    is_high: bool
    # If the measure counts failures, this one counts every outcome.
    whole: Measure | None = None

    @property
    def is_equality(self) -> bool:
        return str(self.term.node.op) in ("==", "!=")

    @property
    def shape(self) -> str:
        """The same for those that differ only in their windows and their limits."""
        return _WINDOW.sub("", self.query)

    @property
    def kind(self) -> tuple[str, bool]:
        return self.shape, self.healthy.below is None

    @property
    def leeway(self) -> float:
        """The lower, the sooner it is breached."""
        return self.healthy.below or -(self.healthy.above or 0)

    def filtered(self, *, healthy: bool) -> str:
        """A query that gives only the healthy series, or only the others."""
        bounds = self.healthy
        sign, limit = (">", bounds.above) if bounds.below is None else ("<", bounds.below)
        sign += "=" * bool(bounds.inclusive)
        return f"({self.query}) {sign if healthy else _NEGATED[sign]} {limit:.10g}"


def threshold_of(term: Term, writer: Writer) -> Threshold | None:
    """None if it compares nothing, or has no data while it does not hold."""
    node, given = term.node, term.given
    if not is_comparison(node):
        return None
    operator = written = _NEGATED[str(node.op)] if term.is_negated else str(node.op)
    subject, limit = node.lhs, _constant(node.rhs)
    if limit is None and (turned := _constant(node.lhs)) is not None:
        operator, subject, limit = _TURNED[operator], node.rhs, turned
    if _is_silent_when_healthy(subject):
        return None
    measure = Measure(query := writer.write(unwrapped(subject), given))
    if operator in ("==", "!="):
        query, is_high = writer.binary(node, written, given, as_bool=True), (operator, limit) in (("!=", 0), ("==", 1))
        return Threshold(term, query, Bounds(below=1), measure, is_high)
    whole = None
    if limit is None:
        other = Measure(writer.write(node.rhs, given))
        # `errors > 0.05 * requests` is a share too.
        if operator.startswith(">") and measure.is_count and other.is_count:
            query, whole = f"{query} or 0 * ({other.text})", other
        query = writer.binary(node, "-", given) if node.modifier else f"({query}) - ({other.text})"
        measure = Measure(f"({measure.text}) / ({other.text})")
    inclusive = "=" not in operator or None
    if operator.startswith("<"):
        return Threshold(term, query, Bounds(above=limit or 0, inclusive=inclusive), measure, is_high=False)
    # Requests that went well show that the count of failures is 0, and not missing.
    of_all = replace(writer, every_outcome=True).write(unwrapped(subject), given)
    if limit is not None and of_all != query and " or 0 * " not in query:
        query, whole = f"{query} or 0 * ({of_all})", Measure(of_all)
    return Threshold(term, query, Bounds(below=limit or 0, inclusive=inclusive), measure, is_high=True, whole=whole)


def _constant(node: Any) -> float | None:
    try:
        return float(f"{syntax.value_of(node):.10g}")
    except (ValueError, KeyError, ArithmeticError):
        return None


def _is_silent_when_healthy(node: Any) -> bool:
    node = unwrapped(node)
    if isinstance(node, promql.Call):
        return bool(node.func.name.startswith("absent"))
    if isinstance(node, promql.BinaryExpr):
        first = node.lhs if _constant(node.lhs) is None else node.rhs
        return is_comparison(node) or (str(node.op) != "or" and _is_silent_when_healthy(first))
    return isinstance(node, promql.AggregateExpr) and _is_silent_when_healthy(node.expr)
