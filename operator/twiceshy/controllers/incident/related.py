"""Find the imported write-ups that fit an Incident."""

import asyncio
import contextlib
from collections.abc import Awaitable
from datetime import timedelta

from twiceshy.controllers.services import Services, clock
from twiceshy.memory.bank import READ_SECONDS, MemoryDownError
from twiceshy.model.incident import Incident
from twiceshy.model.memory import Situation
from twiceshy.model.write_up import Match

_SHOWN = 3
# So that an import, or Hindsight's return, reaches an Incident that is already open.
LOOK_AGAIN = timedelta(seconds=30)


def known_situation(incident: Incident) -> asyncio.Future[Situation | None]:
    known = asyncio.get_running_loop().create_future()
    known.set_result(incident.status.situation)
    return known


async def find_related(services: Services, incident: Incident, seen: Awaitable[Situation | None]) -> list[Match]:
    """Raises MemoryDownError, and then leaves `status.related` as it was."""
    meta, status, summary = incident.metadata, incident.status, incident.spec.summary
    services.related_looks[meta.uid, meta.generation] = clock()
    await services.library.refresh(READ_SECONDS)
    # The summary also goes alone, because words that a write-up lacks lower its score.
    found = await services.library.search(summary, meta.namespace, _SHOWN)
    situation = await seen
    if situation and (signs := [*situation.pod_reasons, *(line.pattern for line in situation.logs[:2])]):
        found += await services.library.search(". ".join([summary[:500], *signs]), meta.namespace, _SHOWN)
    best = {match.write_up.key: match for match in sorted(found, key=lambda each: each.score)}
    matches = sorted(best.values(), key=lambda each: -each.score)[:_SHOWN]
    status.related = [match.related() for match in matches]
    return matches


async def keep_related_fresh(services: Services, incident: Incident) -> None:
    meta, looks, now = incident.metadata, services.related_looks, clock()
    for key in [key for key, at in looks.items() if now - at >= LOOK_AGAIN]:
        del looks[key]
    is_busy_or_over = incident.status.phase in ("Remediating", "Resolved") or meta.deletion_timestamp
    if not is_busy_or_over and (meta.uid, meta.generation) not in looks and not services.memory.problem:
        with contextlib.suppress(MemoryDownError):
            await find_related(services, incident, known_situation(incident))
