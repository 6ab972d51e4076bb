"""An Incident on one screen: what is wrong, what counts from the past, and what is to be decided."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from rich.console import RenderableType

from twiceshy.api.base import cut
from twiceshy.api.incident import Incident
from twiceshy.api.remediation import OPEN, Remediation
from twiceshy.api.signals import Reading
from twiceshy.cli import views
from twiceshy.cli.printing import bullets, grid, lines_of, put_lines, section, styled, toned
from twiceshy.machine.reasons import Reason
from twiceshy.oncall.story import Story, decided_by, memory_verdict, weight_of
from twiceshy.report.diff import diff
from twiceshy.report.text import age, counted

_LINES = 40
_ROWS = 3
_LONGEST_ROW = 240
# A precedent of less weight than this moves no proposal by itself.
_WEIGHTY = 0.3


class _Need(IntEnum):
    """What is needed least is the first to go."""

    WRITE_UP = 0
    EVIDENCE = 1
    SIGNALS = 2
    SUGGESTIONS = 3
    ATTEMPTS = 4
    PAST = 5
    DIAGNOSIS = 6
    ALWAYS = 7


@dataclass
class _Part:
    need: _Need
    lines: list[str]
    # True if its last lines may give way once nothing else can.
    may_be_cut: bool = False


def print_one_screen(story: Story, now: Sequence[Reading] = ()) -> None:
    parts = [each for each in _parts(story, now) if each.lines]

    def excess() -> int:
        return sum(len(each.lines) for each in parts) - _LINES

    while excess() > 0 and (least := min(parts, key=lambda it: it.need)).need != _Need.ALWAYS:
        parts.remove(least)
    for longest in sorted((each for each in parts if each.may_be_cut), key=lambda it: -len(it.lines)):
        if excess() > 0 and len(longest.lines) > _ROWS + 1:
            kept = max(len(longest.lines) - excess() - 1, _ROWS)
            rest = styled(f"… and {counted(len(longest.lines) - kept, 'more line')}, which --all shows", "yellow")
            longest.lines = [*longest.lines[:kept], *lines_of(rest, wrap=False)]
    put_lines([line for each in parts for line in each.lines])


def _parts(story: Story, now: Sequence[Reading]) -> Iterator[_Part]:
    incident, status, (read_at, readings) = story.incident, story.incident.status, story.readings

    def part(need: _Need, title: str, rows: Sequence[Sequence[object]]) -> _Part:
        return _Part(need, lines_of(*section(title, rows)))

    yield _Part(_Need.ALWAYS, lines_of(*views.heading(incident, status.in_short)), may_be_cut=True)
    worst_first = sorted(now or readings, key=lambda each: each.state == "Healthy")
    title = "Signals now" if now or not read_at else f"Signals, as stored {age(read_at)} ago"
    yield part(_Need.SIGNALS, title, [views.reading_row(each) for each in worst_first[: _ROWS + 1]])
    causes = [each.told for each in status.diagnosis if not each.weak and each.cause != "Unknown"]
    yield part(_Need.DIAGNOSIS, "Diagnosis", bullets(cut(each, _LONGEST_ROW) for each in causes[:2]))
    yield part(_Need.EVIDENCE, "Evidence", [(styled(it, "dim"), _short(fact)) for it, fact in _evidence(incident)])
    past = [
        (each.incident, styled(each.action, "bold"), toned(each.outcome), f"{_short(each.detail)} ({weight_of(each)})")
        for each in status.precedents
        if abs(each.weight) >= _WEIGHTY
    ]
    yield part(_Need.PAST, "Last time", past[:_ROWS])
    related = [(it.title, styled(f"twiceshy memory show {shlex.quote(it.id)}", "dim")) for it in status.related[:1]]
    yield part(_Need.WRITE_UP, "Write-up", related)
    ended = [each for each in status.attempts if each.outcome][-_ROWS:]
    tried = [(it.number, it.action, toned(it.outcome), _short(views.how_it_ended(it))) for it in ended]
    yield part(_Need.ATTEMPTS, "Attempts", tried)
    said = [(toned(it.status.phase or it.status.reason), _short(it)) for it in status.suggestions or ()]
    yield part(_Need.SUGGESTIONS, "Suggestions", said[-2:])
    offered = [it.status.message or "" for it in status.standing if it.status.reason == "Alternative"]
    yield _Part(_Need.SUGGESTIONS, lines_of(*(styled(f"  {each}") for each in offered[-2:]), wrap=False))
    for plan in (each for each in story.in_focus if each.status.phase in (*OPEN, "Verified")):
        yield from _of_a_plan(plan)
    more = f"More: twiceshy show -n {incident.metadata.namespace} {incident.metadata.name} --all"
    steps = [*(each for plan in story.in_focus for each in views.next_steps(plan)), *views.ways_on(incident)]
    yield _Part(_Need.ALWAYS, lines_of(*steps or [""], styled(more, "dim"), wrap=False))


def _short(text: object) -> str:
    return cut(str(text), _LONGEST_ROW)


def _evidence(incident: Incident) -> Iterator[tuple[str, object]]:
    """The first fact of each kind."""
    yield from (("reported", each) for each in incident.spec.findings[:1])
    if seen := incident.status.evidence:
        kinds: dict[str, Sequence[object]] = {
            "broken": seen.breaks or (),
            "pods": seen.pods,
            "log": [f"(x{each.count}) {each.pattern}" for each in seen.logs],
            "changed": seen.changes,
            "unread": seen.gaps,
        }
        yield from ((label, facts[0]) for label, facts in kinds.items() if facts)


def _of_a_plan(plan: Remediation) -> Iterator[_Part]:
    spec, status = plan.spec, plan.status
    yield _Part(_Need.ALWAYS, lines_of("", *views.plan_heading(plan)), may_be_cut=True)
    yield _Part(_Need.ALWAYS, lines_of(grid(views.diff_rows(diff(spec)), indent=2)), may_be_cut=True)
    yield _Part(_Need.ALWAYS, lines_of(_facts(plan)), may_be_cut=True)
    if status.phase == "Proposed":
        yield _Part(_Need.SIGNALS, lines_of(*section("Left in place", bullets(spec.left_in_place or ()))))


def _facts(plan: Remediation) -> RenderableType:
    spec, status, request = plan.spec, plan.status, plan.status.pull_request
    facts = [
        *(("owner" if each.is_owner else "gitops", each) for each in spec.managed_by if each.is_owner or each.undoes),
        ("why", spec.strongest_reason and _short(spec.strongest_reason)),
        ("confidence", spec.confidence),
        ("memory", not spec.reverts and spec.without_memory != spec.action and memory_verdict(plan)),
        ("decided by", decided_by(plan)),
        ("pull request", request and (request.url or request.problem)),
        ("now", status.reason != Reason.PROPOSED and status.phase in OPEN and status.in_short),
    ]
    return grid(((styled(label, "dim"), text) for label, text in facts if text), indent=2)
