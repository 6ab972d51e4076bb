"""A workload and what belongs to it, as read at one moment."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, TypeVar

from twiceshy.api.base import Json
from twiceshy.api.remediation import Remediation
from twiceshy.api.resource import CONFIG_MAP, PinnedTarget, Ref
from twiceshy.masking import secrets_in
from twiceshy.state.autoscalers import HPA, scales
from twiceshy.state.contents import Contents, contents_of
from twiceshy.state.history import History
from twiceshy.state.kinds.object_registry import belonging, named_in
from twiceshy.state.kinds.strategy import STRATEGY, strategy_of
from twiceshy.state.revisions import Revision
from twiceshy.state.targets.target_registry import TARGETS, kind_of
from twiceshy.state.templates import literal_env, template_of

# The kinds of object that may consume a ConfigMap.
CONSUMERS = (*(each.name for each in TARGETS.values() if each.has_history), "ReplicaSet", "Pod")
_Value = TypeVar("_Value")


def once(work: Callable[["Live"], _Value]) -> Callable[["Live"], _Value]:
    """Not a cached_property, whose one lock would make the event loop wait for another workload's thread."""

    @functools.wraps(work)
    def remembered(live: "Live") -> _Value:
        if work not in live.memo:
            live.memo[work] = work(live)
        value: _Value = live.memo[work]
        return value

    return remembered


@dataclass(frozen=True)
class Live:
    workload: Json
    # Newest first.
    revisions: list[Revision] = field(default_factory=list)
    # Those that are not being deleted.
    pods: list[Json] = field(default_factory=list)
    # The objects that belong to it, and those that exist of the ones that a revision, a Checkpoint or a plan names.
    objects: dict[Ref, Json] = field(default_factory=dict)
    # For a CronJob, its latest Jobs, newest first. For a Job, itself. `pods` then include those that have ended.
    runs: list[Json] = field(default_factory=list)
    # The FailedCreate Events of a StatefulSet or DaemonSet that lacks pods. It reports a refusal nowhere else.
    refusals: list[Json] = field(default_factory=list)
    # Its pods of the last hour, if the form of their names would also match another workload's.
    named_pods: list[str] | None = None

    # Up to and with this very state. None if it was not asked for, or there is no Checkpoint yet.
    history: History | None = None
    # Of its namespace's digests. Empty for a reader who may not know it.
    salt: str = ""
    # The fields that are known to be stamps by how they behave.
    stamps: frozenset[str] = frozenset()
    # The kinds of object around it that are part of its state, because the operator can watch them.
    covered: frozenset[str] = frozenset()
    # What `once` has worked out.
    memo: dict[object, Any] = field(default_factory=dict, init=False, compare=False)

    @property
    @once
    def config_maps(self) -> dict[str, Json]:
        return {ref.name: obj for ref, obj in self.objects.items() if ref.kind == CONFIG_MAP}

    @property
    def autoscalers(self) -> list[Json]:
        """More than one is a mistake."""
        return [obj for ref, obj in self.objects.items() if ref.kind == HPA and scales(obj, self.workload)]

    @property
    @once
    def parts(self) -> dict[Ref, Json]:
        """The objects that are part of its state. One that another controller writes is that controller's affair."""
        named = [self.objects[ref] for ref in named_in(self.template) & self.objects.keys()]
        around = [each for each in belonging(self.objects.values(), self.workload) if not _has_a_controller(each)]
        covered = (each for each in (*around, strategy_of(self.workload)) if each["kind"] in self.covered)
        return {Ref.of(each): each for each in sorted((*named, *covered), key=Ref.of)}

    @property
    @once
    def contents(self) -> dict[str, Contents]:
        return {name: contents_of(obj) for name, obj in self.config_maps.items()}

    @property
    @once
    def target(self) -> PinnedTarget:
        meta = self.workload["metadata"]
        return PinnedTarget(kind=self.workload["kind"], name=meta["name"], uid=meta["uid"])

    @property
    def namespace(self) -> str:
        return str(self.workload["metadata"]["namespace"])

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.workload["metadata"].get("labels", {}))

    @property
    def template(self) -> Json:
        return template_of(self.workload)

    @property
    def wanted_pods(self) -> int:
        return kind_of(self.workload).wanted_pods(self.workload)

    @property
    def available_pods(self) -> int:
        """As the workload's own status counts them."""
        return kind_of(self.workload).available_pods(self.workload)

    @property
    def current_pods(self) -> list[Json]:
        """Those of the newest revision."""
        return [pod for pod in self.pods if self.revisions and self.revisions[0].runs_in(pod)]

    @property
    def is_rolling(self) -> bool:
        return not self.runs and len(self.current_pods) < len(self.pods)

    def object(self, kind: str, name: str) -> Json | None:
        if kind == STRATEGY:
            return strategy_of(self.workload)
        return self.workload if self._is_itself(Ref(kind, name)) else self.objects.get(Ref(kind, name))

    def having(self, *objects: Json) -> "Live":
        """With these objects, in place of any that it has under their names."""
        found = {Ref.of(each): each for each in objects}
        workload = next((found.pop(ref) for ref in list(found) if self._is_itself(ref)), self.workload)
        return replace(self, workload=workload, objects=self.objects | found)

    def without(self, ref: Ref) -> "Live":
        return replace(self, objects={key: obj for key, obj in self.objects.items() if key != ref})

    def _is_itself(self, ref: Ref) -> bool:
        return bool(self.workload) and Ref.of(self.workload) == ref

    def with_history(self, history: History) -> "Live":
        live = replace(self, history=history)
        live.memo.update(self.memo)
        return live.with_stamps(self.stamps | history.stamps)

    def with_stamps(self, stamps: Iterable[str]) -> "Live":
        return self if (known := frozenset(stamps)) == self.stamps else replace(self, stamps=known)

    def secrets(self) -> list[str]:
        templates = [self.template, *(revision.template for revision in self.revisions)]
        settings = [variable for template in templates for variable in literal_env(template)]
        found = {
            *secrets_in(dict.fromkeys(settings)),
            *(one for each in self.contents.values() for one in each.secrets),
        }
        return sorted(found, key=len, reverse=True)


def _has_a_controller(obj: Json) -> bool:
    return any(each.get("controller") for each in obj["metadata"].get("ownerReferences", []))


@dataclass(frozen=True)
class Neighbour:
    kind: str
    name: str
    uid: str
    labels: dict[str, str]
    config_maps: frozenset[str]
    # Each key that it names, with its ConfigMap. None for the key means that it takes them all.
    keys: frozenset[tuple[str, str | None]] = frozenset()
    # When it was made, or its pod template last written.
    changed_at: datetime | None = None
    # When a container of its pods last started.
    started_at: datetime | None = None
    # The object itself, if it is of a kind that twiceshy acts on and it consumes a ConfigMap.
    workload: Json | None = None
    # True if its own policies let twiceshy restore it, and write to it directly.
    may_be_restored: bool = False

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@dataclass(frozen=True)
class Surroundings:
    """The rest of the namespace, as far as a plan depends on it."""

    # The workloads, CronJobs and pods that might share a ConfigMap.
    neighbours: list[Neighbour] = field(default_factory=list)
    quotas: list[Json] = field(default_factory=list)
    # None if the operator may not list them.
    limit_ranges: list[Json] | None = field(default_factory=list)
    # The namespace's Warning Events, which may be all that is left of a release that never became ready.
    warnings: list[Json] = field(default_factory=list)
    # KEDA's. A paused one has no HPA, and still sets replicas.
    scaled_objects: list[Json] = field(default_factory=list)
    vertical_autoscalers: list[Json] = field(default_factory=list)
    # The outlines of the workloads and the Services, for whom else an object around this workload belongs to.
    workloads: Sequence[Json] = ()
    services: Mapping[str, Json] = field(default_factory=dict)
    # The kinds around a workload that the operator may not write.
    unwritable: frozenset[str] = frozenset()
    # Those whose changes were written, for a cap that is relative.
    remediations: list[Remediation] = field(default_factory=list)
    # For the same, what the workload's lock says of the steps that were taken.
    steps: dict[str, list[str]] = field(default_factory=dict)
    # The signs that the release which runs has migrated data.
    migration: list[str] = field(default_factory=list)


def kinds_to_list(own: tuple[str, ...], *, shared: bool) -> frozenset[str]:
    """What a plan's surroundings are made from. `shared` means that it changes a ConfigMap."""
    return frozenset(("ResourceQuota", "LimitRange", *own, *(CONSUMERS if shared else ())))
