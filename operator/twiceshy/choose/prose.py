"""Read plain English for what it says of an action: that it worked, or that it did not."""

import re
from collections.abc import Iterator

from twiceshy.actions.planner import kind_of
from twiceshy.actions.scale import DOWN, UP
from twiceshy.api.memory import Effect, Fix
from twiceshy.diagnose.logs.words import words

_WORKLOAD = re.compile(
    r"(?:pod|container|deploy|deployment|release|rollout|version|image|service|app|application|workload|worker"
    r"|consumer|replica|instance|it|them|everything)s?"
)
_OTHER_THING = re.compile(
    r"(?:database|db|node|host|machine|vm|cluster|broker|proxy|ingress|cache|migration|schema|kubelet|transaction)s?"
)
# What follows a verb that has no object.
_NO_OBJECT = re.compile(
    r"|to|from|by|in|on|at|for|with|as|after|again|twice|only|alone|also|just|first|instead|has|had|have|is|was|were"
    r"|does|did|doesn't|didn't|will|won't|never|made|makes|fix\w*|help\w*|work(?:s|ed)|\w*solv\w+|clear\w*|stop\w*"
    r"|restor\w+|mitigat\w+|fail\w*|which|that|\d+"
)
_HELP = r"(?:help|work|fix|resolv|solv|clear|chang|improv|stop)\w*"
_FAILED = re.compile(
    rf"(?:\bnot|n't|\bnever|\bfailed to|\bneither\b.*)(?: \w+){{0,2}} {_HELP}"
    r"|\bno (?:effect|difference|improvement|avail)"
    r"|\bma(?:de|kes)\b.*\bworse|\bineffective|\bonly (?:helped|helps|worked|works|bought)|\bbriefly"
    r"|\btemporar(?:ily|y (?:fix|relief))|\bfailed\W*$|\bnone of\b.*\b(?:helped|worked)"
    r"|\b(?:changed|did|fixed) nothing|\b(?:problem|issue|error|fault|it)s? (?:came back|returned|persisted|continued)"
)
_WORKED = re.compile(
    r"\b(?:fixed|fixes|resolved|resolves|solved|cleared|clears|restored|mitigated|helped|helps|worked|works"
    r"|did the trick)\b"
)
_UNSURE = re.compile(r"\b(?:if|whether|might|may|could|would|should|perhaps|maybe|probably|unclear|sure|unless)\b|\?")
_NEGATED = re.compile(r"\b(?:not|no|none|nor|never|without|avoid\w*|nothing|cannot|instead of|rather than)\b|n't")
_FORBIDDEN = re.compile(r"(?:do not|don't|never|avoid)\b(?! forget| hesitate)")
_CLAUSE_END = re.compile(
    r"[;,:()—]| - |\b(?:but|and|so|then|until|although|however|because)\b"
    r"|(?=\b(?:instead of|rather than|which|after|without|we)\b)"
)
# `the pods that were not working` describes the pods. `we found that` describes nothing.
_DESCRIPTION = re.compile(r"(\b(?:the|a|an|all)(?: [\w-]+){1,3})(?<! but)(?<! and) that\b[^;,:()]*")
_ASIDE = re.compile(r"(?:after|without)\b")
# The keys of a correction that was given as an object.
_KEY_AGAINST = re.compile(r"\b(?:rejected|wrong|proposed|suggested|original|tried|instead_of)\w*: ", re.IGNORECASE)
_KEY_ASIDE = re.compile(r"\b(?:reason|why|note|comment)s?: [^;]*|\bwith no \w+", re.IGNORECASE)


def sentences(text: str) -> list[str]:
    return [each.strip() for each in re.split(r"(?<=[.!?])\s+|\n", text) if each.strip()]


def _plain(text: str) -> str:
    return " ".join(text.replace("\u2019", "'").replace("`", "").split())


def _goes_the_other_way(effect: Effect, clause: str) -> bool:
    up, down = re.search(rf"\b(?:{UP}|up|out)\b", clause), re.search(rf"\b(?:{DOWN}|down|zero)\b", clause)
    if effect.direction:
        return bool(down and not up if effect.direction == "Up" else up and not down)
    on, off = re.search(r"\benabl|\bturn\w*.* on\b", clause), re.search(r"\bdisabl|\boff\b", clause)
    return bool({"true": off, "on": off, "false": on, "off": on}.get((effect.to or "").lower()))


def _is_of_the_workload(verb: re.Match[str], workload: str) -> bool:
    """`restarting the database` says nothing of restarting the pods."""
    ours = set(re.split(r"[-.]", workload))
    before = re.findall(r"[\w']+", verb.string[: verb.start()])[-3:]
    after = re.findall(r"[\w']+", verb.string[verb.end() :])[:5]
    named = after[: next((place for place, word in enumerate(after) if _NO_OBJECT.fullmatch(word)), len(after))]
    if any(_OTHER_THING.fullmatch(word) and word not in ours for word in named or before):
        return False
    return not named or any(word in ours or _WORKLOAD.fullmatch(word) for word in named)


def _names(clause: str, fix: Fix, workload: str) -> bool:
    lower = clause.lower()
    if "-" in fix.name and re.search(rf"(?<![\w-]){re.escape(fix.name.lower())}(?![\w-])", lower):
        return True
    if lower.strip(" .") in (fix.name.lower(), str(fix.type).lower()):
        return True
    effects = [effect for effect in fix.effects if not _goes_the_other_way(effect, lower)]
    if known_by := kind_of(fix.type).verbs:
        verbs = re.finditer(rf"\b(?:{known_by})\b", lower)
        return any(_is_of_the_workload(verb, workload) for verb in verbs) and bool(effects or not fix.effects)
    said = words(clause)
    changes = re.search(rf"\b(?:{UP}|{DOWN}|set\w*|chang\w+|(?:dis|en)abl\w+|turn\w*|clear\w*|flush\w*)\b|=", lower)
    return bool(changes) and any(words(effect.key) and words(effect.key) <= said for effect in effects)


def _clauses(sentence: str, fixes: list[Fix], workload: str) -> Iterator[tuple[str, list[str]]]:
    """Each in lower case, with the actions that it names."""
    for clause in filter(None, map(str.strip, _CLAUSE_END.split(_DESCRIPTION.sub(r"\1", _plain(sentence))))):
        yield clause.lower(), [fix.name for fix in fixes if _names(clause, fix, workload)]


def verdicts(sentence: str, fixes: list[Fix], workload: str) -> dict[str, bool]:
    """Whether each action worked, for those of which the sentence plainly says."""
    found: dict[str, bool] = {}
    lower = _plain(sentence).lower()
    if _UNSURE.search(lower) or not any(cue.search(lower) for cue in (_FAILED, _WORKED, _FORBIDDEN)):
        return found
    last: list[str] = []
    is_listing = False
    for clause, named in _clauses(sentence, fixes, workload):
        # "Restarting and scaling did not help" is about both. "We restarted, but it did not help" refers back.
        refers_back = re.match(
            r"(?:it|that|this|which|after (?:that|which)|the (?:problem|issue|error|fault)s?|to no|did|only)\b", clause
        )
        subjects = (last + named if is_listing else named) if named else last if refers_back else []
        if _FAILED.search(clause) or (named and _FORBIDDEN.match(clause)):
            found |= dict.fromkeys(subjects, False)
        elif _WORKED.search(clause) and not _NEGATED.search(clause) and (named or " by " not in clause):
            found |= dict.fromkeys(subjects, True)
        is_listing = bool(named and re.match(r"\w+ing\b", clause)) and not found.keys() & set(named)
        last = subjects
    return found


def recommended(sentence: str, fixes: list[Fix], workload: str) -> dict[str, bool]:
    """For an entry under "what fixed it" or "corrections": to name an action is to speak for it, unless negated."""
    found: dict[str, bool] = {}
    for clause, named in _clauses(_KEY_AGAINST.sub("not ", _KEY_ASIDE.sub("", sentence)), fixes, workload):
        against = _NEGATED.search(clause) or re.search(r"\b(?:reject\w*|wrong|mistake)\b", clause)
        if not _ASIDE.match(clause):
            found |= dict.fromkeys(named, not against)
    return found | verdicts(sentence, fixes, workload)


def tried(entry: str, fixes: list[Fix], workload: str) -> list[str]:
    """For an entry under "failed actions": the first actions that it names. The rest is commentary."""
    worked = {name for name, good in verdicts(entry, fixes, workload).items() if good}
    first = next((named for _, named in _clauses(entry, fixes, workload) if named), [])
    return [name for name in first if name not in worked]
