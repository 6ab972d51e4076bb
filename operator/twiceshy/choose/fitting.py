"""Whether a write-up is about the kind of fault that we have, and not only about the same service."""

import re

from twiceshy.api.evidence import FROM_OUTSIDE, Cause, CauseKind
from twiceshy.api.write_up import Match, QuotingWriteUp, WriteUp
from twiceshy.choose.prose import sentences
from twiceshy.diagnose.logs.symptoms import symptom_of

_CHANGES: dict[CauseKind, re.Pattern[str]] = {
    "BadRelease": re.compile(
        r"\b(bad|broken|faulty|new|latest|after (a|the)) (\w+ )?(release|deploy\w*|version|rollout|build|image)\b"
        r"|\b(release|deploy(ment)?|version|rollout)( \S+)? (introduced|shipped|broke|contained|had|caused)"
        r"|regression|\bv?\d+\.\d+(\.\d+)? (introduced|shipped)",
        re.IGNORECASE,
    ),
    "ConfigChange": re.compile(
        r"feature.flag|\bflag\b.{0,30}(flipped|enabled|turned)|misconfigur|\bconfig\w* (change|edit|push|update|typo)",
        re.IGNORECASE,
    ),
}
_READ = 1500
# These say how it ends, and not why.
_NO_CAUSE = ("Unknown", "CrashLoop")


def _causes(write_up: WriteUp) -> set[CauseKind]:
    """From its own statement of the cause if that tells, and else from its title and its symptoms or its opening."""
    for text in (f"{write_up.title}\n{write_up.root_cause}", write_up.symptoms or write_up.text):
        found = {cause for cause, pattern in _CHANGES.items() if pattern.search(text[:_READ])}
        symptoms = filter(None, map(symptom_of, sentences(text[:_READ])))
        if found := found | {each.cause for each in symptoms if not each.is_vague}:
            return found
    return set()


def fits(write_up: WriteUp, diagnosis: list[Cause]) -> bool:
    """One whose cause cannot be told is given the benefit of the doubt."""
    # The very error is better evidence than a cause that was guessed from a few words.
    if isinstance(write_up, QuotingWriteUp):
        return True
    theirs = {"FailingDependency" if each in FROM_OUTSIDE[:3] else each for each in _causes(write_up)}
    strong = (each.cause for each in diagnosis if not each.weak and each.cause not in _NO_CAUSE)
    ours = {"FailingDependency" if each in FROM_OUTSIDE[:3] else each for each in strong}
    if not theirs or not diagnosis:
        return True
    # Whether there was a change is known even where the cause is not.
    if (changes := theirs & _CHANGES.keys()) and not changes & ours and not (theirs - changes) & ours:
        return False
    return not ours or bool(theirs & ours)


def fitting_first(matches: list[Match], diagnosis: list[Cause]) -> list[Match]:
    return sorted(matches, key=lambda each: not fits(each.write_up, diagnosis))
