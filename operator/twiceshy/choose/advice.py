"""What matching write-ups say for and against each action. It moves only actions that have no record of ours."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, time

from twiceshy.api.base import cut
from twiceshy.api.evidence import Cause
from twiceshy.api.memory import Fix, Precedent
from twiceshy.api.write_up import Match, WriteUp
from twiceshy.choose import prose
from twiceshy.choose.fitting import fits
from twiceshy.choose.precedents import Present
from twiceshy.diagnose.weights import WEIGHTS

_LISTED_AS = {"Failed": "lists as failed", "Worked": "lists as the fix", "Rejected": "corrects", "Credited": "corrects"}
_LONGEST_ENTRY = 300
_LONGEST_QUOTE = 700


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
        yield from ((name, "Failed", entry) for name in prose.tried(entry[:_LONGEST_ENTRY], fixes, workload))
    for entries, good, bad in ((write_up.corrections, "Credited", "Rejected"), (write_up.fixed_by, "Worked", "Failed")):
        for sentence in prose.sentences("\n".join(entries)):
            for name, is_for in prose.recommended(sentence[:_LONGEST_ENTRY], fixes, workload).items():
                yield name, good if is_for else bad, sentence
    said = [
        (name, "SaidWorked" if worked else "SaidFailed", sentence)
        for sentence in prose.sentences(text)
        for name, worked in prose.verdicts(sentence, fixes, workload).items()
    ]
    yield from sorted(said, key=lambda each: each[1] != "SaidFailed")


def _worth(outcome: str) -> float:
    if outcome in _LISTED_AS:
        return WEIGHTS.listed_as_fix if outcome in ("Worked", "Credited") else WEIGHTS.listed_as_failed
    return WEIGHTS.mentioned if outcome == "SaidWorked" else -WEIGHTS.mentioned


def advise(
    matches: list[Match], fixes: list[Fix], present: Present, causes: list[Cause]
) -> tuple[dict[str, Advice], list[Precedent]]:
    """The matches come best first. One whose cause does not fit has no vote, but its warnings are still heard."""
    advice: dict[str, Advice] = {}
    precedents = []
    for place, match in enumerate(matches):
        write_up, heard, is_fitting = match.write_up, set(), fits(match.write_up, causes)
        for name, outcome, quote in _statements(write_up, match.prose, fixes, present.target.name):
            is_for = outcome in ("Worked", "Credited", "SaidWorked")
            if name in heard or not (is_fitting or outcome == "SaidFailed"):
                continue
            heard.add(name)
            weight = is_fitting * _worth(outcome) * (1 - WEIGHTS.each_further) ** place
            own = advice.setdefault(name, Advice())
            own.strength += weight
            own.votes.append((write_up.id, weight))
            own.against |= not is_for
            says = _LISTED_AS.get(outcome, "says")
            side = "For" if is_for else "Against"
            own.quotes.append(f'{side} {name}, the write-up {write_up.id} {says}: "{cut(quote, _LONGEST_QUOTE)}"')
            if outcome in _LISTED_AS:
                precedents.append(
                    Precedent(
                        incident=write_up.id,
                        record=write_up.id,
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
