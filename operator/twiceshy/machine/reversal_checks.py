"""What a revert that a person asked for depends on, and how an approved one is checked and judged."""

from twiceshy.actions.plan import RuledOutError
from twiceshy.api import annotations
from twiceshy.api.incident import Incident
from twiceshy.api.remediation import Remediation, Verdict
from twiceshy.api.signals import Reading, describe, named
from twiceshy.choose import revert_proposal
from twiceshy.choose.consumers import unlisted
from twiceshy.machine.effects import Need, Observed
from twiceshy.machine.gate import Approved, stale
from twiceshy.machine.reasons import Obstacle, Reason
from twiceshy.state.writes import write_the_same

NEEDS = Need.REMEDIATIONS | Need.INCIDENT_LOCK | Need.APPLICATIONS | Need.HISTORY


def refuse_while_proving(incident: Incident) -> None:
    if incident.status.phase in ("Remediating", "Watching"):
        name = incident.metadata.name
        raise RuledOutError(f"a fix is still being proven in {name}; wait, or close it with {annotations.RESOLVED}")


def request_for(original: Remediation | None, incident: Incident, seen: Observed) -> revert_proposal.RevertRequest:
    """Raises RuledOutError."""
    refuse_while_proving(incident)
    if not original:
        raise RuledOutError("it was deleted, and with it the values to restore")
    if not seen.live:
        raise RuledOutError(f"{original.spec.target} was deleted or replaced")
    if seen.incident_lock and seen.incident_lock.holder:
        refuse_while_proving(Incident.model_validate(seen.incident_lock.holder))
    return revert_proposal.RevertRequest(
        original, seen.remediations, seen.live, seen.rules, seen.applications, seen.surroundings
    )


def objection(it: Approved) -> Obstacle | None:
    spec, uid = it.remediation.spec, it.incident.metadata.uid
    ours = (each for each in it.seen.remediations if each.status.origin and each.status.origin.incident_uid == uid)
    original = next((each for each in ours if each.metadata.name == spec.reverts), None)
    try:
        today = revert_proposal.propose(
            request_for(original, it.incident, it.seen), it.remediation.metadata.name, [], it.now
        )
    except RuledOutError as reason:
        return stale(str(reason))
    if untold := next((each for each in today.warnings or () if each not in spec.why), None):
        return stale(f"it was proposed without this warning. {untold}")
    if newcomer := unlisted(spec, today.shared_with or []):
        return stale(f"{newcomer} now consumes the ConfigMap too")
    if not write_the_same(it.live, today.writes, spec.writes):
        return stale(f"it would now change {'; '.join(map(str, today.writes))}")
    if today.verification.signals != spec.verification.signals:
        return stale("the signals that would verify it have changed")
    return None


def judge(verdict: Verdict, readings: list[Reading], baseline: list[Reading]) -> Verdict:
    """A fix must heal. A revert need only do no harm, and a breach that is not known to be older counts as harm."""
    if verdict.reason == Reason.NOTHING_BREACHED:
        return Reason.HEALTHY.verdict(describe(readings, "Healthy"))
    is_no_worse = set(named(readings, "Unhealthy")) <= set(named(baseline, "Unhealthy"))
    if verdict.reason == Reason.STILL_BREACHED and is_no_worse:
        message = f"nothing got worse, and these were unhealthy already: {verdict.message}"
        return Reason.STILL_BREACHED.verdict(message, "Inconclusive")
    return verdict
