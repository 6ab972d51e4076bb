"""All that the rest of twiceshy may know about a kind of target. Each kind's file fills one in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from twiceshy.api.base import Json
from twiceshy.state.kinds import strategy
from twiceshy.state.templates import template_of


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
    # Its pod template, in the form that the workload has it.
    template: Callable[[Json], Json] = template_of


class Patch(NamedTuple):
    obj: Json
    # By JSON pointer.
    parts: dict[str, Any]
    subresource: str = ""


def _as_stored(stored: Json, _referenced: Json | None = None, _revisions: Sequence[Json] = ()) -> Json:
    return stored


def _is_observed(workload: Json) -> bool:
    return int(workload.get("status", {}).get("observedGeneration", 0)) >= int(workload["metadata"]["generation"])


def own_patch(before: Json, after: Json) -> Patch:
    """Only these fields are ever sent, and only if they differ."""
    fields = (("metadata", "annotations"), *(("spec", key) for key in ("replicas", "template", *strategy.KEYS)))
    changed = ((top, key) for top, key in fields if after[top].get(key) != before[top].get(key))
    return Patch(stored_of(before), {f"/{top}/{key}": after[top].get(key) for top, key in changed})


def stored_of(workload: Json) -> Json:
    stored: Json = workload.get("viewOf", {}).get("stored", workload)
    return stored


def referenced_by(workload: Json) -> Json | None:
    """The other object that holds its pod template."""
    referenced: Json | None = workload.get("viewOf", {}).get("referenced")
    return referenced


@dataclass(frozen=True)
class TargetKind(ApiKind):
    """But for `view` and `refers_to`, each function takes the workload's view."""

    # What kubectl accepts besides the name and the plural.
    short_names: tuple[str, ...]
    revisions: RevisionKind
    # Its pods are called NAME-HASH-SUFFIX, NAME-SUFFIX, NAME-0 or NAME-TIME-SUFFIX.
    pod_names: Literal["Hashed", "Suffixed", "Numbered", "Timed"]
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
    # Its CRD, or the rights to it, may be missing.
    is_optional: bool = False
    # Its pods run to completion, so it is judged by how its runs end.
    runs_jobs: bool = False
    # False if it can never be changed, so that Checkpoints would be of no use.
    has_history: bool = True
    # Gives it in the shape of a Deployment, with the pod template that is meant to run at spec.template. It takes the
    # stored workload, the object that it refers to, and its revisions. A view that differs keeps those in `viewOf`.
    view: Callable[[Json, Json | None, Sequence[Json]], Json] = _as_stored
    # The name of the Deployment that holds the stored workload's pod template.
    refers_to: Callable[[Json], str | None] = lambda _: None
    template_path: tuple[str, ...] = ("spec", "template")
    # The writes that turn one view into another at a given time.
    patches: Callable[[Json, Json, datetime], list[Patch]] = lambda before, after, _: [own_patch(before, after)]
    # What an approver should know of how a change from one view to another reaches the pods.
    how_it_rolls: Callable[[Json, Json], str | None] = lambda *_: None
    is_observed: Callable[[Json], bool] = _is_observed
    # The revision that is meant to run, if that is not the newest.
    running_revision: Callable[[Json], str | None] = lambda _: None
    # What its controller waits for, although the pods that it has made are ready.
    awaits: Callable[[Json], str | None] = lambda _: None

    @property
    def spellings(self) -> tuple[str, ...]:
        """Its names in the singular, in lower case."""
        return (*self.short_names, self.name.lower())

    @property
    def pod_owner(self) -> ApiKind:
        return self.revisions if self.revisions.owns_pods else self
