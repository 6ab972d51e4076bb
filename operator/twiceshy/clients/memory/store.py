"""Records in Hindsight: one document each, with sentences as its text and its fields in metadata."""

import json
from typing import Any

import pydantic
import structlog

from twiceshy.api.memory import FORMAT, Record
from twiceshy.clients.memory import forgetting
from twiceshy.clients.memory.bank import Bank
from twiceshy.clients.memory.forgetting import Tombstone, without_forgotten


def namespace_tag(namespace: str) -> str:
    return f"namespace:{namespace}"


def lesson_tag(namespace: str | None) -> str:
    return f"lesson:{namespace}" if namespace else "lesson"


def _tags(record: Record) -> list[str]:
    tags = [f"type:{record.type}", namespace_tag(record.namespace), f"incident:{record.incident_uid}"]
    if record.workload:
        tags.append(f"workload:{record.workload.name}")
    if record.lesson and record.lesson.outcome != "Unproven":
        tags += [lesson_tag(None), lesson_tag(record.namespace)]
    return tags


def record_in(metadata: dict[str, Any] | None) -> Record | None:
    if not metadata or metadata.get("format") != str(FORMAT) or "record" not in metadata:
        return None
    try:
        return Record.model_validate_json(metadata["record"])
    except pydantic.ValidationError as error:
        structlog.get_logger().warning("skipped a record that cannot be read", problems=error.error_count())
        return None


class Store:
    def __init__(self, bank: Bank) -> None:
        self._bank = bank

    async def retain(self, records: list[Record]) -> None:
        tombstones = await self.tombstones() if records else []
        kept = filter(None, (without_forgotten(each, tombstones) for each in records))
        items = [
            {
                "document_id": record.id,
                "content": "\n".join(record.sentences),
                "timestamp": record.at,
                "tags": _tags(record),
                "metadata": {"format": str(record.format), "record": json.dumps(record.to_json())},
            }
            for record in kept
            if not await self._is_superseded(record)
        ]
        await self._bank.retain(items)

    async def forget(self, records: list[Record]) -> None:
        """Also removes what the Incident's other records quote of each. A runbook goes with the fix that it gives."""
        for uid in dict.fromkeys(each.incident_uid for each in records):
            own, stored = [each for each in records if each.incident_uid == uid], await self.tagged(f"incident:{uid}")
            if any(each.lesson and each.lesson.outcome in ("Worked", "Credited") for each in own):
                own += [each for each in stored if each.type == "RUNBOOK" and each not in own]
            tombstones = [Tombstone.of(each) for each in own]
            await self._bank.retain([each.to_retain() for each in tombstones])
            for record in stored:
                if not (left := without_forgotten(record, tombstones)):
                    await self._bank.delete(record.id)
                elif left != record:
                    await self.retain([left])

    async def tombstones(self) -> list[Tombstone]:
        return [Tombstone.in_document(each) for each in await self._bank.documents(forgetting.TAG)]

    async def tagged(self, *tags: str) -> list[Record]:
        return [record for each in await self._bank.documents(*tags) if (record := record_in(each.metadata))]

    async def _is_superseded(self, record: Record) -> bool:
        document = await self._bank.get(record.id)
        stored = record_in(document.document_metadata) if document else None
        return stored is not None and stored.revision > record.revision
