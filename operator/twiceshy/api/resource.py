"""What the three kinds share."""

from typing import Annotated, ClassVar, Literal, NamedTuple

from pydantic import Field

from twiceshy.api.base import Identifier, Json, Model, ObjectName, Text, Time, Word, schema

# The CRDs list these. Each has an adapter in state/targets, which this layer may not import.
WorkloadKind = Literal["Deployment", "StatefulSet", "DaemonSet", "Rollout", "CronJob", "Job"]
CONFIG_MAP = "ConfigMap"


class Ref(NamedTuple):
    """An object in a workload's namespace."""

    kind: str
    name: str

    @classmethod
    def of(cls, obj: Json) -> "Ref":
        return cls(obj["kind"], obj["metadata"]["name"])

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


class Metadata(Model):
    name: str
    namespace: str
    uid: str
    generation: int = 1
    creation_timestamp: Time
    deletion_timestamp: Time | None = None
    annotations: dict[str, str] = Field(default_factory=dict)
    finalizers: list[str] = Field(default_factory=list)
    managed_fields: list[Json] | None = Field(default=None, exclude=True)


class Condition(Model):
    type: Word
    """What the condition is about."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: Word
    """Why, as one word for programs."""
    message: Text = ""
    """Why, and what to do about it."""
    last_transition_time: Time
    """When the status last changed."""
    observed_generation: int | None = None
    """The generation that this was judged on."""


class Status(Model):
    # Large fields that are never changed in place, so that one which is the same object need not be compared.
    replaced_whole: ClassVar[tuple[str, ...]] = ()

    observed_generation: int | None = None
    """The generation that this status describes."""
    conditions: Annotated[
        list[Condition], schema(**{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]})
    ] = Field(default_factory=list, max_length=16)
    """Ready, Reconciling and Stalled follow kstatus."""


class Target(Model):
    api_group: Literal["apps", "batch", "argoproj.io"] = "apps"
    """It need not be set, because `kind` alone says which kind of workload is meant."""
    kind: WorkloadKind
    """The workload's kind."""
    name: ObjectName
    """The workload's name, in this namespace."""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class PinnedTarget(Model):
    kind: WorkloadKind
    """The workload's kind."""
    name: ObjectName
    """The workload's name, in this namespace."""
    uid: Identifier
    """Tells this workload from a later one of the same name."""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class ObjectRef(Model):
    kind: Identifier
    """The object's kind."""
    namespace: Identifier
    """Its namespace. It is empty for a Node, or another object that has none."""
    name: Identifier
    """Its name."""


class Place(Model):
    kind: WorkloadKind
    """The workload's kind."""
    namespace: Identifier
    """Its namespace."""
    name: ObjectName
    """Its name."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.namespace, self.name, self.kind

    @property
    def object(self) -> ObjectRef:
        return ObjectRef(kind=self.kind, namespace=self.namespace, name=self.name)

    @property
    def target(self) -> Target:
        return Target(kind=self.kind, name=self.name)

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"
