"""Write a rule's expression for one alert's labels, in a form that has data while all is well."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import promql_parser as promql

from twiceshy.model.base import format_duration
from twiceshy.prometheus import syntax

# Stands for whichever pods the workload has at the time of a reading.
ANY_POD = "$pods"
_OPERATORS = (
    (promql.MatchOp.Equal, "="),
    (promql.MatchOp.NotEqual, "!="),
    (promql.MatchOp.Re, "=~"),
    (promql.MatchOp.NotRe, "!~"),
)
OUTCOME_LABEL = re.compile(r"(^|_)(code|status|outcome|result)(_class|_code)?$")
_COUNTS = re.compile(r"\b(i?rate|increase)\(")
_MAX_DEPTH = 4
Labels = dict[str, str]


def unwrapped(node: Any) -> Any:
    return unwrapped(node.expr) if isinstance(node, promql.ParenExpr) else node


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _span(span: timedelta | None) -> str:
    return format_duration(span) if span else ""


def _when(node: Any) -> str:
    if node.at or (node.offset and node.offset < timedelta(0)):
        raise ValueError("it reads a fixed time, or the future")
    return f" offset {_span(node.offset)}" if node.offset else ""


def _kept(labels: Labels, names: list[str], *, only: bool) -> Labels:
    return {name: value for name, value in labels.items() if (name in names) == only}


@dataclass(frozen=True)
class Writer:
    """A label is given to each selector from which it reaches the result. Raises ValueError."""

    # For a selector of a recorded series: the rule's expression, and the labels that the rule adds.
    recorded: Callable[[Any], tuple[Any, Labels] | None]
    # True to select requests of every outcome, and not only those that failed.
    every_outcome: bool = False
    depth: int = 0

    def write(self, node: Any, labels: Labels) -> str:
        match node:
            case promql.ParenExpr():
                return f"({self.write(node.expr, labels)})"
            case promql.UnaryExpr():
                return f"-{self.write(node.expr, labels)}"
            case promql.StringLiteral():
                return _quoted(node.val)
            case promql.VectorSelector():
                return self._inlined(node, labels) or self._selector(node, labels) + _when(node)
            case promql.MatrixSelector():
                inner = node.vector_selector
                return f"{self._selector(inner, labels)}[{_span(node.range)}]{_when(inner)}"
            case promql.SubqueryExpr():
                return f"({self.write(node.expr, labels)})[{_span(node.range)}:{_span(node.step)}]{_when(node)}"
            case promql.Call():
                return self._call(node, labels)
            case promql.AggregateExpr():
                return self._aggregate(node, labels)
            case promql.BinaryExpr():
                return self.binary(
                    node, str(node.op), labels, as_bool=bool(node.modifier and node.modifier.return_bool)
                )
        return str(node)

    def _inlined(self, node: Any, labels: Labels) -> str | None:
        """A recorded series hides how far back it looks, and vanishes with the failures that it counts."""
        if node.offset or node.at or self.depth >= _MAX_DEPTH or not (found := self.recorded(node)):
            return None
        expression, added = found
        wanted = _kept(dict(syntax.matchers_equal(node)) | labels, ["__name__", *added], only=False)
        return f"({Writer(self.recorded, self.every_outcome, self.depth + 1).write(expression, wanted)})"

    def _selector(self, node: Any, labels: Labels) -> str:
        if node.matchers.or_matchers:
            raise ValueError("it is not in plain PromQL")
        own = [
            (it.name, next(sign for op, sign in _OPERATORS if op == it.op), it.value) for it in node.matchers.matchers
        ]
        added = [(name, "=~" if value == ANY_POD else "=", value) for name, value in sorted(labels.items())]
        matchers = (
            it for it in dict.fromkeys([*own, *added]) if not (self.every_outcome and OUTCOME_LABEL.search(it[0]))
        )
        written = (
            f"{name if name.isidentifier() else _quoted(name)}{sign}{_quoted(value)}" for name, sign, value in matchers
        )
        return f"{node.name or ''}{{{','.join(written)}}}".removesuffix("{}")

    def _call(self, node: Any, labels: Labels) -> str:
        name = node.func.name
        if name in ("label_replace", "label_join"):
            labels = _kept(labels, [node.args[1].val], only=False)
        return f"{name}({', '.join(self.write(each, {} if name == 'scalar' else labels) for each in node.args)})"

    def _aggregate(self, node: Any, labels: Labels) -> str:
        by, grouping = node.modifier, ""
        if by:
            is_by = by.type == promql.AggModifierType.By
            grouping = f" {'by' if is_by else 'without'} ({', '.join(by.labels)}) "
        if str(node.op) not in ("topk", "bottomk"):
            labels = _kept(labels, by.labels, only=is_by) if by else {}
        first = f"{self.write(node.param, {})}, " if node.param else ""
        return f"{node.op}{grouping}({first}{self.write(node.expr, labels)})"

    def binary(self, node: Any, operator: str, labels: Labels, *, as_bool: bool = False) -> str:
        """Its two sides, matched as they are there, with this operator between them."""
        by, matched, joint = node.modifier, labels, f"{operator} bool" if as_bool else operator
        if by and by.matching:
            is_on = by.matching.type == promql.LabelModifierType.Include
            matched = _kept(labels, by.matching.labels, only=is_on)
            joint += f" {'on' if is_on else 'ignoring'} ({', '.join(by.matching.labels)})"
        sides = [labels, labels if operator == "or" else matched]
        card = by.card if by else None
        if card in (promql.VectorMatchCardinality.ManyToOne, promql.VectorMatchCardinality.OneToMany):
            copied, is_left = by.group_labels or [], card == promql.VectorMatchCardinality.ManyToOne
            sides = [_kept(labels, copied, only=False), matched | _kept(labels, copied, only=True)][
                :: 1 if is_left else -1
            ]
            joint += f" group_{'left' if is_left else 'right'} ({', '.join(copied)})"
        left, right = self.write(node.lhs, sides[0]), self.write(node.rhs, sides[1])
        # New pods have no series of failures until they have one. Requests with no failure are a share of 0.
        if joint == "/" and _COUNTS.search(left) and _COUNTS.search(right) and " or " not in left:
            return f"({left} or 0 * {right}) / {right}"
        return f"{left} {joint} {right}"
