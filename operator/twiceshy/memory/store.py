"""Records in Hindsight: one document each, with sentences as its text and its fields in metadata."""

import json
from typing import Any

import pydantic
import structlog

from twiceshy.memory.bank import Bank
from twiceshy.model.memory import FORMAT, Record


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
        items = [
            {
                "document_id": record.id,
                "content": "\n".join(record.sentences),
                "timestamp": record.at,
                "tags": _tags(record),
                "metadata": {"format": str(record.format), "record": json.dumps(record.to_json())},
            }
            for record in records
            if not await self._is_superseded(record)
        ]
        await self._bank.retain(items)

    async def tagged(self, *tags: str) -> list[Record]:
        return [record for each in await self._bank.documents(*tags) if (record := record_in(each.metadata))]

    async def _is_superseded(self, record: Record) -> bool:
        document = await self._bank.get(record.id)
        stored = record_in(document.document_metadata) if document else None
        return stored is not None and stored.revision > record.revision
