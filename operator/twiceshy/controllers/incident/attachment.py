"""A workload has one active Incident. Others attach to it and end with it."""

from twiceshy.controllers.incident.case import Case
from twiceshy.controllers.incident.proposing import withdraw
from twiceshy.controllers.stored import load
from twiceshy.decide import lifecycle
from twiceshy.execute.locks import claim_workload
from twiceshy.model.incident import Incident
from twiceshy.model.signals import overall


async def follows_another(case: Case) -> bool:
    status, cluster = case.status, case.services.cluster
    if status.attached_to:
        followed = await load(cluster, Incident, case.live.namespace, status.attached_to)
        ended = followed and followed.model.status.phase == "Resolved"
        # This Incident may have signals of its own, which the other never read.
        if followed and ended and await _shares_the_ending(case, followed.model):
            message = f"Ended with {status.attached_to}: {followed.model.status.message}"
            lifecycle.enter(status, "Resolved", "Attached", message, case.now)
            return True

    holder = await claim_workload(cluster, case.live.workload, case.stored.raw)
    if holder is None:
        if status.attached_to:
            lifecycle.investigate(status, f"Taking over from {status.attached_to}", case.now)
            status.attached_to = status.remediation = status.progress = None
        return False

    leader = Incident.model_validate(holder)
    await withdraw(case.services, status, case.current, "Superseded", f"{leader.metadata.name} took over")
    status.attached_to, status.baseline = leader.metadata.name, None
    status.remediation, status.remediation_uid, status.action = leader.status.remediation, None, leader.status.action
    message = f"Follows {leader.metadata.name}, the active Incident of {case.live.target}; annotate that one"
    lifecycle.enter(status, leader.status.phase or "Investigating", "Attached", message, case.now)
    return True


async def _shares_the_ending(case: Case, followed: Incident) -> bool:
    if followed.status.reason == "ClosedByHand":
        return True
    return overall(await case.read()) == "Healthy"
