"""A proposal waits for a decision."""

from datetime import datetime

from twiceshy.controllers.remediation import execution, through_git
from twiceshy.controllers.remediation.phases import end
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide.options import fix_of, option
from twiceshy.decide.rules import merge
from twiceshy.evidence.objects import read_live, read_policies
from twiceshy.execute.guard import UNGUARDED, decisions_are_guarded
from twiceshy.model import annotations
from twiceshy.model.incident import Incident
from twiceshy.model.memory import Fix
from twiceshy.model.remediation import Decision, Remediation, Verdict
from twiceshy.workload.live import Surroundings

DROPPED = Verdict(outcome="Withdrawn", reason="Dropped", message="the Remediation was deleted")


async def step(services: Services, stored: Stored[Remediation], incident: Incident) -> datetime | None:
    """For the Remediation that the Incident names. Returns when to look again."""
    meta, spec, status = stored.model.metadata, stored.model.spec, stored.model.status
    rejection = meta.annotations.get(annotations.REJECTED)
    approved = meta.annotations.get(annotations.APPROVED) == "true"
    automatic = bool(status.decision and status.decision.automatic)
    if (rejection or approved or automatic) and not await decisions_are_guarded(services.cluster, stored.raw):
        await end(services, stored, Verdict(outcome="Blocked", reason="ApprovalsUnguarded", message=UNGUARDED))
        return None

    by = meta.annotations.get(annotations.DECIDED_BY)
    assert spec.expires_at
    if rejection:
        status.decision = Decision(at=clock(), by=by, instead=await _instead(services, stored.model))
        await end(services, stored, Verdict(outcome="Rejected", reason="Rejected", message=rejection))
    elif meta.deletion_timestamp or incident.metadata.deletion_timestamp:
        await end(services, stored, DROPPED)
    elif annotations.RESOLVED in incident.metadata.annotations and not spec.reverts:
        closed = Verdict(outcome="Withdrawn", reason="ClosedByHand", message="the Incident was closed by hand")
        await end(services, stored, closed)
    elif clock() >= spec.expires_at:
        expired = Verdict(outcome="Withdrawn", reason="Expired", message="it did not run within limits.approvalTimeout")
        await end(services, stored, expired)
    elif spec.delivery == "Git":
        status.decision = status.decision or (Decision(at=clock(), by=by) if approved else None)
        return await through_git.wait(services, stored, incident)
    elif approved or automatic:
        # A person's approval takes it out of the line of automatic actions.
        if not status.decision or (approved and automatic):
            status.decision = Decision(at=clock(), by=by)
        return await execution.begin(services, stored, incident)
    else:
        return spec.expires_at
    return None


async def _instead(services: Services, remediation: Remediation) -> Fix | None:
    name = remediation.metadata.annotations.get(annotations.INSTEAD)
    if not name or name == remediation.spec.action:
        return None
    namespace, target = remediation.metadata.namespace, remediation.spec.target
    live = await read_live(services.cluster, namespace, target.kind, target.name)
    rules = merge(await read_policies(services.cluster, namespace), live.labels if live else {}, [])
    if name not in rules.allowed:
        # With no type it matches no action, so it is on record and teaches nothing.
        return Fix(name=name)
    allowed = rules.allowed[name]
    return option(allowed, live, Surroundings(), [], "1").fix if live else fix_of(allowed.action)
