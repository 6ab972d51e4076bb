"""An Incident in as few words as an agent needs."""

from collections.abc import Iterable, Iterator

from twiceshy.actions.edits.groups import OPENS
from twiceshy.adviser.results import Data, Result, within
from twiceshy.api.base import safe_text
from twiceshy.api.incident import Incident
from twiceshy.api.remediation import OPEN
from twiceshy.choose.rules import Rules
from twiceshy.oncall.story import Story

# Within 8 KB in any encoding of its JSON.
_SIZE = 7600
_LINE = 330


class Facts(Data):
    summary: str
    status: str
    """What twiceshy says of it now."""
    symptoms: list[str]
    suspects: list[str]
    """The likeliest cause first. twiceshy can be wrong."""
    changes: list[str]
    calls: list[str]
    """The workloads that it calls."""
    tried: list[str]
    """In this Incident, the latest first."""
    memory: list[str]
    """What was tried for similar faults, failures and corrections first."""
    waiting: list[str]
    """The proposal that waits or runs, and the suggestions that stand."""


class Brief(Result):
    namespace: str
    incident: str
    workload: str | None
    phase: str | None
    reason: str | None
    see_also: str | None
    """The Incident that this one follows, or waits for."""
    may_suggest: list[str]
    """The policy's actions."""
    data: Facts


def lines_of(texts: Iterable[object], length: int = _LINE) -> list[str]:
    return list(dict.fromkeys(safe_text(str(each), length) for each in texts))


def status_of(incident: Incident) -> str:
    """Without the command that approves, which an agent with a shell might run."""
    status = incident.status
    return (status.message if status.needs_a_person else status.in_short) or ""


def tried_in(incident: Incident) -> list[str]:
    return lines_of(
        f"{it.action} ended {it.outcome}: {it.message} ({'; '.join(it.changes)})"
        for it in reversed(incident.status.attempts)
        if it.outcome and (it.changed_workload or it.outcome == "Rejected")
    )


def brief_of(story: Story, rules: Rules) -> Brief:
    incident = story.incident
    meta, status, evidence = incident.metadata, incident.status, incident.status.evidence
    causes = (f"{it.cause}: {it.summary}. {'; '.join(it.further[:2])}" for it in status.diagnosis[:4])
    waiting = [
        f"{each.metadata.name} is {each.status.phase}: {each.spec.action} ({'; '.join(map(str, each.spec.changes))})"
        for each in story.plans
        if each.status.phase in OPEN
    ]
    facts = Facts(
        summary=safe_text(incident.spec.summary, 200),
        status=safe_text(status_of(incident) or "No operator has seen it yet", 3 * _LINE),
        symptoms=lines_of(_symptoms(story)),
        suspects=lines_of(causes),
        changes=lines_of([*evidence.changes, *(evidence.nearby or ())] if evidence else ()),
        calls=lines_of(f"{each}: {each.via}" for each in (evidence and evidence.dependencies) or ()),
        tried=tried_in(incident),
        memory=lines_of(_memory(incident)),
        waiting=lines_of([*waiting, *status.standing]),
    )
    brief = Brief(
        namespace=meta.namespace,
        incident=meta.name,
        workload=f"{it.kind}/{it.name}" if (it := incident.spec.target) else None,
        phase=status.phase,
        reason=status.reason,
        see_also=status.attached_to or (status.caused_by and status.caused_by.incident) or None,
        may_suggest=list(_actions(rules)),
        data=facts,
    )
    return within(brief, _SIZE)


def _symptoms(story: Story) -> Iterator[object]:
    evidence, readings = story.incident.status.evidence, story.readings[1]
    yield from (each for each in readings if each.state != "Healthy")
    if evidence:
        yield from (*evidence.pods, *(evidence.breaks or ()), *evidence.logs[:5], *evidence.events[:4])
        yield from (*(evidence.measures or ()), *(f"not read: {each}" for each in evidence.gaps[:2]))
    yield from (f"reported: {each}" for each in story.incident.spec.findings[:3])


def _memory(incident: Incident) -> Iterator[str]:
    for it in sorted((each for each in incident.status.precedents if each.weight), key=lambda each: each.weight):
        yield f"{it.action} ended {it.outcome} in {it.incident} ({it.match:.0%} alike): {it.detail}"
    for each in incident.status.related:
        yield f"write-up {each.title}: {each.lesson or each.runbook or ''}"


def _actions(rules: Rules) -> Iterator[str]:
    """Two Edits and the names of the rest, so that a long policy leaves room for the evidence."""
    edits = [(name, each.action.edit) for name, each in rules.allowed.items() if each.action.edit]
    for name, edit in edits[:2]:
        yield f"{name} takes patches of: {'; '.join(OPENS[each] for each in edit.allow)}"
    others = [f"{name} ({each.action.type})" for name, each in rules.allowed.items() if name not in dict(edits[:2])]
    if others:
        yield safe_text(f"Without patches: {', '.join(others)}", 600)
    if rules.allowed and rules.only_observes:
        yield "The policy is in mode Observe, so only an opinion is taken"
