"""Put the possible actions in order. Memory can reorder them, and nothing more."""

from dataclasses import dataclass

from twiceshy.decide.advice import Advice
from twiceshy.decide.hints import Hint
from twiceshy.decide.options import Option
from twiceshy.decide.precedents import Opinion
from twiceshy.decide.similarity import CLEARLY_FURTHER
from twiceshy.model.remediation import Alternative


@dataclass(frozen=True)
class Question:
    options: list[Option]
    hints: dict[str, Hint]
    requested: str | None = None
    breached: bool = True


@dataclass(frozen=True)
class Ranking:
    # Each with the reason for its place.
    ranked: list[tuple[Option, str]]
    ruled_out: list[tuple[Option, str]]

    def alternatives(self, *, skip: int) -> list[Alternative]:
        placed = [
            Alternative(action=option.action.name, rank=rank, reason=reason)
            for rank, (option, reason) in enumerate(self.ranked, 1)
        ]
        return placed[skip:] + [Alternative(action=each.action.name, reason=why) for each, why in self.ruled_out]


def _without_a_record(hint: Hint, advised: float) -> str:
    if advised:
        return f"{hint.reason}; a write-up speaks {'for' if advised > 0 else 'against'} it"
    return hint.reason if hint.strength else f"{hint.reason}, so the policy's order holds"


def rank(question: Question, opinions: dict[str, Opinion], advice: dict[str, Advice]) -> Ranking:
    closest = max((each.closest_success for each in opinions.values() if each.score > 0), default=0)
    keyed: list[tuple[tuple[float, ...], Option, str]] = []
    ruled_out = []
    for order, option in enumerate(question.options):
        name = option.action.name
        opinion, hint = opinions.get(name, Opinion()), question.hints.get(name, Hint())
        if option.ruled_out:
            ruled_out.append((option, option.ruled_out))
        elif name == question.requested:
            keyed.append(((0,), option, "a person asked for it"))
        elif option.futile:
            ruled_out.append((option, option.futile))
        elif opinion.score > 0:
            # Successes in a less alike situation come after the closest, however many they are.
            further = opinion.closest_success < closest - CLEARLY_FURTHER
            keyed.append(((1, further, -opinion.score, order), option, "memory speaks for it in this situation"))
        elif not question.breached and (hint.strength <= 0 or opinion.score < 0):
            ruled_out.append((option, "no signal is breached, and neither diagnosis nor memory points at it"))
        elif opinion.score < 0:
            against = next(vote.sentence for vote in opinion.votes if vote.weight < 0)
            keyed.append(((3, -opinion.score, order), option, f"a last resort: {against}"))
        else:
            advised = advice.get(name, Advice()).strength
            keyed.append(((2, -hint.strength - advised, order), option, _without_a_record(hint, advised)))
    keyed.sort(key=lambda entry: entry[0])
    return Ranking([(option, reason) for _, option, reason in keyed], ruled_out)
