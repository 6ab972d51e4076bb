"""A fault that comes back with its fix still in place shows that the fix did not last."""

from datetime import timedelta

from twiceshy.actions.planner import kind_of
from twiceshy.api.base import format_duration
from twiceshy.api.evidence import Cause, Snapshot
from twiceshy.api.memory import Fix, Record
from twiceshy.api.policy import Verification
from twiceshy.api.signals import describe
from twiceshy.choose.precedents import Present
from twiceshy.choose.similarity import MATCH, similarity

# Added to a revision, this is above any that the earlier Incident itself can still write.
OVERTURNED = 1000


def may_be_more_load(fix: Fix, causes: list[Cause]) -> bool:
    """Whether a breach that returns after this fix may only mean that the load has outgrown it."""
    added = kind_of(fix.type).meets_load and all(effect.direction == "Up" for effect in fix.effects)
    return added and may_be_load(causes)


def may_be_load(causes: list[Cause]) -> bool:
    """A workload that sheds load also logs timeouts, so any mention of saturation counts."""
    return not causes or causes[0].cause == "Unknown" or any(each.cause == "Saturation" for each in causes)


def overturn(
    records: list[Record], incident: str, present: Present, now: Snapshot, settings: Verification, causes: list[Cause]
) -> list[Record]:
    """The replacements for successes that `incident` disproves. The records must be other Incidents'."""
    breach = describe(present.situation.signals, "Unhealthy")
    replacements = []
    for record in records:
        lesson = record.lesson
        if not (breach and lesson and lesson.outcome in ("Worked", "Watching") and lesson.left):
            continue
        if not lesson.left.is_set_like(now) or may_be_more_load(lesson.fix, causes):
            continue
        # That a release or an edit had just happened was true of the first onset only.
        then = lesson.situation.model_copy(update={"changed": present.situation.changed})
        if present.now - record.at > settings.recurrence or similarity(then, present.situation) < MATCH:
            continue
        after = format_duration(present.now - record.at)
        detail = f"after {after}, with the fix in place and nothing else changed, {incident} found that {breach}"
        lasted = max(present.now - record.at, timedelta(0)) + settings.watch if lesson.outcome == "Worked" else None
        update = {
            "type": "FAILURE",
            "revision": record.revision + OVERTURNED,
            "sentences": [f"{lesson.fix.name} relapsed on {record.workload} in {record.namespace}: {detail}."],
            "lesson": lesson.model_copy(update={"outcome": "Relapsed", "detail": detail, "lasted": lasted}),
        }
        replacements.append(record.model_copy(update=update))
    return replacements
