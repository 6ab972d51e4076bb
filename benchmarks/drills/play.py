"""Play one occurrence of a fault, with an engineer who approves whatever is proposed and never helps."""

import time
from dataclasses import dataclass, field

from benchmarks.drills.faults import SYMPTOM, Fault
from benchmarks.drills.service import Service
from twiceshy.model.base import API_VERSION
from twiceshy.model.incident import Incident, IncidentStatus
from twiceshy.model.remediation import Remediation
from twiceshy.sandbox.client import until

# As an alert's `for`: long enough for Prometheus to have found the pods and to hold a full range of the fault.
_ALERT_AFTER_SECONDS = 12
_AFTERMATH_SECONDS = 8
_GIVE_UP_SECONDS = 420


@dataclass(frozen=True)
class Step:
    action: str
    outcome: str | None
    # The other actions that were possible then.
    others: list[str]


@dataclass
class Occurrence:
    fault: str
    first_sight: bool
    # The first proposal with the policy's memory off. Asked for only after the first sight.
    memory_off: str | None = None
    steps: list[Step] = field(default_factory=list)
    ending: str = ""
    diagnosis: str = ""
    fault_remained: bool = False
    left_as_found: bool = False

    def __str__(self) -> str:
        tried = ", ".join(f"{step.action} {step.outcome}" for step in self.steps) or "nothing tried"
        off = "" if self.first_sight else f" (memory off: {self.memory_off})"
        return f"{self.fault} [{self.diagnosis}]: {tried}{off} -> {self.ending}"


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
    deadline = time.monotonic() + _GIVE_UP_SECONDS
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
        Step(service.meaning[attempt.action], attempt.outcome, others.get(attempt.remediation, []))
        for attempt in status.attempts
        if attempt.remediation
    ]
    return status


def play(service: Service, fault: Fault, *, first_sight: bool) -> Occurrence:
    occurrence = Occurrence(fault.name, first_sight)
    until(lambda: service.flow.answers and not service.symptoms(), f"{service.name} to be healthy")
    fault.cause(service)
    _lasts(service, SYMPTOM[fault.alert], _ALERT_AFTER_SECONDS)
    found = service.settings()
    if not first_sight:
        occurrence.memory_off = _first_proposal_without_memory(service, fault)
    _open(service, service.name, fault, memory=True)
    status = _approve_to_the_end(service, occurrence)
    occurrence.ending = f"{status.phase} ({status.reason})"
    occurrence.left_as_found = service.settings() == found
    if status.phase == "Resolved":
        time.sleep(_AFTERMATH_SECONDS)
        # A slow fault may not show again in time, so what was done counts as well as what is seen.
        done = [step.action for step in occurrence.steps if step.outcome == "Verified"]
        occurrence.fault_remained = bool(service.symptoms()) or fault.fix not in done
    service.client.delete("Incident", service.name)
    return occurrence
