"""Show a pause of a GitOps tool for as long as it lasts, also after the Incident is resolved."""

from datetime import datetime, timedelta

from twiceshy.decide.conditions import is_true, set_condition
from twiceshy.decide.delivery import signature
from twiceshy.machine.effects import DeniedError, ReadRemediation, ReadSigners, Routine, Step
from twiceshy.machine.timeline import note
from twiceshy.model.commands import export_command
from twiceshy.model.delivery import HELD
from twiceshy.model.git import PullRequest
from twiceshy.model.incident import Incident

_INTERVAL = timedelta(seconds=30)


def show(step: Step) -> Routine[datetime | None]:
    """Gives when to look again."""
    meta, status = step.incident.metadata, step.incident.status
    intent = step.current.status.intent if step.current else None
    planned = step.current.spec.holds if step.current and intent else []
    if not (known := [*status.holds, *(each for each in planned if each not in status.holds)]):
        return None
    ran = {
        signature(meta.namespace, it.remediation): it.remediation for it in status.attempts if it.remediation and it.ran
    }
    signers: set[str] = set()
    status.holds = []
    for hold in known:
        try:
            names = yield from ReadSigners(hold)
        except DeniedError:
            names = list(ran)  # better shown for too long than forgotten
        signers.update(names)
        status.holds += [hold] if ran.keys() & names else []
    request = step.current.status.pull_request if step.current else None
    said = _how_to_lift(step.incident, request, sorted(signers - ran.keys())) if status.holds else "The hold is lifted"
    if bool(status.holds) != is_true(status, HELD):
        note(status, HELD if status.holds else "HoldLifted", said, step.now)
    set_condition(status, HELD, bool(status.holds), "Paused" if status.holds else "Lifted", said, step.now)
    for signed, name in ran.items():
        if (plan := (yield from ReadRemediation(name))) and plan.spec.holds:
            lasts = signed in signers
            set_condition(plan.status, HELD, lasts, "Paused" if lasts else "Lifted", said if lasts else "", step.now)
    return step.now + (intent.verification.interval if intent else _INTERVAL) if status.holds else None


def _how_to_lift(incident: Incident, request: PullRequest | None, others: list[str]) -> str:
    status = incident.status
    fix = next((each.remediation for each in reversed(status.attempts) if each.outcome == "Verified"), None)
    patch = f" ({export_command(incident.metadata.namespace, fix, 'patch')})" if fix else ""
    shared = f", and that of {', '.join(others)}" if others else ""
    commands = "; ".join(hold.lift_command for hold in status.holds)
    held = "; ".join(map(str, status.holds))
    if request and request.state in ("Open", "Merged"):
        return f"{held}. twiceshy lifts that a while after {request.url} is merged. To do it yourself: {commands}"
    problem = f" No pull request could be opened: {request.problem}." if request and request.problem else ""
    return f"{held}.{problem} Once Git has the fix{patch}{shared}, lift it with: {commands}"
