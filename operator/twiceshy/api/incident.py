"""Incident: a problem, and all that was done about it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from twiceshy.api.account import Approval, Postmortem
from twiceshy.api.attribution import Attribution, Intervention
from twiceshy.api.base import Few, Identifier, Link, Many, Model, Name, Text, Time, Word, rules
from twiceshy.api.conditions import find
from twiceshy.api.delivery import Hold
from twiceshy.api.evidence import MAX_SETTINGS, Cause, Evidence, LogPattern, Setting, Snapshot
from twiceshy.api.memory import Fix, Precedent, Record, Situation
from twiceshy.api.policy import BY_NAME
from twiceshy.api.remediation import Alternative, Confidence, Outcome, Proof
from twiceshy.api.remediation import Phase as RemediationPhase
from twiceshy.api.resource import Condition, Metadata, ObjectRef, PinnedTarget, Place, Status, Target
from twiceshy.api.signals import CONFINED, Progress, Reading, Signal, named, overall
from twiceshy.api.suggestion import MAX_SUGGESTIONS, Suggested
from twiceshy.api.write_up import Related

Phase = Literal["Investigating", "AwaitingApproval", "Remediating", "Watching", "Resolved", "Escalated"]

MAX_ATTEMPTS = 48
MAX_FINDINGS = 64
MAX_ALERTS = 8
# Conditions: recall worked, and every record is stored.
MEMORY_AVAILABLE = "MemoryAvailable"
RETAINED = "Retained"
# A condition: someone's own change is being verified while the Incident is escalated.
VERIFYING = "Verifying"


class IncidentAlert(Model):
    id: Annotated[str, Field(max_length=63)]
    """A digest of its labels, with which its finding begins."""
    labels: dict[str, Annotated[str, Field(max_length=1024)]] = Field(default={}, max_length=64)
    """Those that look like a secret are left out."""
    runbook: Link | None = None
    """Its annotation runbook_url."""
    graph: Link | None = None
    """Its generatorURL."""


class AlertRule(Model):
    alert: Identifier
    """The alert's id."""
    name: Word
    """The rule's name."""
    signals: Few[Signal] = Field(default=[])
    """What was made of it. They count as the policy's own."""
    problem: Text | None = None
    """Why it cannot be used."""


class IncidentSpec(Model):
    model_config = rules(
        (
            "has(self.target) == has(oldSelf.target) && (!has(self.target) || self.target == oldSelf.target)",
            "target is immutable: open another Incident",
        )
    )
    summary: Annotated[str, Field(min_length=1, max_length=2048)]
    """What is wrong, in a sentence."""
    target: Target | None = None
    """The workload. Without one, nothing is proposed."""
    severity: Annotated[str, Field(max_length=63)] | None = None
    """Such as critical or warning. Critical ones are worked on first. No message is more urgent than this."""
    findings: list[Annotated[str, Field(max_length=2048)]] = Field(default=[], max_length=MAX_FINDINGS)
    """Facts from an alert, a check or a person."""
    signals: Annotated[list[Signal], BY_NAME, CONFINED] = Field(default=[], max_length=16)
    """Added to the policy's signals, never replacing one. Each selector must name this namespace."""
    alerts: list[IncidentAlert] | None = Field(default=None, max_length=MAX_ALERTS)
    """The first alerts among the findings, for their links and to find their rules in Prometheus."""


class Attempt(Model):
    number: int
    """Counts from 1."""
    action: Word
    """The action's name."""
    remediation: Identifier | None = None
    """The Remediation. Absent for a change that someone else made."""
    at: Time
    """When it was proposed, or when someone else made the change."""
    ran: bool = False
    """True if twiceshy's plan was carried out, by itself or through Git."""
    ran_at: Time | None = None
    """When that began."""
    decided_at: Time | None = None
    """When it was approved, merged or rejected."""
    in_git: bool | None = None
    """True if it came through Git, so that the source has it."""
    pull_request: Link | None = None
    """The pull request that delivers it, or that makes it last."""
    approval: Approval | None = None
    """Who let it run: a person, also by a merge, or the policy."""
    confidence: Confidence | None = None
    """How sure the proposal was. Absent if a person asked for it, or if only its suggester spoke for it."""
    suggested: bool | None = None
    """True if someone suggested it in this Incident. `fix.finder` says who."""
    without_memory: Word | None = None
    """What the same evidence gave with no memory."""
    swayed_by: Few[Word] = Field(default_factory=list)
    """If that is another action, the ids of the records and write-ups that made the difference."""
    outcome: Outcome | None = None
    """How it ended."""
    reason: Word | None = None
    """Why, as one word for programs."""
    message: Text = ""
    """Why, in words."""
    ended_at: Time | None = None
    """When it reached that outcome."""
    held: bool = False
    """True once a verified fix has lasted through the watch."""
    confounded: bool = False
    """True if other changes could explain a recovery as well as this one."""
    attribution: Attribution | None = None
    """Once it is verified: when the recovery began, and its share of the credit."""
    coincidence: bool | None = None
    """True if a person has said with twiceshy.io/coincidence that its outcome proves nothing."""
    overruled: bool | None = None
    """True if it was rejected, but the same change was then made and the Incident closed with its signals healthy."""
    verified_at: Time | None = None
    """When it was verified, if its watch has ended since."""
    reverted: bool | None = None
    """Whether the change was taken back. False means that the revert failed."""
    reverted_at: Time | None = None
    """When twiceshy saw its revert arrive through Git."""
    awaits_revert: bool | None = None
    """True if it came through Git and failed, until twiceshy has seen it taken back."""
    by: Name | None = None
    """Who decided, or whose change it was."""
    changes: Few[Text] = Field(default_factory=list)
    """What it changes."""
    fix: Fix
    """The action as memory knows it."""
    instead: Fix | None = None
    """The action named with a rejection."""
    target: PinnedTarget
    """The workload."""
    situation: Situation
    """The evidence that it answered."""
    release: Identifier | None = None
    """The release that was running before it."""
    left: Snapshot | None = None
    """The workload as it left it."""
    revision: int = 0
    """Counts changes of outcome, so that memory keeps the latest."""
    new_errors: Few[LogPattern] | None = None
    """If it made things worse, the error lines that came with it."""
    suggestion: Text | None = None
    """For a change by someone else that no allowed action makes, the policy entry that would."""

    @property
    def changed_workload(self) -> bool:
        return self.ran or not self.remediation

    @property
    def teaches_nothing(self) -> bool:
        """With other changes in play, a recovery is nobody's. A failure of our own action still is one."""
        is_shared = self.confounded and (self.outcome == "Verified" or not self.remediation)
        return bool(self.coincidence or self.overruled) or is_shared


class Baseline(Model):
    at: Time
    """When it was taken."""
    snapshot: Snapshot
    """The workload then."""
    release: Identifier
    """The release that was running."""
    settings: list[Setting] = Field(default_factory=list, max_length=MAX_SETTINGS)
    """The consumed ConfigMaps' values, masked."""
    signals: Many[Reading] = Field(default_factory=list)
    """The last readings before anyone changed it."""
    pods: int | None = None
    """How many pods there were at those readings."""
    rolling: bool | None = None
    """Only earlier releases wrote it."""
    blip: bool | None = None
    """Only earlier releases wrote it."""
    rivals: Few[Intervention] | None = None
    """What had been done to the workload by those readings that could still end the fault."""
    seen: Snapshot | None = None
    """The workload after someone else's change, which is being verified."""


class Requests(Model):
    propose: Identifier | None = None
    """A digest of the last twiceshy.io/propose that was taken up."""
    retry: Identifier | None = None
    """A digest of the last twiceshy.io/retry that was taken up."""
    asked_by: Identifier | None = None
    """A digest of the last twiceshy.io/asked-by that was taken up."""
    reopened_after: int | None = None
    """How many attempts there were when a suggestion last had it investigated again."""
    retried_after: int = 0
    """How many attempts there were at that retry."""
    coincidence: Identifier | None = None
    """A digest of the last twiceshy.io/coincidence that was taken up."""
    coincidence_refused: bool | None = None
    """True if it was not honoured, because anyone could have set it."""
    action: Word | None = None
    """The action that a person asked for, until it is proposed."""
    restore_to: Identifier | None = None
    """A digest of the last twiceshy.io/restore-to that was taken up."""
    state: int | None = None
    """The number of the Checkpoint that it named, until a Restore to that is proposed."""
    expected: Identifier | None = None
    """A digest of the last twiceshy.io/expected that was taken up."""


class Expectation(Model):
    namespace: Identifier
    """The namespace of the Incident that a person closed as expected."""
    incident: Identifier
    """That Incident."""
    by: Name | None = None
    """Who said so."""
    until: Time
    """When it ends."""
    breached: Many[Word] = Field(default_factory=list)
    """The signals and alerts that are expected."""

    def covers(self, breached: set[str], now: datetime) -> bool:
        return now < self.until and breached <= set(self.breached)


class Credit(Model):
    action: Word
    """The value of twiceshy.io/fixed-with."""
    fix: Fix | None = None
    """The action, if it could be credited."""
    problem: Text | None = None
    """Why it could not."""
    at: Time
    """When."""
    revision: int = 0
    """Counts changes, so that memory keeps the latest."""


class Reversal(Model):
    request: Identifier
    """A digest of the twiceshy.io/revert that was taken up."""
    of: Word
    """The Remediation whose change is to be taken back."""
    remediation: Identifier | None = None
    """The Remediation that does so. Absent if the request was refused."""
    uid: Identifier | None = None
    """Only the Remediation with this UID can."""
    phase: RemediationPhase | None = None
    """That Remediation's. Blocked if the request was refused."""
    message: Text = ""
    """Why."""
    ended_at: Time | None = None
    """When it ended."""


class CausedBy(Place):
    incident: Identifier | None = None
    """That workload's Incident, in its namespace. Absent if no policy selects it."""
    phase: Phase | None = None
    """That Incident's."""
    through: Few[Word] = Field(default_factory=list)
    """The workloads between this one and that."""
    unhealthy: bool = True
    """False if it looked healthy, and only a change of it points at it."""
    is_caller: bool | None = None
    """True if it is no dependency but a caller, which floods this workload or hangs up on it."""
    blamed: ObjectRef | None = None
    """The object that is at fault, such as that workload's Service, or a NetworkPolicy that breaks both."""
    ended_at: Time | None = None
    """When that Incident was seen to have done what it can."""


class Impact(Model):
    worst: Few[Reading] = Field(default_factory=list)
    """The worst reading of each signal that was breached."""
    recovered_at: Time | None = None
    """When all of those were healthy again, as their series show it."""


class Moment(Model):
    at: Time
    """When."""
    reason: Word
    """What happened, as one word."""
    message: Text
    """What happened."""


class IncidentStatus(Status):
    replaced_whole = (
        "evidence",
        "diagnosis",
        "situation",
        "related",
        "precedents",
        "alternatives",
        "watched",
        "timeline",
        "postmortem",
        "overturned",
    )

    phase: Phase | None = None
    """Investigating, AwaitingApproval, Remediating, Watching, Resolved or Escalated."""
    reason: Word | None = None
    """Why it is in this phase, as one word for programs."""
    message: Text | None = None
    """Why it is in this phase, and what to do."""
    gist: Text | None = None
    """The message without its commands and stock advice, if it has any."""
    since: Time | None = None
    """When it entered this phase."""
    closed_by: Name | None = None
    """Who closed it. Absent unless the API server vouched for the name."""
    closing_note: Text | None = None
    """What they wrote."""
    remediation: Identifier | None = None
    """The current Remediation."""
    remediation_uid: Identifier | None = None
    """Only the Remediation with this UID can run."""
    action: Word | None = None
    """The latest action, or in Observe mode the one that would be proposed."""
    attached_to: Identifier | None = None
    """The workload's active Incident, which this one follows."""
    caused_by: CausedBy | None = None
    """The dependency that the breach was traced to."""
    target: PinnedTarget | None = None
    """The workload that was investigated."""
    policies: Many[Identifier] = Field(default_factory=list)
    """The policies that select it."""
    alert_rules: Few[AlertRule] | None = None
    """With signalsFromAlerts: the signals that were made of each alert's rule, or why there are none."""
    evidence: Evidence | None = None
    """What was true at the last investigation. Never mixed with what is remembered."""
    onset: Time | None = None
    """When its signals were last healthy, as found at the first investigation."""
    breached_at: Time | None = None
    """When they first were not."""
    impact: Impact | None = None
    """How bad it got, and when it was over."""
    diagnosis: Few[Cause] = Field(default_factory=list)
    """Likely causes, the likeliest first."""
    situation: Situation | None = None
    """The evidence that is compared with memory and retained with each lesson."""
    found: Snapshot | None = None
    """The workload at the first breach, unless it had been changed by then. It shows if an earlier fix was in place."""
    known_breaches: Many[Word] = Field(default_factory=list)
    """The signals that were breached when it escalated. If another breaks, it goes on."""
    related: Few[Related] = Field(default_factory=list)
    """The closest imported write-ups, with runbook and lesson. Empty when nothing matches."""
    precedents: Few[Precedent] = Field(default_factory=list)
    """What is remembered: past beside present, what was tried, how it ended and how much it weighs."""
    alternatives: Many[Alternative] = Field(default_factory=list)
    """When nothing is proposed: each action's rank, or why it is ruled out."""
    attempts: list[Attempt] = Field(default_factory=list, max_length=MAX_ATTEMPTS)
    """Each proposal, and each change by others that was verified."""
    suggestions: list[Suggested] | None = Field(default=None, max_length=MAX_SUGGESTIONS)
    """What engineers and agents have suggested, and what became of each."""
    progress: Progress | None = None
    """The readings while waiting, watching or escalated."""
    next_look: Time | None = None
    """When the workload is looked at next. Absent while a proposal waits, when it is looked at each interval."""
    watched: Proof | None = None
    """The signals and timings of the watch, which a later change of policy does not alter."""
    baseline: Baseline | None = None
    """The workload while it was breached, to notice a fix by someone else."""
    holds: Many[Hold] = Field(default_factory=list)
    """The pauses of a GitOps tool that its Remediations set, and that still last."""
    requests: Requests = Requests()
    """What people asked for."""
    reversal: Reversal | None = None
    """The latest request to take a mitigation back. It is no attempt, and teaches nothing."""
    expected: Expectation | None = None
    """If a person closed it as expected: for which breach, and until when."""
    excused_by: Expectation | None = None
    """While its reason is Expected: what a person said of an Incident of this workload, or of one that it calls."""
    credit: Credit | None = None
    """The action that a person credited."""
    timeline: Many[Moment] = Field(default_factory=list)
    """The opening and the latest steps."""
    postmortem: Postmortem | None = None
    """Written when the Incident is resolved or escalated."""
    overturned: Few[Record] = Field(default_factory=list)
    """Earlier successes that this Incident turned into relapses."""
    retained: list[Identifier] = Field(default_factory=list, max_length=256)
    """The records that Hindsight has stored. Any other is retried until it is."""
    notified: list[Identifier] = Field(default_factory=list, max_length=512)
    """The notifications that each receiver has taken, so that a restart does not send them again."""

    @property
    def verifying(self) -> Condition | None:
        return find(self, VERIFYING)

    @property
    def in_short(self) -> str | None:
        """For a place that has its own buttons or commands."""
        return (self.verifying and self.verifying.message) or self.gist or self.message

    @property
    def needs_a_person(self) -> bool:
        return self.phase == "Escalated" and not self.attached_to and not self.verifying

    @property
    def standing(self) -> list[Suggested]:
        return [each for each in self.suggestions or () if each.stands]

    @property
    def was_breached(self) -> list[str]:
        return named(self.situation.signals, "Unhealthy") if self.situation else []

    def has_recovered(self, readings: list[Reading]) -> bool:
        """A signal that was taken out of the policy has not recovered."""
        breached = set(self.was_breached)
        return bool(breached) and overall(readings) == "Healthy" and breached <= set(named(readings, "Healthy"))


class Incident(Model):
    """A problem with a workload, for twiceshy to investigate and fix."""

    metadata: Metadata
    spec: IncidentSpec
    """What is wrong, and where."""
    status: IncidentStatus = IncidentStatus()
    """What was found and done."""

    @property
    def what_is_wrong(self) -> str:
        """In one sentence."""
        evidence = self.status.evidence
        breached = [each for each in evidence.signals if each.state == "Unhealthy"] if evidence else []
        cause = next((each for each in self.status.diagnosis if each.cause != "Unknown" and not each.weak), None)
        sign = breached[0].in_short if breached else self.spec.summary.rstrip(".")
        return f"{sign}, and {cause.summary[:1].lower()}{cause.summary[1:]}" if cause else sign
