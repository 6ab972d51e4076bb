"""Answer `twiceshy.io/revert` with a Remediation, and follow that to its end."""

import contextlib

from twiceshy.actions.plan import RuledOutError
from twiceshy.api import annotations
from twiceshy.api.base import digest
from twiceshy.api.incident import Reversal
from twiceshy.api.memory import Situation
from twiceshy.api.remediation import IN_FLIGHT, OPEN, Remediation
from twiceshy.choose import revert_proposal
from twiceshy.machine import baseline_watch, remediation_machine, reversal_checks
from twiceshy.machine.effects import DeniedError, DrawName, LiftHolds, Need, Observe, ReadRemediation, Routine, Step
from twiceshy.machine.reasons import Reason
from twiceshy.machine.timeline import note
from twiceshy.state.live import kinds_to_list

_NEEDS = Need.WORKLOAD | Need.RULES | Need.FRESH | Need.READINGS | Need.SURROUNDINGS | reversal_checks.NEEDS


def follow(step: Step) -> Routine[None]:
    status, asked = step.incident.status, step.incident.status.reversal
    if not asked or asked.ended_at:
        return
    ended = step.reversal.status if step.reversal else None
    if not ended:
        asked.phase, asked.message = "Withdrawn", "the Remediation was deleted"
    elif ended.phase in OPEN:
        asked.phase = ended.phase
        return
    else:
        if ended.intent and not ended.reverted and ended.phase in ("Verified", "Inconclusive"):
            yield from _mark_taken_back(step, asked.of)
        if ended.intent and status.phase not in ("Resolved", "Remediating", "Watching"):
            baseline_watch.forget_baseline(status)
        put_back = "The mitigation was put back: " if ended.reverted else ""
        asked.phase, asked.message = ended.phase, f"{put_back}{ended.message}"
    asked.ended_at = step.now
    what = "TakenBack" if asked.phase == "Verified" else "RevertUnverified"
    note(status, what, f"The revert of {asked.of} ended {asked.phase}: {asked.message}", step.now)


def _mark_taken_back(step: Step, name: str) -> Routine[None]:
    if original := (yield from ReadRemediation(name)):
        # If that is refused, the Incident goes on showing the hold, with the command that lifts it.
        with contextlib.suppress(DeniedError):
            yield from LiftHolds(original)
        original.status.reverted = True
    for attempt in step.incident.status.attempts:
        if attempt.remediation == name:
            attempt.reverted = True


def take_request(step: Step) -> Routine[None]:
    """The value is a Remediation's name. Anything may follow an `@`, to ask again."""
    meta, status = step.incident.metadata, step.incident.status
    value, phase = meta.annotations.get(annotations.REVERT), step.reversal.status.phase if step.reversal else None
    if value is None or phase in IN_FLIGHT or meta.deletion_timestamp:
        return
    asked = Reversal(request=digest(value), of=value.partition("@")[0].strip())
    if status.reversal and status.reversal.request == asked.request:
        return
    if step.reversal and phase == "Proposed" and status.reversal:
        if status.reversal.of == asked.of:
            status.reversal.request = asked.request
            return
        remediation_machine.end(step.reversal, Reason.SUPERSEDED.verdict("another was asked for"), step.now)
    try:
        step.reversal = made = yield from _propose(step, asked.of)
        asked.remediation, asked.uid, asked.phase = made.metadata.name, made.metadata.uid, "Proposed"
        said = [f"Proposed {made.spec.action} as {made.metadata.name}", *(made.spec.warnings or ())]
        note(status, "RevertProposed", ". ".join(said), step.now)
    except (RuledOutError, DeniedError) as error:
        asked.phase, asked.message, asked.ended_at = "Blocked", str(error), step.now
        note(status, "RequestRefused", f"{asked.of} cannot be reverted: {error}", step.now)
    status.reversal = asked


def _propose(step: Step, of: str) -> Routine[Remediation]:
    incident = step.incident
    reversal_checks.refuse_while_proving(incident)
    ran = [attempt.remediation for attempt in incident.status.attempts if attempt.remediation and attempt.ran]
    if of not in ran:
        raise RuledOutError(f"the Remediations of this Incident that ran are: {', '.join(ran) or 'none'}")
    if not (original := (yield from ReadRemediation(of))) or not original.status.origin:
        raise RuledOutError("it was deleted, and with it the values to restore")
    kinds = kinds_to_list((), shared=any(each.kind == "ConfigMap" for each in original.spec.changes))
    seen = yield from Observe(_NEEDS, original.spec.target, kinds=kinds)
    name = yield from DrawName("revert")
    spec = revert_proposal.propose(reversal_checks.request_for(original, incident, seen), name, seen.readings, step.now)
    origin = original.status.origin.model_copy(update={"situation": Situation(signals=seen.readings), "swayed_by": []})
    return (yield from remediation_machine.propose(name, spec, origin, step, automatic=False))
