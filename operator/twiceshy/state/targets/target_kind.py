"""All that the rest of twiceshy may know about a kind of target. Each kind's file fills one in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from twiceshy.api.base import Json


@dataclass(frozen=True)
class ApiKind:
    name: str
    api_version: str
    plural: str

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]


@dataclass(frozen=True)
class RevisionKind(ApiKind):
    """The kind of object in which a controller records a pod template that it has rolled out."""

    # The label of a pod whose value ends the name of its revision.
    pod_label: str
    # True if the revision makes and owns the pods, and False if the workload does.
    owns_pods: bool
    # The field that the controller writes when it rolls to a revision.
    rolled_field: str
    # Gives a revision's number and, if known, its first one. The flag says that it was written after it was made.
    numbers: Callable[[Json, bool], tuple[int, int | None]]


@dataclass(frozen=True)
class TargetKind(ApiKind):
    """Each function takes the workload as the API server gives it."""

    # What kubectl accepts besides the name and the plural.
    short_names: tuple[str, ...]
    revisions: RevisionKind
    # Its pods are called NAME-HASH-SUFFIX, NAME-SUFFIX or NAME-0.
    pod_names: Literal["Hashed", "Suffixed", "Numbered"]
    # Where its controller reports that the API server refused a pod.
    refusals_in: Literal["Condition", "Events"]
    why_it_cannot_roll: Callable[[Json], str | None]
    wanted_pods: Callable[[Json], int] = lambda workload: int(workload["spec"].get("replicas", 1))
    available_pods: Callable[[Json], int] = lambda workload: int(workload.get("status", {}).get("availableReplicas", 0))
    # Whether its controller waits for each pod to be ready before it goes on to the next.
    is_ordered: Callable[[Json], bool] = lambda _: False
    # It has a replica count, which a Scale or an autoscaler can set.
    scales: bool = True
    # Its pods may be members of a group, such as a database, that cannot simply take more.
    has_members: bool = False

    @property
    def spellings(self) -> tuple[str, ...]:
        """Its names in the singular, in lower case."""
        return (*self.short_names, self.name.lower())

    @property
    def pod_owner(self) -> ApiKind:
        return self.revisions if self.revisions.owns_pods else self
