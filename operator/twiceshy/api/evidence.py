"""What is true now, and what it suggests."""

from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import Field, model_validator

from twiceshy.api.base import FEW, Duration, Few, Identifier, Many, Model, Text, Time, Word, format_duration
from twiceshy.api.git import Commit
from twiceshy.api.resource import CONFIG_MAP, ObjectRef, Place, Ref
from twiceshy.api.signals import Reading, onset_of

MAX_SETTINGS = 256
_CLOSE = timedelta(minutes=5)

MeasureName = Literal["Load", "CPU", "Throttling", "Memory"]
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
    "RateLimited",
    "Credentials",
    "Certificate",
    "DiskFull",
    "Throttled",
    "PodsRefused",
    "ImagePull",
    "Unschedulable",
    "ProbeFailing",
    "NoEndpoints",
    "WrongPort",
    "WrongAddress",
    "Blocked",
    "ObjectChange",
    "Unknown",
]
CHANGES: tuple[CauseKind, ...] = ("BadRelease", "ConfigChange", "ObjectChange")
# The path of a call is broken. No restart or further pod mends that.
BREAKS: tuple[CauseKind, ...] = ("NoEndpoints", "WrongPort", "WrongAddress", "Blocked")
# These lie outside the workload.
FROM_OUTSIDE: tuple[CauseKind, ...] = ("FailingDependency", "RateLimited", "Credentials", "Certificate", "DiskFull")


class Problem(Model):
    reason: Word
    """As Kubernetes names it, such as OOMKilled or FailedMount."""
    count: int = 1
    """How many pods or events show it."""
    message: Text = ""
    """One example."""
    containers: Few[Word] | None = None
    """For OOMKilled, the containers that were killed."""
    exit_code: int | None = None
    """For Crashed, that of the example."""
    node: Identifier | None = None
    """The node that is not ready, if that is the problem."""

    def __str__(self) -> str:
        return f"{self.reason} (x{self.count}): {self.message}".removesuffix(": ")


class LogPattern(Model):
    pattern: Word
    """An error line, with secrets masked and its variable parts replaced."""
    count: int
    """How many lines had this pattern."""
    per_minute: float | None = None
    """How often one container logged it."""
    weight: Literal["Warning", "Answer"] | None = None
    """Absent for an error. Answer is a line of an access log, which shows a failure but not its cause."""

    def __str__(self) -> str:
        return f'log (x{self.count}): "{self.pattern}"'


class Difference(Model):
    field: Text
    """Its path in the pod template, with dots. In another object, the key, or key/field for a field in its value."""
    from_: Text = Field(alias="from")
    """The old value, masked, or `unset`."""
    to: Text
    """The new value."""
    partial: bool | None = None
    """True if the values differ in more than these excerpts show."""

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
    commit: Commit | None = None
    """The commit that brought it."""
    details: Few[Text] = Field(default_factory=list)
    """A masked diff. For a ConfigMap with no Checkpoint from before, only the keys that this manager owns."""
    kind: Identifier | None = None
    """For an object that is no ConfigMap, its kind."""
    name: Identifier | None = None
    """For a ConfigMap or another object, its name."""
    differences: Few[Difference] | None = None
    """The same diff field by field."""
    more: int | None = None
    """How many further differences there are, for which these lists have no room."""
    is_added: bool | None = None
    """True for an object around the workload that was not there before."""
    is_deleted: bool | None = None
    """True for an object that is no longer there."""
    state: int | None = None
    """The number of the Checkpoint that it led to."""
    failing_pods: Literal["OnlyNew", "OldToo"] | None = None
    """For a release, whether only the pods that came after it fail, or older ones too."""
    change_cause: Text | None = None
    """For a release, its annotation kubernetes.io/change-cause."""
    no_rollback: Text | None = None
    """Its annotation twiceshy.io/no-rollback."""
    after_onset: bool | None = None
    """True if it was made when the fault was already there, so that it cannot be the cause."""
    rollback: bool | None = None
    """True for a return to an earlier state that may have been a reply to this fault. It is then no suspect."""
    remedy: bool | None = None
    """True if it was twiceshy's fix for this same fault, or only gave more of what is short. It is then no suspect."""
    taken_back: bool | None = None
    """True if all that it changed is as it was before."""
    unread: bool | None = None
    """True if no pod has started since, and only new pods would get it."""
    ran_well: Duration | None = None
    """How long it had been fully rolled out when the trouble began, if that is known."""
    passed_trial: bool | None = None
    """True if its state had become Good, which makes it a weak suspect."""

    @model_validator(mode="before")
    @classmethod
    def _count_what_has_no_room(cls, given: Any) -> Any:
        more = len(given.get("differences") or ()) - FEW if isinstance(given, dict) else 0
        return given | {"more": more} if more > 0 else given

    def __str__(self) -> str:
        when = f" at {self.at:%H:%M:%S} UTC" if self.at else ""
        who = f" in {self.commit}" if self.commit else f" by {self.by}" if self.by else ""
        who += f' ("{self.change_cause}")' if self.change_cause else ""
        who += f' (no rollback: "{self.no_rollback}")' if self.no_rollback else ""
        remarks = {
            "taken back since": self.taken_back,
            "a remedy for this fault, and not its cause": self.remedy,
            "no pod has read it yet": self.unread,
            f"it ran well for {format_duration(self.ran_well or timedelta(0))} first": self.is_distant,
        }
        remark = next((f" ({text})" for text, applies in remarks.items() if applies), "")
        details = "; ".join([*self.details, *([f"and {self.more} more"] if self.more else [])])
        if self.aspect == "Config" and self.differences is None:
            details = f"which keys is not recorded; this writer owns {', '.join(self.details)}"
        return f"{self.what}{when}{who}{remark}: {details}".removesuffix(": ")

    @property
    def ref(self) -> Ref | None:
        """None for a change of the workload itself."""
        return Ref(self.kind or CONFIG_MAP, self.name) if self.name else None

    @property
    def cause(self) -> CauseKind:
        return "BadRelease" if self.aspect == "Release" else "ObjectChange" if self.kind else "ConfigChange"

    @property
    def is_distant(self) -> bool:
        """Whether the trouble did not follow it closely."""
        return bool(self.passed_trial or (self.ran_well and self.ran_well > _CLOSE))


class Measure(Model):
    name: MeasureName
    """Requests a second, cores in use, the share of periods with throttled CPU, or that of the memory limit in use."""
    now: float
    """Its latest value."""
    before: float | None = None
    """Its median before the onset."""
    container: Word | None = None
    """For Throttling and Memory."""

    def __str__(self) -> str:
        now, before = (
            f"{each or 0:.3g}" if self.name in ("Load", "CPU") else f"{each or 0:.0%}"
            for each in (self.now, self.before)
        )
        said = {
            "Load": f"it gets {now} requests a second",
            "CPU": f"its pods use {now} cores",
            "Throttling": f"container {self.container} is held back by its CPU limit {now} of the time",
            "Memory": f"container {self.container} uses {now} of its memory limit",
        }
        return said[self.name] + ("" if self.before is None else f" (before: {before})")


class Dependency(Place):
    via: Text
    """Why twiceshy thinks that it is called."""
    in_logs: bool | None = None
    """True if the new error lines name it."""


class Break(Model):
    cause: CauseKind
    """NoEndpoints, WrongPort, WrongAddress or Blocked, or Quota if that keeps a Service from being made."""
    object: ObjectRef
    """The object that fails."""
    message: Text
    """How it fails."""
    id: Identifier
    """The same for the same break at any time."""
    workload: Place | None = None
    """The other workload to which that object belongs."""
    address: Word | None = None
    """What is called, as host or host:port."""
    certain: bool | None = None
    """True if no call can get through. Absent if the objects only suggest that, since pods need not declare ports."""
    in_logs: bool | None = None
    """True if the new error lines name what is called."""

    def __str__(self) -> str:
        return self.message


class NearbyChange(Model):
    kind: Identifier
    """The object's kind."""
    namespace: Identifier | None = None
    """Its namespace, if it has one."""
    name: Identifier
    """Its name."""
    verb: Literal["created", "changed", "deleted"]
    """What happened to it."""
    at: Time
    """When."""
    by: Word | None = None
    """The field manager. It is left out for another namespace's object."""
    link: Word | None = None
    """What it has to do with the workload, if that is known."""
    of_callee: bool | None = None
    """True if it is part of the state of a workload that this one calls."""
    ran_well: Duration | None = None
    """How long before the onset it happened, if that is known."""

    def __str__(self) -> str:
        who, link = f" by {self.by}" if self.by else "", f" ({self.link})" if self.link else ""
        return f"{self.kind} {self.name} was {self.verb} at {self.at:%H:%M:%S} UTC{who}{link}"


class Evidence(Model):
    at: Time
    """When it was gathered."""
    signals: Many[Reading] = Field(default_factory=list)
    """Each signal now, and before its breach."""
    replicas: int = 0
    """How many pods are wanted."""
    pods: Few[Problem] = Field(default_factory=list)
    """Why pods are not running well."""
    events: Few[Problem] = Field(default_factory=list)
    """Recent Warning events of the workload and its pods."""
    logs: Few[LogPattern] = Field(default_factory=list)
    """Error lines of current and previous containers that are new or far more frequent than usual."""
    usual_logs: Many[LogPattern] | None = None
    """Those that it also logs while healthy, and how often it then does. They are no evidence."""
    measures: Few[Measure] | None = None
    """Load, CPU throttling and memory use, where Prometheus has them."""
    dependencies: Few[Dependency] | None = None
    """The workloads that it calls."""
    changes: Few[RecentChange] = Field(default_factory=list)
    """What others changed in the last hour."""
    breaks: Few[Break] | None = None
    """What is broken on the path of a call that it makes or gets, and was not while it ran well."""
    nearby: Few[NearbyChange] | None = None
    """What changed in the last hour among the objects that twiceshy only watches."""
    migration: Few[Text] | None = None
    """The signs that the release which runs has migrated data."""
    stamps: Few[Identifier] | None = None
    """The fields that tools keep changing, such as a timestamp. They count as no change."""
    gaps: Few[Text] = Field(default_factory=list)
    """What could not be gathered, and why."""
    logs_unread: bool = False
    """True if no log could be read."""

    @property
    def onset(self) -> datetime | None:
        return onset_of(self.signals)


class Cause(Model):
    cause: CauseKind
    """The kind of cause."""
    summary: Text
    """The cause in a sentence."""
    evidence: Few[Text] = Field(default_factory=list)
    """The facts that speak for it or against it. Its score is the sum of their weights."""
    object: ObjectRef | None = None
    """The object that is blamed."""
    score: float = 0
    """How much speaks for it. One strong fact is worth about 1."""
    corroborated: bool | None = None
    """True if more speaks for it than timing, or than the wording of a log line."""
    tied: bool | None = None
    """True if another cause is about as likely."""
    state: int | None = None
    """For a change, the number of the Checkpoint that it led to."""
    fields: Few[Text] | None = None
    """For a change, the fields that it changed, if they are known."""
    outside: bool = False
    """True if no change to the workload can help."""
    weak: bool | None = None
    """True if little speaks for it, as for a change that ran well first."""

    @property
    def further(self) -> list[str]:
        """The facts that the summary does not state itself."""
        return [each for each in self.evidence if each != self.summary]

    @property
    def told(self) -> str:
        """With its strongest fact, unless that is all that the summary says."""
        return ": ".join(dict.fromkeys((self.summary, *self.evidence[:1])))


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
    config_maps: dict[str, Identifier] = Field(default_factory=dict, max_length=256)
    """A digest of each consumed ConfigMap."""
    objects: dict[str, Identifier] | None = Field(default=None, max_length=256)
    """A digest of each other object in its state, by kind/name."""
    stamps: Few[Identifier] | None = None
    """The keys that these digests leave out, because tools keep changing them."""
    kinds: Few[Identifier] | None = None
    """The kinds of object around the workload that could be read."""

    @property
    def parts(self) -> dict[Ref, str]:
        others = {Ref(*name.split("/")): text for name, text in (self.objects or {}).items()}
        return {Ref(CONFIG_MAP, name): text for name, text in self.config_maps.items()} | others

    def is_set_like(self, other: "Snapshot") -> bool:
        """Apart from what an autoscaler changes all day, and from the kinds that one of the two could not read."""
        common = {*(self.kinds or ())} & {*(other.kinds or ())}

        def compared(it: Snapshot) -> Snapshot:
            objects = {name: text for name, text in (it.objects or {}).items() if name.partition("/")[0] in common}
            replicas = None if it.bounds else it.replicas
            return it.model_copy(update={"replicas": replicas, "objects": objects, "kinds": None})

        return compared(self) == compared(other)
