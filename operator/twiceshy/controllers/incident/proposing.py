"""Write a Remediation, and name it in the Incident."""

import secrets

from twiceshy import metrics
from twiceshy.controllers.incident.case import Case
from twiceshy.controllers.remediation.phases import end, enter
from twiceshy.controllers.remediation.through_git import how_to_deliver
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import Stored
from twiceshy.decide import lifecycle
from twiceshy.decide.arrival import newest_revision
from twiceshy.decide.proposal import Proposal
from twiceshy.execute.guard import UNGUARDED, decisions_are_guarded
from twiceshy.model import annotations
from twiceshy.model.base import API_VERSION
from twiceshy.model.incident import IncidentStatus
from twiceshy.model.remediation import Decision, Origin, Remediation, Verdict
from twiceshy.workload.snapshots import snapshot
from twiceshy.workload.templates import release_of


async def propose(case: Case, proposal: Proposal) -> None:
    cluster, meta, status = case.services.cluster, case.incident.metadata, case.status
    number = len(status.attempts) + 1
    # Random, so that nobody can have an approved object of this name waiting.
    name = f"{meta.name[:200].rstrip('.-')}-{number}-{secrets.token_hex(2)}"
    # Only an owner: with the Incident's labels, a GitOps tool would take it for its own and prune it.
    owner = {"apiVersion": API_VERSION, "kind": "Incident", "name": meta.name, "uid": meta.uid, "controller": True}
    body = {"metadata": {"name": name, "ownerReferences": [owner]}, "spec": proposal.spec.to_json()}
    guarded = await decisions_are_guarded(cluster, case.stored.raw)
    created = await cluster.create("Remediation", meta.namespace, body)

    assert status.situation
    origin = Origin(
        incident_uid=meta.uid,
        attempt=number,
        fix=proposal.option.fix,
        situation=status.situation,
        release=release_of(case.live.template),
        revision=newest_revision(case.live),
        found=snapshot(case.live),
    )
    stored = Stored(cluster, Remediation, created, is_new=True)
    stored.model.status.origin = origin
    reason = "Proposed"
    how = f"approve with: kubectl -n {meta.namespace} annotate remediation {name} {annotations.APPROVED}=true"
    if proposal.spec.delivery == "Git":
        reason, how = "WaitingForGit", how_to_deliver(stored.model)
    elif not guarded:
        reason, how = "ApprovalsUnguarded", UNGUARDED
    elif proposal.automatic:
        stored.model.status.decision = Decision(at=case.now, automatic=True)
        reason, how = "Automatic", "the policy approves it"
    await enter(case.services, stored, "Proposed", reason, how)

    metrics.PROPOSALS.labels(str(proposal.spec.without_memory != proposal.spec.action).lower()).inc()
    status.remediation, status.remediation_uid, status.action = name, stored.model.metadata.uid, proposal.spec.action
    status.attempts = [*status.attempts, lifecycle.attempt_of(stored.model)]
    lifecycle.enter(status, "AwaitingApproval", reason, f"Proposed {proposal.spec.action}; {how}", case.now)


async def withdraw(
    services: Services, status: IncidentStatus, current: Stored[Remediation] | None, reason: str, why: str
) -> None:
    """End the open proposal, if there is one, teaching nothing."""
    if current and current.model.status.phase == "Proposed":
        await end(services, current, Verdict(outcome="Withdrawn", reason=reason, message=why))
        attempt = lifecycle.attempt_of(current.model)
        status.attempts[attempt.number - 1] = attempt
