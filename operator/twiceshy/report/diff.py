"""A plan's writes as a diff."""

import difflib
from typing import Literal, NamedTuple

from twiceshy.actions.brought_values import is_told_by_the_template
from twiceshy.actions.edits.groups import field_name
from twiceshy.actions.planner import kind_of
from twiceshy.api import annotations
from twiceshy.api.evidence import Difference
from twiceshy.api.remediation import Change, RemediationSpec
from twiceshy.api.suggestion import Suggested
from twiceshy.report.text import counted, visible
from twiceshy.state.fields import TEMPLATE
from twiceshy.state.sealing import shown


class Line(NamedTuple):
    side: Literal["object", "old", "new", "note"]
    text: str
    # True for twiceshy's own mark on a revision, which changes nothing that runs.
    is_routine: bool = False

    def __str__(self) -> str:
        return {"old": "- ", "new": "+ ", "note": "  "}.get(self.side, "") + self.text


def diff(spec: RemediationSpec) -> list[Line]:
    lines, kind = list[Line](), kind_of(spec.type)
    for change in spec.writes:
        if (heading := Line("object", f"{change.kind} {change.name}")) not in lines:
            lines.append(heading)
        if change not in spec.changes or kind.only_rolls:
            lines += _marker(change)
        elif is_told_by_the_template(change, spec.changes):
            lines.append(Line("note", "it is gone, and is made again with the values below"))
        else:
            lines += _in_full(change) if kind.takes_values or _is_too_much_for_excerpts(change) else _lines(change)
    lines += [Line("object", f"{hold}, first") for hold in spec.holds]
    return [each._replace(text=visible(each.text)) for each in lines]


def diff_in_a_message(spec: RemediationSpec) -> list[str]:
    """Only what changes how the workload runs. A restart has no diff, since its sentence says it all."""
    return [] if kind_of(spec.type).only_rolls else [str(each) for each in diff(spec) if not each.is_routine]


def _has_gaps(change: Change) -> bool:
    listed = (*(change.differences or ()), *(change.brings or ()))
    return bool(change.more) or any(each.partial for each in listed)


def _is_too_much_for_excerpts(change: Change) -> bool:
    """True for a value or an object that the plan holds whole, and that is then shown whole."""
    return bool(change.content) and change.path != TEMPLATE and _has_gaps(change)


def is_complete(spec: RemediationSpec) -> bool:
    """Whether its diff shows all that it changes."""
    with_gaps = filter(_has_gaps, spec.changes)
    return kind_of(spec.type).takes_values or all(map(_is_too_much_for_excerpts, with_gaps))


def difference_lines(differences: list[Difference]) -> list[Line]:
    lines = []
    for each in differences:
        lines += [Line("old", f"{each.field}: {each.from_}"), Line("new", f"{each.field}: {each.to}")]
        lines += [Line("note", "these differ in more than is shown here")] if each.partial else []
    return lines


def more_lines(count: int | None) -> list[Line]:
    return [Line("note", f"and {counted(count, 'more difference')}, not shown here")] if count else []


def _marker(change: Change) -> list[Line]:
    restarts = change.path[-1] == annotations.RESTART
    does = "replaces the pods" if restarts else "marks the revision"
    return [Line("note", f"{does}, by the annotation {change.path[-1]}: {change.to or 'removed'}", not restarts)]


def _in_full(change: Change) -> list[Line]:
    """Values from outside are never cut, because the part that is left out could be the one that does harm."""
    field = field_name(change.path)
    if not change.content:
        before, to = ("(not set)" if each is None else each for each in (change.from_, change.to))
        return [Line("old", f"{field}: {before}"), Line("new", f"{field}: {to}")]
    old, new = (shown(each or "").split("\n") for each in (change.content.from_, change.content.to))
    lines = list[Line]()
    for how, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if how != "equal":
            lines.append(Line("note", f"{field}, line {start + 1}"))
            lines += [*(Line("old", it) for it in old[start:end]), *(Line("new", it) for it in new[new_start:new_end])]
    return lines


def _lines(change: Change) -> list[Line]:
    if not (change.diff or change.creates):
        field = ".".join(change.path).removeprefix("spec.template.spec.").removeprefix("spec.")
        sides: tuple[tuple[Literal["old", "new"], str | None], ...] = (("old", change.from_), ("new", change.to))
        return [Line(side, f"{field}: {value}") for side, value in sides if value is not None]
    whole = f"the pod template of revision {change.revision}" if change.revision is not None else None
    fate = "it is gone, and is made again" if change.to else "it is deleted"
    lines = [Line("note", note) for note in (whole, (change.creates or change.is_whole) and fate) if note]
    lines += difference_lines([*(change.brings or ()), *(change.differences or ())])
    lines += more_lines(change.more)
    # The first release stored only the lines.
    return lines + [Line("note", entry) for entry in change.diff or () if not change.differences]


def values_of(it: Suggested) -> list[Line]:
    """What a suggested Edit would write, before it is a plan."""
    lines = list[Line]()
    for each in it.values or ():
        lines.append(Line("object", f"{each.kind} {each.name}, {field_name(each.path)}"))
        lines += [Line("old", text) for text in (each.from_ or "(not set)").split("\n")]
        lines += [Line("new", text) for text in (each.to or "(not set)").split("\n")]
    return [Line(each.side, visible(each.text)) for each in lines]
