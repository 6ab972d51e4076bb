"""The last checks before an approved plan runs. Each gives what stops it, or nothing."""

from dataclasses import dataclass
from datetime import datetime

from twiceshy.actions.planner import fresh_value
from twiceshy.api import annotations
from twiceshy.api.base import FEW
from twiceshy.api.commands import approve_command
from twiceshy.api.delivery import owners_among
from twiceshy.api.incident import Attempt, Incident
from twiceshy.api.remediation import OPEN, Remediation, RemediationSpec
from twiceshy.api.signals import describe, named, overall
from twiceshy.choose import ledger
from twiceshy.choose.consumers import unlisted
from twiceshy.choose.options import option
from twiceshy.choose.proposal import guesses_used
from twiceshy.choose.rules import Rules
from twiceshy.choose.shortage import shortages, sparing
from twiceshy.choose.similarity import may_be_one_fault
from twiceshy.diagnose.diagnosis import diagnose
from twiceshy.diagnose.logs.novelty import REPEATED
from twiceshy.diagnose.situations import situation_of
from twiceshy.gitops.routes import rollback_of, route
from twiceshy.machine import attempts, baseline_watch
from twiceshy.machine.effects import Observed
from twiceshy.machine.reasons import Obstacle, Reason
from twiceshy.state.live import Live
from twiceshy.state.writes import write_the_same


@dataclass(frozen=True)
class Approved:
    remediation: Remediation
    incident: Incident
    live: Live
    seen: Observed
    now: datetime


def is_approved(it: Remediation) -> bool:
    return it.metadata.annotations.get(annotations.APPROVED) == "true"


def is_automatic(it: Remediation) -> bool:
    """A person's approval takes it out of the line of automatic actions."""
    return bool(it.status.decision and it.status.decision.automatic) and not is_approved(it)


def stale(why: str) -> Obstacle:
    return Obstacle(Reason.STALE, f"the plan is stale: {why}")


def attempts_used(made: list[Attempt], rules: Rules) -> str | None:
    limit = rules.settings.limits.attempts
    if sum(attempt.ran for attempt in made) < limit:
        return None
    return f"limits.attempts allows {limit} per Incident; raise it, or fix this by hand"


def wait_for_turn(it: Remediation, seen: Observed) -> Obstacle | None:
    """A pause, the limits on automatic actions, or another Remediation's lock."""
    command = approve_command(it.metadata.namespace, it.metadata.name)
    if pause := next(iter(seen.pauses.lasting), None):
        message = f"it is approved, but {pause}. It is checked again and runs after `{pause.resume_command}`"
        return Obstacle(Reason.PAUSED, message)
    unlisted_pauses = "the operator may not list pauses; apply the current roles" if seen.pauses.incomplete else None
    if is_automatic(it) and (why := unlisted_pauses or seen.suspension):
        message = f"{it.spec.action} is Automatic in the policy, but needs approval because {why}"
        return Obstacle(Reason.NEEDS_APPROVAL, message, f"approve with: {command}")
    if is_automatic(it) and not seen.has_slot:
        message = (
            f"the policy approves it, but it waits its turn, because only {seen.max_automatic} automatic actions may "
            f"run at once (TWICESHY_MAX_AUTOMATIC)"
        )
        return Obstacle(Reason.WAITING_FOR_SLOT, message, f"to run it now: {command}")
    if holder := busy_with(seen):
        return Obstacle(Reason.WAITING_FOR_LOCK, f"approved, and waiting for {holder} to end")
    return None


def busy_with(seen: Observed) -> str | None:
    """The Remediation that has one of the locks. A lock is released by its holder's state, never by the clock."""
    holders = (lock.holder for lock in seen.change_locks if lock.holder)
    return next((each["metadata"]["name"] for each in holders if each["status"].get("phase") in OPEN), None)


def _still_broken(it: Approved) -> Obstacle | None:
    origin = it.remediation.status.origin
    assert origin
    state, has_waited = overall(it.seen.readings), it.remediation.status.reason == Reason.LOOKS_RECOVERED
    # Signals that were last seen healthy have not broken just because they cannot be read.
    if (state == "Healthy" or (has_waited and state == "Unknown")) and named(origin.situation.signals, "Unhealthy"):
        message = "approved, but the signals look healthy: it runs if they break, and is withdrawn if they stay so"
        return Obstacle(Reason.LOOKS_RECOVERED, message)
    return None


def _in_policy(it: Approved) -> Obstacle | None:
    spec = it.remediation.spec
    if spec.action in it.seen.rules.allowed:
        return None
    return Obstacle(Reason.NOT_IN_POLICY, f"no policy allows {spec.action} on {spec.target} any more")


def _may_write(it: Approved) -> Obstacle | None:
    why = it.seen.rules.allowed[it.remediation.spec.action].withheld
    return Obstacle(Reason.OBSERVE_MODE, why) if why else None


def _within_attempts(it: Approved) -> Obstacle | None:
    used = attempts_used(it.incident.status.attempts, it.seen.rules)
    return Obstacle(Reason.ATTEMPT_LIMIT, used) if used else None


def _within_guesses(it: Approved) -> Obstacle | None:
    is_a_guess = attempts.attempt_of(it.remediation).confidence == "Guess"
    used = guesses_used(it.incident.status.attempts, it.seen.rules) if is_a_guess else None
    return Obstacle(Reason.GUESS_LIMIT, used) if used else None


def _same_plan(it: Approved) -> Obstacle | None:
    spec, origin, seen = it.remediation.spec, it.remediation.status.origin, it.seen
    assert origin
    fresh, replicas = fresh_value(origin.incident_uid, origin.attempt), origin.found.replicas if origin.found else None
    today = option(
        seen.rules.allowed[spec.action],
        it.live,
        seen.surroundings,
        seen.readings,
        fresh,
        replicas,
        origin.state,
        origin.suspects or (),
        origin.fix.values or (),
    )
    if evidence := it.incident.status.evidence:
        today = sparing(today, it.live, seen.surroundings, shortages(evidence, it.live))
    if not today.plan:
        return stale(f"{spec.action} is no longer possible: {today.ruled_out}")
    if today.action.type != spec.type or not write_the_same(it.live, today.plan.writes, spec.writes):
        return stale(f"it would now change {'; '.join(map(str, [*today.plan.changes, *today.plan.restarts]))}")
    if untold := _untold(today.plan.warnings, spec):
        return stale(f"there is more to know. {untold}")
    if newcomer := unlisted(spec, today.plan.shared_with):
        return stale(f"{newcomer} now shares what it changes")
    if seen.rules.signals != spec.verification.signals:
        return stale("the signals that would verify it have changed")
    way = route(spec.changes, it.live, seen.rules.settings_for(spec.action), seen.applications)
    if (way.delivery, way.holds) != (spec.delivery, spec.holds):
        return stale("how it is delivered, or what it would pause, has changed")
    if newcomers := [each for each in owners_among(way.managers) if each not in spec.managed_by]:
        return stale(f"{newcomers[0].source} now owns {newcomers[0].object}")
    if rollback_of(today.plan, way) != spec.rollback:
        return stale("what happens on failure has changed")
    return None


def _untold(warnings: list[str], spec: RemediationSpec) -> str | None:
    """One warning can be worded in several ways, as the signs of a migration are, so only a further one is news."""
    told = spec.warnings or []
    return next((each for each in warnings if each not in told), None) if warnings[len(told) : FEW] else None


def _same_fault(it: Approved) -> Obstacle | None:
    then, readings = it.incident.status.evidence, it.seen.readings
    if not then or not (before := set(named(then.signals, "Unhealthy"))):
        return None
    if before <= set(named(readings, "Healthy")) and overall(readings) == "Unhealthy":
        return stale(f"the fault has changed. Now {describe(readings, 'Unhealthy')}")
    if not it.seen.evidence:
        return None
    # A stray line is no new fault. Nor is a change: what was changed later cannot be the cause.
    logs = [each for each in it.seen.evidence.logs if each.count >= REPEATED] or then.logs
    today = it.seen.evidence.model_copy(
        update={"signals": readings, "logs": logs, "changes": [], "measures": then.measures}
    )
    then = then.model_copy(update={"changes": []})
    cause = diagnose(today)[0]
    if cause.cause not in ("Unknown", *(each.cause for each in diagnose(then))):
        return stale(f"the fault has changed. {cause.told}")
    if named(readings, "Unhealthy") and not may_be_one_fault(situation_of(then), situation_of(today)):
        return stale(f"the fault has changed. Now {situation_of(today)}")
    return None


def _still_automatic(it: Approved) -> Obstacle | None:
    if not is_automatic(it.remediation):
        return None
    if it.seen.rules.allowed[it.remediation.spec.action].action.approval != "Automatic":
        return stale("the policy now requires approval")
    if attempts.attempt_of(it.remediation).confidence == "Guess":
        return stale("it is a guess, which needs approval")
    if change := baseline_watch.someones_try(it.incident.status, it.live):
        return stale(f"{change.by or 'someone'} made {change.fix.name}, which is being verified")
    return stale("a signal cannot be read") if named(it.seen.readings, "Unknown") else None


def _within_the_hour(it: Approved) -> Obstacle | None:
    limit, lease = it.seen.rules.settings.limits.actions_per_hour, it.seen.change_locks[0].lease
    refusal = ledger.hourly_limit(lease, limit, it.now, it.remediation.metadata.uid)
    return Obstacle(Reason.RATE_LIMIT, refusal) if refusal else None


_CHECKS = (
    _still_broken,
    _in_policy,
    _may_write,
    _within_attempts,
    _within_guesses,
    _same_plan,
    _same_fault,
    _still_automatic,
    _within_the_hour,
)


def objection(it: Approved) -> Obstacle | None:
    return next((obstacle for check in _CHECKS if (obstacle := check(it))), None)
