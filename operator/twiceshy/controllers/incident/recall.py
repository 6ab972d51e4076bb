"""Ask memory, and tell it when this Incident disproves an earlier success."""

import asyncio
from collections.abc import Awaitable
from datetime import timedelta
from typing import TypeVar

from twiceshy.controllers.incident.related import find_related, known_situation
from twiceshy.controllers.services import Services, clock
from twiceshy.decide.conditions import find, set_condition
from twiceshy.decide.lifecycle import note
from twiceshy.decide.precedents import Present
from twiceshy.decide.proposal import Recalled
from twiceshy.decide.recurrence import overturn
from twiceshy.evidence.objects import last_revert, read_policies
from twiceshy.memory.bank import MemoryDownError
from twiceshy.model.incident import Incident
from twiceshy.model.memory import Situation
from twiceshy.model.policy import Verification

AVAILABLE = "MemoryAvailable"

_Found = TypeVar("_Found")


async def _or_problem(asking: Awaitable[_Found]) -> _Found | str:
    try:
        return await asking
    except MemoryDownError as error:
        return str(error)


async def recall(
    services: Services, incident: Incident, recurrence: timedelta, seen: asyncio.Future[Situation | None]
) -> Recalled:
    """It starts while the evidence is still being gathered. `seen` is done once that is in status."""
    meta, status = incident.metadata, incident.status
    records, write_ups = await asyncio.gather(
        _or_problem(services.memory.lessons(meta.namespace, seen)), _or_problem(find_related(services, incident, seen))
    )
    if isinstance(records, str):
        set_condition(status, AVAILABLE, False, "Unavailable", records, clock())
        return Recalled([], records)
    set_condition(status, AVAILABLE, True, "Recalled", "", clock())

    # What this Incident has already overturned may not be in memory yet.
    others = {record.id: record for record in (*records, *status.overturned) if record.incident_uid != meta.uid}
    if status.found and status.situation and status.target:
        present = Present(meta.namespace, status.target, "", status.situation, meta.creation_timestamp)
        disproved = overturn(list(others.values()), meta.name, present, status.found, recurrence)
        if disproved and (reverted_at := await last_revert(services.cluster, meta.namespace, status.target, clock())):
            # A mitigation that was taken away and put back has not been in place all along.
            disproved = [each for each in disproved if each.at > reverted_at]
        for record in disproved:
            others[record.id] = record
            status.overturned = [*status.overturned, record]
            note(status, "Overturned", record.sentences[0], clock())
    if isinstance(write_ups, str):
        return Recalled(list(others.values()), write_ups_problem=write_ups)
    return Recalled(list(others.values()), write_ups=write_ups)


async def catch_up(services: Services, incident: Incident) -> None:
    """An outage of memory must not hide that a fix did not last."""
    available = find(incident.status, AVAILABLE)
    if available and available.status == "False" and not services.memory.problem:
        policies = await read_policies(services.cluster, incident.metadata.namespace)
        winner = (each.spec.verification for each in policies if [each.metadata.name] == incident.status.policies[:1])
        await recall(services, incident, next(winner, Verification()).recurrence, known_situation(incident))
