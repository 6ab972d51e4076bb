"""Keep finished objects true, and delete ours when their time is up."""

from datetime import datetime, timedelta

from twiceshy.actions.mitigations import applied_or_beneath, why_not_a_mitigation
from twiceshy.cluster.api import ApiError
from twiceshy.controllers.incident.finalise import RETAINED, finalise
from twiceshy.controllers.remediation.phases import end
from twiceshy.controllers.remediation.target import read_target
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored, load, load_own
from twiceshy.decide import lifecycle
from twiceshy.decide.conditions import is_true
from twiceshy.evidence.objects import read_remediations
from twiceshy.model.annotations import FROM_ALERT
from twiceshy.model.delivery import HELD
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Remediation, Verdict
from twiceshy.workload.gitops import is_kept_elsewhere

_LEAST_WAIT = timedelta(seconds=5)


async def mark_relapses(services: Services, incident: Incident) -> None:
    """An earlier Remediation and Incident that this one overturned should not go on saying that they worked."""
    for record in incident.status.overturned:
        assert record.lesson
        verdict = Verdict(outcome="Relapsed", reason="Recurred", message=record.lesson.detail)
        plan = await load_own(services.cluster, record.namespace, record.lesson.remediation, record.incident_uid)
        if plan and plan.model.status.phase == "Verified":
            await end(services, plan, verdict)
        earlier = await load(services.cluster, Incident, record.namespace, record.incident)
        if earlier and earlier.model.metadata.uid == record.incident_uid and earlier.model.status.reason == "Fixed":
            announced = list(earlier.model.status.timeline)
            lifecycle.disprove(earlier.model.status, verdict, clock())
            await finalise(services, earlier, announced)


async def delete_finished(services: Services, incident: Stored[Incident]) -> datetime | None:
    """Returns when to come back. Only what the operator made is deleted, and nothing that Git would bring back."""
    status, meta = incident.model.status, incident.model.metadata
    ended_at = status.reversal.ended_at if status.reversal else status.since
    if not is_true(status, RETAINED) or is_true(status, HELD) or not status.since or not ended_at:
        return None
    keep = services.settings.keep_finished
    if clock() < (due := max(status.since, ended_at) + keep):
        return due
    names = [each.remediation for each in (*status.attempts, status.reversal) if each]
    made = [own for name in names if (own := await load_own(services.cluster, meta.namespace, name, meta.uid))]
    if await _is_still_applied(services, [each.model for each in made]):
        return clock() + max(keep, _LEAST_WAIT)
    plans = [each.raw for each in made]
    for plan in (each for each in plans if not is_kept_elsewhere(each)):
        await services.cluster.delete(plan)
    # Its Remediations would go with it.
    if FROM_ALERT in incident.raw["metadata"].get("labels", {}) and not any(
        map(is_kept_elsewhere, [incident.raw, *plans])
    ):
        await services.cluster.delete(incident.raw, if_unchanged=True)
    return None


async def _is_still_applied(services: Services, made: list[Remediation]) -> bool:
    """Its Remediation is all that shows a forgotten mitigation, and all that can take it back."""
    for each in made:
        try:
            if why_not_a_mitigation(each) or not (live := await read_target(services, each)):
                continue
            if each.metadata.name in applied_or_beneath(
                await read_remediations(services.cluster, live.namespace), live
            ):
                return True
        except ApiError as error:
            if not error.denied:
                raise
    return False
