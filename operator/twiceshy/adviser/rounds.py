"""Find the Incidents that twiceshy has no answer to, and have the agent look at each."""

import asyncio
from collections.abc import Sequence

import structlog

from twiceshy.adviser.agent import Agent, SpentError
from twiceshy.adviser.budget import Budget
from twiceshy.adviser.endpoint import EndpointError
from twiceshy.api.incident import Incident
from twiceshy.clients.cluster.access import own_name
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clock import monotonic
from twiceshy.machine.reasons import Reason, traits_of
from twiceshy.oncall.error_lines import CannotError

# After a failure, so that an endpoint which is down does not use up an Incident's calls at once.
_ROUNDS_LEFT_OUT = 4
# twiceshy knows what to do in these, or there is nothing to do.
_NOT_A_QUESTION = (Reason.OBSERVE_MODE, Reason.ATTEMPT_LIMIT, Reason.RATE_LIMIT, Reason.NOTHING_BREACHED)


def why_no_advice(incident: Incident) -> str | None:
    status = incident.status
    waiting = next((each for each in status.attempts if not each.outcome), None)
    is_unknown = status.phase == "Escalated" and status.reason not in _NOT_A_QUESTION
    is_a_guess = status.phase == "AwaitingApproval" and waiting and waiting.confidence == "Guess"
    if status.attached_to:
        return f"it only follows {status.attached_to}"
    if (is_unknown or is_a_guess) and not traits_of(status.reason).keeps_lock:
        return None
    return f"it is {status.phase or 'new'} ({status.reason}), and a model is asked only where twiceshy does not know"


def _is_advised(incident: Incident, user: str) -> bool:
    """By its status, so that a restart asks nothing twice. Each new escalation is a new question."""
    since = incident.status.since
    own = (each for each in incident.status.suggestions or () if each.finder.by == user)
    return any(not since or each.finder.at >= since.replace(microsecond=0) for each in own)


async def keep_advising(
    cluster: Cluster, agent: Agent, budget: Budget, scopes: Sequence[str | None], interval: float
) -> None:
    log, resting = structlog.get_logger(), dict[str, float]()
    while True:
        try:
            user, found = await own_name(cluster), await _unanswered(cluster, scopes, budget)
        except ApiError as error:
            log.warning("the Incidents cannot be read", error=str(error))
            user, found = "", []
        resting = {uid: until for uid, until in resting.items() if until > monotonic()}
        for meta in (it.metadata for it in found if not _is_advised(it, user) and it.metadata.uid not in resting):
            own = log.bind(namespace=meta.namespace, incident=meta.name)
            try:
                # The one before it may have taken minutes.
                stored = await cluster.get("Incident", meta.namespace, meta.name)
                if stored and not why_no_advice(now := Incident.model_validate(stored)):
                    answer = (await agent.advise(now)).answer
                    own.info("advised", accepted=answer.accepted, reason=answer.reason, message=answer.data.message)
            except (EndpointError, SpentError, ApiError, CannotError) as error:
                own.warning("not advised", why=str(error))
            resting[meta.uid] = monotonic() + _ROUNDS_LEFT_OUT * interval
        await asyncio.sleep(interval)


async def _unanswered(cluster: Cluster, scopes: Sequence[str | None], budget: Budget) -> list[Incident]:
    """The critical ones first."""
    found, unresolved = [], set()
    for scope in scopes:
        async for each in cluster.each("Incident", scope):
            if each.get("status", {}).get("phase") != "Resolved":
                unresolved.add(each["metadata"]["uid"])
                found += [it for it in [Incident.model_validate(each)] if not why_no_advice(it)]
    budget.keep_only(unresolved)
    return sorted(found, key=lambda each: (each.spec.severity or "").lower() != "critical")
