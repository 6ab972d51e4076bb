"""One line of a file of snapshots. docs/benchmarks.md has the format."""

import lzma
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from twiceshy.api.base import Json


class Truth(BaseModel):
    cause: str
    object: str


class Snapshot(BaseModel):
    id: str
    truth: Truth
    namespace: str
    entry: str
    objects: list[Json]
    logs: dict[str, list[str]]


def snapshots_in(file: Path) -> Iterator[Snapshot]:
    """Raises ValueError."""
    with (lzma.open if file.suffix == ".xz" else open)(file, "rt", encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            try:
                yield from [Snapshot.model_validate_json(line)] if line.strip() else ()
            except ValueError as error:
                raise ValueError(f"{file}, line {number}: {error}") from error
