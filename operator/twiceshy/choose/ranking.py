"""Put the possible actions in order, by one score. Memory can never add an action that is not allowed and possible."""

import math
from dataclasses import dataclass, replace

from twiceshy.actions.planner import answers_a_change
from twiceshy.api.remediation import Alternative, Confidence
from twiceshy.choose.advice import Advice
from twiceshy.choose.hints import Hint
from twiceshy.choose.options import Option
from twiceshy.choose.precedents import Opinion
from twiceshy.choose.similarity import MATCH

# Evidence runs from -1 to 1. So a success outranks the strongest evidence only if it is worth more than a half.
_MEMORY_WORTH = 2
# Less than this from any one source is no support.
_SUPPORT = 0.3
# What a success, or a write-up's own list of what fixed it, must be worth to go against the evidence.
_OVERRULES = 0.8
_PROVEN = 1.2
# Below all that evidence and write-ups can do.
_LAST_RESORT = -10


@dataclass(frozen=True)
class Question:
    options: list[Option]
    hints: dict[str, Hint]
    requested: str | None = None
    breached: bool = True
    # Why no more guesses may be carried out, if none may.
    no_guess: str | None = None
    # False if the policy would rather be told "I do not know".
    wants_last_resorts: bool = True


@dataclass(frozen=True)
class Ranked:
    option: Option
    score: float
    reason: str
    confidence: Confidence


@dataclass(frozen=True)
class Ranking:
    ranked: list[Ranked]
    ruled_out: list[tuple[Option, str]]

    def alternatives(self, *, skip: int) -> list[Alternative]:
        placed = [
            Alternative(action=each.option.action.name, rank=rank, reason=each.reason)
            for rank, each in enumerate(self.ranked, 1)
        ]
        return placed[skip:] + [Alternative(action=each.action.name, reason=why) for each, why in self.ruled_out]


def _judged(option: Option, hint: Hint, opinion: Opinion, advice: Advice) -> Ranked:
    if (remembered := _MEMORY_WORTH * opinion.score) < 0 and opinion.warning.match < MATCH:
        score = hint.strength + remembered
        reason = f"{hint.reason}, but for a similar fault {opinion.warning.sentence}"
        return Ranked(option, score, reason, "Medium" if score >= _SUPPORT else "Guess")
    if remembered < 0:
        return Ranked(option, _LAST_RESORT + remembered, f"a last resort: {opinion.warning.sentence}", "Guess")
    # Write-ups move only an action of which we have no record of our own.
    recalled = remembered or advice.strength
    if remembered >= max(hint.strength, _SUPPORT):
        reason = "past Incidents like this one speak for it"
    elif recalled and not remembered:
        reason = f"{hint.reason}; a write-up speaks {'for' if recalled > 0 else 'against'} it"
    else:
        reason = hint.reason if hint.strength or recalled else f"{hint.reason}, so the order in the policy decides"
    is_sure = (hint.is_sure or (remembered >= _PROVEN and hint.strength >= 0)) and not (
        opinion.tainted or advice.against
    )
    confidence: Confidence = "High" if is_sure else "Medium" if max(hint.strength, recalled) >= _SUPPORT else "Guess"
    return Ranked(option, hint.strength + recalled, reason, confidence)


def _why_not(question: Question, it: Ranked, hint: Hint, opinion: Opinion) -> str | None:
    if it.option.futile:
        return it.option.futile
    if opinion.score < 0 and opinion.warning.match >= MATCH and not question.wants_last_resorts:
        return opinion.warning.sentence
    if hint.strength < 0 and it.score - hint.strength < _OVERRULES:
        return hint.reason
    if not question.breached and not (opinion.score > 0 or (hint.strength > 0 and not opinion.score)):
        return "no signal is breached, and neither diagnosis nor memory points at it"
    return question.no_guess if it.confidence == "Guess" else None


def rank(question: Question, opinions: dict[str, Opinion], advice: dict[str, Advice]) -> Ranking:
    ranked, ruled_out = [], []
    # What has gone wrong before must not come first only because the evidence speaks against the rest.
    possible = (each.action.name for each in question.options if not each.ruled_out and not each.futile)
    if any(question.hints.get(name, Hint()).strength < 0 for name in possible):
        question = replace(question, wants_last_resorts=False)
    for option in question.options:
        name = option.action.name
        opinion, hint = opinions.get(name, Opinion()), question.hints.get(name, Hint())
        it = _judged(option, hint, opinion, advice.get(name, Advice()))
        if why := option.ruled_out or (name != question.requested and _why_not(question, it, hint, opinion)):
            ruled_out.append((option, why))
        elif name == question.requested:
            ranked.append(replace(it, score=math.inf, reason="a person asked for it"))
        else:
            ranked.append(it)
    # Where the scores are equal, the policy's order holds.
    ranked.sort(key=lambda each: -each.score)
    if ranked[1:] and ranked[0].confidence == "High" and ranked[1].confidence == "High" and not _is_twin(*ranked[:2]):
        ranked[0] = replace(ranked[0], confidence="Medium")
    return Ranking(ranked, ruled_out)


def _is_twin(one: Ranked, other: Ranked) -> bool:
    """Whether both take back the same change, so that neither casts doubt on the other."""
    return all(answers_a_change(each.option.fix.type) for each in (one, other))
