"""An Incident and its proposal in full, for a terminal."""

import itertools
import shlex
from collections.abc import Iterator, Sequence

import click
from rich.console import RenderableType
from rich.text import Text

from twiceshy.api.incident import Attempt, Incident
from twiceshy.api.memory import Precedent
from twiceshy.api.remediation import OPEN, Remediation
from twiceshy.api.signals import Reading
from twiceshy.cli.printing import as_written, bullets, grid, put, section, styled, toned
from twiceshy.machine.reasons import Reason
from twiceshy.oncall.story import (
    Story,
    alerts,
    decided_by,
    lead_of,
    memory_verdict,
    phase_of,
    reasons_of,
    waiting_decision,
    weight_of,
    why_closed,
)
from twiceshy.report.diff import Line, diff, values_of
from twiceshy.report.text import age

_DIFF_STYLES = {"object": "bold", "old": "red", "new": "green", "note": "dim"}
_COMPARISONS = 3
_USUAL_SHOWN = 3


def print_story(story: Story, now: Sequence[Reading] = ()) -> None:
    """What is to be decided comes last, next to the prompt."""
    status, (read_at, readings) = story.incident.status, story.readings
    put(
        *heading(story.incident, status.message),
        *section(
            "Signals now" if now else f"Signals, as stored {age(read_at)} ago" if read_at else "",
            map(reading_row, now or readings),
        ),
        *section("Evidence", _evidence(story.incident)),
        *section(
            "Diagnosis",
            bullets(". ".join(filter(None, (each.summary, "; ".join(each.further)))) for each in status.diagnosis),
        ),
        *_past_beside_present(story.comparisons),
    )
    _print_write_ups(story.incident)
    put(
        *section(
            "Attempts",
            (
                (
                    each.number,
                    each.action,
                    toned(each.outcome),
                    how_it_ended(each),
                )
                for each in status.attempts
                if each.outcome
            ),
        ),
        *section(
            "Actions",
            (
                (each.action, f"rank {each.rank}" if each.rank else "ruled out", each.reason)
                for each in status.alternatives
            ),
        ),
    )
    _print_suggestions(story.incident)
    put(*section("Timeline", ((f"{it.at:%d %b %H:%M:%S}", toned(it.reason), it.message) for it in status.timeline)))
    for plan in story.in_focus:
        put("")
        print_plan(plan)
        print_next_steps(plan)
    put(*ways_on(story.incident), wrap=False)


def ways_on(incident: Incident) -> list[RenderableType]:
    if not incident.status.needs_a_person:
        return []
    which = f"-n {incident.metadata.namespace} {incident.metadata.name}"
    retries = [styled(f"twiceshy retry {which} [--action ACTION]", "bold")] if incident.spec.target else []
    retries += [styled(f'twiceshy suggest {which} "why" --patch KIND/NAME PATCH') for _ in retries]
    return ["", *retries, styled(f'twiceshy close {which} "what happened"')]


def _print_suggestions(incident: Incident) -> None:
    rows: list[tuple[object, ...]] = []
    for it in incident.status.suggestions or ():
        rows.append((toned(it.status.phase or it.status.reason), it))
        rows += [(" ", *each) for each in diff_rows(values_of(it))] if it.status.reason != "Proposed" else []
        rows += [(" ", styled(it.status.message, "dim"))] if it.action else []
    put(*section("Suggestions", rows))


def how_it_ended(it: Attempt) -> str:
    did = "rejected" if it.outcome == "Rejected" else "approved" if it.remediation else "made"
    ended = f"{it.message} ({did} by {it.by})" if it.by else it.message
    return "; ".join([ended, *(f"new error: (x{each.count}) {each.pattern}" for each in it.new_errors or ())])


def heading(incident: Incident, message: str | None) -> Iterator[RenderableType]:
    meta, spec, status = incident.metadata, incident.spec, incident.status
    facts = [spec.target or "no target", spec.severity, f"opened {age(meta.creation_timestamp)} ago"]
    name = styled(f"{meta.namespace}/{meta.name}", "bold")
    yield Text("  ").join([name, toned(phase_of(incident)), styled(", ".join(map(str, filter(None, facts))), "dim")])
    yield styled(spec.summary)
    # The message tells kubectl's users how to approve, and the proposal below has a command of its own.
    message = f"Proposed {status.action}" if status.reason == Reason.PROPOSED else message
    yield styled(message or "No operator has seen it yet; `twiceshy doctor` checks why", "dim")
    if status.reason == Reason.CAUSED_BY_DEPENDENCY and (cause := status.caused_by):
        yield styled(f"twiceshy show -n {cause.namespace} {cause.incident}", "bold")
    yield from (styled(each, "yellow") for each in alerts(incident))


def reading_row(it: Reading) -> tuple[object, ...]:
    return it.name, toned(it.state), it.measured if it.value else it.note


def _evidence(incident: Incident) -> Iterator[tuple[object, ...]]:
    yield from ((styled("reported", "dim"), each) for each in incident.spec.findings)
    if evidence := incident.status.evidence:
        logs = [f"(x{each.count}) {each.pattern}" for each in evidence.logs]
        parts: dict[str, Sequence[object]] = {
            "pods": evidence.pods,
            "event": evidence.events,
            "log": logs,
            "measured": evidence.measures or (),
            "broken": evidence.breaks or (),
            "changed": evidence.changes,
            "nearby": evidence.nearby or (),
            "migration": evidence.migration or (),
            "calls": [f"{each}: {each.via}" for each in evidence.dependencies or ()],
            "usual log": [f"(ignored) {each.pattern}" for each in (evidence.usual_logs or [])[-_USUAL_SHOWN:]],
            "unread": evidence.gaps,
        }
        yield from ((styled(label, "dim"), each) for label, facts in parts.items() for each in facts)


def _past_beside_present(comparisons: list[list[Precedent]]) -> Iterator[RenderableType]:
    for precedents in comparisons[:_COMPARISONS]:
        first = precedents[0]
        when = f" on {first.at:%d %b %Y}" if first.at else ""
        pairs = itertools.zip_longest(first.past.split("; "), first.present.split("; "))
        yield from section(
            f"Past beside present: {first.incident}{when}, {first.match:.0%} alike", pairs, ("then", "now"), 70
        )
        yield grid(
            (
                (styled(each.action, "bold"), toned(each.outcome), f"{each.detail} ({weight_of(each)})")
                for each in precedents
            ),
            indent=2,
        )
    if (more := len(comparisons) - _COMPARISONS) > 0:
        yield grid([(styled(f"and {more} more that weigh less, in -o yaml", "dim"),)], indent=2)


def _print_write_ups(incident: Incident) -> None:
    """The closest one is printed with its runbook, and the others with the command that shows them."""
    for place, each in enumerate(incident.status.related):
        if not place:
            put("", styled("Write-ups", "bold"))
        put(grid([(f"{each.score:.2f}", each.title)], indent=2))
        put(Text(" " * 8) + styled(f"twiceshy memory show {shlex.quote(each.id)}", "dim"), wrap=False)
        for label, text in (("runbook", each.runbook), ("lesson", each.lesson)):
            if text and not place:
                click.echo(f"  {label:9}{as_written(text, 11).lstrip()}")


def diff_rows(lines: list[Line]) -> list[tuple[Text]]:
    return [(Text(str(each), _DIFF_STYLES[each.side]),) for each in lines]


def plan_heading(plan: Remediation) -> Iterator[RenderableType]:
    meta, spec = plan.metadata, plan.spec
    name = styled(f"{meta.namespace}/{meta.name}", "dim")
    yield Text("  ").join([styled(f"{spec.action} on {spec.target}", "bold"), toned(plan.status.phase), name])
    yield from (styled(f"Warning: {each}", "bold red") for each in spec.warnings or ())
    yield from map(styled, lead_of(plan))
    yield from (styled(each, "yellow") for each in [waiting_decision(plan)] if each)


def print_plan(plan: Remediation, *, err: bool = False) -> None:
    spec, status = plan.spec, plan.status
    facts: list[tuple[str, object]] = [("memory", memory_verdict(plan))] if not spec.reverts else []
    facts += [("suggested by", spec.suggested_by)] if spec.suggested_by else []
    facts += [("confidence", spec.confidence)] if spec.confidence else []
    facts += [("decided by", who)] if (who := decided_by(plan)) else []
    facts += [("pull request", it.url or it.problem) for it in status.pull_requests if it.url or it.problem]
    facts += [("owner" if each.is_owner else "gitops", each) for each in spec.managed_by]
    facts += [("expected", spec.expected_outcome), ("if it fails", spec.rollback)]
    if status.phase != "Proposed" or status.reason != Reason.PROPOSED:
        facts.append(("now" if status.phase in OPEN else "outcome", status.message))
    others = (
        (each.action, f"rank {each.rank}" if each.rank else "ruled out", each.reason) for each in spec.alternatives
    )
    put(
        *plan_heading(plan),
        *section("Why", bullets(reasons_of(plan))),
        *section("Other actions", others if status.phase == "Proposed" else ()),
        *section("Change", diff_rows(diff(spec))),
        *section("Left in place", bullets(spec.left_in_place or ())),
        "",
        grid(((styled(label, "dim"), text) for label, text in facts), indent=2),
        err=err,
    )


def print_next_steps(plan: Remediation) -> None:
    put(*next_steps(plan), wrap=False)


def next_steps(plan: Remediation) -> list[RenderableType]:
    request = plan.status.pull_request
    if why_closed(plan) or (request and request.state == "Merged"):
        return []
    which = f"-n {plan.metadata.namespace} {plan.metadata.name}"
    go_ahead = f"twiceshy {'export' if plan.spec.delivery == 'Git' else 'approve'} {which}"
    if request and request.state == "Open":
        go_ahead = f"To approve, merge {request.url}"
    instead = " [--instead ACTION]" if plan.spec.alternatives else ""
    return ["", styled(go_ahead, "bold"), styled(f'twiceshy reject {which} "why not"{instead}')]
