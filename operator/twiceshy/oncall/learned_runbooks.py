"""One runbook for each fault. Memory has one for each Incident, so that each can be forgotten by itself."""

from collections import defaultdict
from dataclasses import dataclass, field

from twiceshy.api.memory import Lesson, Record
from twiceshy.choose.similarity import MATCH, same_fix, similarity

_WARNINGS = ("Failed", "Relapsed", "Rejected")


@dataclass
class Runbook:
    """The latest Incident's, with what earlier ones warn of."""

    record: Record
    lessons: list[Lesson]
    earlier: list[Record] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return [*self.record.sentences[1:], *self.warnings]

    def is_about(self, lessons: list[Lesson]) -> bool:
        pairs = zip(lessons[:1], self.lessons[:1], strict=False)
        return any(similarity(theirs.situation, ours.situation) >= MATCH for theirs, ours in pairs)


def learned_runbooks(records: list[Record]) -> dict[str, Runbook]:
    """By the id of each runbook record, the runbook that stands for it."""
    taught, found = defaultdict[str, list[tuple[Record, Lesson]]](list), dict[str, Runbook]()
    by_workload: dict[tuple[str, str], list[Runbook]] = defaultdict(list)
    newest_first = sorted(records, key=lambda each: each.at, reverse=True)
    for record in newest_first:
        taught[record.incident_uid] += [(record, record.lesson)] if record.lesson else []
    for record in (each for each in newest_first if each.type == "RUNBOOK"):
        own, others = taught[record.incident_uid], by_workload[record.namespace, str(record.workload)]
        lessons = [lesson for _, lesson in own]
        if not (later := next((each for each in others if each.is_about(lessons)), None)):
            others.append(found.setdefault(record.id, Runbook(record, lessons)))
            continue
        found[record.id] = later
        later.earlier.append(record)
        for source, lesson in own:
            # The latest word on an action stands.
            if lesson.outcome in _WARNINGS and not any(same_fix(lesson.fix, each.fix) for each in later.lessons):
                later.warnings.append(f"Do not: {source.headline}")
            later.lessons.append(lesson)
    return found
