"""What is true now, and what it suggests."""

from typing import Literal

from pydantic import Field

from twiceshy.model.base import Few, Identifier, Many, Model, Text, Time, Word
from twiceshy.model.signals import Reading

MAX_SETTINGS = 256

Aspect = Literal["Release", "Config", "Replicas"]
CauseKind = Literal[
    "NodeDown",
    "Quota",
    "MissingDependency",
    "ScaledToZero",
    "BadRelease",
    "OutOfMemory",
    "ConfigChange",
    "CrashLoop",
    "ConnectionExhaustion",
    "Stuck",
    "Saturation",
    "FailingDependency",
    "Unknown",
]


class Problem(Model):
    reason: Word
    """As Kubernetes names it, such as OOMKilled or FailedMount."""
    count: int = 1
    """How many pods or events show it."""
    message: Text = ""
    """One example."""
    containers: Few[Word] | None = None
    """For OOMKilled, the containers that were killed."""

    def __str__(self) -> str:
        return f"{self.reason} (x{self.count}): {self.message}".removesuffix(": ")


class LogPattern(Model):
    pattern: Word
    """An error line, with secrets masked and its variable parts replaced."""
    count: int
    """How many lines had this pattern."""

    def __str__(self) -> str:
        return f'log (x{self.count}): "{self.pattern}"'


class Difference(Model):
    field: Text
    """Its path in the pod template, with dots."""
    from_: Text = Field(alias="from")
    """The old value, masked, or `unset`."""
    to: Text
    """The new value."""

    def __str__(self) -> str:
        return f"{self.field} {self.from_} -> {self.to}"


class RecentChange(Model):
    aspect: Aspect
    """What kind of thing changed."""
    what: Word
    """The revision, ConfigMap or replica count."""
    at: Time | None = None
    """When, if the cluster recorded it."""
    by: Word | None = None
    """The field manager."""
    details: Few[Text] = Field(default=[])
    """A masked diff of the template, or the keys that this manager wrote."""
    name: Identifier | None = None
    """For a ConfigMap, its name."""
    differences: Few[Difference] | None = None
    """For a release, the same diff field by field."""
    after_onset: bool | None = None
    """True if it was made when the fault was already there, so that it cannot be the cause."""
    rollback: bool | None = None
    """True for a return to an earlier release, which is not suspected as a cause."""

    def __str__(self) -> str:
        when = f" at {self.at:%H:%M:%S} UTC" if self.at else ""
        who = f" by {self.by}" if self.by else ""
        return f"{self.what}{when}{who}: {'; '.join(self.details)}".removesuffix(": ")


class Evidence(Model):
    at: Time
    """When it was gathered."""
    signals: Many[Reading] = Field(default=[])
    """Each signal now, and before its breach."""
    replicas: int = 0
    """How many pods are wanted."""
    pods: Few[Problem] = Field(default=[])
    """Why pods are not running well."""
    events: Few[Problem] = Field(default=[])
    """Recent Warning events of the workload and its pods."""
    logs: Few[LogPattern] = Field(default=[])
    """Error lines of current and previous containers, most frequent first."""
    changes: Few[RecentChange] = Field(default=[])
    """What others changed in the last hour."""
    gaps: Few[Text] = Field(default=[])
    """What could not be gathered, and why."""
    logs_unread: bool = False
    """True if no log could be read."""


class Cause(Model):
    cause: CauseKind
    """The kind of cause."""
    summary: Text
    """The cause in a sentence."""
    evidence: Few[Text] = Field(default=[])
    """The facts that point at it."""
    outside: bool = False
    """True if no change to the workload can help."""


class Setting(Model):
    config_map: Identifier
    """The ConfigMap."""
    key: Word
    """The key, or key/field for a field of a file."""
    value: Word
    """The value, masked. A digest if it is long."""


class Snapshot(Model):
    uid: Identifier
    """The workload's UID."""
    template: Identifier
    """A digest of the pod template."""
    replicas: int | None = None
    """The wanted replicas."""
    bounds: list[int] | None = Field(default=None, max_length=2)
    """The least and the most replicas that its autoscaler allows."""
    config_maps: dict[str, Identifier] = Field(default={}, max_length=256)
    """A digest of each consumed ConfigMap."""

    def as_people_set_it(self) -> "Snapshot":
        """Without what an autoscaler changes all day."""
        return self.model_copy(update={"replicas": None}) if self.bounds else self
