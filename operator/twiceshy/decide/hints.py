"""What the diagnosis says for or against one action."""

import re
from dataclasses import dataclass

from twiceshy.decide.options import Option
from twiceshy.decide.words import words
from twiceshy.model.actions import ActionType
from twiceshy.model.evidence import Cause, CauseKind, Evidence
from twiceshy.model.memory import Fix


@dataclass(frozen=True)
class Hint:
    """Above 0 the evidence points at the action; below 0 it speaks against it."""

    strength: float = 0
    reason: str = "the evidence says nothing for or against it"


@dataclass(frozen=True)
class _Remedy:
    type: ActionType
    # Of the settings that the action changes.
    keys: str = ""


# The best remedy first.
_HELPS: dict[CauseKind, tuple[_Remedy, ...]] = {
    "ScaledToZero": (_Remedy("Scale"),),
    "BadRelease": (_Remedy("RolloutUndo"),),
    "OutOfMemory": (_Remedy("Resources", "memory"), _Remedy("ConfigPatch", "heap|memory|xmx")),
    "ConnectionExhaustion": (_Remedy("Restart"), _Remedy("ConfigPatch", "pool|conn")),
    "Stuck": (_Remedy("Restart"),),
    "Saturation": (_Remedy("Scale"), _Remedy("Resources", "cpu")),
}
_CANNOT_HELP: dict[CauseKind, tuple[ActionType, ...]] = {
    "OutOfMemory": ("Restart",),
    "CrashLoop": ("Restart", "Scale"),
    "ConnectionExhaustion": ("Scale",),
    "FailingDependency": ("Scale", "Resources"),
}
_NAMED_IN_LOGS = 0.7


def hint(option: Option, causes: list[Cause], evidence: Evidence) -> Hint:
    fix = option.fix
    keys = [effect.key for effect in fix.effects]
    named = _named_in_logs(keys, evidence) if fix.type == "ConfigPatch" else None
    found = [Hint(_NAMED_IN_LOGS, f"it changes what the logs name: {named}")] if named else []
    for place, cause in enumerate(causes):
        likelihood = 0.8**place
        for order, remedy in enumerate(_HELPS.get(cause.cause, ())):
            is_elsewhere = cause.cause == "OutOfMemory" and _killed_elsewhere(fix, evidence)
            if remedy.type == fix.type and re.search(remedy.keys, " ".join(keys), re.IGNORECASE) and not is_elsewhere:
                found.append(Hint(likelihood * 0.75**order, f"the diagnosis points at it: {cause.summary}"))
        if cause.cause == "ConfigChange" and (edited := _edited(option, evidence)):
            strength = likelihood * (1 if named else 0.6)
            found.append(Hint(strength, f"it sets {edited}, in configuration that was just changed"))
    if found:
        return max(found, key=lambda each: each.strength)
    for cause in causes:
        if fix.type in _CANNOT_HELP.get(cause.cause, ()):
            return Hint(-1, f"it is unlikely to help: {cause.summary}")
    return Hint()


def _killed_elsewhere(fix: Fix, evidence: Evidence) -> list[str]:
    killed = [name for problem in evidence.pods for name in problem.containers or ()]
    return killed if fix.container and fix.container not in killed else []


def misses_the_fault(fix: Fix, evidence: Evidence) -> str | None:
    """Why the evidence shows that it cannot work."""
    killed = _killed_elsewhere(fix, evidence)
    if killed and fix.type == "Resources" and [effect.key for effect in fix.effects] == ["memory"]:
        return f"it gives container {fix.container} more memory, but it is {', '.join(killed)} that runs out"
    return None


def _named_in_logs(keys: list[str], evidence: Evidence) -> str | None:
    wanted = words(" ".join(keys))
    return next((str(line) for line in evidence.logs if wanted & words(line.pattern)), None)


def _edited(option: Option, evidence: Evidence) -> str | None:
    """The cluster records which key of a ConfigMap was written, but not which field of the file under it."""
    written = {(change.what, key) for change in evidence.changes if change.aspect == "Config" for key in change.details}
    planned = (change for change in (option.plan.changes if option.plan else []) if change.kind == "ConfigMap")
    return next((each.path[-1] for each in planned if (f"ConfigMap {each.name}", each.path[1]) in written), None)
