"""All that a machine can ask of the world.

A state is a generator. It yields `Observe` to say what it needs to see, changes the status in memory, and yields an
effect for each write. The controller stores the Remediations before it performs an effect, and the Incident at the end.
"""

from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Flag, auto
from typing import Any, Generic, TypeVar

from twiceshy.api.base import Json
from twiceshy.api.delivery import Hold
from twiceshy.api.evidence import Cause, Evidence, NearbyChange, Snapshot
from twiceshy.api.incident import AlertRule, Expectation, Incident
from twiceshy.api.memory import Situation
from twiceshy.api.pause import Pauses
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.remediation import Change, Consumer, Proof, Remediation, RemediationSpec
from twiceshy.api.resource import PinnedTarget, Place, Ref, Target
from twiceshy.api.signals import Health, Reading, Signal
from twiceshy.api.suggestion import Suggestion, SuggestionStatus
from twiceshy.choose.options import Candidate, Option
from twiceshy.choose.proposal import Recalled
from twiceshy.choose.rules import Rules, merge
from twiceshy.diagnose.following import Inspected
from twiceshy.gitops.routes import Applications
from twiceshy.machine.noise import Gaps
from twiceshy.state.history import History
from twiceshy.state.live import Live, Surroundings

_NO_RULES = merge([], {}, [])
_Result = TypeVar("_Result")
Routine = Generator["Request[Any]", Any, _Result]


class DeniedError(Exception):
    """The API server refused a request, and would refuse it again."""


@dataclass
class Step:
    """One reconcile of an Incident and the Remediations that it names."""

    # None if it is gone. A Remediation that had started is then seen through without it.
    owner: Incident | None
    # The controller moves it on after each request.
    now: datetime
    # True if a policy or another Incident has changed, which is worth an early reconcile.
    is_nudged: bool = False
    # When to read again while a proposal waits. Keeping that in the status would cost a write each time.
    quiet_until: datetime | None = None
    # When write-ups were last looked for, and whether that was in this step.
    related_at: datetime | None = None
    has_recalled: bool = False
    memory_problem: str | None = None
    # True if a Suggestion waits for this Incident's answer.
    has_suggestions: bool = False
    current: Remediation | None = None
    # The Remediation that takes a mitigation back, as a person asked.
    reversal: Remediation | None = None

    @property
    def incident(self) -> Incident:
        assert self.owner
        return self.owner


class Request(Generic[_Result]):
    def __iter__(self) -> Routine[_Result]:
        result: _Result = yield self
        return result


class Need(Flag):
    NOTHING = 0
    WORKLOAD = auto()
    # From the watch's copy of the policies, unless FRESH is needed too.
    RULES = auto()
    FRESH = auto()
    # The Incident is as it was read, and the objects are no older than a moment however slow Prometheus was.
    TO_WRITE = auto()
    # The workload's Checkpoints, as `live.history`.
    HISTORY = auto()
    READINGS = auto()
    EVIDENCE = auto()
    # Each signal's value before its breach.
    PAST = auto()
    # Each signal's series around a change that was made at `since`.
    SERIES = auto()
    OPTIONS = auto()
    # A head start for the OPTIONS that will follow.
    FOR_OPTIONS = auto()
    # With RULES: the rules of alerts that have come since. At any other time, new signals would make a plan stale.
    ALERT_RULES = auto()
    # A head start for the `Recall` that will follow.
    MEMORY = auto()
    SURROUNDINGS = auto()
    APPLICATIONS = auto()
    CONSUMERS = auto()
    GUARD = auto()
    PAUSES = auto()
    SLOT = auto()
    INCIDENT_LOCK = auto()
    CHANGE_LOCKS = auto()
    # The namespace's Remediations whose changes were written.
    REMEDIATIONS = auto()


@dataclass(frozen=True)
class Lock:
    """A Lease that gives an object to one Incident, or to one Remediation."""

    of: Json
    name: str
    lease: Json | None
    is_ours: bool
    # Another that has it and still exists. It may have ended since.
    holder: Json | None = None


@dataclass
class Observed:
    """What was not needed keeps its default."""

    has: Need = Need.NOTHING
    # None if the workload does not exist, or is another of the same name.
    live: Live | None = None
    policies: list[RemediationPolicy] = field(default_factory=list)
    rules: Rules = field(default_factory=lambda: _NO_RULES)
    alert_rules: list[AlertRule] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    # None if they could not be read.
    alerts: list[Reading] | None = None
    # The signals whose `settle` someone has set, perhaps to let the pods warm up.
    warming_up: frozenset[str] = frozenset()
    # How long after a rollout every reading holds only data from after it.
    settle: timedelta = timedelta(0)
    evidence: Evidence | None = None
    # A signal that cannot be read is left out.
    series: dict[str, Gaps] = field(default_factory=dict)
    step: timedelta = timedelta(0)
    options: list[Option] = field(default_factory=list)
    surroundings: Surroundings = field(default_factory=Surroundings)
    applications: Applications = field(default_factory=dict)
    # In the order asked for, each with its health by its own policies. None for one that is gone.
    consumers: list[tuple[Live, Health] | None] = field(default_factory=list)
    is_guarded: bool = False
    pauses: Pauses = field(default_factory=Pauses)
    has_slot: bool = True
    max_automatic: int = 0
    # Why no action may run without a person now.
    suspension: str | None = None
    incident_lock: Lock | None = None
    # The workload's comes first.
    change_locks: list[Lock] = field(default_factory=list)
    remediations: list[Remediation] = field(default_factory=list)


@dataclass
class Observe(Request[Observed]):
    """One round of reads, side by side."""

    needs: Need
    target: Target | PinnedTarget | None = None
    # Whose locks, slot and signals are meant. Without one, the Incident's.
    remediation: Remediation | None = None
    proof: Proof | None = None
    # For SURROUNDINGS, the kinds to list.
    kinds: Collection[str] = ()
    consumers: Sequence[Consumer] = ()
    # An earlier round of this step. Only what it lacks is read, and added to it.
    known: Observed | None = None
    # For OPTIONS, the numbers of the Checkpoints whose changes a Restore is to take back.
    suspects: Sequence[int] = ()
    # For OPTIONS, the Edits to plan.
    edits: Sequence[Candidate] = ()
    since: datetime | None = None


@dataclass
class Recall(Request[Recalled]):
    situation: Situation | None
    diagnosis: list[Cause]
    with_lessons: bool = True
    # The lessons of earlier releases hold digests that are not salted yet.
    salt: str = ""


@dataclass
class ReadIncident(Request[Incident | None]):
    name: str
    # Without one, in this Incident's.
    namespace: str | None = None


@dataclass
class Inspect(Request[list[Inspected]]):
    """Those of these workloads that can be read."""

    places: list[Place]
    # The readings whose onset their changes are timed against.
    breach: list[Reading]


@dataclass
class InspectAlerting(Request[list[Inspected]]):
    """The other workloads of the namespace that have an open Incident. None where there is no Service to call."""

    place: Place
    breach: list[Reading]


@dataclass
class ReadHistories(Request[list[History]]):
    places: Sequence[Place]


@dataclass
class ReadIncidentsOf(Request[list[Incident]]):
    """The latest ones. With None, of any workload in the namespace."""

    workloads: frozenset[str] | None


@dataclass
class ReadRemediation(Request[Remediation | None]):
    """One of this Incident's. A change to its status is stored."""

    name: str


@dataclass
class ReadSigners(Request[list[str]]):
    hold: Hold


@dataclass
class IsGuarded(Request[bool]):
    """An earlier release's admission policy lets anyone set the annotations that came after it."""

    annotation: str


@dataclass
class ReadExpectation(Request[Expectation | None]):
    """What a person has said of this breach of the Incident's own workload."""

    breached: set[str]


@dataclass
class ClaimObjects(Request[tuple[Ref, str] | None]):
    """Before a plan is proposed. Gives an object that another Incident's plan writes, and that Incident."""

    refs: Sequence[Ref]


@dataclass
class ReadNearby(Request[list[NearbyChange]]):
    """The latest changes of the objects that are only watched, in this namespace and in the cluster."""


@dataclass
class InspectPods(Request[tuple[str, Evidence] | None]):
    """For an Incident with no target. Gives the owner of the pods that its alerts name, and what they show."""


@dataclass
class ReadWorkload(Request[Live | None]):
    """Another one of this namespace, with its history."""

    target: Target | PinnedTarget


@dataclass
class ReadSuggestions(Request[list[Suggestion]]):
    """The oldest few that wait for this Incident's answer."""


@dataclass
class IsSigned(Request[bool]):
    """Whether the API server is enforcing that a Suggestion bears its author's name."""

    suggestion: Suggestion


@dataclass
class DrawName(Request[str]):
    """Random, so that nobody can have an approved object of this name waiting."""

    part: str


class Effect(Request[_Result]):
    """A request that writes."""


@dataclass
class Create(Effect[tuple[Remediation, bool]]):
    """Also gives whether decisions are guarded."""

    name: str
    spec: RemediationSpec


@dataclass
class OpenIncident(Effect[Incident | None]):
    """Gives that workload's active Incident, which it opens if there is none."""

    place: Place
    # Of the caller, for a workload whose own signals do not show the fault.
    signals: list[Signal]


@dataclass
class Claim(Effect[None]):
    """Make this the workload's active Incident."""

    lock: Lock


@dataclass
class DryRun(Effect[Snapshot]):
    """Of the holds and all the writes. Gives the workload as they would leave it."""

    remediation: Remediation
    live: Live


@dataclass
class TryOut(Effect[Live]):
    """A dry run of changes that are no plan yet. Gives the objects as the API server would store them."""

    live: Live
    changes: list[Change]


@dataclass
class AnswerSuggestion(Effect[None]):
    """For one that this Incident does not keep, or that it passes on."""

    suggestion: Suggestion
    status: SuggestionStatus


@dataclass
class TakeSlot(Effect[Observed]):
    """Gives `has_slot` and `suspension`."""

    remediation: Remediation


@dataclass
class Reserve(Effect[None]):
    """Take the locks and set the finalizer. `ledger` is written with the workload's lock."""

    remediation: Remediation
    locks: list[Lock]
    ledger: dict[str, str]


@dataclass
class PlaceHolds(Effect[None]):
    remediation: Remediation


@dataclass
class LiftHolds(Effect[None]):
    remediation: Remediation


@dataclass
class Write(Effect[None]):
    """Conditional on the versions in `live`."""

    live: Live
    changes: list[Change]
    has_passed_dry_run: bool = False


@dataclass
class HandOver(Effect[None]):
    """Leave the written fields to the tool that applies their objects."""

    live: Live
    changes: list[Change]


@dataclass
class RestoreObjects(Effect[None]):
    """For a workload that is gone."""

    changes: list[Change]


@dataclass
class DeletePod(Effect[None]):
    live: Live
    pod: Json


@dataclass
class NoteSteps(Effect[None]):
    """For a step that came through Git. One that twiceshy writes is noted when its locks are taken."""

    live: Live
    spec: RemediationSpec


@dataclass
class NoteUndone(Effect[None]):
    live: Live
    writes: list[str]
