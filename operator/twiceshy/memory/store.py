"""Records in Hindsight: one document each, with sentences as its text and its fields in metadata."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
import pydantic
import structlog
from hindsight_client import Hindsight
from hindsight_client_api.exceptions import ApiException, NotFoundException

from twiceshy.model.memory import FORMAT, Record

READ_SECONDS = 5
WRITE_SECONDS = 60
_PAGE = 500
# Hindsight cuts a query at 500 tokens.
_QUERY_LENGTH = 1000


class MemoryDownError(Exception):
    """Hindsight cannot be used. The message says why, and what to do."""


def _lesson_tag(namespace: str | None) -> str:
    return f"lesson:{namespace}" if namespace else "lesson"


def _tags(record: Record) -> list[str]:
    tags = [f"type:{record.type}", f"namespace:{record.namespace}", f"incident:{record.incident_uid}"]
    if record.workload:
        tags.append(f"workload:{record.workload.name}")
    if record.lesson and record.lesson.outcome != "Unproven":
        tags += [_lesson_tag(None), _lesson_tag(record.namespace)]
    return tags


def _record(metadata: dict[str, Any] | None) -> Record | None:
    if not metadata or metadata.get("format") != str(FORMAT):
        return None
    try:
        return Record.model_validate_json(metadata.get("record", ""))
    except pydantic.ValidationError as error:
        structlog.get_logger().warning("skipped a record that cannot be read", problems=error.error_count())
        return None


class Store:
    def __init__(self, url: str | None, bank: str, api_key: str | None = None) -> None:
        self._bank = bank
        self._client = Hindsight(url, api_key, timeout=WRITE_SECONDS, max_attempts=1) if url else None

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def retain(self, records: list[Record]) -> None:
        async with self._calling(WRITE_SECONDS) as client:
            # Every time: a bank that retain made by itself would let an LLM rewrite our text.
            await client.acreate_bank(
                self._bank,
                retain_extraction_mode="chunks",
                enable_observations=False,
                enable_reranking=False,
                enable_graph_retrieval=False,
                enable_temporal_retrieval=False,
            )
            items = [
                {
                    "document_id": record.id,
                    "content": "\n".join(record.sentences),
                    "timestamp": record.at,
                    "tags": _tags(record),
                    "metadata": {"format": str(record.format), "record": json.dumps(record.to_json())},
                }
                for record in records
                if not (record.lesson and await self._is_superseded(client, record))
            ]
            if items:
                await client.aretain_batch(self._bank, items)

    async def lessons(self, namespace: str | None, like: str) -> list[Record]:
        """The newest lessons, and of any older ones those closest in meaning. With no namespace, of all."""
        tags = [_lesson_tag(namespace)]
        found: list[dict[str, Any] | None] = []
        async with self._calling(READ_SECONDS) as client:
            with contextlib.suppress(NotFoundException):  # no bank yet
                page = await self._list(client, tags, _PAGE)
                found = [item.document_metadata for item in page.items]
                if page.total > _PAGE:
                    query = f"incident {like}"[:_QUERY_LENGTH]
                    older = await client.arecall(
                        self._bank, query, tags=tags, tags_match="all_strict", max_tokens=16000
                    )
                    found += [result.metadata for result in older.results]
            if not found:
                await client.aget_version()  # any other web server answers 404 as well
        return list({record.id: record for record in map(_record, found) if record}.values())

    async def tagged(self, *tags: str) -> list[Record]:
        async with self._calling(READ_SECONDS) as client:
            with contextlib.suppress(NotFoundException):
                page = await self._list(client, list(tags), _PAGE)
                return [record for item in page.items if (record := _record(item.document_metadata))]
        return []

    async def _list(self, client: Hindsight, tags: list[str], limit: int) -> Any:
        return await client.documents.list_documents(
            self._bank, tags=tags, tags_match="all_strict", limit=limit, _request_timeout=READ_SECONDS
        )

    async def _is_superseded(self, client: Hindsight, record: Record) -> bool:
        try:
            document = await client.documents.get_document(self._bank, record.id, _request_timeout=READ_SECONDS)
        except NotFoundException:
            return False
        stored = _record(document.document_metadata)
        return stored is not None and stored.revision > record.revision

    @contextlib.asynccontextmanager
    async def _calling(self, seconds: float) -> AsyncIterator[Hindsight]:
        if not self._client:
            raise MemoryDownError("no Hindsight is configured; set TWICESHY_HINDSIGHT_URL")
        try:
            async with asyncio.timeout(seconds):
                yield self._client
        except ApiException as error:
            setting = "TWICESHY_HINDSIGHT_API_KEY" if error.status in (401, 403) else "it and TWICESHY_HINDSIGHT_URL"
            raise MemoryDownError(f"Hindsight answered HTTP {error.status}; check {setting}") from error
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise MemoryDownError(
                f"Hindsight did not answer ({type(error).__name__}); check it and TWICESHY_HINDSIGHT_URL"
            ) from error
