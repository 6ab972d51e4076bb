"""Write-ups in Hindsight: one document each, with a memory for each passage and its fields in metadata."""

import contextlib
import json
from collections.abc import Callable
from typing import Any

import pydantic

from twiceshy.api.memory import FORMAT
from twiceshy.api.write_up import WriteUp
from twiceshy.archive.passages import passages, title_passage
from twiceshy.archive.runbooks import migrated
from twiceshy.clients.memory.bank import Bank

TAG = "type:WRITE_UP"
_PASSAGES_AT_ONCE = 40


def audience(namespace: str | None) -> str:
    return f"write-up:{namespace}" if namespace else "write-up"


def write_up_in(metadata: dict[str, Any]) -> WriteUp | None:
    if metadata.get("format") == str(FORMAT) and "write_up" in metadata:
        with contextlib.suppress(pydantic.ValidationError):
            return migrated(WriteUp.model_validate_json(metadata["write_up"]))
    return None


def _items(write_up: WriteUp) -> list[dict[str, Any]]:
    # With a timestamp, Hindsight would add the date to the text that it embeds.
    shared = {"document_id": write_up.key, "tags": [TAG, audience(write_up.namespace)], "timestamp": "unset"}
    texts = [*passages(write_up), *filter(None, [title_passage(write_up)])]
    items: list[dict[str, Any]] = [{**shared, "content": text} for text in texts]
    # The first item's metadata becomes the document's.
    items[0]["metadata"] = {"format": str(write_up.format), "write_up": json.dumps(write_up.to_json())}
    return items


async def stored_write_ups(bank: Bank) -> list[WriteUp]:
    return [write_up for each in await bank.documents(TAG) if (write_up := write_up_in(each.metadata))]


async def store_write_ups(
    bank: Bank, write_ups: list[WriteUp], on_stored: Callable[[int], None] = lambda _: None
) -> None:
    batch: list[dict[str, Any]] = []
    waiting = 0
    for place, write_up in enumerate(write_ups, 1):
        batch += _items(write_up)
        waiting += 1
        if len(batch) >= _PASSAGES_AT_ONCE or place == len(write_ups):
            await bank.retain(batch)
            on_stored(waiting)
            batch, waiting = [], 0
