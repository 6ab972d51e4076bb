"""Turn the rule of an alert that fires into signals."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from twiceshy.api.base import Json, format_duration
from twiceshy.api.signals import Bounds, Signal
from twiceshy.clients.prometheus import queries, syntax
from twiceshy.clients.prometheus.arms import Join, Term, arms_of, is_comparison
from twiceshy.clients.prometheus.firing import Firing, may_name_series
from twiceshy.clients.prometheus.guards import Pasts, Roles, decided, roles_by_name
from twiceshy.clients.prometheus.narrowing import Labels, Matchers, Writer, matching
from twiceshy.clients.prometheus.thresholds import Measure

_LONGEST_WINDOW = timedelta(minutes=30)
_MAX_SIGNALS = 4
_LONGEST_QUERY = 4096
# This is the type of `Writer.further`.
Further = Callable[[str, str, Labels], Matchers]


class UnusableError(Exception):
    """The message says why the rule can prove no fix."""


@dataclass(frozen=True)
class _Draft:
    query: str
    healthy: Bounds
    # How far back its faults look, and how far the guards that are worth waiting for.
    lookback: timedelta
    patience: timedelta = timedelta(0)
    guard: str | None = None


@contextlib.contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UnusableError(f"twiceshy cannot read its expression: {error}") from error


def _taken_apart(it: Firing, rules: list[Json], further: Further) -> tuple[Writer, list[list[Term]]]:
    tree = syntax.parse_exactly(it.rule["query"])
    if {str(syntax.metric_of(each)).partition("_")[0] for each in syntax.selectors(tree)} == {"kube"}:
        raise UnusableError("it is about the state of Kubernetes objects, which the signal `ready` covers")
    writer = Writer(
        lambda *asked: _recorded(rules, *asked),
        lambda metric, selector, doubtful: further(metric, selector, may_name_series(doubtful)),
        it.doubtful,
    )
    return writer, arms_of(tree, matching(it.certain))


def selectors_of(it: Firing, rules: list[Json]) -> dict[str, tuple[str, Labels]]:
    """Each that its signals may have, with its metric and the labels that are in doubt. Raises UnusableError."""
    found: dict[str, tuple[str, Labels]] = {}

    def note(metric: str, selector: str, doubtful: Labels) -> Matchers:
        found[selector] = metric, found.get(selector, ("", {}))[1] | doubtful
        return ()

    with _readable():
        writer, arms = _taken_apart(it, rules, note)
        for term in (term for arm in arms for term in arm):
            writer.write(term.node, term.given)
    return found


def rivals_of(it: Firing, rules: list[Json], further: Further) -> set[str]:
    """The queries whose past would tell a fault from a guard. Raises UnusableError."""
    with _readable():
        writer, arms = _taken_apart(it, rules, further)
        suspects = (roles_by_name(arm, writer).faults for arm in arms)
        return {each.query for faults in suspects if faults[1:] for each in faults}


def signals_of(
    it: Firing, rules: list[Json], further: Further = lambda *_: (), pasts: Pasts | None = None
) -> list[Signal]:
    """While all are healthy, the rule does not hold, though its guards do. Raises UnusableError."""
    with _readable():
        drafts = _drafts(*_taken_apart(it, rules, further), pasts or {})
    if (longest := max(each.lookback for each in drafts)) > _LONGEST_WINDOW:
        raise UnusableError(f"it looks back {format_duration(longest)}, so a fix would not show for that long")
    # There must be room to wrap it once more.
    if drafts[_MAX_SIGNALS:] or max(len(each.query) for each in drafts) > _LONGEST_QUERY - 16:
        raise UnusableError("its expression is too large for a signal")
    name = re.sub(r"[^A-Za-z0-9]+", "-", it.rule["name"])[:56].strip("-") or "alert"
    return [_signal(name, each) for each in drafts]


def _signal(name: str, draft: _Draft) -> Signal:
    settle = max(draft.lookback, draft.patience)
    return Signal(
        name=name,
        query=draft.query,
        healthy=draft.healthy,
        settle=None if settle == queries.inspect(draft.query).lookback else settle,
        note=draft.guard and f"it has no data, or this part of its rule no longer holds: {draft.guard}",
    )


def _recorded(rules: list[Json], name: str, asked: Matchers, doubtful: Labels) -> tuple[Any, Labels] | None:
    """Thanos lists a rule once for each server that has it, with that server's external labels."""
    named = [each for each in rules if each.get("type") == "recording" and each["name"] == name]
    found = [each for each in named if _may_match(each.get("labels") or {}, asked)]
    found = [each for each in found if _may_match(each.get("labels") or {}, matching(doubtful))] or found
    if len({each["query"] for each in found}) != 1:
        return None
    first, *others = (each.get("labels") or {} for each in found)
    shared = {label: value for label, value in first.items() if all(each.get(label) == value for each in others)}
    return syntax.parse_exactly(found[0]["query"]), shared


def _may_match(labels: Labels, asked: Matchers) -> bool:
    def matches(sign: str, wanted: str, value: str) -> bool:
        try:
            found = re.fullmatch(wanted, value) if "~" in sign else wanted == value
        except re.error:
            return True
        return bool(found) == sign.startswith("=")

    return all(matches(sign, wanted, labels[name]) for name, sign, wanted in asked if name in labels)


def _drafts(writer: Writer, arms: list[list[Term]], pasts: Pasts) -> list[_Draft]:
    alike: dict[tuple[tuple[str, bool], ...], list[Roles]] = {}
    unmeasured = []
    for arm in arms:
        if not (roles := decided(roles_by_name(arm, writer), pasts)):
            raise UnusableError("neither its names nor the last hour tell its fault from its guards")
        if roles.faults:
            alike.setdefault(tuple(each.kind for each in roles.faults), []).append(roles)
        else:
            unmeasured.append(arm)
    if not alike:
        counts = any(is_comparison(each) for arm in arms for term in arm for each in syntax.nodes(term.node))
        what = "counts only what is wrong" if counts else "compares nothing with a threshold"
        raise UnusableError(f"it {what}, so it has no data while all is well")
    return [*(_of_alike(each, writer) for each in alike.values()), *(_fires(each, writer) for each in unmeasured)]


def _also(terms: list[Term], writer: Writer, join: Join) -> list[str]:
    return [
        f"{'unless' if each.is_negated else 'and'} {each.join & join}({writer.write(each.node, each.given)})"
        for each in terms
    ]


def _fires(arm: list[Term], writer: Writer) -> _Draft:
    """1 or 0, for an arm such as `absent(up)`. The rule's other arms must show that there is data."""
    first = arm[0]
    whole = " ".join([f"({writer.write(first.node, first.given)})", *_also(arm[1:], writer, first.join)])
    return _Draft(f"count({whole}) > bool 0 or vector(0)", Bounds(below=1), Measure(whole).lookback)


def _lookback(roles: Roles) -> timedelta:
    return max(each.measure.lookback for each in roles.faults)


def _of_alike(arms: list[Roles], writer: Writer) -> _Draft:
    """A burn rate's windows are one signal. Once the shortest is within the lowest threshold, all come to be."""
    lowest = [min(same, key=lambda it: it.leeway).healthy for same in zip(*(it.faults for it in arms), strict=True)]
    shortest = min(map(_lookback, arms))
    drafts = []
    for roles in (each for each in arms if _lookback(each) == shortest):
        faults = [replace(each, healthy=bounds) for each, bounds in zip(roles.faults, lowest, strict=True)]
        drafts.append(_of_arm(replace(roles, faults=faults), writer))
    if plain := next((each for each in drafts if not each.guard), None):
        return plain
    texts = list(dict.fromkeys(each.query for each in drafts))
    return replace(drafts[0], query=" or ".join(texts), patience=max(each.patience for each in drafts))


def _of_arm(roles: Roles, writer: Writer) -> _Draft:
    first, *others = roles.faults
    query, healthy, join, asides = first.query, first.healthy, first.term.join, list[str]()
    if others:
        breached = "".join(f" and {it.term.join & join}({it.filtered(healthy=False)})" for it in others)
        have_data = "".join(f" and {it.term.join & join}(({it.query}) > -Inf)" for it in others)
        query = f"({first.filtered(healthy=False)}{breached}) > bool -Inf or 0 * ({query}){have_data}"
        healthy = Bounds(below=1)
    elif asides := _also(roles.asides, writer, join):
        query = f"({query}) {' '.join(asides)} or {first.filtered(healthy=True)}"
    guards = _also(roles.guards, writer, join)
    guards += [f"and {each.term.join & join}({each.filtered(healthy=False)})" for each in roles.floors]
    # With no requests there are no failures either.
    if not guards and first.whole and first.whole.is_traffic:
        guards = [f"and on () (({first.whole.text}) > 0)"]
    waits = (Measure(f"vector(1) {each}").lookback for each in guards)
    patience = max((each for each in waits if each <= _LONGEST_WINDOW), default=timedelta(0))
    query = " ".join([f"({query})", *guards]) if guards else query
    return _Draft(query, healthy, _lookback(roles), patience, " ".join(guards or asides).removeprefix("and ") or None)
