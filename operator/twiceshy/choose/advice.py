"""What matching write-ups say for and against each action. It moves only actions that have no record of ours."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, time

from twiceshy.api.memory import Fix, Precedent
from twiceshy.api.write_up import Match, WriteUp
from twiceshy.choose import prose
from twiceshy.choose.precedents import Present

# On the scale of the diagnosis's hints, which run from -1 to 1.
_WORTH = {"Failed": -1.5, "Rejected": -1.5, "Worked": 0.8, "Credited": 0.8, "SaidFailed": -0.4, "SaidWorked": 0.4}
_LISTED_AS = {"Failed": "lists as failed", "Worked": "lists as the fix", "Rejected": "corrects", "Credited": "corrects"}
# Each further write-up counts this much of the one before it.
_FURTHER = 0.5
_QUOTE_LENGTH = 300


@dataclass
class Advice:
    strength: float = 0
    against: bool = False
    quotes: list[str] = field(default_factory=list)
    # Each write-up's id and weight.
    votes: list[tuple[str, float]] = field(default_factory=list)


def _statements(write_up: WriteUp, text: str, fixes: list[Fix], workload: str) -> Iterator[tuple[str, str, str]]:
    """As action, outcome and quote. Of several on one action, the first is the one that counts."""
    for entry in write_up.failed_actions:
        yield from ((name, "Failed", entry) for name in prose.tried(entry[:_QUOTE_LENGTH], fixes, workload))
    for entries, good, bad in ((write_up.corrections, "Credited", "Rejected"), (write_up.fixed_by, "Worked", "Failed")):
        for sentence in prose.sentences("\n".join(entries)):
            for name, is_for in prose.recommended(sentence[:_QUOTE_LENGTH], fixes, workload).items():
                yield name, good if is_for else bad, sentence
    said = [
        (name, "SaidWorked" if worked else "SaidFailed", sentence)
        for sentence in prose.sentences(text)
        if len(sentence) <= _QUOTE_LENGTH
        for name, worked in prose.verdicts(sentence, fixes, workload).items()
    ]
    yield from sorted(said, key=lambda each: each[1] != "SaidFailed")


def advise(matches: list[Match], fixes: list[Fix], present: Present) -> tuple[dict[str, Advice], list[Precedent]]:
    """The matches come best first."""
    advice: dict[str, Advice] = {}
    precedents = []
    for place, match in enumerate(matches):
        write_up, heard = match.write_up, set()
        for name, outcome, quote in _statements(write_up, match.prose, fixes, present.target.name):
            if name in heard:
                continue
            heard.add(name)
            weight, own = _WORTH[outcome] * _FURTHER**place, advice.setdefault(name, Advice())
            own.strength += weight
            own.votes.append((write_up.id, weight))
            own.against |= weight < 0
            says = _LISTED_AS.get(outcome, "says")
            side = "For" if weight > 0 else "Against"
            own.quotes.append(f'{side} {name}, the write-up {write_up.id} {says}: "{quote[:_QUOTE_LENGTH]}"')
            if outcome in _LISTED_AS:
                precedents.append(
                    Precedent(
                        incident=write_up.id,
                        workload=write_up.service,
                        at=datetime.combine(write_up.date, time(), UTC) if write_up.date else None,
                        action=name,
                        outcome=outcome,
                        detail=quote,
                        past=write_up.symptoms or write_up.title,
                        present=str(present.situation),
                        match=round(min(match.score, 1), 2),
                        weight=round(weight, 2),
                        note="from an imported write-up",
                    )
                )
    return advice, precedents
