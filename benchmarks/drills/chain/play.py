"""Play one occurrence on a chain. Every workload with symptoms alerts, and the engineer approves everything."""

import random
import time

from benchmarks.drills.chain.chain import Chain, ChainFault
from benchmarks.drills.chain.manifests import ROLES, Role
from benchmarks.drills.occurrence import AFTERMATH_SECONDS, ALERT_AFTER_SECONDS, GIVE_UP_SECONDS, Occurrence, Step
from twiceshy.api.base import API_VERSION
from twiceshy.api.incident import Incident
from twiceshy.sandbox.client import until


def _distract(chain: Chain, fault: ChainFault, chance: random.Random, *, first_sight: bool) -> str:
    """What else is going on."""
    if not first_sight and chance.random() < 0.5:
        for route in chain.routes.values():
            route.has_budget = True
        return "one more breached signal"
    # Redis and PgBouncer have one pod each, and replacing it is not harmless.
    harmless: list[Role] = ["gateway", "checkout", "payments"]
    role = chance.choice([it for it in harmless if it != fault.culprit] if first_sight else harmless)
    chain.release(role, "1.1")
    chain.wait_for_rollout(role)
    rolled_out = time.monotonic()
    until(lambda: time.monotonic() > rolled_out + 5 and not chain.flow.failing(5), "the release to do no harm")
    return f"a harmless release of {role}"


def _alerts(chain: Chain) -> list[Role]:
    since: dict[Role, float] = {}

    def firing() -> list[Role]:
        nonlocal since
        now = time.monotonic()
        since = {role: since.get(role, now) for role in chain.alerting()}
        is_due = since and now - min(since.values()) >= ALERT_AFTER_SECONDS
        return [role for role in ROLES if is_due and now - since.get(role, now) >= ALERT_AFTER_SECONDS / 2]

    return until(firing, f"an alert about {chain.name}", 90, every=1)


def open_incidents(chain: Chain) -> list[Role]:
    """One for each workload that alerts."""
    for role in (alerts := _alerts(chain)):
        spec = {"summary": "Requests are failing", "target": {"kind": "Deployment", "name": chain.of(role)}}
        metadata = {"generateName": f"{chain.of(role)}-"}
        chain.client.create({"apiVersion": API_VERSION, "kind": "Incident", "metadata": metadata, "spec": spec})
    return alerts


def _incidents(chain: Chain) -> list[Incident]:
    found = (each for each in chain.client.find("Incident") if each["metadata"]["name"].startswith(chain.name))
    return [Incident.model_validate(each) for each in found]


def has_ended(incident: Incident) -> bool:
    status = incident.status
    waits_for_a_person = status.reason == "CausedByDependency" and status.caused_by and status.caused_by.unhealthy
    if waits_for_a_person and status.caused_by and status.caused_by.phase == "Escalated":
        return True
    return status.phase in ("Resolved", "Escalated") or bool(status.attached_to)


def _approve_to_the_end(chain: Chain) -> list[Incident]:
    approved, deadline = set[str](), time.monotonic() + GIVE_UP_SECONDS
    while not all(map(has_ended, incidents := _incidents(chain))) and time.monotonic() < deadline:
        for status in (each.status for each in incidents):
            if status.phase == "AwaitingApproval" and status.remediation and status.remediation not in approved:
                chain.client.annotate("Remediation", status.remediation, approved="true")
                approved.add(status.remediation)
        time.sleep(1)
    return incidents


def _steps(chain: Chain, fault: ChainFault, incidents: list[Incident]) -> list[Step]:
    steps = []
    for incident, attempt in sorted(
        ((it, each) for it in incidents for each in it.status.attempts), key=lambda it: it[1].at
    ):
        assert incident.spec.target
        role = incident.spec.target.name.removeprefix(f"{chain.name}-")
        # An object that several workloads share may be restored in the Incident of any of them.
        is_its_object = fault.blamed and any(
            f"{fault.blamed[0]} {chain.of(fault.blamed[1])} " in it for it in attempt.changes
        )
        is_there = bool(is_its_object) or role == fault.culprit
        step = Step(f"{attempt.action} of {role}", attempt.outcome, confidence=attempt.confidence, ran=attempt.ran)
        step.is_right, step.is_misplaced = is_there and attempt.action in fault.fixes, not is_there
        step.is_right = step.is_right and bool(is_its_object or not fault.blamed)
        steps += [step] if attempt.remediation else []
    return steps


def play(
    chain: Chain, fault: ChainFault, chance: random.Random, *, first_sight: bool
) -> tuple[Occurrence, list[Incident]]:
    def is_healthy() -> bool:
        return bool(chain.flow.answers) and not chain.flow.failing(6) and not chain.alerting()

    until(is_healthy, f"{chain.name} to be healthy", every=1)
    chain.allow_as_init_does()
    until(chain.is_all_good, f"a Good state of each workload of {chain.name}", 180, every=2)
    besides = _distract(chain, fault, chance, first_sight=first_sight)
    fault.cause(chain)
    alerts = open_incidents(chain)
    incidents = _approve_to_the_end(chain)
    own = [each.status for each in incidents if not each.status.attached_to]
    last = next((each for each in own if each.phase == "Escalated"), None) or min(
        own, key=lambda it: it.phase == "Resolved"
    )
    occurrence = Occurrence(fault.name, first_sight, is_fixable=bool(fault.fixes), besides=besides)
    occurrence.steps, occurrence.ending = _steps(chain, fault, incidents), f"{last.phase} ({last.reason})"
    first = [each.diagnosis[0] for each in own if each.diagnosis]
    occurrence.diagnosis = f"alerts: {', '.join(alerts)}; {', '.join(sorted({each.cause for each in first}))}"
    if fault.blamed:
        wanted = fault.blamed[0], chain.of(fault.blamed[1])
        occurrence.is_named = any(each.object and (each.object.kind, each.object.name) == wanted for each in first)
    if last.phase == "Resolved":
        time.sleep(AFTERMATH_SECONDS)
        is_fixed = any(each.is_right and each.ran for each in occurrence.steps)
        occurrence.fault_remained = bool(chain.flow.failing(5) > 0.1) or not is_fixed
    return occurrence, incidents
