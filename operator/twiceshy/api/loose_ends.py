"""What would be left undone if an Incident or a Checkpoint were deleted now."""

import base64
import zlib
from typing import Literal

from pydantic import Field, TypeAdapter

from twiceshy.api.base import Identifier, Many, Model, Text, Time, digest
from twiceshy.api.delivery import Hold
from twiceshy.api.memory import Record
from twiceshy.api.resource import PinnedTarget

_RECORDS = TypeAdapter(list[Record])
# Beyond this only the lessons are kept, so that one Incident cannot take the room of hundreds.
_MAX_PACKED = 64 * 1024
_MAX_UNPACKED = 8 * 1024 * 1024


class HeldFix(Model):
    remediation: Identifier
    """The Remediation that has paused a GitOps tool."""
    uid: Identifier
    """Its UID."""
    target: PinnedTarget
    """The workload that it changed."""
    holds: list[Hold] = Field(min_length=1)
    """The pauses."""
    told_at: Time | None = None
    """When people were first told that the hold has outlasted its Incident."""
    announced_at: Time | None = None
    """When an Event last said so."""
    lifted_at: Time | None = None
    """When the hold was seen to be over."""
    lifted_because: Text | None = None
    """Why, if the operator lifted it for having nothing left to protect."""
    notified: list[Identifier] = Field(default_factory=list)
    """The messages that each receiver has taken."""


class LooseEnds(Model):
    kind: Literal["Incident", "Checkpoint"]
    """The kind of the object."""
    namespace: Identifier
    """Its namespace."""
    name: Identifier
    """Its name."""
    uid: Identifier
    """Its UID. Empty for a Checkpoint, which is known by name."""
    gone_at: Time | None = None
    """When the operator saw that it had been deleted."""
    packed_records: str = ""
    """The records that Hindsight has not stored, compressed."""
    pages: list[Identifier] = Field(default_factory=list)
    """The receivers that may have an alert open for it."""
    fixes: Many[HeldFix] = Field(default_factory=list)
    """The fixes that keep a GitOps tool paused."""

    @property
    def key(self) -> str:
        return digest([self.namespace, self.name, self.uid], 24)

    @property
    def is_empty(self) -> bool:
        return not (self.packed_records or self.pages or self.fixes)

    def replace_fix(self, uid: str, by: HeldFix | None) -> None:
        self.fixes = [kept for each in self.fixes if (kept := by if each.uid == uid else each)]

    def records(self) -> list[Record]:
        """Raises ValueError."""
        if not self.packed_records:
            return []
        try:
            text = zlib.decompressobj().decompress(base64.b64decode(self.packed_records), _MAX_UNPACKED)
        except zlib.error as error:
            raise ValueError(str(error)) from error
        return _RECORDS.validate_json(text)

    def keep_records(self, records: list[Record]) -> None:
        packed = _packed(records)
        self.packed_records = packed if len(packed) <= _MAX_PACKED else _packed([it for it in records if it.lesson])


def _packed(records: list[Record]) -> str:
    text = _RECORDS.dump_json(records, by_alias=True, exclude_none=True)
    return base64.b64encode(zlib.compress(text)).decode() if records else ""
