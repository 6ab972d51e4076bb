"""Turn answers into the table of figures."""

import math
from dataclasses import dataclass

from pydantic import BaseModel

HARD = ("alert_other_wording", "incident_symptom", "repeat_incident")
_TO_REFUSE = 0.9


class Query(BaseModel):
    query: str
    # The paths of the right files. Empty if nothing should match.
    relevant: list[str]
    kind: str = "unlabelled"


@dataclass(frozen=True)
class Answer:
    query: Query
    first: str | None
    score: float
    # What else a person is shown.
    others: tuple[str, ...] = ()

    def is_right(self, threshold: float) -> bool:
        given = self.first if self.score >= threshold else None
        return not {given, *self.others}.isdisjoint(self.query.relevant) if self.query.relevant else given is None


def fitted_threshold(answers: list[Answer]) -> float:
    """The lowest that refuses 90% of these no-match queries: the best case for a ranking that has no threshold."""
    scores = sorted(each.score for each in answers if not each.query.relevant)
    return math.nextafter(scores[math.ceil(_TO_REFUSE * len(scores)) - 1], math.inf) if scores else -math.inf


def table(columns: dict[str, tuple[list[Answer], float]]) -> str:
    """Each column is the answers to the same queries, and the threshold that they are held to."""
    queries = [answer.query for answer in next(iter(columns.values()))[0]]
    matchable = [place for place, each in enumerate(queries) if each.relevant]
    no_match = [place for place, each in enumerate(queries) if not each.relevant]

    def by_kind(places: list[int]) -> dict[str, list[int]]:
        kinds = sorted({queries[place].kind for place in places})
        return {f"`{kind}`": [place for place in places if queries[place].kind == kind] for kind in kinds}

    rows = [
        *by_kind(matchable).items(),
        ("**All matchable**", matchable),
        ("**Hard**", [place for place in matchable if queries[place].kind in HARD]),
        *by_kind(no_match).items(),
        ("**All no-match, refused**", no_match),
    ]
    lines = [f"| Queries | Number | {' | '.join(columns)} |", "|---" * (len(columns) + 2) + "|"]
    for name, places in rows:
        if places:
            right = (sum(answers[place].is_right(least) for place in places) for answers, least in columns.values())
            lines.append(f"| {name} | {len(places)} | {' | '.join(f'{each / len(places):.1%}' for each in right)} |")
    return "\n".join(lines)
