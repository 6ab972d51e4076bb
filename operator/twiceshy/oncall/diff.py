"""A plan's writes as a diff."""

from typing import Literal, NamedTuple

from twiceshy.actions.planner import kind_of
from twiceshy.api import annotations
from twiceshy.api.evidence import Difference
from twiceshy.api.remediation import Change, RemediationSpec
from twiceshy.oncall.text import counted, visible


class Line(NamedTuple):
    side: Literal["object", "old", "new", "note"]
    text: str

    def __str__(self) -> str:
        return {"old": "- ", "new": "+ ", "note": "  "}.get(self.side, "") + self.text


def diff(spec: RemediationSpec) -> list[Line]:
    lines: list[Line] = []
    for change in spec.writes:
        if (heading := Line("object", f"{change.kind} {change.name}")) not in lines:
            lines.append(heading)
        lines += _marker(change) if change not in spec.changes or kind_of(spec.type).only_rolls else _lines(change)
    lines += [Line("object", f"{hold}, first") for hold in spec.holds]
    return [Line(each.side, visible(each.text)) for each in lines]


def difference_lines(differences: list[Difference]) -> list[Line]:
    return [
        line
        for each in differences
        for line in (Line("old", f"{each.field}: {each.from_}"), Line("new", f"{each.field}: {each.to}"))
    ]


def more_lines(count: int | None) -> list[Line]:
    return [Line("note", f"and {counted(count, 'more difference')}, not shown here")] if count else []


def _marker(change: Change) -> list[Line]:
    does = "replaces the pods" if change.path[-1] == annotations.RESTART else "marks the revision"
    return [Line("note", f"{does}, by the annotation {change.path[-1]}: {change.to or 'removed'}")]


def _lines(change: Change) -> list[Line]:
    if not (change.diff or change.creates):
        field = ".".join(change.path).removeprefix("spec.template.spec.").removeprefix("spec.")
        sides: tuple[tuple[Literal["old", "new"], str | None], ...] = (("old", change.from_), ("new", change.to))
        return [Line(side, f"{field}: {value}") for side, value in sides if value is not None]
    whole = f"the pod template of revision {change.revision}" if change.revision is not None else None
    fate = "it is gone, and is made again" if change.to else "it is deleted"
    lines = [Line("note", note) for note in (whole, (change.creates or change.is_whole) and fate) if note]
    lines += difference_lines(change.differences or [])
    lines += more_lines(change.more)
    # The first release stored only the lines.
    return lines + [Line("note", entry) for entry in change.diff or () if not change.differences]
