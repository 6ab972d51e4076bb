"""Tell the fault that an arm of a rule is about from its guards, on whichever side of `and` they stand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import promql_parser as promql

from twiceshy.api.signals import Signal
from twiceshy.clients.prometheus import syntax
from twiceshy.clients.prometheus.arms import Term, is_comparison
from twiceshy.clients.prometheus.narrowing import Writer
from twiceshy.clients.prometheus.thresholds import Threshold, threshold_of
from twiceshy.diagnose.readings import judge

# By query, and then by Unix time: the values of its series.
Pasts = Mapping[str, dict[float, list[float]]]


class _Sign(IntEnum):
    """How surely a threshold names a fault."""

    UNCLEAR = 0
    FAILURES = 1
    SHARE = 2
    FAULT = 3


@dataclass
class Roles:
    # The arm is silent, and rightly so, once any of these is healthy.
    faults: list[Threshold]
    # These must still hold after a fix, or a healthy fault proves nothing. A floor of traffic is the usual one.
    guards: list[Term] = field(default_factory=list)
    # Floors that follow `unless`. They are read as comparisons that hold, so that they need data.
    floors: list[Threshold] = field(default_factory=list)
    # A good fix may end these, or may not. A breach counts only while they hold.
    asides: list[Term] = field(default_factory=list)

    @property
    def is_unclear(self) -> bool:
        """Whether names alone leave open that one of the faults is a guard."""
        return bool(self.faults[1:]) and _sign(self.faults[0]) in (_Sign.UNCLEAR, _Sign.SHARE)


def _sign(it: Threshold) -> _Sign:
    measure = it.measure
    is_slow = measure.is_duration and not it.is_equality and bool(it.healthy.below)
    if it.is_high and (is_slow or (measure.is_of_failures and not measure.is_count)):
        return _Sign.FAULT
    if measure.is_share:
        return _Sign.SHARE
    return _Sign.FAILURES if it.is_high and measure.is_of_failures else _Sign.UNCLEAR


def _is_floor(it: Threshold, others: list[Threshold]) -> bool:
    measure = it.measure
    is_a_whole = measure.is_amount and any(measure.metrics & each.measure.divisors for each in others)
    return it.is_high and (measure.is_traffic or measure.is_presence or is_a_whole)


def _is_incidental(it: Threshold, others: list[Threshold]) -> bool:
    """The time of day, the age of a process, or a check that what another threshold reads is not 0."""
    measure = it.measure
    is_read = any(measure.metrics <= each.measure.metrics for each in others if each is not it)
    is_a_check = measure.is_amount and it.healthy.below == 0 and is_read
    return not measure.metrics or (it.is_high and (measure.is_age or is_a_check))


def roles_by_name(arm: list[Term], writer: Writer) -> Roles:
    """Its `faults` are all that may be one. There are none if the fault has no data while all is well."""
    found = [(term, threshold_of(term, writer)) for term in arm]
    measured = [each for _, each in found if each]
    floors = [each for each in measured if _is_floor(each, measured)]
    incidental = [each for each in measured if each not in floors and _is_incidental(each, measured)]
    unmeasured = [term for term, it in found if not it and not term.is_negated]
    suspects = _suspects([it for it in measured if it not in floors + incidental], floors + incidental, unmeasured)

    roles = Roles(_soonest(suspects))
    for term, it in found:
        if it in suspects:
            continue
        if it and it in floors and term.is_negated:
            roles.floors.append(it)
        elif it in incidental or (term in unmeasured and _may_be_the_fault(term)):
            roles.asides.append(term)
        else:
            roles.guards.append(term)
    return roles


def _suspects(rest: list[Threshold], usual_guards: list[Threshold], unmeasured: list[Term]) -> list[Threshold]:
    # What follows `unless` is mostly an exception, such as a maintenance window.
    likely = [it for it in rest if not it.term.is_negated or _sign(it) in (_Sign.FAULT, _Sign.FAILURES)]
    if likely := likely or [it for it in rest if _sign(it) == _Sign.SHARE]:
        return [] if any(map(_may_be_the_fault, unmeasured)) and not any(map(_sign, likely)) else likely
    if not all(map(_only_describes, unmeasured)):
        return []
    # With nothing else, the rule may be about too much traffic, or a process that is too old.
    excesses = [it for it in usual_guards if it.measure.metrics and not it.term.is_negated]
    return excesses + [it for it in rest if not it.is_equality]


def _may_be_the_fault(term: Term) -> bool:
    """Another alert, a series that is missing, or a count of what is wrong."""
    return any(
        is_comparison(each)
        or (isinstance(each, promql.Call) and each.func.name.startswith("absent"))
        or (isinstance(each, promql.VectorSelector) and syntax.metric_of(each) == "ALERTS")
        for each in syntax.nodes(term.node)
    )


def _only_describes(term: Term) -> bool:
    names = (syntax.metric_of(each) or "" for each in syntax.selectors(term.node))
    return not _may_be_the_fault(term) and all(each.endswith(("_info", "_labels", "_owner")) for each in names)


def _soonest(suspects: list[Threshold]) -> list[Threshold]:
    """Of one measure over several windows, the shortest. The long ones stay high for hours after a good fix."""
    # A rule for a warning may end where the critical one begins. Going beyond it is no recovery.
    rising = {it.shape for it in suspects if it.is_high and _sign(it) in (_Sign.FAULT, _Sign.FAILURES)}
    kinds: dict[tuple[str, bool], Threshold] = {}
    for it in sorted(suspects, key=lambda each: (each.measure.lookback, -each.leeway)):
        if it.is_high or it.shape not in rising:
            kinds.setdefault(it.kind, it)
    return sorted(kinds.values(), key=lambda each: -_sign(each))


def decided(roles: Roles, pasts: Pasts) -> Roles | None:
    """A guard held before the trouble too. None if neither names nor the past tell which is the fault."""
    suspects, guards = roles.faults, list(roles.guards)
    if not suspects[1:]:
        return roles
    if new := _new_with_the_trouble(suspects, pasts):
        guards += [it.term for it in suspects if it not in new and _sign(it) in (_Sign.UNCLEAR, _Sign.SHARE)]
        # Less traffic would end a count, so it is the fault only if nothing else is.
        faults = [it for it in new if not it.measure.is_count] or [it for it in new if _sign(it) == _sign(new[0])]
    elif Roles(faults := [it for it in suspects if _sign(it) == _sign(suspects[0])]).is_unclear:
        return None
    asides = [it.term for it in suspects if it not in faults and it.term not in guards]
    return Roles(faults, guards, roles.floors, [*roles.asides, *asides])


def _new_with_the_trouble(suspects: list[Threshold], pasts: Pasts) -> list[Threshold]:
    """Those that did not hold for most of the time in which all had data and the arm was silent."""
    signals = [Signal(name="it", query="it", healthy=each.healthy) for each in suspects]
    histories = [pasts.get(each.query, {}) for each in suspects]
    states = (
        [judge(signal, history.get(at, [])).state for signal, history in zip(signals, histories, strict=True)]
        for at in histories[0]
    )
    silent = [each for each in states if "Healthy" in each and "Unknown" not in each]
    return [it for place, it in enumerate(suspects) if 2 * sum(at[place] == "Healthy" for at in silent) > len(silent)]
