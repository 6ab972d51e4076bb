"""Parse as much of PromQL as can be. Servers have dialects, so what fails here may still be a good query."""

import functools
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

import promql_parser

_TEXT = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|#[^\n]*)""", re.DOTALL)
# Prometheus ends a comment at a carriage return and a raw string at any backtick. VictoriaMetrics does neither.
_READ_TWO_WAYS = re.compile(r"#.*\r.+|`.*\\`", re.DOTALL)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_AMOUNT = r"(\d{1,12}(?:\.\d{1,12})?)(ms|[smhdwy])"
DURATION = re.compile(rf"(?<![\w.])(?:{_AMOUNT})+\b")
_TERM = r"[-+*/%^\d\s.smhdwy]"
# A range, a subquery's step or an offset in parentheses.
_SPAN = re.compile(
    rf"(?<=[\[:])(?:{_TERM}|[()]){{1,100}}(?=\]|:[^\[\]]{{0,100}}\])"
    rf"|(?<=\boffset)\s{{0,100}}\((?:{_TERM}|\({_TERM}{{1,100}}\)){{1,100}}\)"
)
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "^": operator.pow,
}
# The parser's time grows with the square of the depth, and it holds up the whole process meanwhile.
_MAX_OPERATORS = 400
_OPERATOR = re.compile(r"[-+*/%^(<>\[]|==|\b(?:and|or|unless|atan2)\b", re.IGNORECASE)
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))


def seconds(duration: str) -> float:
    return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_AMOUNT, duration))


def bare(query: str) -> str:
    """Without comments, with every string emptied and with arithmetic on durations worked out."""
    return _SPAN.sub(_worked_out, _TEXT.sub(lambda text: " " if text[0][0] == "#" else '""', query))


def is_unbalanced(query: str) -> bool:
    """A mistake in every dialect."""
    code = bare(query)
    return any(code.count(left) != code.count(right) for left, right in _BRACKETS)


def parse(query: str) -> Any:
    """Raises ValueError. Regular expressions are left out, as the parser's dialect of them is not the server's."""
    if any(_READ_TWO_WAYS.fullmatch(text) for text in _TEXT.findall(query)):
        raise ValueError("servers disagree on where one of its comments or raw strings ends")
    if len(_OPERATOR.findall(bare(query))) > _MAX_OPERATORS:
        raise ValueError(f"it has more than {_MAX_OPERATORS} operators")
    # Code and strings, in turn.
    pieces = _TEXT.split(_TEXT.sub(lambda text: " " if text[0][0] == "#" else text[0], query))
    for place in range(0, len(pieces), 2):
        pieces[place] = _SPAN.sub(_worked_out, pieces[place])
        if pieces[place].rstrip().endswith(("=~", "!~")) and place + 1 < len(pieces):
            pieces[place + 1] = '"x"'
    return _tree("".join(pieces))


def parse_exactly(query: str) -> Any:
    """Parses a query as the server has written it. Raises ValueError."""
    parse(query)
    return _tree(query)


def children(node: Any) -> list[Any]:
    """In place of the parser's own walk, whose time grows with the cube of the depth."""
    named = (getattr(node, name, None) for name in ("param", "expr", "lhs", "rhs", "vector_selector"))
    return [*(each for each in named if each is not None), *getattr(node, "args", [])]


def nodes(tree: Any) -> Iterator[Any]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        waiting += reversed(children(node))
        yield node


def selectors(tree: Any) -> Iterator[Any]:
    return (each for each in nodes(tree) if isinstance(each, promql_parser.VectorSelector))


def matchers_equal(selector: Any) -> list[tuple[str, str]]:
    """The labels to which it gives one value."""
    return [(each.name, each.value) for each in selector.matchers.matchers if each.op == promql_parser.MatchOp.Equal]


def metric_of(selector: Any) -> str | None:
    name: str | None = selector.name or dict(matchers_equal(selector)).get("__name__")
    return name


@functools.lru_cache(1024)
def _tree(text: str) -> Any:
    try:
        return promql_parser.parse(text)
    except BaseException as error:
        # On a number such as [1e308] the parser panics, with a class that cannot be imported and is no Exception.
        if isinstance(error, OverflowError) or type(error).__name__ == "PanicException":
            raise ValueError(str(error)) from error
        raise


def _worked_out(span: re.Match[str]) -> str:
    try:
        value = value_of(_tree(DURATION.sub(lambda each: str(seconds(each[0])), span[0])))
        whole, rest = divmod(round(value * 1000), 1000)
        return f" {whole}s{rest}ms" if value > 0 else span[0]
    except (ValueError, ArithmeticError, KeyError, TypeError):
        return span[0]


def value_of(node: Any) -> float:
    if isinstance(node, promql_parser.NumberLiteral):
        return node.val
    if isinstance(node, promql_parser.BinaryExpr):
        return _ARITHMETIC[str(node.op)](value_of(node.lhs), value_of(node.rhs))
    if isinstance(node, promql_parser.ParenExpr):
        return value_of(node.expr)
    if isinstance(node, promql_parser.UnaryExpr):
        return -value_of(node.expr)
    raise ValueError("not a number")
