"""The last checks before an approved plan runs. Each returns the verdict that stops it, or nothing."""

from collections.abc import Callable
from dataclasses import dataclass

from twiceshy.actions.planner import fresh_value
from twiceshy.decide.consumers import unlisted
from twiceshy.decide.delivery import Applications, rollback_of, route
from twiceshy.decide.options import option
from twiceshy.decide.rules import Rules
from twiceshy.model.incident import Attempt
from twiceshy.model.remediation import Remediation, Verdict
from twiceshy.model.signals import Reading, named
from twiceshy.workload.live import Live, Surroundings


@dataclass(frozen=True)
class Request:
    remediation: Remediation
    attempts: list[Attempt]
    rules: Rules
    live: Live
    surroundings: Surroundings
    readings: list[Reading]
    automatic: bool
    applications: Applications


def stale(why: str) -> Verdict:
    return Verdict(outcome="Withdrawn", reason="Stale", message=f"the plan is stale: {why}")


def attempts_used(attempts: list[Attempt], rules: Rules) -> str | None:
    limit = rules.settings.limits.attempts
    if sum(attempt.ran for attempt in attempts) < limit:
        return None
    return f"limits.attempts allows {limit} per Incident; raise it, or fix this by hand"


def _in_policy(request: Request) -> Verdict | None:
    spec = request.remediation.spec
    if spec.action in request.rules.allowed:
        return None
    message = f"no policy allows {spec.action} on {spec.target} any more"
    return Verdict(outcome="Blocked", reason="NotInPolicy", message=message)


def _may_write(request: Request) -> Verdict | None:
    if request.rules.settings.mode == "Remediate":
        return None
    return Verdict(outcome="Blocked", reason="ObserveMode", message="the policy is now in mode Observe")


def _within_attempts(request: Request) -> Verdict | None:
    used = attempts_used(request.attempts, request.rules)
    return Verdict(outcome="Blocked", reason="AttemptLimit", message=used) if used else None


def _same_plan(request: Request) -> Verdict | None:
    spec, origin = request.remediation.spec, request.remediation.status.origin
    assert origin
    fresh = fresh_value(origin.incident_uid, origin.attempt)
    allowed, replicas = request.rules.allowed[spec.action], origin.found.replicas if origin.found else None
    today = option(allowed, request.live, request.surroundings, request.readings, fresh, replicas)
    if request.live.target != spec.target:
        return stale(f"{spec.target} was replaced")
    if not today.plan:
        return stale(f"{spec.action} is no longer possible: {today.ruled_out}")
    writes = [[each.write for each in side.changes] for side in (today.plan, spec)]
    if (today.action.type, writes[0], today.plan.marker) != (spec.type, writes[1], spec.marker):
        return stale(f"it would now change {'; '.join(map(str, today.plan.changes))}")
    if newcomer := unlisted(spec, today.plan.shared_with):
        return stale(f"{newcomer} now consumes the ConfigMap too")
    if request.rules.signals != spec.verification.signals:
        return stale("the signals that would verify it have changed")
    way = route(spec.changes, request.live, request.rules.settings, request.applications)
    if (way.delivery, way.holds) != (spec.delivery, spec.holds):
        return stale("how it is delivered, or what it would pause, has changed")
    if rollback_of(today.plan, way) != spec.rollback:
        return stale("what happens on failure has changed")
    return None


def _still_automatic(request: Request) -> Verdict | None:
    if not request.automatic:
        return None
    if request.rules.allowed[request.remediation.spec.action].action.approval != "Automatic":
        return stale("the policy now requires approval")
    return stale("a signal cannot be read") if named(request.readings, "Unknown") else None


_CHECKS: tuple[Callable[[Request], Verdict | None], ...] = (
    _in_policy,
    _may_write,
    _within_attempts,
    _same_plan,
    _still_automatic,
)


def objection(request: Request) -> Verdict | None:
    return next((verdict for check in _CHECKS if (verdict := check(request))), None)
