"""Everything in a bank, whoever stored it: to list, export and restore."""

import json
from collections.abc import Callable
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from twiceshy.api.base import Model
from twiceshy.api.memory import FORMAT, Record
from twiceshy.api.write_up import WriteUp
from twiceshy.clients.memory import forgetting
from twiceshy.clients.memory.bank import Bank, Document
from twiceshy.clients.memory.store import Store, record_in
from twiceshy.clients.memory.write_ups import store_write_ups, write_up_in

_AT_ONCE = 40


class Foreign(Model):
    """A document that another program stored, or a later twiceshy."""

    id: str
    text: str = Field(min_length=1)
    tags: list[str] = Field(default=[])
    metadata: dict[str, Any] = Field(default={})
    context: str | None = None
    timestamp: str | None = None


class Item(Model):
    """One line of an export."""

    model_config = ConfigDict(extra="forbid")

    record: Record | None = None
    write_up: WriteUp | None = None
    document: Foreign | None = None

    @model_validator(mode="after")
    def _is_one_thing_that_we_know(self) -> Self:
        if sum(each is not None for each in (self.record, self.write_up, self.document)) != 1:
            raise ValueError("it must have exactly one of the keys record, writeUp and document")
        if (ours := self.record or self.write_up) and ours.format != FORMAT:
            raise ValueError(f"its format is {ours.format}, and this twiceshy reads {FORMAT}; upgrade twiceshy")
        return self

    @property
    def document_id(self) -> str:
        return self.write_up.key if self.write_up else self.row["id"]

    @property
    def row(self) -> dict[str, str]:
        """What a listing shows of it."""
        cells: tuple[str, ...]
        if record := self.record:
            workload = record.workload.name if record.workload else ""
            cells = record.id, record.type, record.namespace, workload, str(record.at.date()), record.headline
        elif found := self.write_up:
            cells = found.id, "WRITE_UP", found.namespace or "", found.service, str(found.date or ""), found.title
        else:
            assert self.document
            cells = self.document.id, "OTHER", "", "", "", self.document.text[:200]
        return dict(zip(("id", "type", "namespace", "workload", "date", "title"), cells, strict=True))

    def is_called(self, name: str) -> bool:
        """An Incident's `namespace/name` stands for all its records."""
        incident = self.record.incident_id if self.record else None
        return name in (self.row["id"], incident)


async def _item(bank: Bank, document: Document) -> Item | None:
    if write_up := write_up_in(document.metadata):
        return Item(write_up=write_up)
    if record := record_in(document.metadata):
        return Item(record=record)
    whole = await bank.get(document.id)
    if not whole:  # deleted since it was listed
        return None
    given = whole.retain_params or {}
    foreign = Foreign(
        id=document.id,
        text=whole.original_text or document.id,
        tags=document.tags,
        metadata=document.metadata,
        context=given.get("context"),
        timestamp=given.get("event_date"),
    )
    return Item(document=foreign)


async def everything(bank: Bank) -> list[Item]:
    found = [await _item(bank, document) for document in await bank.documents()]
    return sorted(filter(None, found), key=lambda each: (each.row["date"], each.row["id"], each.document_id))


async def remembered(bank: Bank) -> list[Item]:
    """Without the marks that keep forgotten records forgotten. An export has those too."""
    return [each for each in await everything(bank) if not (each.document and forgetting.TAG in each.document.tags)]


async def forget(bank: Bank, items: list[Item]) -> None:
    await Store(bank).forget([each.record for each in items if each.record])
    for item in (each for each in items if not each.record):
        await bank.delete(item.document_id)


def _to_retain(foreign: Foreign) -> dict[str, Any]:
    return {
        "document_id": foreign.id,
        "content": foreign.text,
        "tags": foreign.tags,
        "metadata": {
            key: each if isinstance(each, str) else json.dumps(each) for key, each in foreign.metadata.items()
        },
        "context": foreign.context,
        "timestamp": foreign.timestamp or "unset",
    }


async def restore(bank: Bank, items: list[Item], on_stored: Callable[[int], None]) -> None:
    """Adds and replaces. A lesson that the bank has revised since stays revised."""
    items = list({item.document_id: item for item in items}.values())
    await store_write_ups(bank, [item.write_up for item in items if item.write_up], on_stored)
    # Whoever restores a record that was forgotten wants it back.
    returning = {forgetting.id_of(item.record.id) for item in items if item.record}
    for tombstone in (each for each in await bank.documents(forgetting.TAG) if each.id in returning):
        await bank.delete(tombstone.id)
    others = [item for item in items if not item.write_up]
    for start in range(0, len(others), _AT_ONCE):
        batch = others[start : start + _AT_ONCE]
        await Store(bank).retain([item.record for item in batch if item.record])
        await bank.retain([_to_retain(item.document) for item in batch if item.document])
        on_stored(len(batch))
