"""The records that an Incident's status stands for. Deriving them again gives the same ids, so status is the outbox."""

from dataclasses import dataclass
from datetime import datetime

from twiceshy.api import annotations
from twiceshy.api.account import Account, Tried
from twiceshy.api.incident import Attempt, Incident, IncidentStatus
from twiceshy.api.memory import Fix, Lesson, Record, RecordType
from twiceshy.api.resource import PinnedTarget
from twiceshy.choose.similarity import same_fix
from twiceshy.machine.attempts import is_credited, lesson_of, recovered_at
from twiceshy.machine.reasons import Reason
from twiceshy.report.postmortem import NOTHING
from twiceshy.report.root_cause import step, successes


@dataclass(frozen=True)
class Source:
    namespace: str
    incident: str
    incident_uid: str
    workload: PinnedTarget | None

    def record(
        self, part: str, kind: RecordType, at: datetime, revision: int, text: list[str], lesson: Lesson | None = None
    ) -> Record:
        about = f" about {self.workload}" if self.workload else ""
        return Record(
            id=f"{self.incident_uid}-{part}",
            revision=revision,
            type=kind,
            at=at,
            namespace=self.namespace,
            incident=self.incident,
            incident_uid=self.incident_uid,
            workload=self.workload,
            sentences=[f"{kind.capitalize()} record of Incident {self.namespace}/{self.incident}{about}.", *text],
            lesson=lesson,
        )


def records_of(incident: Incident) -> list[Record]:
    meta, status = incident.metadata, incident.status
    source = Source(meta.namespace, meta.name, meta.uid, status.target)
    attempts = [record for attempt in status.attempts for record in attempt_records(source, attempt)]
    return [*status.overturned, *attempts, *_credit(source, incident), *_ending(source, incident)]


def attempt_records(source: Source, attempt: Attempt) -> list[Record]:
    changed = attempt.changed_workload
    if not attempt.outcome or not (changed or attempt.outcome == "Rejected"):
        return []
    at, number = attempt.ended_at or attempt.at, attempt.number
    lesson = Lesson(
        fix=attempt.fix,
        outcome=lesson_of(attempt),
        detail=attempt.message,
        lasted=at - attempt.verified_at if attempt.reason == Reason.RECURRED and attempt.verified_at else None,
        share=attempt.attribution.share if attempt.attribution and 0 < attempt.attribution.share < 1 else None,
        by=attempt.by,
        by_hand=not attempt.remediation,
        instead=attempt.instead,
        situation=attempt.situation,
        release=attempt.release,
        left=attempt.left,
        remediation=attempt.remediation,
    )
    kinds: dict[str, RecordType] = {"Failed": "FAILURE", "Relapsed": "FAILURE", "Rejected": "CORRECTION"}
    wordings = {
        "Rejected": f"was rejected by {attempt.by or 'an approver'}",
        "Watching": "was verified, and is not known to have held",
        "Unproven": "proved nothing",
    }
    ended = wordings.get(lesson.outcome, lesson.outcome.lower())
    text = [f"{attempt.action} {ended}: {attempt.message}", f"The situation: {attempt.situation}"]
    text += [f"Use {attempt.instead.name} instead."] if attempt.instead else []
    records = [
        source.record(f"{number}-lesson", kinds.get(lesson.outcome, "OUTCOME"), at, attempt.revision, text, lesson)
    ]
    if changed:
        verified = [f"{attempt.action} ended {attempt.outcome}: {attempt.message}"]
        records.append(source.record(f"{number}-action", "ACTION", attempt.at, 0, [f"Carried out {step(attempt)}."]))
        records.append(source.record(f"{number}-verification", "VERIFICATION", at, attempt.revision, verified))
    return records


def _credit(source: Source, incident: Incident) -> list[Record]:
    status = incident.status
    credit = status.credit
    if not credit or not status.situation or not (credit.fix or credit.revision):
        return []
    # One fix is one vote, also when it is both verified and credited.
    counts = credit.fix is not None and not any(same_fix(each.fix, credit.fix) for each in successes(status))
    lesson = Lesson(
        fix=credit.fix or Fix(name=credit.action),
        outcome="Credited" if counts else "Unproven",
        detail=incident.metadata.annotations.get(annotations.RESOLVED, ""),
        situation=status.situation,
    )
    text = [f"A person credited {credit.action or 'no action'} with the fix.", f"The situation: {status.situation}"]
    return [source.record("credit", "OUTCOME", credit.at, credit.revision * 2 + (not counts), text, lesson)]


def _ending(source: Source, incident: Incident) -> list[Record]:
    report = incident.status.postmortem
    if not report:
        return []
    avoid = [f"Do not: {line}" for line in (*report.failed_actions, *report.corrections) if line != NOTHING]
    steps = [f"Do: {line}" for line in report.successful_remediation if line != NOTHING]
    if not steps and incident.status.reason == Reason.RELAPSED:
        steps = ["No step is known to work."]  # replaces the runbook that named the fix
    parts: dict[RecordType, list[str]] = {
        "INCIDENT": [report.summary, *report.impact, *report.lessons],
        "RCA": [*report.root_cause, *report.evidence],
        "RUNBOOK": [f"When: {incident.status.situation}", *steps, *avoid] if steps else [],
        "PREVENTION": report.prevention,
    }
    at = incident.metadata.creation_timestamp
    known = {kind: [line for line in text if line != NOTHING] for kind, text in parts.items()}
    records = [source.record(kind.lower(), kind, at, report.revision, text) for kind, text in known.items() if text]
    records[0].account, records[0].postmortem = account_of(incident), report
    return records


def account_of(incident: Incident) -> Account:
    meta, status = incident.metadata, incident.status
    seen = [*(status.evidence.logs if status.evidence else []), *(status.situation.logs if status.situation else [])]
    return Account(
        namespace=meta.namespace,
        name=meta.name,
        uid=meta.uid,
        workload=str(incident.spec.target) if incident.spec.target else None,
        summary=incident.spec.summary,
        opened_at=meta.creation_timestamp,
        recovered_at=recovered_at(status) if status.phase == "Resolved" else None,
        phase=status.phase,
        reason=status.reason,
        attached=bool(status.attached_to) and not status.attempts,
        logs=list({line.pattern: line for line in seen}.values()),
        usual_logs=[each.pattern for each in status.evidence.usual_logs or ()] or None if status.evidence else None,
        credited=status.credit.action if status.credit and status.credit.fix else None,
        attempts=[_tried(attempt, status) for attempt in status.attempts],
    )


def _tried(attempt: Attempt, status: IncidentStatus) -> Tried:
    tried = Tried.model_validate(attempt, from_attributes=True)
    tried.confounded |= attempt.teaches_nothing
    tried.found_by = str(attempt.fix.finder) if attempt.fix.finder else None
    if status.phase == "Resolved" and attempt.outcome == "Verified" and not attempt.held:
        tried.held = is_credited(status, attempt)
        tried.cut_short = not tried.held
    return tried
