"""One Hindsight bank: its documents, under deadlines, with every failure as MemoryDownError."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import aiohttp

from twiceshy import metrics
from twiceshy.api.errors import AdvisedError
from twiceshy.clients.memory.hindsight_import import ApiException, Hindsight, NotFoundException

READ_SECONDS = 5
WRITE_SECONDS = 60
PAGE = 500
# Hindsight cuts a query at 500 tokens.
QUERY_LENGTH = 1000
_LISTING_TRIES = 5
_CALLS_AT_ONCE = 8


class MemoryDownError(AdvisedError):
    """Hindsight cannot be used. The message says why, and what to do."""


@dataclass(frozen=True)
class Document:
    id: str
    tags: list[str]
    metadata: dict[str, Any]
    updated_at: str


@dataclass(frozen=True)
class Page:
    """The most recently updated first."""

    documents: list[Document]
    total: int


class Bank:
    def __init__(self, url: str | None, name: str, api_key: str | None = None, seconds: float = READ_SECONDS) -> None:
        """`seconds` is the deadline of a read."""
        self.url, self.name = url, name
        self._seconds = seconds
        self._calls = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._client = Hindsight(url, api_key, timeout=WRITE_SECONDS * 10, max_attempts=1) if url else None

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def retain(self, items: list[dict[str, Any]]) -> None:
        """Items that share a document id become one document, and together replace the one that was there."""
        async with self._calling(WRITE_SECONDS + len(items)) as client:
            # Every time: a bank that retain made by itself would let an LLM rewrite our text.
            await client.acreate_bank(
                self.name,
                retain_extraction_mode="chunks",
                enable_observations=False,
                enable_reranking=False,
                enable_graph_retrieval=False,
                enable_temporal_retrieval=False,
            )
            if items:
                await client.aretain_batch(self.name, items)

    async def page(self, tags: list[str], limit: int = PAGE, offset: int = 0) -> Page:
        """Of the documents that have all these tags."""
        having: dict[str, Any] = {"tags": tags, "tags_match": "all_strict"} if tags else {}
        async with self._calling(self._seconds) as client:
            with contextlib.suppress(NotFoundException):  # no bank yet
                page = await client.documents.list_documents(
                    self.name, limit=limit, offset=offset, _request_timeout=self._seconds, **having
                )
                found = [
                    Document(item.id, item.tags or [], item.document_metadata or {}, str(item.updated_at))
                    for item in page.items
                ]
                return Page(found, page.total)
            await client.aget_version()  # any other web server answers 404 as well
        return Page([], 0)

    async def documents(self, *tags: str) -> list[Document]:
        """All of them. Pages shift under writes, so a listing counts only if nothing changed while it ran."""
        for _ in range(_LISTING_TRIES):
            first = await self.page(list(tags))
            found = list(first.documents)
            for offset in range(PAGE, first.total, PAGE):
                found += (await self.page(list(tags), PAGE, offset)).documents
            if first.total <= PAGE:
                return found
            is_whole = len({each.id for each in found}) == first.total
            if is_whole and await self.page(list(tags), 1) == Page(found[:1], first.total):
                return found
        raise MemoryDownError("the bank kept changing while it was listed", "try again once the import has ended")

    async def get(self, document_id: str) -> Any:
        """The document with its text, or None."""
        async with self._calling(self._seconds) as client:
            with contextlib.suppress(NotFoundException):
                return await client.documents.get_document(self.name, document_id, _request_timeout=self._seconds)
        return None

    async def delete(self, document_id: str) -> None:
        async with self._calling(WRITE_SECONDS) as client:
            with contextlib.suppress(NotFoundException):
                await client.documents.delete_document(self.name, document_id, _request_timeout=WRITE_SECONDS)

    async def recall(self, query: str, tags: list[str], match: str, **options: Any) -> list[Any]:
        having: dict[str, Any] = {"tags": tags, "tags_match": match} if tags else {}
        async with self._calling(self._seconds) as client:
            with contextlib.suppress(NotFoundException):
                return list((await client.arecall(self.name, query[:QUERY_LENGTH], **having, **options)).results)
        return []

    @contextlib.asynccontextmanager
    async def _calling(self, seconds: float) -> AsyncIterator[Hindsight]:
        if not self._client:
            raise MemoryDownError("no Hindsight is configured", "set TWICESHY_HINDSIGHT_URL", is_unset=True)
        try:
            with metrics.ERRORS.labels("hindsight").count_exceptions():
                async with asyncio.timeout(seconds), self._calls:
                    yield self._client
        except ApiException as error:
            setting = "TWICESHY_HINDSIGHT_API_KEY" if error.status in (401, 403) else "it and TWICESHY_HINDSIGHT_URL"
            raise MemoryDownError(f"Hindsight answered HTTP {error.status}", f"check {setting}") from error
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise MemoryDownError(
                f"Hindsight did not answer ({type(error).__name__})", "check it and TWICESHY_HINDSIGHT_URL"
            ) from error
