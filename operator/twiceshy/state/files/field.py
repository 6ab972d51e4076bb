"""What every file format gives: its single values, and where each stands in the text."""

from dataclasses import dataclass

# These bound the work on a file of any shape.
MAX_FIELDS = 5000
MAX_DEPTH = 50


class FileError(ValueError):
    """The file, or the field in it, cannot be patched. The message never quotes a value, which may be secret."""


@dataclass(frozen=True, slots=True)
class Field:
    # With dots between the levels.
    path: str
    # Without quotes and escapes.
    value: str
    span: slice
    # Counts the documents of a file that has several.
    document: int = 0
    # Why a write to its characters would do something other than change this one value.
    obstacle: str | None = None


def check_count(count: int, limit: int) -> None:
    if count > limit:
        raise FileError(f"it has more than {limit} fields")
