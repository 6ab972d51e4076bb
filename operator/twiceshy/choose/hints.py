"""What the diagnosis says for or against one action."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from twiceshy.actions.planner import kind_of
from twiceshy.api.evidence import FROM_OUTSIDE, Cause, Evidence
from twiceshy.api.memory import Fix
from twiceshy.choose.options import Option
from twiceshy.diagnose.diagnosis import has_suspect_change, suspects
from twiceshy.diagnose.logs.words import words
from twiceshy.diagnose.signs import telling_lines


@dataclass(frozen=True)
class Hint:
    """Above 0 the evidence points at the action; below 0 it speaks against it."""

    strength: float = 0
    reason: str = "the evidence says nothing for or against it"
    # True if it points at this action and at nothing else.
    is_sure: bool = False
    # What was seen, where the reason only names a cause.
    fact: str | None = None


_NAMED_IN_LOGS = 0.7
_JUST_EDITED = 0.6
_WHEN_BREACHED = 0.3
# Each further cause, and each further remedy of one, counts this much of the one before.
_NEXT_CAUSE = 0.8
_NEXT_REMEDY = 0.75
_WEAK_CAUSE = 0.2
# What a change brings about, and so no sign of another cause.
_FOLLOW_FROM_A_CHANGE = ("BadRelease", "ConfigChange", "CrashLoop", "MissingDependency")


def hint(option: Option, causes: list[Cause], evidence: Evidence) -> Hint:
    kind, strong = kind_of(option.fix.type), [each for each in causes if not each.weak]
    found = list(_pointers(option, causes, evidence))
    best = max(found, key=lambda each: each[0].strength, default=(Hint(), len(causes)))
    # A likelier cause outside also outweighs a less likely one that points at it.
    against = next((each for each in strong[: best[1]] if each.cause in kind.cannot_help), None)
    if against and (best[0].strength <= _WEAK_CAUSE or against.cause in FROM_OUTSIDE):
        return Hint(-1, f"the evidence speaks against it: {against.summary}")
    if option.action.when_breached and best[0].strength < _WHEN_BREACHED:
        return Hint(_WHEN_BREACHED, f"the policy lists it for a breach of {' and '.join(option.action.when_breached)}")
    return best[0]


def _pointers(option: Option, causes: list[Cause], evidence: Evidence) -> Iterator[tuple[Hint, int]]:
    """Each with the place of the cause that it rests on."""
    fix, kind = option.fix, kind_of(option.fix.type)
    keys = [effect.key for effect in fix.effects]
    if named := _named_in_logs(keys, evidence) if kind.sets_named_keys else None:
        yield Hint(_NAMED_IN_LOGS, f"it changes what the logs name: {named}"), 0
    if kind.sets_named_keys and option.action.when_breached:
        # Its author may have meant it for this very outage of another service.
        yield Hint(), 0
    has_rival = any(not each.weak and each.cause not in _FOLLOW_FROM_A_CHANGE for each in causes[1:])
    for place, cause in enumerate(causes):
        likelihood, remedy = _NEXT_CAUSE**place * (_WEAK_CAUSE if cause.weak else 1), kind.helps.get(cause.cause)
        is_elsewhere = cause.cause == "OutOfMemory" and _killed_elsewhere(fix, evidence)
        if remedy and re.search(remedy.keys, " ".join(keys), re.IGNORECASE) and not is_elsewhere:
            is_sure = remedy.is_sure and likelihood == 1 and not has_rival
            yield (
                Hint(
                    likelihood * _NEXT_REMEDY**remedy.place,
                    f"the diagnosis points at it: {cause.summary}",
                    is_sure,
                    next(iter(cause.evidence), None),
                ),
                place,
            )
        if cause.cause == "ConfigChange" and (edited := _edited(option, evidence)):
            yield Hint(likelihood * (1 if named else _JUST_EDITED), edited), place


def _killed_elsewhere(fix: Fix, evidence: Evidence) -> list[str]:
    killed = [name for problem in evidence.pods for name in problem.containers or ()]
    return killed if fix.container and fix.container not in killed else []


def misses_the_fault(fix: Fix, causes: list[Cause], evidence: Evidence) -> str | None:
    """Why the evidence shows that it cannot work."""
    if kind_of(fix.type).takes_changes_back:
        return None if has_suspect_change(evidence) else "no recent change can be the cause"
    if missing := next((each for each in causes[1:] if each.outside and not causes[0].outside), None):
        return f"it would not bring back what is missing: {missing.evidence[0]}"
    killed = _killed_elsewhere(fix, evidence)
    if killed and kind_of(fix.type).is_step and [effect.key for effect in fix.effects] == ["memory"]:
        return f"it gives container {fix.container} more memory, but it is {', '.join(killed)} that runs out"
    return None


def _named_in_logs(keys: list[str], evidence: Evidence) -> str | None:
    wanted = words(" ".join(keys))
    return next((str(line) for line in telling_lines(evidence.logs) if wanted & words(line.pattern)), None)


def _edited(option: Option, evidence: Evidence) -> str | None:
    """Says so if it sets what was just changed. Without a Checkpoint, only the keys that a writer owns are known."""
    planned = (
        each for each in (option.plan.changes if option.plan else []) if each.kind == "ConfigMap" and each.path[1:]
    )
    for it, change in itertools.product(planned, suspects(evidence, "Config")):
        if change.name == it.name and "/".join(it.path[1:]) in (each.field for each in change.differences or ()):
            return f"it sets {it.path[-1]}, which was just changed"
        if change.name == it.name and change.differences is None and it.path[1] in change.details:
            return f"it sets {it.path[-1]}, in a ConfigMap that was just changed"
    return None
