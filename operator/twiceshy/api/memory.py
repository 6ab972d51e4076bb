"""What is remembered."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from twiceshy.api.account import Account, Postmortem
from twiceshy.api.actions import ActionType
from twiceshy.api.base import Duration, Few, Identifier, Many, Model, Name, Text, Time, Word
from twiceshy.api.edits import Values
from twiceshy.api.evidence import Aspect, LogPattern, Snapshot
from twiceshy.api.resource import PinnedTarget, Target
from twiceshy.api.signals import Reading, describe

FORMAT = 1

RecordType = Literal[
    "INCIDENT", "RCA", "ACTION", "FAILURE", "CORRECTION", "OUTCOME", "VERIFICATION", "RUNBOOK", "PREVENTION"
]
LessonOutcome = Literal["Watching", "Worked", "Credited", "Failed", "Relapsed", "Rejected", "Unproven"]


class Situation(Model):
    signals: Many[Reading] = Field(default_factory=list)
    """The signals that could be read."""
    pod_reasons: Few[Word] = Field(default_factory=list)
    """Why pods were failing."""
    logs: Few[LogPattern] = Field(default_factory=list)
    """The error lines."""
    logs_unread: bool = False
    """True if the logs could not be read, so that no error lines means nothing."""
    changed: Few[Aspect] = Field(default_factory=list)
    """What had just changed."""

    def __str__(self) -> str:
        parts = [describe(self.signals, "Unhealthy") or "no signal breached", *self.pod_reasons, *self.logs[:2]]
        return "; ".join([*map(str, parts), *(f"{aspect.lower()} had just changed" for aspect in self.changed)])


class Effect(Model):
    key: Word
    """The setting, such as DB_POOL_SIZE, replicas or memory."""
    to: Word | None = None
    """The value written. Absent where any new value will do."""
    direction: Literal["Up", "Down"] | None = None
    """Which way a number moved."""


class Finder(Model):
    by: Name
    """The user who suggested the fix, or the field manager who made it."""
    model: Word | None = None
    """The model or agent that the user said it came from."""
    at: Time
    """When."""
    incident: Identifier
    """In which Incident."""
    caller: Target | None = None
    """The other workload for whose Incident it was suggested."""
    caller_showed: Few[Word] | None = None
    """That workload's breached signals, and the reasons why its pods failed."""

    def __str__(self) -> str:
        return f"{self.by} (a model: {self.model})" if self.model else self.by


class Fix(Model):
    """An action as memory knows it: by its type and what it changes."""

    name: Word
    """What it was called."""
    type: ActionType | None = None
    """Absent for a person's change that no action type can make."""
    effects: Few[Effect] = Field(default_factory=list)
    """What it changed."""
    container: Word | None = None
    """The container whose env or resources it changed, where that is known."""
    amounts_to: ActionType | None = None
    """Another type that would have made the very same change, as an undo can be a return to the last Good state."""
    undoes: Identifier | None = None
    """For an action that takes a change back, a digest of that change as a diff shows it."""
    values: Values | None = None
    """What an Edit writes. A person's own fix has them if an Edit could have made it."""
    finder: Finder | None = None
    """Who first supplied it, unless twiceshy came to it by itself."""


class Lesson(Model):
    fix: Fix
    """The action."""
    outcome: LessonOutcome
    """How it ended. Watching and Unproven count neither for nor against."""
    detail: Text = ""
    """The readings, or the person's own words."""
    share: float | None = None
    """If other changes could explain the recovery too, this one's share of the credit."""
    lasted: Duration | None = None
    """If it held through its watch and the fault came back later, how long it lasted. It is then a stopgap."""
    by: Name | None = None
    """Who decided or made the change, if known."""
    by_hand: bool = False
    """True if someone else made the change."""
    instead: Fix | None = None
    """What the person named instead."""
    situation: Situation
    """The evidence at the time."""
    release: Identifier | None = None
    """The release that was running before the action."""
    left: Snapshot | None = None
    """The workload as the action left it."""
    remediation: Identifier | None = None
    """The Remediation's name."""


class Record(Model):
    format: int = FORMAT
    """The version of this layout."""
    id: Identifier
    """Stable: storing it again replaces the record."""
    revision: int = 0
    """A record never replaces one of a higher revision."""
    type: RecordType
    """The kind of record."""
    at: Time
    """When it happened."""
    namespace: Identifier
    """The Incident's namespace."""
    incident: Identifier
    """The Incident's name."""
    incident_uid: Identifier
    """The Incident's UID."""
    workload: PinnedTarget | None = None
    """The Incident's target."""
    sentences: Annotated[Many[Text], Field(min_length=1)]
    """The record in words."""
    lesson: Lesson | None = None
    """What it teaches about an action."""
    # Only of type INCIDENT, which no status holds.
    account: SkipJsonSchema[Account | None] = None
    postmortem: SkipJsonSchema[Postmortem | None] = None

    @property
    def incident_id(self) -> str:
        return f"{self.namespace}/{self.incident}"

    @property
    def headline(self) -> str:
        """The first sentence only says whose record it is."""
        return self.sentences[:2][-1]


class Precedent(Model):
    incident: Word
    """The past Incident, as namespace/name, or the id of an imported write-up."""
    record: Word | None = None
    """The id of the record or write-up."""
    workload: Word
    """Its target."""
    at: Time | None = None
    """When it happened. Absent for a write-up without a date."""
    action: Word
    """What was tried."""
    outcome: Word
    """How it ended."""
    detail: Text = ""
    """The readings, or the person's own words."""
    past: Text
    """The situation then."""
    present: Text
    """The situation now."""
    match: float
    """How alike the two are, from 0 to 1."""
    weight: float
    """How much it counts for (above 0) or against the action. 0 for a look-alike or a faded lesson."""
    note: Text | None = None
    """Why it counts for less, or for nothing."""
