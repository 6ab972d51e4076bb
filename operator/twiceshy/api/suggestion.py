"""Suggestion: an answer to an Incident from an engineer or an agent."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from twiceshy.api.base import Identifier, Json, Model, ObjectName, ShortName, Text, Word, rules
from twiceshy.api.edits import Values, name_of_edit
from twiceshy.api.memory import Finder
from twiceshy.api.resource import Metadata, Target

MAX_PATCHES = 8
MAX_PATCH_BYTES = 64 * 1024
MAX_REASON = 800
# For each Incident. One suggester cannot use them all up.
MAX_SUGGESTIONS = 24
MAX_SUGGESTIONS_EACH = 12
SUGGESTIONS_POLICY = "twiceshy-suggestions"
# While a suggestion has one of these reasons, it takes part in the ranking.
STANDING = ("Waiting", "Proposed", "Alternative")


class ObjectPatch(Model):
    kind: Annotated[str, Field(max_length=63)]
    """The object's kind: the target's own, ConfigMap, Service or HorizontalPodAutoscaler."""
    name: ObjectName
    """Its name, in this namespace."""
    patch: Annotated[Json, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]
    """A strategic merge patch, as for kubectl patch."""


class SuggestionSpec(Model):
    model_config = rules(("has(self.action) || size(self.patches) == 0", "patches go with an action of type Edit"))

    incident: ObjectName
    """The Incident that this answers."""
    action: ShortName | None = None
    """Any action of the policy. Without one, the reason is only passed on as an opinion."""
    target: Target | None = None
    """The workload that is the cause, if it is another. Its own Incident and policy then apply."""
    patches: list[ObjectPatch] = Field(default=[], max_length=MAX_PATCHES)
    """For an Edit, what to change."""
    reason: Annotated[str, Field(min_length=1, max_length=MAX_REASON)]
    """Why. The approver reads this as your words."""
    model: Annotated[str, Field(max_length=128)] | None = None
    """The model or agent that it comes from, if no person wrote it."""


class SuggestionStatus(Model):
    phase: Literal["Accepted", "Refused"] | None = None
    """Accepted or Refused. Absent until the Incident in charge has answered."""
    reason: Word | None = None
    """Why, as one word for programs."""
    message: Text | None = None
    """What became of it, or why it was refused and what would be allowed."""
    incident: Identifier | None = None
    """The Incident that it was passed on to."""
    remediation: Identifier | None = None
    """The Remediation that proposes it."""


class Suggestion(Model):
    """An answer to an Incident. At most, it becomes a proposal that waits for a person."""

    metadata: Metadata
    spec: SuggestionSpec
    """What is suggested, and why. It cannot be changed."""
    status: SuggestionStatus = SuggestionStatus()
    """What twiceshy made of it."""


class Suggested(Model):
    """A Suggestion as its Incident keeps it."""

    name: Identifier
    """The Suggestion's name."""
    uid: Identifier
    """Its UID."""
    finder: Finder
    """Who made it, and when."""
    action: Word | None = None
    """The policy's action. Absent for an opinion."""
    values: Values | None = None
    """For an Edit that stands, what it writes."""
    said: Text
    """The suggester's own words."""
    status: SuggestionStatus = SuggestionStatus()
    """What twiceshy made of it."""

    @property
    def option(self) -> str:
        """The name by which it is ranked, and by which a person asks for it."""
        return name_of_edit(str(self.action), self.values) if self.values else str(self.action)

    @property
    def stands(self) -> bool:
        return self.status.reason in STANDING

    def __str__(self) -> str:
        return f'{self.finder} {f"suggests {self.action}, and " if self.action else ""}says: "{self.said}"'
