"""Answer `twiceshy.io/revert` with a Remediation, and follow that to its end."""

from twiceshy.actions.plan import RuledOutError
from twiceshy.cluster.api import ApiError
from twiceshy.controllers.incident.proposing import name_for, write_proposal
from twiceshy.controllers.remediation.phases import end
from twiceshy.controllers.remediation.reversal import read_request
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored, load_own
from twiceshy.decide import lifecycle, reversal
from twiceshy.decide.verification import calm
from twiceshy.evidence.signals import read_signals
from twiceshy.execute import holds
from twiceshy.model import annotations
from twiceshy.model.base import digest
from twiceshy.model.incident import Incident, Reversal
from twiceshy.model.memory import Situation
from twiceshy.model.remediation import IN_FLIGHT, OPEN, Remediation, Verdict


async def follow(
    services: Services, incident: Incident, current: Stored[Remediation] | None, revert: Stored[Remediation] | None
) -> None:
    status, asked = incident.status, incident.status.reversal
    if not asked or asked.ended_at:
        return
    ended = revert.model.status if revert else None
    if not ended:
        asked.phase, asked.message = "Withdrawn", "the Remediation was deleted"
    elif ended.phase in OPEN:
        asked.phase = ended.phase
        return
    else:
        if ended.intent and not ended.reverted and ended.phase in ("Verified", "Inconclusive"):
            await _mark_taken_back(services, incident, current, asked.of)
        if ended.intent and status.phase not in ("Resolved", "Remediating", "Watching"):
            # Or our own write would be taken for someone's try at a fix.
            status.baseline = status.progress = None
        put_back = "The mitigation was put back: " if ended.reverted else ""
        asked.phase, asked.message = ended.phase, f"{put_back}{ended.message}"
    asked.ended_at = clock()
    reason = "TakenBack" if asked.phase == "Verified" else "RevertUnverified"
    lifecycle.note(status, reason, f"The revert of {asked.of} ended {asked.phase}: {asked.message}", clock())


async def _mark_taken_back(
    services: Services, incident: Incident, current: Stored[Remediation] | None, name: str
) -> None:
    meta, is_current = incident.metadata, current and current.model.metadata.name == name
    if original := current if is_current else await load_own(services.cluster, meta.namespace, name, meta.uid):
        try:
            await holds.lift(services.cluster, original.model)
        except ApiError as error:
            # The Incident goes on showing the hold, with the command that lifts it.
            if not error.denied:
                raise
        original.model.status.reverted = True
        await original.save()
    for attempt in incident.status.attempts:
        if attempt.remediation == name:
            attempt.reverted = True


async def take_request(services: Services, stored: Stored[Incident], revert: Stored[Remediation] | None) -> None:
    """The value is a Remediation's name. Anything may follow an `@`, to ask again."""
    incident, status = stored.model, stored.model.status
    value, phase = incident.metadata.annotations.get(annotations.REVERT), revert.model.status.phase if revert else None
    is_known = status.reversal and status.reversal.request == digest(value)
    if value is None or is_known or phase in IN_FLIGHT or incident.metadata.deletion_timestamp:
        return
    asked = Reversal(request=digest(value), of=value.partition("@")[0].strip())
    if revert and phase == "Proposed" and status.reversal:
        if status.reversal.of == asked.of:
            status.reversal.request = asked.request
            return
        await end(services, revert, Verdict(outcome="Withdrawn", reason="Superseded", message="another was asked for"))
    try:
        made = await _propose(services, stored, asked.of)
        asked.remediation, asked.uid, asked.phase = made.metadata.name, made.metadata.uid, "Proposed"
        lifecycle.note(status, "RevertProposed", f"Proposed {made.spec.action}; {made.status.message}", clock())
    except (RuledOutError, ApiError) as error:
        if isinstance(error, ApiError) and not error.denied:
            raise
        asked.phase, asked.message, asked.ended_at = "Blocked", str(error), clock()
        lifecycle.note(status, "RequestRefused", f"{asked.of} cannot be reverted: {error}", clock())
    status.reversal = asked


async def _propose(services: Services, stored: Stored[Incident], original: str) -> Remediation:
    incident = stored.model
    request = await read_request(services, incident, original)
    settings, origin = request.rules.settings.verification, request.original.status.origin
    assert origin
    readings = await read_signals(services.prometheus, request.live, request.rules.signals, calm(settings), clock())
    name = name_for(incident, "revert")
    spec = reversal.propose(request, name, readings, clock())
    origin = origin.model_copy(update={"situation": Situation(signals=readings), "swayed_by": []})
    return await write_proposal(services, stored, name, spec, origin, automatic=False)
