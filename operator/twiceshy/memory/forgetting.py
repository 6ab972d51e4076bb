"""Keep a forgotten record forgotten. Its Incident would else store it again, and other records quote it."""

from dataclasses import dataclass
from typing import Any

from twiceshy.memory.bank import Document
from twiceshy.model.base import digest
from twiceshy.model.memory import Record

TAG = "forgotten"
_QUOTED = 42


@dataclass(frozen=True)
class Tombstone:
    """It holds none of the words, only a digest of how their quotation begins."""

    record_id: str
    incident_uid: str
    length: int = 0
    mark: str = ""

    @classmethod
    def of(cls, record: Record) -> "Tombstone":
        quoted = f": {record.lesson.detail}"[:_QUOTED] if record.lesson and record.lesson.detail else ""
        return cls(record.id, record.incident_uid, len(quoted), digest(quoted))

    @classmethod
    def in_document(cls, document: Document) -> "Tombstone":
        found = document.metadata
        return cls(found["forgotten"], found["incident"], int(found["length"]), found["mark"])

    def to_retain(self) -> dict[str, Any]:
        facts = {
            "forgotten": self.record_id,
            "incident": self.incident_uid,
            "length": str(self.length),
            "mark": self.mark,
        }
        return {"document_id": id_of(self.record_id), "content": "Forgotten.", "tags": [TAG], "metadata": facts}

    def is_quoted_in(self, line: str) -> bool:
        starts = (at for at in range(len(line)) if line.startswith(": ", at))
        return bool(self.length) and any(digest(line[at : at + self.length]) == self.mark for at in starts)


def id_of(record_id: str) -> str:
    return f"{TAG}-{record_id}"


def without_forgotten(record: Record, tombstones: list[Tombstone]) -> Record | None:
    """None if nothing of it is left."""
    if not (own := [each for each in tombstones if each.incident_uid == record.incident_uid]):
        return record
    if any(each.record_id == record.id for each in own):
        return None

    def kept(lines: list[str]) -> list[str]:
        return [line for line in lines if not any(each.is_quoted_in(line) for each in own)]

    # Another lesson with the same readings is a lesson of its own.
    sentences, report = record.sentences if record.lesson else kept(record.sentences), record.postmortem
    if report:
        parts = {name: kept(value) for name, value in report if isinstance(value, list)}
        report = report.model_copy(update=parts | {"summary": "".join(kept([report.summary])) or "Forgotten."})
    is_empty = not sentences[1:] and record.sentences[1:] and not report
    return None if is_empty else record.model_copy(update={"sentences": sentences, "postmortem": report})
