"""What the diagnosis says for or against one action."""

import re
from dataclasses import dataclass

from twiceshy.actions.planner import kind_of
from twiceshy.decide.diagnosis import suspects
from twiceshy.decide.options import Option
from twiceshy.decide.words import words
from twiceshy.model.evidence import Cause, Evidence
from twiceshy.model.memory import Fix


@dataclass(frozen=True)
class Hint:
    """Above 0 the evidence points at the action; below 0 it speaks against it."""

    strength: float = 0
    reason: str = "the evidence says nothing for or against it"


_NAMED_IN_LOGS = 0.7
_JUST_EDITED = 0.6
# Each further cause, and each further remedy of one, counts this much of the one before.
_NEXT_CAUSE = 0.8
_NEXT_REMEDY = 0.75


def hint(option: Option, causes: list[Cause], evidence: Evidence) -> Hint:
    fix, kind = option.fix, kind_of(option.fix.type)
    keys = [effect.key for effect in fix.effects]
    named = _named_in_logs(keys, evidence) if kind.sets_named_keys else None
    found = [Hint(_NAMED_IN_LOGS, f"it changes what the logs name: {named}")] if named else []
    for place, cause in enumerate(causes):
        likelihood, remedy = _NEXT_CAUSE**place, kind.helps.get(cause.cause)
        is_elsewhere = cause.cause == "OutOfMemory" and _killed_elsewhere(fix, evidence)
        if remedy and re.search(remedy.keys, " ".join(keys), re.IGNORECASE) and not is_elsewhere:
            found.append(Hint(likelihood * _NEXT_REMEDY**remedy.place, f"the diagnosis points at it: {cause.summary}"))
        if cause.cause == "ConfigChange" and (edited := _edited(option, evidence)):
            strength = likelihood * (1 if named else _JUST_EDITED)
            found.append(Hint(strength, f"it sets {edited}, in configuration that was just changed"))
    if found:
        return max(found, key=lambda each: each.strength)
    against = next((cause for cause in causes if cause.cause in kind.cannot_help), None)
    return Hint(-1, f"it is unlikely to help: {against.summary}") if against else Hint()


def _killed_elsewhere(fix: Fix, evidence: Evidence) -> list[str]:
    killed = [name for problem in evidence.pods for name in problem.containers or ()]
    return killed if fix.container and fix.container not in killed else []


def misses_the_fault(fix: Fix, evidence: Evidence) -> str | None:
    """Why the evidence shows that it cannot work."""
    killed = _killed_elsewhere(fix, evidence)
    if killed and kind_of(fix.type).is_step and [effect.key for effect in fix.effects] == ["memory"]:
        return f"it gives container {fix.container} more memory, but it is {', '.join(killed)} that runs out"
    return None


def _named_in_logs(keys: list[str], evidence: Evidence) -> str | None:
    wanted = words(" ".join(keys))
    return next((str(line) for line in evidence.logs if wanted & words(line.pattern)), None)


def _edited(option: Option, evidence: Evidence) -> str | None:
    """The cluster records which key of a ConfigMap was written, but not which field of the file under it."""
    written = {(change.name, key) for change in suspects(evidence, "Config") for key in change.details}
    planned = (change for change in (option.plan.changes if option.plan else []) if change.kind == "ConfigMap")
    return next((each.path[-1] for each in planned if (each.name, each.path[1]) in written), None)
