"""Turn the rule of an alert that fires into signals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import promql_parser as promql

from twiceshy.model.base import Json, format_duration
from twiceshy.model.signals import Bounds, Signal
from twiceshy.prometheus import queries, syntax
from twiceshy.prometheus.narrowing import ANY_POD, Labels, Writer, unwrapped

_LONGEST_WINDOW = timedelta(minutes=30)
_MAX_SIGNALS = 4
_LONGEST_QUERY = 4096
_TURNED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}
_POD_LABELS = ("pod", "exported_pod", "pod_name", "kubernetes_pod_name", "k8s_pod_name", "k8s.pod.name")
# A fix replaces pods, and with them these.
_PASSING = re.compile(
    r"(exported_)?(instance|uid|id|node|image|pod_ip|(.*[_.])?(version|revision|template_hash|revision_hash|instance_id))"
    r"|container_id|k8s[_.]pod[_.]uid|k8s[_.]node[_.]name|helm_sh_chart"
)


class UnusableError(Exception):
    """The message says why the rule can prove no fix."""


@dataclass(frozen=True)
class Firing:
    """An alert as Prometheus has it."""

    rule: Json
    labels: Labels


@dataclass(frozen=True)
class _Condition:
    query: str
    healthy: Bounds

    @property
    def lookback(self) -> timedelta:
        return queries.inspect(self.query).lookback

    @property
    def shape(self) -> str:
        """The same for conditions that differ only in their windows."""
        return re.sub(r"\d+[smhdw]", "", self.query)


def firing(rules: list[Json], labels: Labels) -> Firing | None:
    """Alertmanager has the labels that Prometheus has, and its external ones too."""
    found = (
        Firing(rule, each["labels"])
        for rule in rules
        if rule.get("type") == "alerting" and rule["name"] == labels.get("alertname")
        for each in rule.get("alerts") or ()
        if each["labels"].items() <= labels.items()
    )
    return max(found, key=lambda each: len(each.labels), default=None)


def narrowing_labels(it: Firing) -> Labels:
    added = {"alertname", *(it.rule.get("labels") or ())}
    # cAdvisor's `name` is a container's id.
    added |= {"name"} if "id" in it.labels else set()
    kept = {name: value for name, value in it.labels.items() if name not in added and not _PASSING.fullmatch(name)}
    # Beside exported labels, `pod` is that of a proxy or an exporter.
    is_relayed = "exported_pod" in kept or "exported_namespace" in kept
    pods = {name: ANY_POD for name in (("exported_pod",) if is_relayed else _POD_LABELS) if name in kept}
    return {name: value for name, value in kept.items() if name not in _POD_LABELS} | pods


def signals_of(it: Firing, rules: list[Json]) -> list[Signal]:
    """Raises UnusableError."""
    labels = narrowing_labels(it)
    try:
        tree = syntax.parse_exactly(it.rule["query"])
        if {str(syntax.metric_of(each)).partition("_")[0] for each in syntax.selectors(tree)} == {"kube"}:
            raise UnusableError("it is about the state of Kubernetes objects, which the signal `ready` covers")
        conditions = _joined(list(_conditions(tree, Writer(lambda node: _recorded(node, rules)), labels)))
    except ValueError as error:
        raise UnusableError(f"twiceshy cannot read its expression: {error}") from error
    if (longest := max(each.lookback for each in conditions)) > _LONGEST_WINDOW:
        raise UnusableError(f"it looks back {format_duration(longest)}, so a fix would not show for that long")
    if conditions[_MAX_SIGNALS:] or max(len(each.query) for each in conditions) > _LONGEST_QUERY:
        raise UnusableError("its expression is too large for a signal")
    name = re.sub(r"[^A-Za-z0-9]+", "-", it.rule["name"])[:56].strip("-") or "alert"
    return [Signal(name=name, query=each.query, healthy=each.healthy) for each in conditions]


def _recorded(selector: Any, rules: list[Json]) -> tuple[Any, Labels] | None:
    wanted = dict(syntax.matchers_equal(selector))
    found = [
        rule
        for rule in rules
        if rule.get("type") == "recording" and rule["name"] == selector.name
        if all(wanted.get(name, value) == value for name, value in (rule.get("labels") or {}).items())
    ]
    if len(found) != 1 or len(wanted) < len(selector.matchers.matchers):
        return None
    return syntax.parse_exactly(found[0]["query"]), found[0].get("labels") or {}


def _is_comparison(node: Any) -> bool:
    return (
        isinstance(node, promql.BinaryExpr)
        and str(node.op) in _TURNED
        and not (node.modifier and node.modifier.return_bool)
    )


def _conditions(node: Any, writer: Writer, labels: Labels) -> Iterator[_Condition]:
    """The alert is silent while all of these are healthy."""
    node = unwrapped(node)
    operator = str(node.op) if isinstance(node, promql.BinaryExpr) else None
    if _is_comparison(node):
        yield _condition(node, writer, labels)
    elif isinstance(node, promql.AggregateExpr) and str(node.op) in ("max", "min"):
        yield from _conditions(node.expr, writer, labels)
    elif operator == "or":
        yield from (each for side in (node.lhs, node.rhs) for each in _conditions(side, writer, labels))
    elif operator in ("and", "unless"):
        # Either side's health silences it. The first says what is wrong, unless the other says the same sooner.
        first = list(_conditions(node.lhs, writer, labels))
        same = _same_as(first[0], node.rhs, writer, labels) if operator == "and" and not first[1:] else []
        yield from [min((*first, *same), key=lambda each: each.lookback)] if same else first
    else:
        raise UnusableError("it compares nothing with a threshold, so it has no data while all is well")


def _same_as(first: _Condition, node: Any, writer: Writer, labels: Labels) -> list[_Condition]:
    try:
        return [each for each in _conditions(node, writer, labels) if each.shape == first.shape]
    except UnusableError:
        return []


def _joined(conditions: list[_Condition]) -> list[_Condition]:
    """A burn rate's windows are one signal. Once the shortest is within the lowest threshold, all come to be."""
    by_shape: dict[tuple[str, bool], list[_Condition]] = {}
    for each in conditions:
        by_shape.setdefault((each.shape, each.healthy.below is None), []).append(each)
    return [
        replace(
            min(alike, key=lambda each: each.lookback),
            healthy=min((each.healthy for each in alike), key=lambda it: it.below or -(it.above or 0)),
        )
        for alike in by_shape.values()
    ]


def _constant(node: Any) -> float | None:
    try:
        return float(f"{syntax.value_of(node):.10g}")
    except (ValueError, KeyError, ArithmeticError):
        return None


def _condition(node: Any, writer: Writer, labels: Labels) -> _Condition:
    operator, measure, limit = str(node.op), node.lhs, _constant(node.rhs)
    if limit is None and (turned := _constant(node.lhs)) is not None:
        operator, measure, limit = _TURNED[operator], node.rhs, turned
    if _is_silent_when_healthy(measure):
        raise UnusableError("it counts only what is wrong, so it has no data while all is well")
    if operator in ("==", "!="):
        return _Condition(writer.binary(node, operator, labels, as_bool=True), Bounds(below=1))
    if limit is None:
        sides = (writer.write(each, labels) for each in (node.lhs, node.rhs))
        query = writer.binary(node, "-", labels) if node.modifier else "({}) - ({})".format(*sides)
    else:
        query = writer.write(unwrapped(measure), labels)
    inclusive = "=" not in operator or None
    if operator.startswith("<"):
        return _Condition(query, Bounds(above=limit or 0, inclusive=inclusive))
    # Requests that went well show that the count of failures is 0, and not missing.
    of_all = replace(writer, every_outcome=True).write(unwrapped(measure), labels)
    if limit is not None and of_all != query and " or 0 * " not in query:
        query = f"{query} or 0 * ({of_all})"
    return _Condition(query, Bounds(below=limit or 0, inclusive=inclusive))


def _is_silent_when_healthy(node: Any) -> bool:
    node = unwrapped(node)
    if isinstance(node, promql.Call):
        return bool(node.func.name.startswith("absent"))
    if isinstance(node, promql.BinaryExpr):
        first = node.lhs if _constant(node.lhs) is None else node.rhs
        return _is_comparison(node) or (str(node.op) != "or" and _is_silent_when_healthy(first))
    return isinstance(node, promql.AggregateExpr) and _is_silent_when_healthy(node.expr)
