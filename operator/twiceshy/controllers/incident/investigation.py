"""Gather evidence, recall, and propose or say why not."""

import asyncio

from twiceshy.actions.planner import fresh_value
from twiceshy.controllers.incident import proposing
from twiceshy.controllers.incident.case import Case
from twiceshy.controllers.incident.recall import recall
from twiceshy.decide import lifecycle
from twiceshy.decide.diagnosis import diagnose, pin, with_first_logs
from twiceshy.decide.gate import attempts_used
from twiceshy.decide.options import Option, options, routed
from twiceshy.decide.precedents import Present
from twiceshy.decide.proposal import Choice, Recalled, choose
from twiceshy.evidence.applications import read_applications
from twiceshy.evidence.gather import gather
from twiceshy.evidence.neighbours import kinds_for, read_surroundings
from twiceshy.execute.ledger import hourly_limit, undone_writes
from twiceshy.model.incident import MAX_ATTEMPTS
from twiceshy.model.memory import Situation
from twiceshy.model.signals import Reading, describe, named
from twiceshy.workload.snapshots import snapshot
from twiceshy.workload.templates import release_of


async def investigate(case: Case, readings: list[Reading]) -> None:
    status = case.status
    seen = asyncio.create_task(_take_evidence(case, readings))
    recalling = recall(case.services, case.incident, case.rules.settings.verification.recurrence, seen)
    recalled, possible = asyncio.create_task(recalling), asyncio.create_task(_options(case, readings))
    # All end before any error is raised, because they write to the status that is saved next.
    await asyncio.gather(seen, recalled, possible, return_exceptions=True)
    seen.result()
    choice = _choose(case, possible.result(), recalled.result())
    status.precedents = choice.precedents
    requested, proposal = status.requests.action, choice.proposal
    if requested and not (proposal and proposal.spec.action == requested):
        why = next(
            (why for each, why in choice.ranking.ruled_out if each.action.name == requested), "no policy allows it"
        )
        lifecycle.note(status, "RequestRefused", f"{requested} cannot be proposed: {why}", case.now)
        status.requests.action = None

    if (
        obstacle := _outside_cause(case)
        or _nothing_to_propose(case, choice, readings)
        or await _held_back(case, choice)
    ):
        status.alternatives = choice.ranking.alternatives(skip=0)
        lifecycle.escalate(status, *obstacle, readings, case.now)
    else:
        assert proposal
        status.alternatives, status.requests.action = [], None
        await proposing.propose(case, proposal)


async def _take_evidence(case: Case, readings: list[Reading]) -> Situation | None:
    status, services = case.status, case.services
    evidence = await gather(
        services.cluster, services.listings, services.prometheus, case.live, case.rules, readings, case.now
    )
    status.evidence = evidence
    acted = any(attempt.ran or not attempt.remediation for attempt in status.attempts)
    status.situation = pin(status.situation, evidence, acted=acted or bool(status.baseline and status.baseline.seen))
    status.diagnosis = diagnose(with_first_logs(evidence, status.situation))
    if named(readings, "Unhealthy"):
        status.found = status.found or snapshot(case.live)
        status.baseline = status.baseline or case.baseline(readings)
    return status.situation


async def _options(case: Case, readings: list[Reading]) -> list[Option]:
    services, live, rules = case.services, case.live, case.rules
    kinds = kinds_for(each.action for each in rules.allowed.values())
    surroundings, applications, undone = await asyncio.gather(
        services.listings.share(
            (live.namespace, kinds), lambda: read_surroundings(services.cluster, live.namespace, kinds)
        ),
        read_applications(services.cluster, live, services.settings.argocd_namespace),
        undone_writes(services.cluster, live.workload, case.now),
    )
    fresh = fresh_value(case.incident.metadata.uid, len(case.status.attempts) + 1)
    # Off the event loop, because a plan may parse a large file.
    possible = await asyncio.to_thread(options, rules, live, surroundings, readings, fresh)
    return [routed(each, live, rules, applications, undone) for each in possible]


def _choose(case: Case, possible: list[Option], recalled: Recalled) -> Choice:
    incident, live, rules = case.incident, case.live, case.rules
    if not rules.settings.memory.enabled:
        recalled = Recalled([])
    assert incident.status.situation
    present = Present(live.namespace, live.target, release_of(live.template), incident.status.situation, case.now)
    return choose(incident, rules, possible, recalled, present)


def _outside_cause(case: Case) -> tuple[str, str] | None:
    cause = case.status.diagnosis[0]
    if not cause.outside or case.status.requests.action:
        return None
    return "OutsideCause", f"No action on the workload can help. {cause.summary}. {cause.evidence[0]}"


def _nothing_to_propose(case: Case, choice: Choice, readings: list[Reading]) -> tuple[str, str] | None:
    if choice.proposal:
        return None
    if not case.rules.policies:
        labels = ", ".join(f"{key}={value}" for key, value in case.live.labels.items()) or "none"
        return (
            "NoPolicy",
            f"No RemediationPolicy selects {case.live.target} (its labels: {labels}); apply one that does",
        )
    if named(readings, "Unhealthy"):
        reasons = "; ".join(f"{option.action.name}: {why[:240]}" for option, why in choice.ranking.ruled_out)
        return "NoActionLeft", f"No allowed action is left. {reasons or 'The policy lists none'}"
    if unknown := describe(readings, "Unknown"):
        return "SignalsUnreadable", unknown
    return "NothingBreached", (
        "No signal is breached, and nothing points at an action. Add a signal that shows the fault to spec.signals of "
        "the policy or this Incident, or close it with the annotation twiceshy.io/resolved"
    )


async def _held_back(case: Case, choice: Choice) -> tuple[str, str] | None:
    assert choice.proposal
    spec, settings = choice.proposal.spec, case.rules.settings
    if settings.mode == "Observe":
        case.status.action = spec.action
        changes = "; ".join(map(str, spec.changes)) if spec.type != "Restart" else "replace every pod"
        return "ObserveMode", f"In mode Remediate it would propose {spec.action} ({changes}). {'. '.join(spec.why)}"
    if len(case.status.attempts) >= MAX_ATTEMPTS:
        return "AttemptLimit", f"An Incident holds {MAX_ATTEMPTS} proposals at most; open a new one"
    if used := attempts_used(case.status.attempts, case.rules):
        tried = ", ".join(f"{each.action} ({each.outcome})" for each in case.status.attempts if each.ran)
        return "AttemptLimit", f"Tried {tried}. {spec.action} would be next, but {used}"
    limit = settings.limits.actions_per_hour
    if refusal := await hourly_limit(case.services.cluster, case.live.workload, limit, case.now):
        return "RateLimit", f"{spec.action} would be next, but {refusal}"
    return None
