"""Show a pause of a GitOps tool for as long as it lasts, also after the Incident is resolved."""

from datetime import datetime, timedelta

from twiceshy.cluster.api import ApiError
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored, load_own
from twiceshy.decide import lifecycle
from twiceshy.decide.conditions import is_true, set_condition
from twiceshy.execute.holds import signature, signed_by
from twiceshy.model.commands import export_command
from twiceshy.model.delivery import HELD, Hold
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Remediation

_INTERVAL = timedelta(seconds=30)


async def show_holds(services: Services, incident: Incident, current: Stored[Remediation] | None) -> datetime | None:
    """Returns when to look again."""
    meta, status, now = incident.metadata, incident.status, clock()
    intent = current.model.status.intent if current else None
    planned = current.model.spec.holds if current and intent else []
    if not (known := [*status.holds, *(each for each in planned if each not in status.holds)]):
        return None
    ran = {
        signature(meta.namespace, each.remediation): each for each in status.attempts if each.remediation and each.ran
    }
    signed = [(hold, await _signers(services, hold, list(ran))) for hold in known]
    status.holds = [hold for hold, names in signed if ran.keys() & names]
    signers = {name for _, names in signed for name in names}
    said = _how_to_lift(incident, others=sorted(signers - ran.keys())) if status.holds else "The hold is lifted"

    if bool(status.holds) != is_true(status, HELD):
        lifecycle.note(status, HELD if status.holds else "HoldLifted", said, now)
    set_condition(status, HELD, bool(status.holds), "Paused" if status.holds else "Lifted", said, now)
    for name, attempt in ran.items():
        is_current = current and current.model.metadata.name == attempt.remediation
        plan = (
            current if is_current else await load_own(services.cluster, meta.namespace, attempt.remediation, meta.uid)
        )
        if plan and plan.model.spec.holds:
            held = name in signers
            set_condition(plan.model.status, HELD, held, "Paused" if held else "Lifted", said if held else "", now)
            await plan.save()
    return now + (intent.verification.interval if intent else _INTERVAL) if status.holds else None


async def _signers(services: Services, hold: Hold, ours: list[str]) -> list[str]:
    try:
        return await signed_by(services.cluster, hold)
    except ApiError as error:
        if not error.denied:
            raise
        return ours  # better shown for too long than forgotten


def _how_to_lift(incident: Incident, others: list[str]) -> str:
    status = incident.status
    fix = next((each.remediation for each in reversed(status.attempts) if each.outcome == "Verified"), None)
    patch = f" ({export_command(incident.metadata.namespace, fix, 'patch')})" if fix else ""
    shared = f", and that of {', '.join(others)}" if others else ""
    commands = "; ".join(hold.lift_command for hold in status.holds)
    return f"{'; '.join(map(str, status.holds))}. Once Git has the fix{patch}{shared}, lift it with: {commands}"
