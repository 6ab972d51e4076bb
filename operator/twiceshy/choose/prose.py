"""Read plain English for what it says of an action: that it worked, that it did not, or that it must not be taken."""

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
_ROLLED_BACK = re.compile(
    r"(?:change|commit|config|configuration|configmap|flag|edit|setting|update|upgrade|revision|build|patch|pr|v\d+)s?"
)
_OTHER_THING = re.compile(
    r"(?:database|db|node|host|machine|vm|cluster|broker|proxy|ingress|cache|migration|schema|kubelet|transaction)s?"
)
# What follows a verb that has no object.
_NO_OBJECT = re.compile(
    r"|to|from|by|in|on|at|for|with|as|after|again|twice|only|alone|also|just|first|instead|has|had|have|is|was|were"
    r"|does|did|doesn't|didn't|will|won't|never|made|makes|fix\w*|help\w*|work(?:s|ed)|\w*solv\w+|clear\w*|stop\w*"
    r"|restor\w+|mitigat\w+|fail\w*|which|\d+|(?!supply)\w+ly|or|if|unless|when|while|during|before|since"
    r"|under|past|beyond|yet|now|here|more|until|without"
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

_ROLL_BACK = re.compile(
    r"(?<![\w-])(roll(?:ed|ing)?)( (?:it|them|everything|(?:the|this|that|these|y?our)(?: [\w.-]+){0,2}?))?"
    r"[ -]?backs?(?![\w-])",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|whether|until|in case)\b.*?(?=[,;:)—]| - |\bthen\b|$)")
# The comma of "restart, scale or revert" ends no statement.
_LIST_COMMA = re.compile(r",(?= (?:(?!do |never )[\w -]{1,30}, ){0,3}(?:(?!do |never )[\w -]{1,30} )?n?or )")
_STATEMENT_END = re.compile(
    r"[;,:()\[\]!—\u2013]| -+ |\b(?:but|and|so|then|because|since|therefore)\b"
    r"|\b(?:that|why) (?=(?:this|the|these|it|you|we|an?|\w+ing)\b)"
)
_LEAD_IN = r"\W*(?:\d+\W+)?(?:(?:please|warning|caution|important|note|also|just|\w+ly|(?:be|make) sure(?: to)?) )*"
_READER = r"(?:you|we|one|(?:the )?(?:operator|responder|engineer|on-call)s?)"
_MUST_NOT = r"(?:(?:must|should|shall|may|can)(?: \w+ly)? (?:not|never)|(?:is|are) (?:not|never) to)"
_UNWISE = (
    r"(?:is|are|would be) (?:(?:not|never|no longer) (?:safe|possible|allowed|permitted|recommended|advis\w+|supported"
    r"|an option|a good idea)|(?:\w+ly |too |very )?(?:unsafe|dangerous|risky|forbidden|prohibited|discouraged"
    r"|impossible|a bad idea))"
)
_NO_CASE = r"(?:under no circumstances?|on no account|in no case)"
# Each form says who is not to act, since "the pods do not restart" only describes them.
_PROHIBITIONS = [
    re.compile(_LEAD_IN + form)
    for form in (
        rf"(?:{_READER} )?(?:do not|never|(?:(?:must|should) |try to )?(?:avoid|refrain from)) (?P<act>.+)",
        rf"(?:{_READER} {_MUST_NOT}|(?:must|should) (?:not|never)|(?:try|remember|careful) not to) (?P<act>.+)",
        rf"{_NO_CASE} (?:should|must|may) (?P<object>.+) be (?P<act>.+)",
        rf"(?:{_NO_CASE}(?: \w+ (?:{_READER}|anyone))?|(?:nobody|no one) (?:should|must|may)) (?P<act>.+)",
        rf"(?:it|{_READER}) {_UNWISE} to (?P<act>.+)",
        r"we (?:\w+ly )?(?:advise|recommend) against (?P<act>.+)",
        rf"(?P<object>.+?) (?:{_MUST_NOT} (?:\w+ly |ever )?be|{_UNWISE} to(?: be)?) (?P<act>.+)",
        rf"(?P<act>.+?) (?:{_UNWISE}|(?:must|should|is to) be avoided|{_MUST_NOT} be (?:attempted|tried|done|used))\b",
        r"(?P<act>.+?) (?:will|would) (?:corrupt|destroy|lose|break|cause data loss|make \w+ worse)\b",
    )
]
_BEFORE_THE_VERB = re.compile(
    r"(?:(?:ever|even|just|(?!apply)\w+ly|(?:try|trying|attempt|attempting|be tempted)(?: to)?|do|doing|perform\w*"
    r"|run|running|use|using|trigger\w*|force|kubectl(?: rollout(?= restart))?|an?|any|the|rolling(?= restart)) )*"
)


def sentences(text: str) -> list[str]:
    return [each.strip() for each in re.split(r"(?<=[.!?])\s+|\n", text) if each.strip()]


def _plain(text: str) -> str:
    """Without markup, and with "roll this change back" in the order in which the actions know their verbs."""
    text = " ".join(re.sub(r"[`*]|(?<!\w)_+|_+(?!\w)", "", text.replace("\u2019", "'")).split())
    text = _ROLL_BACK.sub(r"\1 back\2", text)
    return re.sub(r"(?i)(?<!rollout )\bundo(?:ne|(?:ing)?(?= (?:th\w+|it)\b))", "revert", text)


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
    is_a_change = bool(re.match(r"roll|revert", verb[0])) and any(map(_ROLLED_BACK.fullmatch, named))
    # "The change to the schema" is known by what follows it.
    about = after if is_a_change and after[len(named) :][:1] == ["to"] else named or before
    if any(_OTHER_THING.fullmatch(word) and word not in ours for word in about):
        return False
    is_ours = any(word in ours or _WORKLOAD.fullmatch(word) for word in named)
    return is_ours or is_a_change or not named or named[0] == "that" or named == ["this"]


def _names(clause: str, fix: Fix, workload: str, *, at_start: bool = False) -> bool:
    lower, start = clause.lower(), "^" if at_start else r"\b"
    if "-" in fix.name and re.search(rf"{start}(?<![\w-]){re.escape(fix.name.lower())}(?![\w-])", lower):
        return True
    if lower.strip(" .") in (fix.name.lower(), str(fix.type).lower()):
        return True
    effects = [effect for effect in fix.effects if not _goes_the_other_way(effect, lower)]
    if known_by := kind_of(fix.type).verbs:
        verbs = re.finditer(rf"{start}(?:{known_by})\b", lower)
        return any(_is_of_the_workload(verb, workload) for verb in verbs) and bool(effects or not fix.effects)
    said = words(clause)
    changing = rf"{UP}|{DOWN}|set\w*|chang\w+|(?:dis|en)abl\w+|turn\w*|clear\w*|flush\w*|\w+ ?=\W*\w*"
    changes = re.search(rf"{start}(?:{changing})\b", lower)
    return bool(changes) and any(words(effect.key) and words(effect.key) <= said for effect in effects)


def _clauses(sentence: str, fixes: list[Fix], workload: str) -> Iterator[tuple[str, list[str]]]:
    """Each in lower case, with the actions that it names."""
    for clause in filter(None, map(str.strip, _CLAUSE_END.split(_DESCRIPTION.sub(r"\1", _plain(sentence))))):
        yield clause.lower(), [fix.name for fix in fixes if _names(clause, fix, workload)]


def _forbidden(sentence: str) -> Iterator[str]:
    """What the sentence says not to do, each as a verb and then its object."""
    text = re.sub(r"\b(?:can't|cannot)", "can not", _plain(sentence).lower())
    text = text.replace("n't", " not").replace("it's", "it is")
    if re.search(r"\?\W*$", text):
        return
    text = re.sub(rf",? ever,|(?<=not),? {_NO_CASE},?|(?<=not),? under any circumstances?,?", "", text)
    for statement in _STATEMENT_END.split(_LIST_COMMA.sub(" or", _CONDITION.sub("", text))):
        said = " ".join(statement.split())
        if form := next(filter(None, (each.match(said) for each in _PROHIBITIONS)), None):
            thing = form.groupdict().get("object")
            for act in re.split(r"(?: n?or)+ ", form["act"]):
                verb = _BEFORE_THE_VERB.sub("", act, count=1)
                if thing:
                    yield re.sub(r"^\w+(?: (?:back|up|down|out)\b)?", r"\g<0> {}", verb).replace("{}", thing, 1)
                # "We never restarted it" tells a story.
                elif not re.match(r"\w+ed\b", verb):
                    yield verb


def verdicts(sentence: str, fixes: list[Fix], workload: str) -> dict[str, bool]:
    """Whether each action worked, for those of which the sentence plainly says. One that it forbids did not."""
    acts = list(_forbidden(sentence))
    forbidden = (fix.name for fix in fixes if any(_names(act, fix, workload, at_start=True) for act in acts))
    return _outcomes(sentence, fixes, workload) | dict.fromkeys(forbidden, False)


def _outcomes(sentence: str, fixes: list[Fix], workload: str) -> dict[str, bool]:
    found: dict[str, bool] = {}
    lower = _plain(sentence).lower()
    if _UNSURE.search(lower) or not (_FAILED.search(lower) or _WORKED.search(lower)):
        return found
    last: list[str] = []
    is_listing = False
    for clause, named in _clauses(sentence, fixes, workload):
        # "Restarting and scaling did not help" is about both. "We restarted, but it did not help" refers back.
        refers_back = re.match(
            r"(?:it|that|this|which|after (?:that|which)|the (?:problem|issue|error|fault)s?|to no|did|only)\b", clause
        )
        subjects = (last + named if is_listing else named) if named else last if refers_back else []
        if _FAILED.search(clause):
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
