"""Propose the Remediation that takes a mitigation back. No policy needs to allow it."""

from dataclasses import dataclass
from datetime import datetime

from twiceshy.actions import mitigations
from twiceshy.actions.config_patch import require_consumers_selected
from twiceshy.actions.plan import Context, RuledOutError
from twiceshy.actions.planner import fresh_value
from twiceshy.api.commands import export_command
from twiceshy.api.policy import Selector
from twiceshy.api.remediation import Remediation, RemediationSpec
from twiceshy.api.signals import Reading, describe
from twiceshy.choose.consumers import sharing
from twiceshy.choose.rules import MAX_SIGNALS, Rules
from twiceshy.gitops.routes import Applications, route
from twiceshy.state.bad_returns import warning_of
from twiceshy.state.live import Live, Surroundings


@dataclass(frozen=True)
class RevertRequest:
    original: Remediation
    # All of its workload's, because a later one may have written the same value.
    remediations: list[Remediation]
    live: Live
    rules: Rules
    applications: Applications
    surroundings: Surroundings


def propose(request: RevertRequest, name: str, readings: list[Reading], now: datetime) -> RemediationSpec:
    """`name` is the new Remediation's. Raises RuledOutError."""
    original, live = request.original, request.live
    settings = request.rules.settings_for(original.spec.action)
    meta, spec, status = original.metadata, original.spec, original.status
    if why := mitigations.why_not_a_mitigation(original):
        raise RuledOutError(why)
    own = request.rules.allowed.get(spec.action)
    if own.withheld if own else request.rules.only_observes:
        raise RuledOutError(f"{own.withheld if own else 'the policy is in mode Observe'}, which changes nothing")
    reverse_patch = export_command(meta.namespace, meta.name, "reverse-patch")
    if spec.delivery == "Git":
        raise RuledOutError(f"it came through Git; remove its patch there, or merge: {reverse_patch}")
    if settings.delivery == "Git":
        raise RuledOutError(f"the policy says delivery: Git; merge: {reverse_patch}")
    if len(request.rules.signals) > MAX_SIGNALS:
        raise RuledOutError(f"its policies have more than {MAX_SIGNALS} signals in all; remove some")
    applied = mitigations.still_applied(request.remediations, live).get(meta.name, [])
    plan = mitigations.plan(original, applied, Context(live, request.surroundings, Selector(), fresh_value(name, 0)))
    selectors = [each.selector for each in request.rules.allowed.values() if each.action.type == spec.type]
    for each in (each for each in plan.changes if each.kind == "ConfigMap"):
        require_consumers_selected(each.name, live, request.surroundings.neighbours, selectors)

    assert status.origin and status.intent
    warning = warning_of(applied, status.intent.at, live, live.history) if live.history else None
    warnings = [*plan.warnings, *filter(None, [warning])]
    why_now = [
        *warnings,
        f"A person asked to take back {spec.action}, which ran on {status.intent.at:%d %b %H:%M} UTC "
        f"and ended {status.phase}",
        f"It was applied because {status.origin.situation}",
        f"Now {describe(readings, 'Unhealthy') or 'no signal is breached'}",
    ]
    if unknown := describe(readings, "Unknown"):
        why_now.append(f"Until this is put right, harm would go unnoticed: {unknown}")
    lifted = "; the hold that it set is lifted" if spec.holds else ""
    return RemediationSpec(
        incident=spec.incident,
        action=f"revert-{spec.action}"[:63].rstrip("-_."),
        type=spec.type,
        reverts=meta.name,
        target=spec.target,
        changes=plan.changes,
        marker=plan.marker,
        managed_by=route(
            plan.changes, live, settings.model_copy(update={"hold": False}), request.applications
        ).managers,
        shared_with=plan.shared_with,
        warnings=warnings or None,
        why=why_now,
        expected_outcome=f"{plan.expected}. Then no signal gets worse{lifted}{sharing(plan)}",
        verification=request.rules.proof,
        rollback=plan.rollback,
        expires_at=now + settings.limits.approval_timeout,
    )
