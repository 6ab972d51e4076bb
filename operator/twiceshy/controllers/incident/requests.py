"""What people ask of an Incident through its annotations."""

from twiceshy.controllers.incident.case import Case
from twiceshy.controllers.incident.proposing import withdraw
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide import lifecycle
from twiceshy.decide.options import fix_of, option
from twiceshy.evidence.neighbours import kinds_for, read_surroundings
from twiceshy.evidence.objects import read_policies
from twiceshy.execute.guard import UNGUARDED, decisions_are_guarded
from twiceshy.model import annotations
from twiceshy.model.base import digest
from twiceshy.model.incident import Credit, Incident


def _mark(incident: Incident, annotation: str) -> str | None:
    value = incident.metadata.annotations.get(annotation)
    return None if value is None else digest(value)


def are_pending(incident: Incident) -> bool:
    """They wait while a change is running or being watched."""
    requests = incident.status.requests
    asked = _mark(incident, annotations.RETRY), _mark(incident, annotations.PROPOSE)
    busy = incident.status.phase in ("Remediating", "Watching")
    return asked != (requests.retry, requests.propose) and not busy


def dismiss(incident: Incident) -> None:
    """For an Incident that cannot act on them: it is attached, or its target cannot be read."""
    requests = incident.status.requests
    requests.retry, requests.propose = _mark(incident, annotations.RETRY), _mark(incident, annotations.PROPOSE)


async def take_up(case: Case) -> None:
    status, requests = case.status, case.status.requests
    retry, propose = _mark(case.incident, annotations.RETRY), _mark(case.incident, annotations.PROPOSE)
    why = None
    if retry not in (None, requests.retry):
        why = "a person asked to investigate again"
        requests.retried_after = len(status.attempts)
    if propose not in (None, requests.propose):
        name = case.incident.metadata.annotations[annotations.PROPOSE]
        if refusal := await _why_not(case, name):
            # The open proposal stays: a slip of the keyboard should not cost it.
            lifecycle.note(status, "RequestRefused", f"{name} cannot be proposed: {refusal}", case.now)
        else:
            why, requests.action = f"a person asked for {name}", name
    if why:
        await withdraw(case.services, status, case.current, "Superseded", why)
        lifecycle.investigate(status, f"Investigating, because {why}", case.now)
    requests.retry, requests.propose = retry, propose


async def _why_not(case: Case, name: str) -> str | None:
    if name not in case.rules.allowed:
        return f"no policy allows it; allowed are {', '.join(case.rules.allowed) or 'none'}"
    surroundings = await read_surroundings(
        case.services.cluster, case.live.namespace, kinds_for([case.rules.allowed[name].action])
    )
    return option(case.rules.allowed[name], case.live, surroundings, await case.read(), "1").ruled_out


async def take_credit(services: Services, stored: Stored[Incident]) -> None:
    incident, status = stored.model, stored.model.status
    name = incident.metadata.annotations.get(annotations.FIXED_WITH, "")
    credit = Credit(action=name, at=clock(), revision=status.credit.revision + 1 if status.credit else 0)
    if credit.action == (status.credit.action if status.credit else ""):
        return
    if name:
        policies = await read_policies(services.cluster, incident.metadata.namespace)
        in_order = (each for wanted in status.policies for each in policies if each.metadata.name == wanted)
        fixes = [attempt.fix for attempt in reversed(status.attempts) if attempt.remediation]
        fixes += [fix_of(action) for policy in in_order for action in policy.spec.actions]
        fix = next((each for each in fixes if each.name == name), None)
        if not await decisions_are_guarded(services.cluster, stored.raw):
            credit.problem = UNGUARDED
        elif not status.situation:
            credit.problem = "no evidence was gathered, so there is no situation to remember it for"
        elif not fix:
            credit.problem = (
                f"no policy of the workload has it; they have {', '.join(sorted({each.name for each in fixes}))}"
            )
        else:
            credit.fix = fix
    status.credit = credit
    if credit.problem:
        lifecycle.note(status, "RequestRefused", f"{name} is not credited: {credit.problem}", credit.at)
    else:
        lifecycle.note(status, "Credited", f"A person credited {name or 'no action'} with the fix", credit.at)
