"""Is a remembered situation the one that we are in, and a remembered action the one that we would take?"""

from twiceshy.decide.words import words
from twiceshy.model.evidence import LogPattern
from twiceshy.model.memory import Fix, Situation
from twiceshy.model.signals import Reading

MATCH = 0.55
# Of two matches, one that is this much less alike is probably another fault.
CLEARLY_FURTHER = 0.15
REPEATED = 5
# What is left of a match when the two differ wholly in their log lines, or in why their pods fail.
_UNLIKE = 0.3
# What is left of it when only one of them follows a release, follows another change, or logs an error.
_ONE_SIDED_RELEASE = 0.45
_ONE_SIDED_CHANGE = 0.85
_ONE_SIDED_ERROR = 0.5
_ONE_SIDED_STRAY_LINE = 0.8
# Beside a breach that both have: one of a signal that is healthy in the other, and of one that the other lacks.
_CONFLICT = 2
_UNSHARED = 0.3
# The share of their words that any two lines of one program have in common.
_BOILERPLATE = 0.3


def similarity(past: Situation, present: Situation) -> float:
    """From 0 to 1. A product, so that one clear difference is enough to tell two faults apart."""
    if not (score := _signals(past.signals, present.signals)):
        return 0
    score *= _logs(past, present)
    reasons = {*past.pod_reasons}, {*present.pod_reasons}
    if any(reasons):
        score *= _UNLIKE + (1 - _UNLIKE) * len(reasons[0] & reasons[1]) / len(reasons[0] | reasons[1])
    for aspect in {*past.changed} ^ {*present.changed}:
        score *= _ONE_SIDED_RELEASE if aspect == "Release" else _ONE_SIDED_CHANGE
    return score


def may_be_one_fault(past: Situation, present: Situation) -> bool:
    """Far looser than a match, for a warning carries further than a recommendation."""
    breached = [any(each.state == "Unhealthy" for each in side.signals) for side in (past, present)]
    if all(breached) and not _signals(past.signals, present.signals):
        return False
    if past.pod_reasons and present.pod_reasons and not {*past.pod_reasons} & {*present.pod_reasons}:
        return False
    return _logs(past, present) >= _ONE_SIDED_ERROR


def is_blank(situation: Situation) -> bool:
    breached = any(reading.state == "Unhealthy" for reading in situation.signals)
    return not (breached or situation.pod_reasons or situation.logs)


def _counterpart(reading: Reading, others: list[Reading]) -> Reading | None:
    """The same signal: by name, or else by the metrics that it is made of."""
    same_metrics = [other for other in others if reading.metrics and other.metrics == reading.metrics]
    candidates = [other for other in others if other.name == reading.name] or same_metrics
    return max(candidates, key=lambda other: other.direction == reading.direction, default=None)


def _signals(past: list[Reading], present: list[Reading]) -> float:
    agree = conflict = unshared = 0.0
    for ours, theirs in ((past, present), (present, past)):
        for reading in (each for each in ours if each.state == "Unhealthy"):
            other = _counterpart(reading, theirs)
            if other is None:
                unshared += 1
            elif other.state == "Unhealthy" and other.direction == reading.direction:
                agree += 0.5  # counted from both sides
            else:
                conflict += 1
    total = agree + _CONFLICT * conflict + _UNSHARED * unshared
    return agree / total if total else 1


def _covered(lines: list[LogPattern], others: list[LogPattern]) -> float:
    """The share of these lines that the others have too."""

    def alike(line: LogPattern, other: LogPattern) -> float:
        ours, theirs = words(line.pattern), words(other.pattern)
        shared = len(ours & theirs) / len(ours | theirs) if ours | theirs else 1
        return max(0, (shared - _BOILERPLATE) / (1 - _BOILERPLATE))

    found = sum(line.count * max(alike(line, other) for other in others) for line in lines)
    return found / max(sum(line.count for line in lines), 1)


def _logs(past: Situation, present: Situation) -> float:
    if past.logs and present.logs:
        return _UNLIKE + (1 - _UNLIKE) * (_covered(past.logs, present.logs) + _covered(present.logs, past.logs)) / 2
    lines = past.logs or present.logs
    if not lines:
        return 1
    # An error that one fault keeps logging, and the other never does, tells them apart. A stray line does not.
    telling = max(line.count for line in lines) >= REPEATED and not (past.logs_unread or present.logs_unread)
    return _ONE_SIDED_ERROR if telling else _ONE_SIDED_STRAY_LINE


def same_fix(past: Fix, present: Fix, *, loosely: bool = False) -> bool:
    """By type and effects, never by name. Loosely, a number that moves the same way is the same change."""
    if (past.amounts_to and past.amounts_to == present.type) or (
        present.amounts_to and present.amounts_to == past.type
    ):
        return True
    if past.type is None or past.type != present.type:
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
        return one.to == other.to or (loosely and one.direction is not None and one.direction == other.direction)

    return all(map(same, ours))
