"""Write a Remediation, and name it in the Incident."""

import secrets

from twiceshy import metrics
from twiceshy.controllers.incident.case import Case
from twiceshy.controllers.remediation.consumers import read_before
from twiceshy.controllers.remediation.phases import end, enter
from twiceshy.controllers.remediation.through_git import how_to_deliver
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide import lifecycle
from twiceshy.decide.arrival import newest_revision
from twiceshy.decide.proposal import Proposal
from twiceshy.execute.automatic_slots import SuspendedError
from twiceshy.execute.guard import UNGUARDED, decisions_are_guarded
from twiceshy.model.base import API_VERSION
from twiceshy.model.commands import approve_command
from twiceshy.model.incident import Incident, IncidentStatus
from twiceshy.model.remediation import Decision, Origin, Remediation, RemediationSpec, Verdict
from twiceshy.workload.snapshots import snapshot
from twiceshy.workload.templates import release_of


def name_for(incident: Incident, part: object) -> str:
    """Random, so that nobody can have an approved object of this name waiting."""
    return f"{incident.metadata.name[:200].rstrip('.-')}-{part}-{secrets.token_hex(2)}"


async def write_proposal(
    services: Services, incident: Stored[Incident], name: str, spec: RemediationSpec, origin: Origin, *, automatic: bool
) -> Remediation:
    cluster, meta = services.cluster, incident.model.metadata
    # Only an owner: with the Incident's labels, a GitOps tool would take it for its own and prune it.
    owner = {"apiVersion": API_VERSION, "kind": "Incident", "name": meta.name, "uid": meta.uid, "controller": True}
    body = {"metadata": {"name": name, "ownerReferences": [owner]}, "spec": spec.to_json()}
    guarded = await decisions_are_guarded(cluster, incident.raw)
    stored = Stored(cluster, Remediation, await cluster.create("Remediation", meta.namespace, body), is_new=True)
    stored.model.status.origin = origin
    reason = "Proposed"
    how = f"approve with: {approve_command(meta.namespace, name)}"
    if spec.delivery == "Git":
        reason, how = "WaitingForGit", how_to_deliver(stored.model)
    elif not guarded:
        reason, how = "ApprovalsUnguarded", UNGUARDED
    elif automatic:
        stored.model.status.decision = Decision(at=clock(), automatic=True)
        reason, how = "Automatic", "the policy approves it"
    await enter(services, stored, "Proposed", reason, how)
    return stored.model


async def propose(case: Case, proposal: Proposal) -> None:
    status, spec, automatic = case.status, proposal.spec, proposal.automatic
    if automatic and (why := await _why_not_automatic(case)):
        spec.why, automatic = (
            [*spec.why, f"{spec.action} is Automatic in the policy, but needs approval because {why}"],
            False,
        )
    assert status.situation
    origin = Origin(
        incident_uid=case.incident.metadata.uid,
        attempt=len(status.attempts) + 1,
        fix=proposal.option.fix,
        situation=status.situation,
        release=release_of(case.live.template),
        revision=newest_revision(case.live),
        found=snapshot(case.live),
        swayed_by=proposal.swayed_by,
        # Nothing tells when a merge is about to arrive, so this is the last look that is surely before it.
        consumers=await read_before(case.services, case.live.namespace, spec) if spec.delivery == "Git" else None,
    )
    name = name_for(case.incident, origin.attempt)
    made = await write_proposal(case.services, case.stored, name, spec, origin, automatic=automatic)

    metrics.PROPOSALS.labels(str(spec.without_memory != spec.action).lower()).inc()
    status.remediation, status.remediation_uid, status.action = name, made.metadata.uid, spec.action
    status.attempts = [*status.attempts, lifecycle.attempt_of(made)]
    lifecycle.await_approval(status, made, case.now)


async def _why_not_automatic(case: Case) -> str | None:
    try:
        await case.services.automatic_slots.is_free("", case.now)
    except SuspendedError as why:
        return str(why)
    return None


async def withdraw(
    services: Services, status: IncidentStatus, current: Stored[Remediation] | None, reason: str, why: str
) -> None:
    """End the open proposal, if there is one, teaching nothing."""
    if current and current.model.status.phase == "Proposed":
        await end(services, current, Verdict(outcome="Withdrawn", reason=reason, message=why))
        attempt = lifecycle.attempt_of(current.model)
        status.attempts[attempt.number - 1] = attempt
