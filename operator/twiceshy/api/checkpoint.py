"""Checkpoint: one state that a workload has run, and how that went."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, WithJsonSchema

from twiceshy.api import annotations
from twiceshy.api.base import Few, Identifier, Json, Many, Model, ObjectName, Text, Time, Word, digest, safe_text
from twiceshy.api.evidence import LogPattern, RecentChange
from twiceshy.api.git import Commit
from twiceshy.api.resource import CONFIG_MAP, PinnedTarget, Ref, Target
from twiceshy.api.signals import Reading

Verdict = Literal["OnTrial", "Good", "Bad", "Unknown"]
Why = Literal[
    "RollingOut",
    "WaitingForNewPods",
    "WaitingForSignals",
    "ScaledToZero",
    "Reading",
    "Breached",
    "Healthy",
    "NeverReady",
    "BrokeSignals",
    "TakenBack",
    "Replaced",
]
MAX_PERIODS = 8
MAX_PARTS = 64
MAX_KEYS = 1024
MAX_VALUE_KEPT = 32 * 1024


def history_label(target: Target | PinnedTarget) -> str:
    """A label's value is shorter than a name can be."""
    return f"{target.name[:50].rstrip('.-')}-{digest([target.kind, target.name], 8)}"


class Part(Model):
    kind: Identifier | None = None
    """The object's kind. Absent for a ConfigMap."""
    name: ObjectName
    """The object's name."""
    data: dict[str, str] = Field(default_factory=dict, max_length=MAX_KEYS)
    """The keys that matter, as text. A secret or a very large value is replaced by its digest, as `__sealed_…__`."""
    rest: Identifier | None = None
    """One digest of what is not kept: binary data, and keys past the limit."""

    @property
    def ref(self) -> Ref:
        return Ref(self.kind or CONFIG_MAP, self.name)


class State(Model):
    template: Annotated[Json, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]
    """The pod template, without restart markers. Whatever might be a secret is replaced by its digest."""
    config_maps: list[Part] = Field(default_factory=list, max_length=MAX_PARTS)
    """The ConfigMaps that the template names, as far as they existed."""
    objects: list[Part] | None = Field(default=None, max_length=MAX_PARTS)
    """What matters of the objects of other kinds that belong to it."""

    @classmethod
    def of(cls, template: Json, parts: Iterable[Part]) -> "State":
        known = sorted(parts, key=lambda each: each.ref)
        others = [each for each in known if each.kind] or None
        return cls(template=template, config_maps=[each for each in known if not each.kind], objects=others)

    @property
    def parts(self) -> dict[Ref, Part]:
        return {each.ref: each for each in (*self.config_maps, *(self.objects or ()))}


class CheckpointSpec(Model):
    target: Target
    """The workload. It is known by name, so its history outlives its deletion."""
    number: int
    """Counts the workload's states from 1."""
    digest: Identifier
    """Tells this state from every other. Restart markers and replica counts do not change it."""
    release: Identifier
    """The same for the pod template alone."""
    state: State
    """What ran."""
    kinds: Few[Identifier] | None = None
    """The kinds of object around the workload that the state covers."""


class Period(Model):
    since: Time
    """When the state was applied, or first seen."""
    until: Time | None = None
    """When it was replaced, or its workload was deleted or no longer selected."""
    by: Word | None = None
    """The field manager that brought it, if the cluster recorded one."""
    commit: Commit | None = None
    """The commit that brought it, if Flux, Argo CD or the policy's repository tells."""
    after: Identifier | None = None
    """The Checkpoint of the state before."""
    verdict: Verdict = "OnTrial"
    """How this period went."""
    reason: Why = "RollingOut"
    """Why, as one word for programs."""
    message: Text = ""
    """Why, in words."""
    needs_new_pods: bool | None = None
    """True if a changed setting reaches only containers that start after it."""
    rolled_out_at: Time | None = None
    """When every pod had the state and was ready."""
    broke_at: Time | None = None
    """When what had been healthy before it first was not."""
    passed_at: Time | None = None
    """When it became Good."""
    judged_by: Many[Word] | None = None
    """The signals that were healthy then."""
    incident: Identifier | None = None
    """The Incident that `detect: true` opened."""
    warning: Text | None = None
    """If the state was already known to be Bad, what happened last time."""


class Usual(Model):
    at: Time
    """When this was read."""
    signals: Many[Reading] = Field(default_factory=list)
    """Each signal."""
    logs: Many[LogPattern] | None = None
    """The error lines that it logs while healthy. Absent if no log could be read."""
    breaks: Many[Identifier] | None = None
    """The ids of what looks broken in its calls even while it is healthy. Absent if they were not checked."""


class Barrier(Model):
    kind: Literal["NoRollback", "Migration"]
    """NoRollback forbids a return. Migration is a sign that a return may do harm."""
    release: Word
    """The later release that brought it."""
    text: Text
    """The reason that was given, or the sign."""


class CheckpointStatus(Model):
    verdict: Verdict = "OnTrial"
    """OnTrial, Good, Bad or Unknown. A state that comes back keeps its verdict until a new trial gives another."""
    reason: Why = "RollingOut"
    """Why, as one word for programs."""
    message: Text = ""
    """Why, in words."""
    periods: list[Period] = Field(min_length=1, max_length=MAX_PERIODS)
    """When it ran and who brought it, the latest first."""
    changes: Few[RecentChange] = Field(default_factory=list)
    """How it differs from the state before its latest period: each field, key or field of a file."""
    summary: Word = ""
    """The same in a few words."""
    is_release: bool | None = None
    """True if it was the first state with its pod template, and not the first state seen."""
    change_cause: Text | None = None
    """The workload's annotation kubernetes.io/change-cause, while this state ran."""
    no_rollback: Text | None = None
    """Its annotation twiceshy.io/no-rollback."""
    no_rollback_at: Time | None = None
    """When that was added, if the state was running already."""
    barriers: Few[Barrier] | None = None
    """What later releases did that stands in the way of a return to this one."""
    stamps: Few[Identifier] | None = None
    """The fields that tools keep changing, such as a timestamp, as known while this state ran. They make no new one."""
    usual: Usual | None = None
    """How it looks while it is healthy."""
    notified: list[Identifier] = Field(default_factory=list, max_length=64)
    """The warnings that each receiver has taken, so that a restart does not send them again."""


class _Name(Model):
    name: str
    namespace: str
    annotations: dict[str, str] = Field(default_factory=dict)


class Statement(NamedTuple):
    """What a person has said of a state."""

    by: str
    reason: str

    def __str__(self) -> str:
        return f"{self.by} ({self.reason})"


class Checkpoint(Model):
    """A state that a workload has run, and how that went. The operator writes it, and people can mark it."""

    metadata: _Name
    spec: CheckpointSpec
    """The state."""
    status: CheckpointStatus
    """When it ran, and how that went."""

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def latest(self) -> Period:
        return self.status.periods[0]

    @property
    def brought_its_release(self) -> bool:
        """Earlier releases did not record it."""
        known = self.status.is_release
        return any(each.aspect == "Release" for each in self.status.changes) if known is None else known

    @property
    def marked(self) -> Literal["Good", "Bad"] | None:
        said = self.metadata.annotations.get(annotations.MARK)
        return "Good" if said == "Good" else "Bad" if said == "Bad" else None

    @property
    def mark(self) -> Statement | None:
        return self._statement(annotations.MARK, annotations.MARK_REASON) if self.marked else None

    @property
    def keep(self) -> Statement | None:
        is_kept = annotations.KEEP in self.metadata.annotations
        return self._statement(annotations.KEEP, annotations.KEEP) if is_kept else None

    def _statement(self, annotation: str, reason: str) -> Statement:
        notes = self.metadata.annotations
        return Statement(
            safe_text(notes.get(annotations.author(annotation), "someone"), 253), safe_text(notes.get(reason, ""), 400)
        )

    @property
    def verdict(self) -> Verdict:
        """A person's mark outranks any trial."""
        return self.marked or self.status.verdict

    def overturn(self, period: Period, verdict: Verdict, reason: Why, message: str) -> None:
        """What its other periods proved still stands."""
        period.verdict, period.reason, period.message = verdict, reason, message
        status = self.status
        last = next((each for each in status.periods if each.verdict in ("Good", "Bad")), self.latest)
        status.verdict, status.reason, status.message = last.verdict, last.reason, last.message

    def judge(self, verdict: Verdict, reason: Why, message: str) -> None:
        """Of its latest period. What an earlier one proved stands until this one proves something."""
        period, status = self.latest, self.status
        period.verdict, period.reason, period.message = verdict, reason, message
        if verdict in ("Good", "Bad") or status.verdict in ("OnTrial", "Unknown"):
            status.verdict, status.reason, status.message = verdict, reason, message
