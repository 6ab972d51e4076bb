"""Ask memory, and tell it when this Incident disproves an earlier success."""

from datetime import timedelta

from twiceshy.controllers.incident.related import find_related
from twiceshy.controllers.services import Services, clock
from twiceshy.decide.conditions import find, set_condition
from twiceshy.decide.lifecycle import note
from twiceshy.decide.precedents import Present
from twiceshy.decide.proposal import Recalled
from twiceshy.decide.recurrence import overturn
from twiceshy.evidence.objects import read_policies
from twiceshy.memory.bank import MemoryDownError
from twiceshy.model.incident import Incident
from twiceshy.model.policy import Verification

AVAILABLE = "MemoryAvailable"


async def recall(services: Services, incident: Incident, recurrence: timedelta) -> Recalled:
    meta, status = incident.metadata, incident.status
    try:
        records = await services.memory.lessons(meta.namespace, str(status.situation))
    except MemoryDownError as error:
        set_condition(status, AVAILABLE, False, "Unavailable", str(error), clock())
        return Recalled([], str(error))
    set_condition(status, AVAILABLE, True, "Recalled", "", clock())

    # What this Incident has already overturned may not be in memory yet.
    others = {record.id: record for record in (*records, *status.overturned) if record.incident_uid != meta.uid}
    if status.found and status.situation and status.target:
        present = Present(meta.namespace, status.target, "", status.situation, meta.creation_timestamp)
        for record in overturn(list(others.values()), meta.name, present, status.found, recurrence):
            others[record.id] = record
            status.overturned = [*status.overturned, record]
            note(status, "Overturned", record.sentences[0], clock())
    try:
        return Recalled(list(others.values()), write_ups=await find_related(services, incident))
    except MemoryDownError as error:
        return Recalled(list(others.values()), write_ups_problem=str(error))


async def catch_up(services: Services, incident: Incident) -> None:
    """An outage of memory must not hide that a fix did not last."""
    available = find(incident.status, AVAILABLE)
    if available and available.status == "False" and not services.memory.problem:
        policies = await read_policies(services.cluster, incident.metadata.namespace)
        winner = (each.spec.verification for each in policies if [each.metadata.name] == incident.status.policies[:1])
        await recall(services, incident, next(winner, Verification()).recurrence)
