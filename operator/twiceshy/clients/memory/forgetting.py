"""Keep a forgotten record forgotten. Its Incident would else store it again, and other records quote it."""

import re
from dataclasses import dataclass
from typing import Any

from twiceshy.api.base import digest
from twiceshy.api.memory import Record
from twiceshy.clients.memory.bank import Document

TAG = "forgotten"
_QUOTED = 42


@dataclass(frozen=True)
class Tombstone:
    """It holds none of the words, only a digest of how their quotation begins, and the action's name."""

    record_id: str
    incident_uid: str
    length: int = 0
    mark: str = ""
    action: str = ""

    @classmethod
    def of(cls, record: Record) -> "Tombstone":
        quoted = f": {record.lesson.detail}"[:_QUOTED] if record.lesson and record.lesson.detail else ""
        action = record.lesson.fix.name if record.lesson else ""
        return cls(record.id, record.incident_uid, len(quoted), digest(quoted), action)

    @classmethod
    def in_document(cls, document: Document) -> "Tombstone":
        found = document.metadata
        return cls(found["forgotten"], found["incident"], int(found["length"]), found["mark"], found.get("action", ""))

    def to_retain(self) -> dict[str, Any]:
        facts = {
            "forgotten": self.record_id,
            "incident": self.incident_uid,
            "length": str(self.length),
            "mark": self.mark,
            "action": self.action,
        }
        return {"document_id": id_of(self.record_id), "content": "Forgotten.", "tags": [TAG], "metadata": facts}

    def is_quoted_in(self, line: str) -> bool:
        starts = (at for at in range(len(line)) if line.startswith(": ", at))
        ends = (at + self.length for at in starts if self.length and digest(line[at : at + self.length]) == self.mark)
        # A short text is quoted whole, so a reason "no" is not found in "not ready" or "no data".
        return any(self.length == _QUOTED or not re.match(r" ?\w", line[end:]) for end in ends)

    def is_taught_in(self, lesson: str) -> bool:
        """Of a postmortem's lessons, each of which is about one action."""
        return bool(self.action) and self.action in lesson.partition(". ")[0].split()


def id_of(record_id: str) -> str:
    return f"{TAG}-{record_id}"


def without_forgotten(record: Record, tombstones: list[Tombstone]) -> Record | None:
    """None if nothing of it is left."""
    if not (own := [each for each in tombstones if each.incident_uid == record.incident_uid]):
        return record
    if any(each.record_id == record.id for each in own):
        return None

    report = record.postmortem
    taught = [line for line in (report.lessons if report else ()) if any(each.is_taught_in(line) for each in own)]

    def kept(lines: list[str]) -> list[str]:
        return [line for line in lines if line not in taught and not any(each.is_quoted_in(line) for each in own)]

    # Another lesson with the same readings is a lesson of its own.
    sentences = record.sentences if record.lesson else kept(record.sentences)
    if report:
        parts = {name: kept(value) for name, value in report if isinstance(value, list)}
        report = report.model_copy(update=parts | {"summary": "".join(kept([report.summary])) or "Forgotten."})
    is_empty = not sentences[1:] and record.sentences[1:] and not report
    return None if is_empty else record.model_copy(update={"sentences": sentences, "postmortem": report})
