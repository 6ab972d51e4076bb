"""Is a remembered situation the one that we are in, and a remembered action the one that we would take?

Two situations start as wholly alike. Each way in which they differ takes something off.
"""

import functools
import math

from twiceshy.actions.edits.groups import groups_of
from twiceshy.api.edits import FieldValue
from twiceshy.api.evidence import LogPattern
from twiceshy.api.memory import Fix, Situation
from twiceshy.api.signals import Reading
from twiceshy.diagnose.logs.features import line_likeness
from twiceshy.diagnose.logs.novelty import REPEATED
from twiceshy.diagnose.logs.symptoms import symptom_of
from twiceshy.diagnose.suspect import telling_lines
from twiceshy.state.kinds.config_map import source_name

# A success needs this likeness. A warning carries further.
MATCH = 0.6
WARNING_MATCH = 0.39
# Of two matches, one that is this much less alike is probably another fault.
CLEARLY_FURTHER = 0.15
# No breach in common, other error lines, or other reasons why pods fail.
_UNLIKE = 0.7
# Only one keeps logging an error, or has failing pods, or follows a change that no error line shows to be harmless.
_ONE_SIDED = 0.45
# One more breached signal, a stray line, or a change that makes no difference to the errors.
_SLIGHT = 0.12
# A signal's direction, its name, and then its metrics.
_Breach = tuple[str | None, ...]


def similarity(past: Situation, present: Situation) -> float:
    """From 0 to 1."""
    logs = _logs(past, present)
    share_errors = bool(past.logs and present.logs) and logs < _UNLIKE / 2
    # A reason such as OOMKilled says as much as an error line. That pods crash says little.
    share_errors |= bool({*past.pod_reasons} & {*present.pod_reasons} - {"NotReady", "Crashed"})
    changes = {*past.changed} ^ {*present.changed}
    is_decisive = (
        bool(changes - {"Replicas"}) and not share_errors and not {*past.changed} & {*present.changed} - {"Replicas"}
    )
    change = _ONE_SIDED if is_decisive else _SLIGHT * bool(changes)
    signals = _signals(_breaches(past.signals), _breaches(present.signals))
    return max(0, 1 - signals - logs - _pods(past, present) - change)


def may_be_one_fault(past: Situation, present: Situation) -> bool:
    return similarity(past, present) >= WARNING_MATCH


def is_blank(situation: Situation) -> bool:
    breached = any(reading.state == "Unhealthy" for reading in situation.signals)
    return not (breached or situation.pod_reasons or situation.logs)


def _breaches(readings: list[Reading]) -> tuple[_Breach, ...]:
    return tuple([(it.direction, it.name, *(it.metrics or ())) for it in readings if it.state == "Unhealthy"])


def _is_same_breach(one: _Breach, other: _Breach) -> bool:
    """By name, or else by the metrics that it is made of."""
    return one[0] == other[0] and (one[1] == other[1] or bool(one[2:] and one[2:] == other[2:]))


# Thousands of lessons have only a few sets of breaches between them.
@functools.lru_cache(256)
def _signals(then: tuple[_Breach, ...], now: tuple[_Breach, ...]) -> float:
    alone = sum(
        not any(_is_same_breach(it, each) for each in theirs)
        for ours, theirs in ((then, now), (now, then))
        for it in ours
    )
    return _UNLIKE if alone and alone == len(then) + len(now) else _SLIGHT * min(alone, 2)


def _pods(past: Situation, present: Situation) -> float:
    """That a pod is not ready, its signal says already."""
    then, now = {*past.pod_reasons} - {"NotReady"}, {*present.pod_reasons} - {"NotReady"}
    if then and now and not then & now:
        return _UNLIKE
    return 0 if then == now else _SLIGHT if then & now else _ONE_SIDED


def _likeness(one: str, other: str) -> float:
    """Lines that share a long prefix may still tell of different troubles."""
    causes = {symptom.cause for line in (one, other) if (symptom := symptom_of(line))}
    return 0 if len(causes) > 1 else line_likeness(one, other)


def _covered(lines: list[LogPattern], others: list[LogPattern]) -> float:
    """The share of these lines that the others have too."""
    worths = [math.sqrt(line.count) for line in lines]
    found = (max(_likeness(line.pattern, other.pattern) for other in others) for line in lines)
    return sum(worth * alike for worth, alike in zip(worths, found, strict=True)) / (sum(worths) or 1)


def _logs(past: Situation, present: Situation) -> float:
    then, now = telling_lines(past.logs), telling_lines(present.logs)
    if then and now:
        # One more kind of line is little beside one that both have.
        less, more = sorted((_covered(then, now), _covered(now, then)))
        return _UNLIKE * (1 - (less + 2 * more) / 3)
    if not (lines := then or now):
        return 0
    is_telling = max(line.count for line in lines) >= REPEATED and not (past.logs_unread or present.logs_unread)
    return _ONE_SIDED if is_telling else _SLIGHT


def written_by(values: list[FieldValue] | None) -> frozenset[object]:
    """The same for Edits that end alike, whatever the fields held before."""
    return frozenset((it.kind, source_name(it.name), *it.write) for it in values or ())


def _type_of(fix: Fix) -> str | None:
    """An Edit that only sets variables or keys is what a ConfigPatch makes, and shares its lessons."""
    only_sets = fix.values and groups_of(fix.values) <= {"Env", "ConfigMap"} and len(fix.effects) == len(fix.values)
    return "ConfigPatch" if only_sets else fix.type


def same_fix(past: Fix, present: Fix, *, loosely: bool = False) -> bool:
    """By type and effects, never by name. Loosely, a number that moves the same way is the same change."""
    if past.values and present.values:
        return written_by(past.values) == written_by(present.values)
    if past.undoes and present.undoes and past.undoes != present.undoes:
        return False
    if (past.amounts_to and past.amounts_to == present.type) or (
        present.amounts_to and present.amounts_to == past.type
    ):
        return True
    if _type_of(past) in (None, "Edit") or _type_of(past) != _type_of(present):
        return False
    if past.container and present.container and past.container != present.container:
        return False
    ours, theirs = ({effect.key: effect for effect in fix.effects} for fix in (past, present))
    if ours.keys() != theirs.keys():
        return False

    def same(key: str) -> bool:
        one, other = ours[key], theirs[key]
        opposed = {one.direction, other.direction} == {"Up", "Down"}
        if one.to is None or other.to is None:
            return not opposed
        # Whoever suggests another number may know better.
        is_loose = loosely and not present.values
        return one.to == other.to or (is_loose and one.direction is not None and one.direction == other.direction)

    return all(map(same, ours))
