"""A fault that comes back with its fix still in place shows that the fix did not work."""

from datetime import timedelta

from twiceshy.decide.precedents import Present
from twiceshy.decide.similarity import MATCH, similarity
from twiceshy.model.base import format_duration
from twiceshy.model.evidence import Snapshot
from twiceshy.model.memory import Record
from twiceshy.model.signals import describe

# Above any revision that the earlier Incident itself can still write.
_OVERTURNED = 1000


def overturn(records: list[Record], incident: str, present: Present, now: Snapshot, window: timedelta) -> list[Record]:
    """The replacements for successes that `incident` disproves. The records must be other Incidents'."""
    breach = describe(present.situation.signals, "Unhealthy")
    replacements = []
    for record in records:
        lesson = record.lesson
        if not (breach and lesson and lesson.outcome in ("Worked", "Watching") and lesson.left):
            continue
        if lesson.left.as_people_set_it() != now.as_people_set_it():
            continue
        # That a release or an edit had just happened was true of the first onset only.
        then = lesson.situation.model_copy(update={"changed": present.situation.changed})
        if present.now - record.at > window or similarity(then, present.situation) < MATCH:
            continue
        after = format_duration(present.now - record.at)
        detail = f"after {after}, with the fix in place and nothing else changed, {incident} found that {breach}"
        update = {
            "type": "FAILURE",
            "revision": _OVERTURNED,
            "sentences": [f"{lesson.fix.name} relapsed on {record.workload} in {record.namespace}: {detail}."],
            "lesson": lesson.model_copy(update={"outcome": "Relapsed", "detail": detail}),
        }
        replacements.append(record.model_copy(update=update))
    return replacements
