"""All that the rest of twiceshy may know about a kind of object. Each kind's file fills one in."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from twiceshy.api.base import Json, digest

METADATA_KEYS = ("labels", "annotations")


def as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


@dataclass(frozen=True)
class ObjectKind:
    name: str
    # Both are empty for a part of the workload itself.
    api_version: str
    plural: str
    # Takes a pod template and the object, and gives what matters of the object to those pods, by key.
    values: Callable[[Json, Json], Json]
    # Sets a key in the object, or removes it for None.
    put: Callable[[Json, str, Any], None]
    # The top-level field that holds those keys.
    section: str = "spec"
    # An object is found either by the names in a pod template, or by asking whether it belongs to a workload.
    named_by: Callable[[Json], set[str]] | None = None
    # Takes the object, the workload and the names of the workload's Services.
    belongs_to: Callable[[Json, Json, Collection[str]], bool] = lambda *_: False
    # Takes the object, and gives what the index keeps as its spec. That must be enough for `belongs_to`.
    indexed: Callable[[Json], Json] = lambda obj: obj["spec"]
    # True if pods get its values, so that a write needs new pods to reach them all.
    rolls_pods: bool = False
    # Takes a pod's spec, the object's name and a key.
    is_read_at_start: Callable[[Json, str, str], bool] = lambda *_: False
    why_unwritable: Callable[[Json], str | None] = lambda _: None
    # What else the pods of a template get of it. That is compared, but never kept.
    opaque: Callable[[Json, Json], dict[str, str]] = lambda *_: {}
    to_text: Callable[[Any], str] = as_json
    from_text: Callable[[str], Any] = json.loads
    own_fingerprint: Callable[[Json], str] | None = None
    # The API server assigns these keys when it creates the object, and refuses a change of them.
    assigned: tuple[str, ...] = ()
    # A snapshot has these keys as values, so its fingerprint leaves them out.
    counted: tuple[str, ...] = ()
    # Takes its values before and after a write, with None for no object.
    lets_more_in: Callable[[Json | None, Json | None], bool] = lambda *_: False
    # Takes its values, and those of the others of its kind. True if adding it can hold back pods that ran well.
    restricts: Callable[[Json, list[Json]], bool] | None = None

    @property
    def is_around(self) -> bool:
        """Such a kind takes rights of its own, and a Restore writes it only if the policy names it."""
        return not self.named_by

    def path_of(self, key: str) -> list[str]:
        return ["metadata" if self.is_around and key in METADATA_KEYS else self.section, key]

    def part(self, template: Json, obj: Json) -> dict[str, str]:
        """What matters of the object, as text by key."""
        return {key: self.to_text(value) for key, value in sorted(self.values(template, obj).items())}

    def fingerprint(self, template: Json, obj: Json) -> str:
        if self.own_fingerprint:
            return self.own_fingerprint(obj)
        left_out = (*self.assigned, *self.counted)
        return digest({key: text for key, text in self.part(template, obj).items() if key not in left_out})

    def manifest(self, name: str, values: Json) -> Json:
        obj: Json = {"apiVersion": self.api_version, "kind": self.name, "metadata": {"name": name}, self.section: {}}
        for key, value in values.items():
            self.put(obj, key, value)
        return obj


def put_in(parent: Json, key: str, value: Any) -> None:
    if value is None:
        parent.pop(key, None)
    else:
        parent[key] = value
