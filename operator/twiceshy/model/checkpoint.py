"""Checkpoint: one state that a workload has run, and how that went."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from twiceshy.model.base import Few, Identifier, Json, Many, Model, ObjectName, Text, Time, Word, digest
from twiceshy.model.evidence import LogPattern, RecentChange
from twiceshy.model.resource import PinnedTarget, Target
from twiceshy.model.signals import Reading

Verdict = Literal["OnTrial", "Good", "Bad", "Unknown"]
Why = Literal[
    "RollingOut",
    "WaitingForNewPods",
    "WaitingForSignals",
    "ScaledToZero",
    "Reading",
    "Healthy",
    "NeverReady",
    "BrokeSignals",
    "TakenBack",
    "Replaced",
]
MAX_PERIODS = 8
MAX_CONFIG_MAPS = 64
MAX_KEYS = 1024
MAX_VALUE_KEPT = 32 * 1024


def history_label(target: Target | PinnedTarget) -> str:
    """A label's value is shorter than a name can be."""
    return f"{target.name[:50].rstrip('.-')}-{digest([target.kind, target.name], 8)}"


class Configuration(Model):
    name: ObjectName
    """The ConfigMap."""
    data: dict[str, str] = Field(default_factory=dict, max_length=MAX_KEYS)
    """The keys that the pods read. A secret or a very large value is replaced by its digest, as `__sealed_…__`."""
    rest: Identifier | None = None
    """One digest of what is not kept: binary data, and keys past the limit."""


class State(Model):
    template: Annotated[Json, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]
    """The pod template, without restart markers. Whatever might be a secret is replaced by its digest."""
    config_maps: list[Configuration] = Field(default_factory=list, max_length=MAX_CONFIG_MAPS)
    """The ConfigMaps that the template names, as far as they existed."""

    def configuration(self, name: str) -> Configuration | None:
        return next((each for each in self.config_maps if each.name == name), None)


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


class Period(Model):
    since: Time
    """When the state was applied, or first seen."""
    until: Time | None = None
    """When it was replaced, or its workload was deleted or no longer selected."""
    by: Word | None = None
    """The field manager that brought it, if the cluster recorded one."""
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
    usual: Usual | None = None
    """How it looks while it is healthy."""
    notified: list[Identifier] = Field(default_factory=list, max_length=64)
    """The warnings that each receiver has taken, so that a restart does not send them again."""


class _Name(Model):
    name: str
    namespace: str


class Checkpoint(Model):
    """A state that a workload has run, and how that went. Only the operator writes it."""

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

    def judge(self, verdict: Verdict, reason: Why, message: str) -> None:
        """Of its latest period. What an earlier one proved stands until this one proves something."""
        period, status = self.latest, self.status
        period.verdict, period.reason, period.message = verdict, reason, message
        if verdict in ("Good", "Bad") or status.verdict in ("OnTrial", "Unknown"):
            status.verdict, status.reason, status.message = verdict, reason, message
