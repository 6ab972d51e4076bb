"""What people should hear about an Incident. Deriving it again gives the same ids, so status is the outbox."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from twiceshy.decide.conditions import is_true
from twiceshy.machine.reasons import Reason
from twiceshy.model import annotations
from twiceshy.model.alert_stages import stages_in
from twiceshy.model.base import digest, format_time
from twiceshy.model.checkpoint import Checkpoint
from twiceshy.model.commands import export_command
from twiceshy.model.delivery import HELD
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Remediation

Kind = Literal["proposal", "outcome", "escalation", "warning"]

# Later it is no news, so a receiver that is added or comes back is spared the whole past.
_NEWS_FOR = timedelta(hours=1)
_REASONS = 6
_DELAYS: dict[str, str] = {
    Reason.PAUSED: "twiceshy is paused, so it runs only once the pause has ended.",
    Reason.WAITING_FOR_SLOT: "The policy approves it, but it waits its turn behind other automatic actions.",
    Reason.NEEDS_APPROVAL: "It is Automatic in the policy, but automatic actions are suspended, so it needs approval.",
}
_YEAR_3000 = 32_503_680_000
_LOOK_ALIKES = str.maketrans(
    {"@": "\N{FULLWIDTH COMMERCIAL AT}", "<": "\N{FULLWIDTH LESS-THAN SIGN}", "`": "'", "\\": "\N{SET MINUS}"}
)


class Command(str):
    """A line that people copy and run. It is never cut, because a name cut short can be another object's."""


@dataclass(frozen=True)
class Notice:
    id: str
    kind: Kind
    level: Literal["info", "success", "warning", "failure"]
    until: datetime
    title: str
    lines: list[str]


def inert(text: object) -> str:
    """Text of which no chat makes a mention, a link or a tag. Escaping would not do: Apprise unescapes for Slack."""
    plain = " ".join(str(text).split()).translate(_LOOK_ALIKES)
    plain = re.sub(r":(?=//)", "\N{RATIO}", re.sub(r"\](?=[(\[])", "] ", plain))
    return re.sub(r"(?<=\w)\.(?=[^\W\d_]{2})", "\N{ONE DOT LEADER}", plain)


def notices_of(incident: Incident, named: list[Remediation]) -> list[Notice]:
    status = incident.status
    # The Incident that it follows does the telling.
    only_followed = (
        status.caused_by and status.caused_by.incident and not status.attempts and status.phase != "Escalated"
    )
    if status.attached_to or only_followed:
        return []
    proposals = [notice for each in named for notice in _proposal(incident, each)]
    return [*_outcomes(incident), *_reversal(incident), *proposals, *_ending(incident)]


def warnings_of(checkpoint: Checkpoint) -> list[Notice]:
    """That a Bad state has been deployed again."""
    period, target, namespace = checkpoint.latest, checkpoint.spec.target, checkpoint.metadata.namespace
    if not period.warning or period.until:
        return []
    lines = [
        f"{inert(period.warning)}.",
        f"Deployed by: {inert(period.by or 'someone')}",
        *(f"Change: {inert(each)}" for change in checkpoint.status.changes for each in change.details[:_REASONS]),
        Command(f"More: twiceshy history -n {namespace} {target.kind.lower()}/{target.name}"),
    ]
    title = inert(f"{namespace}/{target.name} has been given a state that was Bad before")
    return [
        Notice(
            f"again-{digest(format_time(period.since), 6)}",
            "warning",
            "warning",
            period.since + _NEWS_FOR,
            title,
            lines,
        )
    ]


def _name(incident: Incident) -> str:
    return f"{incident.metadata.namespace}/{incident.metadata.name}"


def _look_command(incident: Incident) -> Command:
    return Command(f"More: kubectl -n {incident.metadata.namespace} describe incident {incident.metadata.name}")


def _proposal(incident: Incident, current: Remediation) -> Iterator[Notice]:
    asked = incident.status.reversal
    if current.metadata.uid not in (incident.status.remediation_uid, asked and asked.uid):
        return
    meta, spec, status = current.metadata, current.spec, current.status
    automatic = bool(status.decision and status.decision.automatic)
    if not spec.expires_at or status.ended_at or (status.phase != "Proposed" and not automatic):
        return
    if status.reason == Reason.AUTOMATIC:
        return  # its next step tells whether it runs or waits
    annotate = f"kubectl -n {meta.namespace} annotate remediation {meta.name}"
    steps: list[str] = [
        Command(f"Approve: {annotate} {annotations.APPROVED}=true"),
        Command(f'Reject: {annotate} {annotations.REJECTED}="why"'),
    ]
    if spec.delivery == "Git":
        steps[0] = Command(f"Merge the patch from: {export_command(meta.namespace, meta.name)}")
    elif status.reason == Reason.APPROVALS_UNGUARDED:
        steps = [inert(status.message)]
    # One that waits for its turn or for a pause to end is told of again, when it runs or comes to need approval.
    waits = automatic and status.reason in (Reason.PAUSED, Reason.WAITING_FOR_SLOT)
    if automatic and not waits:
        steps = ["The policy approves it, so it runs now."]
    elif delay := _DELAYS.get(str(status.reason)):
        steps = [delay, *steps]
    # What matters least comes last, and is the first to be left out for a receiver with little room.
    lines = [
        *(f"Change: {inert(each)}" for each in (*spec.changes, *spec.holds)),
        *steps,
        f"Incident: {inert(incident.spec.summary)}",
        *(f"Why: {inert(each)}" for each in spec.why[:_REASONS]),
        *(inert(each) for each in spec.managed_by),
        _look_command(incident),
    ]
    title = f"{_name(incident)}: {spec.action} is proposed for {spec.target}"
    if spec.confidence == "Guess" and status.origin and not status.origin.requested:
        lines = [
            f"This is a guess: nothing points at {inert(spec.action)}.",
            *(it for it in lines if inert(spec.why[0]) not in it),
        ]
        unsure = inert(f"{_name(incident)}: twiceshy does not know what would fix {spec.target}")
        yield Notice(f"guess-{meta.uid[:8]}", "escalation", "failure", spec.expires_at, unsure, lines)
    yield Notice(
        f"{'waiting' if waits else 'proposal'}-{meta.uid[:8]}",
        "proposal",
        "warning",
        spec.expires_at,
        inert(title),
        lines,
    )


def _outcomes(incident: Incident) -> Iterator[Notice]:
    for attempt in incident.status.attempts:
        # That a verified fix has held is told with the Incident's end.
        if attempt.ran and attempt.outcome and attempt.ended_at and not attempt.held:
            title = f"{_name(incident)}: {attempt.action} ended {attempt.outcome}"
            lines = [inert(attempt.message), *(["The change was taken back."] if attempt.reverted else [])]
            yield Notice(
                f"{attempt.outcome}-{attempt.number}",
                "outcome",
                "success" if attempt.outcome == "Verified" else "warning",
                attempt.ended_at + _NEWS_FOR,
                inert(title),
                [*lines, _look_command(incident)],
            )


def _reversal(incident: Incident) -> Iterator[Notice]:
    asked = incident.status.reversal
    if asked and asked.uid and asked.ended_at and asked.phase not in ("Withdrawn", "Rejected"):
        yield Notice(
            f"revert-{asked.uid[:8]}",
            "outcome",
            "success" if asked.phase == "Verified" else "warning",
            asked.ended_at + _NEWS_FOR,
            inert(f"{_name(incident)}: the revert of {asked.of} ended {asked.phase}"),
            [inert(asked.message), _look_command(incident)],
        )


def _ending(incident: Incident) -> Iterator[Notice]:
    status = incident.status
    if status.phase not in ("Resolved", "Escalated") or not status.since:
        return
    resolved = status.phase == "Resolved"
    # An escalated Incident takes in alerts until someone closes it, and one that begins to fire is news again.
    starts = [at for at, _ in stages_in(incident.metadata.annotations).values() if not resolved]
    at = max([status.since, *(datetime.fromtimestamp(each, UTC) for each in starts if 0 < each < _YEAR_3000)])
    lines = [
        *(["An alert has begun to fire since."] if at > status.since else []),
        inert(status.message),
        f"Incident: {inert(incident.spec.summary)}",
        *(["A GitOps tool is still paused."] if is_true(status, HELD) else []),
        _look_command(incident),
    ]
    yield Notice(
        f"{status.phase}-{digest(format_time(at), 6)}",
        "outcome" if resolved else "escalation",
        "success" if resolved else "failure",
        at + _NEWS_FOR,
        inert(f"{_name(incident)} is {status.phase.lower()} ({status.reason})"),
        lines,
    )
