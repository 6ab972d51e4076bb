"""An Edit: the groups of fields that a policy opens, and the values that someone gives them."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from twiceshy.api.base import Identifier, Model, ObjectName, digest, schema
from twiceshy.api.resource import Ref

Group = Literal[
    "ConfigMap", "Env", "Probes", "Resources", "Scheduling", "Replicas", "Strategy", "ImageTag", "Service", "Autoscaler"
]
# An approver has to read all of an Edit, and an Incident's status holds it once for each attempt.
MAX_VALUES = 16
LONGEST_VALUE = 1024
LONGEST_IN_ALL = 8192
_Text = Annotated[str, Field(max_length=LONGEST_VALUE)]


class Edit(Model):
    allow: Annotated[list[Group], schema(**{"x-kubernetes-list-type": "set"})] = Field(
        min_length=1, max_length=len(get_args(Group))
    )
    """The groups of fields that a suggestion, or a remembered fix, may change."""


class FieldValue(Model):
    kind: Identifier
    """The object's kind."""
    name: ObjectName
    """The object's name."""
    path: list[Identifier] = Field(min_length=2, max_length=12)
    """The field. Containers and variables go by name."""
    from_: _Text | None = Field(default=None, alias="from")
    """What it held during the fault. Absent if it was not set."""
    to: _Text | None = None
    """What the Edit gives it. Absent if the field is removed."""
    is_passage: bool | None = None
    """True if `from` and `to` are only some lines of a file."""

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.name)

    @property
    def write(self) -> tuple[str | None, ...]:
        """What it does to its object. A passage is only told apart by the lines that it replaces."""
        return (*self.path, self.to, self.from_ if self.is_passage else None)


Values = Annotated[list[FieldValue], Field(max_length=MAX_VALUES)]


def name_of_edit(action: str, values: list[FieldValue]) -> str:
    """One action of a policy can stand for several Edits, and a person must be able to name each."""
    return f"{action[:56]}.{digest([[each.kind, each.name, *each.write] for each in values], 6)}"
