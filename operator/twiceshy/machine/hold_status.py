"""Show a pause of a GitOps tool for as long as it lasts, also after the Incident is resolved."""

from datetime import datetime, timedelta

from twiceshy.api.base import cut
from twiceshy.api.commands import export_command
from twiceshy.api.conditions import is_true, set_condition
from twiceshy.api.delivery import HELD
from twiceshy.api.git import PullRequest
from twiceshy.api.incident import Incident
from twiceshy.gitops.routes import signature
from twiceshy.machine.effects import DeniedError, ReadRemediation, ReadSigners, Routine, Step
from twiceshy.machine.pull_request_needs import lifts_its_hold
from twiceshy.machine.timeline import note

_INTERVAL = timedelta(seconds=30)
_LONGEST_CAUSE = 400


def show(step: Step) -> Routine[datetime | None]:
    """Gives when to reconcile it again."""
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
    plans = {}
    for signed, name in ran.items():
        if (plan := (yield from ReadRemediation(name))) and plan.spec.holds:
            plans[signed] = plan
    requests = [plans[each].status.pull_request if each in plans else None for each in ran if each in signers]
    said = _how_to_lift(step.incident, requests, sorted(signers - ran.keys())) if status.holds else "The hold is lifted"
    if bool(status.holds) != is_true(status, HELD):
        note(status, HELD if status.holds else "HoldLifted", said, step.now)
    set_condition(status, HELD, bool(status.holds), "Paused" if status.holds else "Lifted", said, step.now)
    for signed, plan in plans.items():
        lasts = signed in signers
        set_condition(plan.status, HELD, lasts, "Paused" if lasts else "Lifted", said if lasts else "", step.now)
    return step.now + (intent.verification.interval if intent else _INTERVAL) if status.holds else None


def _how_to_lift(incident: Incident, requests: list[PullRequest | None], others: list[str]) -> str:
    """`requests` has one entry for each of its Remediations that relies on the hold."""
    status = incident.status
    fix = next((each.remediation for each in reversed(status.attempts) if each.outcome == "Verified"), None)
    patch = f" ({export_command(incident.metadata.namespace, fix, 'patch')})" if fix else ""
    shared = f", and that of {', '.join(others)}" if others else ""
    commands = "; ".join(hold.lift_command for hold in status.holds)
    held = "; ".join(map(str, status.holds))
    lifting = [each for each in requests if each and lifts_its_hold(each) and not (each.problem and each.ended_at)]
    if lifting and len(lifting) == len(requests):
        urls = " and ".join(str(each.url) for each in lifting)
        unless = f", unless {', '.join(others)} still relies on it" if others else ""
        when = f"once the tool can have fetched the merge of {urls}"
        return f"{held}. twiceshy lifts that {when}{unless}. To do it yourself: {commands}"
    why = next((said for each in requests if each and (said := _why_it_stays(each))), None)
    # The command must not be what is cut off.
    because = f" {cut(why, _LONGEST_CAUSE)}." if why else ""
    return f"{held}.{because} Once Git has the fix{patch}{shared}, lift it with: {commands}"


def _why_it_stays(request: PullRequest) -> str | None:
    if request.left_out and request.state != "Pending":
        return (
            f"twiceshy will not lift that: Git seems to have the fix's {', '.join(request.left_out[:3])} already, so "
            "no pull request changes that. If something overrides it, the next sync brings the fault back; check what "
            "your tool would deploy"
        )
    if request.state == "Closed":
        return f"It stays, because {request.url} was closed without a merge"
    if request.problem:
        return f"{'It stays for now' if request.url else 'No pull request could be opened'}: {request.problem}"
    return None
