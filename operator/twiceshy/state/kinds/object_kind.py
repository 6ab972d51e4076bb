"""All that the rest of twiceshy may know about a kind of object. Each kind's file fills one in."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from twiceshy.api.base import Json, digest


def _as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


@dataclass(frozen=True)
class ObjectKind:
    name: str
    api_version: str
    plural: str
    # The top-level field that holds what matters, and the keys in it that matter to the pods of a template.
    section: str
    keys: Callable[[Json, Json], list[str]]
    # An object is found either by the names in a pod template, or by asking whether it belongs to a workload.
    named_by: Callable[[Json], set[str]] | None = None
    belongs_to: Callable[[Json, Json], bool] | None = None
    # False for a kind that is no part of a state, so that Checkpoints leave it out and no Restore writes it.
    is_recorded: bool = True
    # True if pods get its values, so that a write needs new pods to reach them all.
    rolls_pods: bool = False
    # Takes a pod's spec, the object's name and a key.
    is_read_at_start: Callable[[Json, str, str], bool] = lambda *_: False
    why_unwritable: Callable[[Json], str | None] = lambda _: None
    # What else the pods of a template get of it. That is compared, but never kept.
    opaque: Callable[[Json, Json], dict[str, str]] = lambda *_: {}
    to_text: Callable[[Any], str] = _as_json
    from_text: Callable[[str], Any] = json.loads
    own_fingerprint: Callable[[Json], str] | None = None

    def part(self, template: Json, obj: Json) -> dict[str, str]:
        """What matters of the object, as text by key."""
        values = obj.get(self.section, {})
        return {key: self.to_text(values[key]) for key in sorted(self.keys(template, obj)) if key in values}

    def fingerprint(self, template: Json, obj: Json) -> str:
        if self.own_fingerprint:
            return self.own_fingerprint(obj)
        return digest([obj["metadata"]["uid"], self.part(template, obj)])
