"""What keeps an approved plan from starting: a pause, and the limits on automatic actions."""

from datetime import datetime, timedelta

from twiceshy.cluster.pauses import read_pauses
from twiceshy.controllers.remediation.phases import enter
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.execute.automatic_slots import SuspendedError
from twiceshy.model.commands import approve_command
from twiceshy.model.remediation import Remediation

_PAUSE_POLL = timedelta(seconds=5)
_SLOT_POLL = timedelta(seconds=2)


async def wait(services: Services, stored: Stored[Remediation], *, starting: bool) -> datetime | None:
    """When to look again, or None if it may go on. With `starting`, an automatic action takes its slot."""
    meta, spec, status, now = stored.model.metadata, stored.model.spec, stored.model.status, clock()
    assert status.decision
    pauses, slots = await read_pauses(services.cluster, meta.namespace, now), services.automatic_slots
    if pause := next(iter(pauses.lasting), None):
        message = f"it is approved, but {pause}. It is checked again and runs after `{pause.resume_command}`"
        await enter(services, stored, "Proposed", "Paused", message)
        return now + _PAUSE_POLL
    if not status.decision.automatic:
        return None
    command = approve_command(meta.namespace, meta.name)
    try:
        if pauses.incomplete:
            raise SuspendedError("the operator may not list pauses; apply the current roles")
        if await (slots.take(stored.model, now) if starting else slots.is_free(meta.uid, now)):
            return None
    except SuspendedError as why:
        status.decision = None
        message = f"{spec.action} is Automatic in the policy, but needs approval because {why}; approve with: {command}"
        await enter(services, stored, "Proposed", "NeedsApproval", message)
        return spec.expires_at
    message = (
        f"the policy approves it, but it waits its turn, because only {slots.limits.at_once} automatic actions may run "
        f"at once (TWICESHY_MAX_AUTOMATIC). It runs now if a person approves it; approve with: {command}"
    )
    await enter(services, stored, "Proposed", "WaitingForSlot", message)
    return now + _SLOT_POLL
