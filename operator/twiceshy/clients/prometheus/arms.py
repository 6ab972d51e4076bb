"""Take a rule's expression apart. It fires if any of its arms does, and an arm if all of its terms hold."""

from dataclasses import dataclass, replace
from typing import Any

import promql_parser as promql

from twiceshy.clients.prometheus import syntax
from twiceshy.clients.prometheus.narrowing import Matchers, listed, sides, unwrapped

COMPARISONS = (">", ">=", "<", "<=", "==", "!=")
_MAX_TERMS = 64


@dataclass(frozen=True)
class Join:
    """The labels by which a term's series are matched with those of the others."""

    # None for all.
    on: frozenset[str] | None = None
    ignoring: frozenset[str] = frozenset()

    def __and__(self, other: "Join") -> "Join":
        on = self.on if other.on is None else other.on if self.on is None else self.on & other.on
        return Join(on, self.ignoring | other.ignoring)

    def __str__(self) -> str:
        if self.on is not None:
            return f"on ({listed(sorted(self.on - self.ignoring))}) "
        return f"ignoring ({listed(sorted(self.ignoring))}) " if self.ignoring else ""


@dataclass(frozen=True)
class Term:
    node: Any
    given: Matchers
    join: Join = Join()
    # True after `unless`, where the arm fires if this does not hold.
    is_negated: bool = False


def is_comparison(node: Any) -> bool:
    return _operator(node) in COMPARISONS and not (node.modifier and node.modifier.return_bool)


def arms_of(node: Any, given: Matchers) -> list[list[Term]]:
    """Raises ValueError."""
    arms = _arms(unwrapped(node), given)
    if sum(map(len, arms)) > _MAX_TERMS:
        raise ValueError(f"it combines more than {_MAX_TERMS} conditions")
    return arms


def _operator(node: Any) -> str | None:
    return str(node.op) if isinstance(node, promql.BinaryExpr) else None


def _arms(node: Any, given: Matchers) -> list[list[Term]]:
    if isinstance(node, promql.AggregateExpr) and str(node.op) in ("max", "min"):
        labels = frozenset(node.modifier.labels if node.modifier else ())
        is_without = node.modifier and node.modifier.type == promql.AggModifierType.Without
        return _joined(arms_of(node.expr, given), Join(None, labels) if is_without else Join(labels))
    operator = _operator(node)
    if operator == "or":
        return arms_of(node.lhs, given) + arms_of(node.rhs, given)
    if operator not in ("and", "unless") and not _adds_labels(node):
        return [[Term(node, given)]]
    left, right = sides(node, given)
    if operator == "unless":
        others = [[Term(each, right, is_negated=True) for each in _alternatives(node.rhs)]]
    else:
        others = arms_of(node.rhs, right)
    return [first + second for first in arms_of(node.lhs, left) for second in _joined(others, _join_of(node))]


def _adds_labels(node: Any) -> bool:
    """Recognises a join that only adds labels, as in `(errors > 1) * on (pod) group_left (team) info`."""
    is_join = _operator(node) == "*" and node.modifier and node.modifier.matching
    return bool(is_join) and any(map(is_comparison, syntax.nodes(node.lhs)))


def _alternatives(node: Any) -> list[Any]:
    node = unwrapped(node)
    return _alternatives(node.lhs) + _alternatives(node.rhs) if _operator(node) == "or" else [node]


def _join_of(node: Any) -> Join:
    if not (by := node.modifier and node.modifier.matching):
        return Join()
    labels = frozenset(by.labels)
    return Join(labels) if by.type == promql.LabelModifierType.Include else Join(None, labels)


def _joined(arms: list[list[Term]], join: Join) -> list[list[Term]]:
    return [[replace(each, join=each.join & join) for each in arm] for arm in arms]
