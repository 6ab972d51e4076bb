"""Ask memory for lessons and write-ups."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from typing import TypeVar

from twiceshy.api.incident import Incident
from twiceshy.api.memory import Record
from twiceshy.api.write_up import Match
from twiceshy.choose.fitting import fitting_first
from twiceshy.choose.proposal import Recalled
from twiceshy.clients.memory.bank import READ_SECONDS, MemoryDownError
from twiceshy.controllers.services import Services
from twiceshy.evidence.sharing import together
from twiceshy.machine.effects import Recall
from twiceshy.state.upgrades import upgraded_record

_WRITE_UPS = 3
# Those whose cause does not fit give way to others.
_CANDIDATES = 8
_ERROR_LINES = 4
_Found = TypeVar("_Found")


async def _or_problem(ask: Callable[[], Awaitable[list[_Found]]]) -> tuple[list[_Found], str | None]:
    try:
        return await ask(), None
    except MemoryDownError as error:
        return [], str(error)


class Recollection:
    """What does not depend on the evidence is asked for at once, while that is still being gathered."""

    def __init__(self, services: Services, incident: Incident, *, with_lessons: bool) -> None:
        self._services, self._namespace, self._summary = services, incident.metadata.namespace, incident.spec.summary
        self._with_lessons = with_lessons
        self._begun = asyncio.gather(_or_problem(self._newest), _or_problem(self._by_summary))

    def cancel(self) -> None:
        self._begun.cancel()
        self._begun.add_done_callback(lambda future: future.cancelled() or future.exception())

    async def finish(self, wanted: Recall) -> Recalled:
        (records, problem), (write_ups, write_ups_problem) = await self._begun
        if wanted.with_lessons and not problem:
            lessons = functools.partial(self._services.outbox.lessons, self._namespace, records, str(wanted.situation))
            records, problem = await _or_problem(lessons)
        if not write_ups_problem:
            write_ups, write_ups_problem = await _or_problem(functools.partial(self._with_signs, write_ups, wanted))
        return Recalled([upgraded_record(each, wanted.salt) for each in records], problem, write_ups, write_ups_problem)

    async def _newest(self) -> list[Record]:
        return await self._services.outbox.newest_lessons(self._namespace) if self._with_lessons else []

    async def _by_summary(self) -> list[Match]:
        """The summary also goes alone, because words that a write-up lacks lower its score."""
        return await self._services.library.search_afresh(self._summary, self._namespace, _CANDIDATES, READ_SECONDS)

    async def _with_signs(self, found: list[Match], wanted: Recall) -> list[Match]:
        """The evidence also goes alone, because a summary names the service, and so does every write-up about it."""
        situation, library = wanted.situation, self._services.library
        causes = [each.summary for each in wanted.diagnosis[:1] if each.cause != "Unknown"]
        signs = [*situation.pod_reasons, *(line.pattern for line in situation.logs[:2])] if situation else []
        queries = [[self._summary[:500], *causes, *signs]] * bool(causes or signs) + [signs] * bool(signs)
        for more in await together(
            *(library.search(". ".join(each), self._namespace, _CANDIDATES) for each in queries)
        ):
            found = found + more
        best = {match.write_up.key: match for match in sorted(found, key=lambda each: each.score)}
        # A line of an access log names a path, which a write-up can mention for any reason.
        errors = [line.pattern for line in situation.logs if line.weight != "Answer"] if situation else []
        quoting = await library.quoting(errors[:_ERROR_LINES], self._namespace)
        for match in quoting:
            match.score = max(match.score, best.pop(match.write_up.key, match).score)
        others = fitting_first(sorted(best.values(), key=lambda each: -each.score), wanted.diagnosis)
        return [*quoting, *others][:_WRITE_UPS]
