"""Remediation: one plan, and how it ended."""

from typing import Annotated, Literal, get_args

from pydantic import Field, model_validator

from twiceshy.api.actions import ActionType
from twiceshy.api.attribution import Attribution, Intervention
from twiceshy.api.base import (
    FEW,
    Few,
    Identifier,
    Json,
    Many,
    Model,
    Name,
    ObjectName,
    ShortName,
    Text,
    Time,
    Word,
    rules,
)
from twiceshy.api.delivery import Delivery, Hold, Manager
from twiceshy.api.evidence import Difference, LogPattern, Snapshot
from twiceshy.api.git import PullRequest
from twiceshy.api.memory import Fix, Situation
from twiceshy.api.policy import Verification
from twiceshy.api.resource import Metadata, PinnedTarget, Ref, Status, WorkloadKind
from twiceshy.api.signals import Progress, Reading, Signal

Outcome = Literal["Verified", "Failed", "Relapsed", "Rejected", "Inconclusive", "Overwritten", "Withdrawn", "Blocked"]
Phase = Literal["Proposed", "Executing", "Verifying", "Reverting", Outcome]
Confidence = Literal["High", "Medium", "Guess"]
IN_FLIGHT = ("Executing", "Verifying", "Reverting")
OPEN = (None, "Proposed", *IN_FLIGHT)

# Kept from the intent until the change has settled.
FINALIZER = "twiceshy.io/settle"
# A condition, which is false if a person approved the plan but it was withdrawn without running.
APPROVAL_USED = "ApprovalUsed"
MAX_CONSUMERS = 32
WHOLE_CONFIG_MAP = ["data"]
WHOLE_OBJECT = ["spec"]
MAX_VALUE_LENGTH = 1024
MAX_CHANGES = 64
MAX_CONTENT_LENGTH = 256 * 1024
_Sealed = Annotated[str, Field(max_length=MAX_CONTENT_LENGTH)]
_Value = Annotated[str, Field(max_length=MAX_VALUE_LENGTH)]


class Content(Model):
    from_: _Sealed | None = Field(default=None, alias="from")
    """The text now. Absent if there is none."""
    to: _Sealed | None = None
    """The text to write. A secret in it stands as a digest, and is taken from the live objects."""


class Change(Model):
    kind: Annotated[str, Field(max_length=63)]
    """The object's kind."""
    name: ObjectName
    """The object's name."""
    path: list[Identifier] = Field(min_length=1, max_length=12)
    """The field. List items go by name. A third step under a ConfigMap's data is a field of that file."""
    from_: _Value | None = Field(default=None, alias="from")
    """The value now; absent if the field is not set. For a whole template, or with `content`, its hash."""
    to: _Value | None = None
    """The value to write."""
    revision: int | None = None
    """For an undo, the revision that is restored."""
    diff: Few[Text] | None = None
    """For a whole template, file or ConfigMap, what changes in it, masked."""
    differences: Many[Difference] | None = None
    """The same, field by field."""
    more: int | None = None
    """How many further differences there are, for which that list has no room."""
    brings: Many[Difference] | None = None
    """For a template that names other ConfigMaps, as with a generator, how their values differ from today's."""
    content: Content | None = None
    """For a Restore, the whole template, value or object."""

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.name)

    @property
    def creates(self) -> bool:
        """Whether it makes a ConfigMap again, or is the reverse of that."""
        return self.path == WHOLE_CONFIG_MAP

    @property
    def is_whole(self) -> bool:
        """Whether it creates or deletes an object around the workload. The side without a value has no object."""
        return self.path == WHOLE_OBJECT

    @property
    def subject(self) -> str:
        return f"{self.kind} {self.name}" if self.is_whole else f"{self.path[-1]} of {self.kind} {self.name}"

    def describe(self, differences: list[Difference]) -> "Change":
        self.differences, self.diff = differences, [str(each) for each in differences]
        self.more = len(differences) - len(self.differences) or None
        return self

    def reversed(self) -> "Change":
        differences, brings = (
            [each.model_copy(update={"from_": each.to, "to": each.from_}) for each in listed or ()]
            for listed in (self.differences, self.brings)
        )
        swapped = {"differences": differences, "diff": [str(it) for it in differences[:FEW]]} if differences else {}
        content = self.content and Content(from_=self.content.to, to=self.content.from_)
        sides = {"from_": self.to, "to": self.from_, "content": content, "brings": brings or None}
        return self.model_copy(update=sides | swapped)

    def __str__(self) -> str:
        if self.creates or (self.is_whole and self.to):
            return f"{self.kind} {self.name} is made again, as it was before"
        if self.is_whole:
            return f"{self.kind} {self.name} is deleted"
        if self.diff:
            back = "" if self.revision is None else f" back to revision {self.revision}"
            more = (self.more or 0) + len((self.differences or [])[len(self.diff) :])
            parts = [*map(str, self.brings or ()), *self.diff, *([f"and {more} more"] if more else [])]
            return f"{self.kind} {self.name}{back} ({'; '.join(parts)})"
        field = ".".join(self.path[-2:]) if "resources" in self.path else self.path[-1]
        return f"{self.kind} {self.name} {field} from {self.from_ or 'unset'} to {self.to or 'unset'}"


class Alternative(Model):
    action: Word
    """The action's name."""
    rank: int | None = None
    """Its place in the ranking, where the proposal is 1. Absent if it is ruled out."""
    reason: Text
    """Why it has that place, or why it is ruled out."""


class Consumer(Model):
    kind: Identifier
    """Its kind. Only a workload whose pods keep running is watched."""
    name: Identifier
    """Its name."""

    @property
    def is_workload(self) -> bool:
        return self.kind in get_args(WorkloadKind) and self.kind not in ("CronJob", "Job")

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class WatchedConsumer(Consumer):
    template: Identifier
    """A digest of its pod template. Once that changes, its troubles are its own."""
    healthy: Many[Word]
    """Its signals that were healthy before the change."""
    alerts: Many[Word] | None = None
    """Its alerts that were active then. Absent if they could not be read."""
    harmed: int = 0
    """Readings in a row in which one of those was not."""


class Proof(Model):
    signals: list[Signal] = Field(default_factory=list, max_length=63)
    """The signals that must be healthy, besides the built-in `ready`."""
    settings: Verification | None = None
    """The policy's timings when this was proposed."""
    added_signals: Few[Word] | None = None
    """Those of the signals that only the Incident names. Alone, they cannot fail a fix that healed the policy's."""

    @model_validator(mode="after")
    def _confine_added_signals(self) -> "Proof":
        """Earlier releases stored them without that mark."""
        for each in self.signals:
            if each.confined is None and each.name in (self.added_signals or ()):
                each.confined = True
        return self


class RemediationSpec(Model):
    model_config = rules(("self == oldSelf", "spec is immutable: an approval is for exactly this plan"))
    incident: ObjectName
    """The Incident that this answers."""
    action: ShortName
    """The policy's name for the action."""
    type: ActionType
    """What it does."""
    reverts: ObjectName | None = None
    """The earlier Remediation whose change this takes back, as a person asked. Its action's type is `type`."""
    target: PinnedTarget
    """The workload."""
    changes: list[Change] = Field(default_factory=list, max_length=MAX_CHANGES)
    """Exactly what will be written."""
    marker: Change | None = None
    """An annotation written with the changes, which replaces the pods or marks the revision as twiceshy's."""
    restarts: list[Change] | None = Field(default=None, max_length=MAX_CONSUMERS)
    """For a Restore of a shared ConfigMap, the markers that restart the other workloads which have read the value."""
    not_restarted: Many[Consumer] | None = None
    """The workloads that have read it too, but that twiceshy may not restart."""
    delivery: Delivery = "Direct"
    """Direct: twiceshy writes the changes once approved. Git: it waits for them to arrive."""
    managed_by: Few[Manager] = Field(default_factory=list)
    """Which of the changed objects a GitOps tool, Helm or a controller manages, and what it does to a live change."""
    holds: list[Hold] = Field(default_factory=list, max_length=MAX_CHANGES)
    """The pauses of a GitOps tool that are set before the changes. A revert lifts them; else you do."""
    shared_with: Many[Consumer] | None = None
    """The others that consume a ConfigMap which changes. Harm to one of these workloads fails the fix."""
    warnings: Few[Text] | None = None
    """What an approver must know before anything else. `why` begins with these, and such a plan is never automatic."""
    left_in_place: Few[Text] | None = None
    """For a Restore, what differs from the earlier state and stays all the same, and why."""
    suggested_by: Name | None = None
    """Who suggested it, as the API server recorded. `why` has their words."""
    confidence: Confidence | None = None
    """High, Medium or Guess. It is a guess if no evidence, whenBreached, write-up or lesson speaks for it."""
    why: Many[Text] = Field(default_factory=list)
    """The evidence and the memories behind it."""
    what_is_wrong: Text | None = None
    """In one sentence."""
    strongest_reason: Text | None = None
    """The one that says most for this action."""
    without_memory: Word | None = None
    """What the same evidence gives with no memory."""
    alternatives: Many[Alternative] = Field(default_factory=list)
    """Every other action: its rank, or why it is ruled out."""
    expected_outcome: Text = ""
    """What should happen."""
    verification: Proof = Proof()
    """How the fix will be proven."""
    rollback: Text = ""
    """What happens if it fails."""
    expires_at: Time | None = None
    """It never runs after this."""

    @property
    def config_maps(self) -> list[str]:
        """Those that it changes."""
        return [each.name for each in self.changes if each.kind == "ConfigMap"]

    @property
    def written(self) -> set[Ref]:
        """The objects that it writes besides its target."""
        return {each.ref for each in self.writes} - {Ref(self.target.kind, self.target.name)}

    @property
    def writes(self) -> list[Change]:
        return [*self.changes, *filter(None, [self.marker]), *(self.restarts or ())]


class Origin(Model):
    incident_uid: Identifier
    """The Incident's UID."""
    attempt: int
    """The proposal's number in that Incident."""
    fix: Fix
    """The action as memory knows it."""
    situation: Situation
    """The evidence that it answers."""
    release: Identifier
    """The release that was running."""
    revision: Identifier | None = None
    """The ReplicaSet or ControllerRevision that was the newest."""
    found: Snapshot | None = None
    """The workload then."""
    requested: bool | None = None
    """True if a person asked for this action."""
    state: int | None = None
    """For a Restore, the number of the Checkpoint that they named."""
    suspects: Few[int] | None = None
    """The numbers of the Checkpoints whose changes a Restore was to take back, if it could leave the others."""
    kept: Few[int] | None = None
    """The numbers of the Checkpoints whose changes were marked to be kept."""
    swayed_by: Few[Word] = Field(default_factory=list)
    """The ids of the records and write-ups because of which this is not what `withoutMemory` names."""
    consumers: list[WatchedConsumer] | None = Field(default=None, max_length=MAX_CONSUMERS)
    """Through Git: the other workloads that consume the ConfigMap, as they were then."""
    rests_on: Many[Word] | None = None
    """The ids of the records and write-ups that had a vote. If one is forgotten, it is planned again."""
    repository: Identifier | None = None
    """The repository that the policy named, if a pull request is to be opened."""


class Decision(Model):
    at: Time
    """When it was made."""
    automatic: bool = False
    """True if the policy approved it."""
    by: Name | None = None
    """Who decided. Absent unless the API server vouched for the name."""
    instead: Fix | None = None
    """The action named with a rejection."""
    stop: bool | None = None
    """True if the rejection also said to propose nothing else."""


class Intent(Model):
    at: Time
    """When the change began. With `delivery: Git`, the earliest that it can have."""
    arrived_at: Time | None = None
    """With `delivery: Git`, when its values were written."""
    changes: list[Change] = Field(max_length=MAX_CHANGES + 1 + MAX_CONSUMERS)
    """What is written, with the values to restore."""
    baseline: Many[Reading]
    """The signals just before."""
    expected: Snapshot
    """The workload as the change leaves it. Anything else means that someone else changed it."""
    verification: Verification
    """The timings in force."""
    pods: int | None = None
    """How many pods there were just before."""
    keep_on_failure: bool = False
    """True if the policy says onFailure: Keep, or if a container still runs out of the memory that it was given."""
    confounded: bool = False
    """True if it has too small a share of the credit for a recovery to teach anything."""
    rivals: Few[Intervention] | None = None
    """What others did to the workload that could also end the fault."""
    consumers: list[WatchedConsumer] | None = Field(default=None, max_length=MAX_CONSUMERS)
    """The other workloads that consume a ConfigMap which changes, as they were just before."""


class Verdict(Model):
    outcome: Outcome
    """The phase that it ends in."""
    reason: Word
    """Why, as one word for programs."""
    message: Text
    """Why, in words."""
    worse: bool = False
    """True if the workload is worse off than before the change."""


class RemediationStatus(Status):
    replaced_whole = ("origin",)

    phase: Phase | None = None
    """Proposed, Executing, Verifying, Reverting, then the outcome."""
    reason: Word | None = None
    """Why it is in this phase, as one word for programs."""
    message: Text | None = None
    """Why it is in this phase, and what to do."""
    gist: Text | None = None
    """The message without its commands, if it has any."""
    origin: Origin | None = None
    """Where the proposal came from."""
    decision: Decision | None = None
    """The approval or rejection."""
    intent: Intent | None = None
    """Recorded before the first write."""
    progress: Progress | None = None
    """The verification, or the revert, so far."""
    attribution: Attribution | None = None
    """Once it is verified: when the recovery began, and its share of the credit."""
    verdict: Verdict | None = None
    """The outcome that follows the revert."""
    new_errors: Few[LogPattern] | None = None
    """If it made things worse, the error lines that came with it."""
    reverted: bool | None = None
    """Whether the change was taken back. False means that the revert failed."""
    stale_revision: Identifier | None = None
    """Through Git: the newest revision whose pods began before the awaited ConfigMap values were there."""
    reverted_at: Time | None = None
    """When twiceshy saw its revert arrive through Git."""
    awaits_revert: bool | None = None
    """True if it came through Git and failed, until twiceshy has seen it taken back."""
    pull_request: PullRequest | None = None
    """The pull request that proposes it, or that makes a direct fix last."""
    revert_pull_request: PullRequest | None = None
    """The one that takes it back, after it came through Git and failed."""
    ended_at: Time | None = None
    """When it reached its outcome."""

    @property
    def in_short(self) -> str | None:
        """For a place that has its own buttons or commands."""
        return self.gist or self.message

    @property
    def pull_requests(self) -> list[PullRequest]:
        return [each for each in (self.pull_request, self.revert_pull_request) if each]


class Remediation(Model):
    """One plan, written by the operator. Approve it with the annotation twiceshy.io/approved=true."""

    metadata: Metadata
    spec: RemediationSpec
    """The plan. It cannot be changed."""
    status: RemediationStatus = RemediationStatus()
    """How far it got."""


def progress_mark(remediation: Json) -> str:
    """Changes whenever its pull requests may need something."""
    status = remediation.get("status", {})
    flags = [name for name in ("reverted", "awaitsRevert") if status.get(name)]
    flags += ["deleted"] if remediation["metadata"].get("deletionTimestamp") else []
    return " ".join([str(status.get("phase")), *([] if status.get("phase") in OPEN else [status["reason"]]), *flags])
