"""Write a rule's expression for one alert's labels, in a form that has data while all is well."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

import promql_parser as promql

from twiceshy.api.base import format_duration
from twiceshy.clients.prometheus import syntax

# Stands for whichever pods the workload has at the time of a reading.
ANY_POD = "$pods"
OUTCOME_LABEL = re.compile(r"(^|[_.])(code|status|outcome|result)([_.]class|[_.]?[cC]ode)?$")
_OPERATORS = (
    (promql.MatchOp.Equal, "="),
    (promql.MatchOp.NotEqual, "!="),
    (promql.MatchOp.Re, "=~"),
    (promql.MatchOp.NotRe, "!~"),
)
_COUNTS = re.compile(r"\b(i?rate|increase)\(")
_MAX_DEPTH = 4
Labels = dict[str, str]
# Each is a label, an operator and a value.
Matchers = tuple[tuple[str, str, str], ...]


def unwrapped(node: Any) -> Any:
    return unwrapped(node.expr) if isinstance(node, promql.ParenExpr) else node


def matching(labels: Labels) -> Matchers:
    return tuple((name, "=~" if value == ANY_POD else "=", value) for name, value in sorted(labels.items()))


def matchers_of(selector: Any) -> Matchers:
    if selector.matchers.or_matchers:
        raise ValueError("it is not in plain PromQL")
    own = selector.matchers.matchers
    return tuple((it.name, next(sign for op, sign in _OPERATORS if op == it.op), it.value) for it in own)


def listed(labels: Iterable[str]) -> str:
    return ", ".join(map(_name, labels))


def _name(label: str) -> str:
    """Prometheus 3 takes any name in quotes. Prometheus 2 takes none, and has none that needs them."""
    return label if label.isascii() and label.isidentifier() else _quoted(label)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _span(span: timedelta | None) -> str:
    return format_duration(span) if span else ""


def _when(node: Any) -> str:
    if node.at or (node.offset and node.offset < timedelta(0)):
        raise ValueError("it reads a fixed time, or the future")
    return f" offset {_span(node.offset)}" if node.offset else ""


def _kept(matchers: Matchers, names: Iterable[str], *, only: bool) -> Matchers:
    named = set(names)
    return tuple(each for each in matchers if (each[0] in named) == only)


def sides(node: Any, given: Matchers) -> tuple[Matchers, Matchers]:
    """Of what is asked of a binary expression's result, what follows for each of its sides."""
    by, matched = node.modifier, given
    if by and by.matching:
        matched = _kept(given, by.matching.labels, only=by.matching.type == promql.LabelModifierType.Include)
    if not by or by.card not in (promql.VectorMatchCardinality.ManyToOne, promql.VectorMatchCardinality.OneToMany):
        return given, given if str(node.op) == "or" else matched
    copied = by.group_labels or []
    many, one = _kept(given, copied, only=False), matched + _kept(given, copied, only=True)
    return (many, one) if by.card == promql.VectorMatchCardinality.ManyToOne else (one, many)


@dataclass(frozen=True)
class Writer:
    """A matcher is given to each selector from which its label reaches the result. Raises ValueError."""

    # Takes a recorded series and all that is asked of it. Gives its rule's expression and the labels that it adds.
    recorded: Callable[[str, Matchers, Labels], tuple[Any, Labels] | None]
    # Takes a metric, its selector so far and the doubtful labels. Gives the further matchers that it must have.
    further: Callable[[str, str, Labels], Matchers]
    # Labels that rules have set. Where series have them too, they hold throughout, as a server's external labels do.
    doubtful: Labels = field(default_factory=dict)
    # True to select requests of every outcome, and not only those that failed.
    every_outcome: bool = False
    depth: int = 0

    def write(self, node: Any, given: Matchers) -> str:
        match node:
            case promql.ParenExpr():
                return f"({self.write(node.expr, given)})"
            case promql.UnaryExpr():
                return f"-{self.write(node.expr, given)}"
            case promql.StringLiteral():
                return _quoted(node.val)
            case promql.VectorSelector():
                return self._inlined(node, given) or self._selector(node, given) + _when(node)
            case promql.MatrixSelector():
                inner = node.vector_selector
                return f"{self._selector(inner, given)}[{_span(node.range)}]{_when(inner)}"
            case promql.SubqueryExpr():
                return f"({self.write(node.expr, given)})[{_span(node.range)}:{_span(node.step)}]{_when(node)}"
            case promql.Call():
                return self._call(node, given)
            case promql.AggregateExpr():
                return self._aggregate(node, given)
            case promql.BinaryExpr():
                return self.binary(node, str(node.op), given, as_bool=bool(node.modifier and node.modifier.return_bool))
        return str(node)

    def _inlined(self, node: Any, given: Matchers) -> str | None:
        """A recorded series hides how far back it looks, and vanishes with the failures that it counts."""
        name, asked = syntax.metric_of(node), matchers_of(node) + given
        if not name or node.offset or node.at or self.depth >= _MAX_DEPTH:
            return None
        if not (found := self.recorded(name, asked, self.doubtful)):
            return None
        expression, added = found
        inner = replace(self, doubtful=self.doubtful | added, depth=self.depth + 1)
        return f"({inner.write(expression, _kept(asked, ['__name__', *added], only=False))})"

    def _selector(self, node: Any, given: Matchers) -> str:
        def text(matchers: Matchers) -> str:
            kept = (it for it in dict.fromkeys(matchers) if not (self.every_outcome and OUTCOME_LABEL.search(it[0])))
            written = (f"{_name(name)}{sign}{_quoted(value)}" for name, sign, value in kept)
            return f"{node.name or ''}{{{','.join(written)}}}".removesuffix("{}")

        known = matchers_of(node) + given
        further = self.further(syntax.metric_of(node) or "", text(known), self.doubtful)
        return text(known + _kept(further, (name for name, sign, _ in known if sign == "="), only=False))

    def _call(self, node: Any, given: Matchers) -> str:
        name = node.func.name
        if name in ("label_replace", "label_join"):
            given = _kept(given, [node.args[1].val], only=False)
        elif name in ("scalar", "absent", "absent_over_time"):
            given = ()
        return f"{name}({', '.join(self.write(each, given) for each in node.args)})"

    def _aggregate(self, node: Any, given: Matchers) -> str:
        by, grouping = node.modifier, ""
        if by:
            is_by = by.type == promql.AggModifierType.By
            grouping = f" {'by' if is_by else 'without'} ({listed(by.labels)}) "
        if str(node.op) not in ("topk", "bottomk"):
            given = _kept(given, by.labels, only=is_by) if by else ()
        first = f"{self.write(node.param, ())}, " if node.param else ""
        return f"{node.op}{grouping}({first}{self.write(node.expr, given)})"

    def binary(self, node: Any, operator: str, given: Matchers, *, as_bool: bool = False) -> str:
        """Its two sides, matched as they are there, with this operator between them."""
        by, joint = node.modifier, f"{operator} bool" if as_bool else operator
        if by and by.matching:
            is_on = by.matching.type == promql.LabelModifierType.Include
            joint += f" {'on' if is_on else 'ignoring'} ({listed(by.matching.labels)})"
        if by and by.card in (promql.VectorMatchCardinality.ManyToOne, promql.VectorMatchCardinality.OneToMany):
            is_left = by.card == promql.VectorMatchCardinality.ManyToOne
            joint += f" group_{'left' if is_left else 'right'} ({listed(by.group_labels or [])})"
        left, right = map(self.write, (node.lhs, node.rhs), sides(node, given))
        # New pods have no series of failures until they have one. Requests with no failure are a share of 0.
        if joint == "/" and _COUNTS.search(left) and _COUNTS.search(right) and " or " not in left:
            return f"({left} or 0 * {right}) / {right}"
        return f"{left} {joint} {right}"
