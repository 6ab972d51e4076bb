"""Play one occurrence of a fault, with an engineer who approves whatever is proposed and never helps."""

import time

from benchmarks.drills.faults import SYMPTOM, Fault
from benchmarks.drills.occurrence import AFTERMATH_SECONDS, ALERT_AFTER_SECONDS, GIVE_UP_SECONDS, Occurrence, Step
from benchmarks.drills.service import Service
from twiceshy.api.base import API_VERSION
from twiceshy.api.incident import Incident, IncidentStatus
from twiceshy.api.remediation import Remediation
from twiceshy.sandbox.client import until


def _lasts(service: Service, symptom: str, seconds: float) -> None:
    since = time.monotonic()

    def has_lasted() -> bool:
        nonlocal since
        if symptom not in service.symptoms():
            since = time.monotonic()
        return time.monotonic() - since >= seconds

    until(has_lasted, f"the symptom {symptom} of {service.name}", 120)


def _open(service: Service, name: str, fault: Fault, *, memory: bool) -> None:
    service.client.patch("RemediationPolicy", service.name, {"spec": {"memory": {"enabled": memory}}})
    spec = {"summary": fault.alert, "target": {"kind": "Deployment", "name": service.name}}
    service.client.create({"apiVersion": API_VERSION, "kind": "Incident", "metadata": {"name": name}, "spec": spec})


def _status(service: Service, name: str) -> IncidentStatus:
    return Incident.model_validate(service.client.get("Incident", name)).status


def _first_proposal_without_memory(service: Service, fault: Fault) -> str | None:
    """On the very fault that the run with memory then gets. Nothing is approved, so nothing is learned."""
    name = f"{service.name}-memory-off"
    _open(service, name, fault, memory=False)
    until(lambda: _status(service, name).phase in ("AwaitingApproval", "Escalated"), f"an answer to {name}")
    attempts = _status(service, name).attempts
    service.client.delete("Incident", name)
    return service.meaning[attempts[0].action] if attempts else None


def _approve_to_the_end(service: Service, occurrence: Occurrence) -> IncidentStatus:
    others: dict[str | None, list[str]] = {}
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while (status := _status(service, service.name)).phase not in ("Resolved", "Escalated"):
        if time.monotonic() > deadline:
            break
        if status.phase == "AwaitingApproval" and status.remediation not in others:
            occurrence.diagnosis = occurrence.diagnosis or status.diagnosis[0].cause
            approved = service.client.annotate("Remediation", str(status.remediation), approved="true")
            alternatives = Remediation.model_validate(approved).spec.alternatives
            others[status.remediation] = [service.meaning[each.action] for each in alternatives if each.rank]
        time.sleep(1)
    occurrence.diagnosis = occurrence.diagnosis or status.diagnosis[0].cause
    occurrence.steps = [
        Step(
            service.meaning[attempt.action],
            attempt.outcome,
            others.get(attempt.remediation, []),
            attempt.confidence,
            attempt.ran,
        )
        for attempt in status.attempts
        if attempt.remediation
    ]
    return status


def play(service: Service, fault: Fault, *, first_sight: bool) -> Occurrence:
    occurrence = Occurrence(fault.name, first_sight, is_fixable=bool(fault.fix))
    until(lambda: service.flow.answers and not service.symptoms(), f"{service.name} to be healthy")
    fault.cause(service)
    _lasts(service, SYMPTOM[fault.alert], ALERT_AFTER_SECONDS)
    found = service.settings()
    if not first_sight:
        occurrence.memory_off = _first_proposal_without_memory(service, fault)
    _open(service, service.name, fault, memory=True)
    status = _approve_to_the_end(service, occurrence)
    for step in occurrence.steps:
        step.is_right, step.is_misplaced = step.action == fault.fix, not fault.fix and bool(fault.uses)
    occurrence.ending = f"{status.phase} ({status.reason})"
    occurrence.left_as_found = service.settings() == found
    if status.phase == "Resolved":
        time.sleep(AFTERMATH_SECONDS)
        # A slow fault may not show again in time, so what was done counts as well as what is seen.
        done = [step.action for step in occurrence.steps if step.outcome == "Verified"]
        occurrence.fault_remained = bool(service.symptoms()) or fault.fix not in done
    service.client.delete("Incident", service.name)
    return occurrence
