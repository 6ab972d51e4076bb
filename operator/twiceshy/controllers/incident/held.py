"""Show a pause of a GitOps tool for as long as it lasts, also after the Incident is resolved."""

from datetime import datetime

from twiceshy.cluster.api import ApiError
from twiceshy.controllers.remediation.through_git import export_command
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored, load_own
from twiceshy.decide import lifecycle
from twiceshy.decide.conditions import is_true, set_condition
from twiceshy.execute import holds
from twiceshy.model.delivery import HELD
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Remediation


async def show_holds(services: Services, incident: Incident, current: Stored[Remediation] | None) -> datetime | None:
    """Returns when to look again."""
    meta, status, now = incident.metadata, incident.status, clock()
    was_held = is_true(status, HELD)
    earlier = [each.remediation for each in status.attempts if each.ran and was_held]
    names = [name for name in earlier if not current or name != current.model.metadata.name]
    candidates = [current, *[await load_own(services.cluster, meta.namespace, name, meta.uid) for name in names]]
    messages, looks = [], []
    for stored in filter(None, candidates):
        if (intent := stored.model.status.intent) and (message := await _show(services, stored)):
            messages.append(message)
            looks.append(now + intent.verification.interval)
    if messages or was_held:
        said = ". ".join(messages) or "The hold is lifted"
        set_condition(status, HELD, bool(messages), "Paused" if messages else "Lifted", said, now)
        if bool(messages) != was_held:
            lifecycle.note(status, HELD if messages else "HoldLifted", said, now)
    return min(looks, default=None)


async def _show(services: Services, stored: Stored[Remediation]) -> str | None:
    remediation = stored.model
    if not remediation.spec.holds:
        return None
    try:
        lasting = [hold for hold, _ in await holds.in_force(services.cluster, remediation)]
    except ApiError as error:
        if not error.denied:
            raise
        lasting = remediation.spec.holds  # better shown for too long than forgotten
    message = (
        f"{'; '.join(map(str, lasting))}. Once Git has the fix ({export_command(remediation)} -o patch), "
        f"lift it with: {'; '.join(hold.lift_command for hold in lasting)}"
    )
    if lasting:
        set_condition(remediation.status, HELD, True, "Paused", message, clock())
    elif is_true(remediation.status, HELD):
        set_condition(remediation.status, HELD, False, "Lifted", "", clock())
    await stored.save()
    return message if lasting else None
