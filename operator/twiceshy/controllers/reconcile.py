"""Bring one Incident and its Remediations up to date, from what is stored and nothing else."""

from collections.abc import Collection
from datetime import datetime, timedelta

from twiceshy import clock
from twiceshy.api.incident import Incident, Moment
from twiceshy.api.remediation import FINALIZER, OPEN, Remediation
from twiceshy.controllers import housekeeping, owed_work
from twiceshy.controllers.persist import save_incident
from twiceshy.controllers.runner import Runner
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import Stored, is_made_for, load
from twiceshy.evidence.sharing import together
from twiceshy.machine import incident_machine, remediation_machine
from twiceshy.machine.attempts import attempt_of
from twiceshy.machine.effects import Step
from twiceshy.machine.suggestions import refusal
from twiceshy.report.records import Source, attempt_records

# In these a Remediation writes to the workload before it writes its status, so no conflict would expose an old copy.
_WRITING = ("Executing", "Reverting")
_FOR_MORE_SUGGESTIONS = timedelta(seconds=0.5)


async def reconcile(
    services: Services, namespace: str, name: str, unfinished: Collection[str], *, nudged: bool, afresh: bool
) -> datetime | None:
    """`unfinished` names the Remediations that claim this Incident. Gives when to reconcile again."""
    incident, remediations = await _load(services, namespace, name, unfinished, afresh=afresh)
    named = _named_by(incident.model) if incident else {}
    is_in_doubt = any(
        each.model.status.phase in _WRITING or each.model.metadata.uid not in named for each in remediations
    )
    if (
        is_in_doubt
        and not afresh
        and not all(await together(*(each.is_current() for each in (incident, *remediations) if each)))
    ):
        return await reconcile(services, namespace, name, unfinished, nudged=nudged, afresh=True)

    runner, due = Runner(services, namespace, incident), []
    runner.remediations = {each.model.metadata.name: each for each in remediations}
    step = Step(incident.model if incident else None, clock.now(), nudged, memory_problem=services.outbox.problem)
    step.has_suggestions = bool(services.inbox.waiting(namespace, name))
    told = list(incident.model.status.timeline) if incident else []
    for stored in remediations:
        due.append(await _step_remediation(services, runner, stored, step, named))
    if incident:
        due.append(await _step_incident(services, runner, incident, step, told))
        await services.inbox.copy_answers(services.cluster, incident.model)
    for each in services.inbox.waiting(namespace, name) if not incident else ():
        answer = refusal("NoIncident", f"There is no Incident {name} in this namespace")
        await services.inbox.answer(services.cluster, (namespace, each), answer, None)
    if services.inbox.waiting(namespace, name):
        due.append(clock.now() + _FOR_MORE_SUGGESTIONS)
    for stored in runner.remediations.values():
        if incident:
            await owed_work.follow_hold(services, incident.model, stored)
        # After the Incident has the outcome, so that a deleted Remediation does not take it along.
        if stored.model.status.phase not in OPEN:
            await stored.set_finalizer(FINALIZER, present=False)
        services.watched.give_back(stored)
    return min(filter(None, due), default=None)


def _named_by(incident: Incident) -> dict[str, str]:
    """The names of the Remediations that may run, by their UIDs."""
    status, asked = incident.status, incident.status.reversal
    pairs = [
        (status.remediation_uid, status.remediation),
        *([(asked.uid, asked.remediation)] if asked and not asked.ended_at else []),
    ]
    return {uid: name for uid, name in pairs if uid and name}


async def _load(
    services: Services, namespace: str, name: str, unfinished: Collection[str], *, afresh: bool
) -> tuple[Stored[Incident] | None, list[Stored[Remediation]]]:
    read = load if afresh else services.watched.take
    incident = await read(services.cluster, Incident, namespace, name)
    names = sorted({*unfinished, *(_named_by(incident.model).values() if incident else ())})
    found = [await read(services.cluster, Remediation, namespace, each) for each in names]
    return incident, [each for each in found if each and each.model.spec.incident == name]


async def _step_remediation(
    services: Services, runner: Runner, stored: Stored[Remediation], step: Step, named: dict[str, str]
) -> datetime | None:
    it, incident = stored.model, step.owner
    # A finalizer that is left over shows that the step which ended it was cut short.
    is_named, was_running = it.metadata.uid in named, it.status.phase in OPEN or FINALIZER in it.metadata.finalizers
    is_ours = incident is not None and is_made_for(it, incident.metadata.uid)
    if is_ours and not is_named and it.status.phase == "Proposed":
        # The Incident's status could not be stored after it was made.
        await services.cluster.delete(runner.remediations.pop(it.metadata.name).raw)
        return None
    if incident and is_named:
        step.current, step.reversal = (step.current, it) if it.spec.reverts else (it, step.reversal)
    again = await runner.run(remediation_machine.advance(it, step, is_named=is_named), step, it)
    if it.status.origin and was_running and it.status.phase not in OPEN and not it.spec.reverts:
        # At once, because its Incident may be gone before it has the outcome.
        source = Source(it.metadata.namespace, it.spec.incident, it.status.origin.incident_uid, it.spec.target)
        services.outbox.send(attempt_records(source, attempt_of(it)))
    return again


async def _step_incident(
    services: Services, runner: Runner, stored: Stored[Incident], step: Step, told: list[Moment]
) -> datetime | None:
    meta, status = stored.model.metadata, stored.model.status
    copy = services.watched.copy_of("Incident", meta.namespace, meta.name)
    step.quiet_until, step.related_at = (copy.quiet_until, copy.related_at) if copy else (None, None)
    again = await runner.run(incident_machine.advance(step), step)
    news = [each for each in status.timeline if each not in told] if status.timeline[-1:] != told[-1:] else []
    await save_incident(services, stored, news, [each for each in (step.current, step.reversal) if each])
    if copy:
        copy.quiet_until, copy.related_at = step.quiet_until, step.related_at
    await housekeeping.mark_relapses(services, status.overturned[copy.relapses_marked if copy else 0 :])
    if copy:
        copy.relapses_marked = len(status.overturned)
    services.watched.give_back(stored)
    due = await housekeeping.delete_finished(services, stored) if status.phase == "Resolved" else None
    return min(filter(None, (again, due)), default=None)
