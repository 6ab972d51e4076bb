"""Every reason that a status can give, with what follows from it."""

from dataclasses import dataclass
from enum import StrEnum

from twiceshy.api.remediation import Outcome, Verdict


@dataclass(frozen=True)
class Traits:
    # The phase in which a Remediation ends for this reason. None if it only waits.
    outcome: Outcome | None = None
    # Memory may count such an ending for or against the action.
    teaches: bool = False
    # After such an ending the Incident looks for the next action by itself. Otherwise it escalates.
    goes_on: bool = False
    # The action may be proposed again without a retry: it met a limit, and nothing was wrong with it.
    is_blameless: bool = False
    # The action did some good, so a further step of it may be proposed.
    helped: bool = False
    # The plan is approved, and waits for something other than a person.
    is_approved: bool = False
    # As an escalation it may clear by itself or by an edit elsewhere, so each reconcile investigates again.
    may_clear: bool = False
    # A failed change is still in place, or a person has said to stop, so nothing goes on and no Incident takes over.
    keeps_lock: bool = False
    # What a person should do, where the message does not say.
    next_step: str = ""
    # Stock advice for those who have only kubectl. Other readers get buttons or commands.
    how: str = ""


_RETRY = "To go on, retry the Incident (`twiceshy retry`, or a new value in the annotation twiceshy.io/retry)"
_YOURS = "Fix it yourself, and twiceshy verifies and remembers that. Or ask for one action, or close the Incident"
_FAILED = Traits("Failed", teaches=True, goes_on=True)
_UNPROVEN = Traits("Inconclusive", how=_RETRY)
_OVERWRITTEN = Traits("Overwritten", how=_RETRY)
_REPLANNED = Traits("Withdrawn", goes_on=True)
_OVER_A_LIMIT = Traits("Blocked", goes_on=True, is_blameless=True, may_clear=True)


class Reason(StrEnum):
    traits: Traits

    def __new__(cls, word: str, traits: Traits | None = None) -> "Reason":
        member = str.__new__(cls, word)
        member._value_, member.traits = word, traits or Traits()
        return member

    # A Remediation waits.
    PROPOSED = "Proposed"
    AUTOMATIC = "Automatic"
    NEEDS_APPROVAL = "NeedsApproval"
    WAITING_FOR_GIT = "WaitingForGit"
    WAITING_FOR_NEW_PODS = "WaitingForNewPods"
    PAUSED = "Paused", Traits(is_approved=True)
    WAITING_FOR_SLOT = "WaitingForSlot", Traits(is_approved=True)
    WAITING_FOR_LOCK = "WaitingForLock", Traits(is_approved=True)
    LOOKS_RECOVERED = "LooksRecovered", Traits(is_approved=True)

    # It runs.
    APPLYING = "Applying"
    ROLLING_OUT = "RollingOut"
    SETTLING = "Settling"
    READING = "Reading"

    # It ends without having run.
    REJECTED = "Rejected", Traits("Rejected", teaches=True, goes_on=True)
    STALE = "Stale", _REPLANNED
    SUPERSEDED = "Superseded", _REPLANNED
    RECOVERED = "Recovered", _REPLANNED
    FORGOTTEN = "Forgotten", _REPLANNED
    EXPIRED = "Expired", Traits("Withdrawn", how=_RETRY)
    DROPPED = "Dropped", Traits("Withdrawn", how=_RETRY)
    PULL_REQUEST_CLOSED = "PullRequestClosed", Traits("Withdrawn", how=_RETRY)
    CLOSED_BY_HAND = "ClosedByHand", Traits("Withdrawn")
    NOT_PROPOSED = "NotProposed", Traits("Blocked")
    NOT_IN_POLICY = "NotInPolicy", _OVER_A_LIMIT
    OBSERVE_MODE = "ObserveMode", _OVER_A_LIMIT
    ATTEMPT_LIMIT = "AttemptLimit", _OVER_A_LIMIT
    GUESS_LIMIT = "GuessLimit", _OVER_A_LIMIT
    RATE_LIMIT = "RateLimit", _OVER_A_LIMIT
    APPROVALS_UNGUARDED = "ApprovalsUnguarded", Traits("Blocked", is_blameless=True, how=_RETRY)
    DENIED = "Denied", Traits("Blocked", how=_RETRY)

    # It worked.
    HEALTHY = "Healthy", Traits("Verified", teaches=True)
    HELD = "Held", Traits("Verified", teaches=True)
    OUTGROWN = "Outgrown", Traits("Verified", goes_on=True)

    # It did not.
    STILL_BREACHED = "StillBreached", _FAILED
    MADE_IT_WORSE = "MadeItWorse", _FAILED
    HARMED_OTHERS = "HarmedOthers", _FAILED
    CRASH_LOOP = "CrashLoop", _FAILED
    PODS_CANNOT_START = "PodsCannotStart", _FAILED
    ROLLOUT_TIMEOUT = "RolloutTimeout", _FAILED
    BREACH_RETURNED = "BreachReturned", Traits("Relapsed", teaches=True, goes_on=True)
    RECURRED = "Recurred", Traits("Relapsed", teaches=True)
    REVERT_FAILED = "RevertFailed", Traits(teaches=True, keeps_lock=True, how="Then retry or close the Incident")

    # Nobody can tell.
    IMPROVED = "Improved", Traits("Inconclusive", goes_on=True, helped=True)
    STILL_IMPROVING = "StillImproving", Traits("Inconclusive", helped=True, how=_RETRY)
    TRACED_ELSEWHERE = "TracedElsewhere", Traits("Inconclusive", goes_on=True)
    NOT_ALL_RESTARTED = "NotAllRestarted", _UNPROVEN
    UNSTEADY = "Unsteady", _UNPROVEN
    NO_DATA = "NoData", _UNPROVEN
    ADDED_SIGNAL_BREACHED = "AddedSignalBreached", _UNPROVEN
    ROLLOUT_STUCK = "RolloutStuck", _UNPROVEN
    PODS_REFUSED = "PodsRefused", Traits("Blocked", how=_RETRY)
    EARLIER_STATE_GONE = "EarlierStateGone", Traits("Blocked", goes_on=True)
    RACED = "Raced", _OVERWRITTEN
    CHANGED = "Changed", _OVERWRITTEN
    UNDONE = "Undone", _OVERWRITTEN
    TARGET_GONE = "TargetGone", _OVERWRITTEN

    # An Incident is being worked on. Some are named for the phase of its Remediation.
    GATHERING = "Gathering"
    WAITING = "Waiting"
    CAUSE_GONE = "CauseGone", Traits(may_clear=True)
    VERIFYING_CHANGE = "VerifyingChange"
    REVERT_ARRIVED = "RevertArrived"
    ATTACHED = "Attached"
    CAUSED_BY_DEPENDENCY = "CausedByDependency"
    EXPECTED = "Expected"
    EXECUTING = "Executing"
    VERIFYING = "Verifying"
    REVERTING = "Reverting"
    VERIFIED = "Verified"

    # It is resolved.
    FIXED = "Fixed"
    ALERTS_RESOLVED = "AlertsResolved"
    RELAPSED = "Relapsed"

    # It is escalated.
    NO_TARGET = "NoTarget", Traits(how="Open an Incident that names a workload, or close this one")
    TARGET_MISSING = (
        "TargetMissing",
        Traits("Inconclusive", may_clear=True, next_step="Create it, or open another Incident"),
    )
    FORBIDDEN = (
        "Forbidden",
        Traits("Inconclusive", may_clear=True, next_step="Check the operator's rights (manifests/rbac)"),
    )
    TOO_MANY_SIGNALS = "TooManySignals", Traits("Inconclusive", may_clear=True, next_step="Remove some")
    NO_POLICY = "NoPolicy", Traits(may_clear=True, next_step="Apply one that does")
    NOTHING_BREACHED = (
        "NothingBreached",
        Traits(
            "Inconclusive",
            may_clear=True,
            next_step="Add a signal that shows the fault to spec.signals of the policy or this Incident",
            how="Or close it with the annotation twiceshy.io/resolved",
        ),
    )
    SIGNALS_UNREADABLE = "SignalsUnreadable", Traits(may_clear=True, next_step="twiceshy goes on once they can be read")
    OUTSIDE_CAUSE = (
        "OutsideCause",
        Traits(may_clear=True, next_step="Put that right, and the Incident resolves by itself"),
    )
    NO_ACTION_LEFT = "NoActionLeft", Traits(may_clear=True, how=_YOURS)
    STOPPED = "Stopped", Traits(how=_RETRY, keeps_lock=True)
    KEEPS_CHANGING = "KeepsChanging", Traits(how=_RETRY)
    INCONCLUSIVE = "Inconclusive", Traits(how=_RETRY)
    OVERWRITTEN = "Overwritten", Traits(how=_RETRY)
    AWAITING_REVERT = "AwaitingRevert", Traits(keeps_lock=True)

    def verdict(self, message: str, outcome: Outcome | None = None, *, worse: bool = False) -> Verdict:
        outcome = outcome or self.traits.outcome
        assert outcome, f"nothing ends for the reason {self}"
        return Verdict(outcome=outcome, reason=self, message=message, worse=worse)


_BY_WORD: dict[str | None, Traits] = {each.value: each.traits for each in Reason}
# As earlier releases stored MadeItWorse.
_BY_WORD["MadeWorse"] = _FAILED


def traits_of(stored: str | None) -> Traits:
    """A later version may have stored a reason that this one does not know."""
    return _BY_WORD.get(stored) or Traits()


@dataclass(frozen=True)
class Obstacle:
    """Why something does not go ahead."""

    reason: Reason
    message: str
    # Commands and lists, for those who have only kubectl.
    more: str = ""
