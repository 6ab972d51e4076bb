"""What a Remediation needs of its pull requests. Their own controller talks to the host, and writes their status."""

from datetime import datetime, timedelta

from twiceshy.api.commands import export_command
from twiceshy.api.conditions import find
from twiceshy.api.delivery import HELD
from twiceshy.api.git import PullRequest
from twiceshy.api.incident import Attempt, Incident
from twiceshy.api.policy import Verification
from twiceshy.api.remediation import OPEN, Remediation
from twiceshy.gitops import arrival
from twiceshy.gitops.routes import owner_warning, pinning_warning
from twiceshy.machine.reasons import Reason
from twiceshy.state.live import Live

_MAX_BACKOFF = timedelta(minutes=5)
_LAST_LOOK = timedelta(seconds=5)
# A deletion waits no longer for a host that is down.
DELETION_PATIENCE = timedelta(minutes=2)


def is_merged(it: Remediation) -> bool:
    return bool(it.status.pull_request and it.status.pull_request.state == "Merged")


def should_open(it: Remediation) -> bool:
    """Through Git it is the proposal. After a direct fix it makes that last."""
    awaited = "Proposed" if it.spec.delivery == "Git" else "Verified"
    return it.status.phase == awaited and not it.status.reverted and not it.metadata.deletion_timestamp


def is_on_record(it: Remediation, incident: Incident | None) -> bool:
    """A Remediation is created just before its Incident stores the evidence that the pull request quotes."""
    return not incident or any(each.remediation == it.metadata.name for each in incident.status.attempts)


def may_stay_open(it: Remediation) -> bool:
    """A change that someone applied by hand, and that worked, is still missing from Git."""
    is_dropped = it.status.phase == "Proposed" and it.metadata.deletion_timestamp
    return it.status.phase in (*OPEN, "Verified") and not (it.status.reverted or is_dropped)


def has_caught_up(it: Remediation, live: Live) -> bool:
    """Whether Git has brought a direct fix too. That may roll the pods once more, and overwrites nothing."""
    request = it.status.pull_request
    # The sync may come before the merge is seen.
    is_expected = it.spec.delivery == "Direct" and request and request.state in ("Open", "Merged")
    assert it.status.origin
    return (
        bool(is_expected)
        and arrival.is_in_place(it.spec, live)
        and not arrival.came_with_more(it.spec, it.status.origin, live)
    )


def is_held(it: Remediation) -> bool:
    """Whether its hold lasts, as far as its status says."""
    shown = find(it.status, HELD)
    return bool(it.spec.holds) and not it.status.reverted and not (shown and shown.status == "False")


def lifts_its_hold(request: PullRequest) -> bool:
    """That the source reads as if it had a value proves nothing: the tool deployed another from that very source."""
    return request.state in ("Open", "Merged") and not request.left_out


def disagreement(values: list[str]) -> str:
    return (
        f"Git has the new {', '.join(values[:3])} already, yet the cluster has the old. Either your GitOps tool has "
        "not synced, or something that twiceshy cannot see overrides it, and the change has to be made there"
    )


def needs_revert(it: Remediation) -> bool:
    return bool(it.status.awaits_revert) and is_merged(it)


def their_change(it: Remediation, incident: Incident | None) -> Attempt | None:
    """What was verified in the plan's place, because a person had edited its pull request."""
    assert it.status.origin
    later = incident.status.attempts[it.status.origin.attempt :] if incident else []
    return next((each for each in later if not each.remediation), None)


def is_awaited(it: Remediation, incident: Incident | None) -> bool:
    """Whether a host or a person has yet to do something."""
    requests = it.status.pull_requests
    is_open = incident and incident.status.phase not in ("Resolved", "Escalated")
    was_edited = bool(is_open) and it.status.phase == "Withdrawn" and is_merged(it) and not their_change(it, incident)
    is_due = (should_open(it) or needs_revert(it)) and any(each.state == "Pending" for each in requests)
    may_be_reopened = needs_revert(it) and bool(incident and incident.status.reason == Reason.AWAITING_REVERT)
    # A merge after all would end its hold.
    may_be_reopened |= bool(incident) and should_open(it) and is_held(it) and requests[0].state == "Closed"
    return any(each.problem or each.state == "Open" for each in requests) or may_be_reopened or was_edited or is_due


def next_look(it: Remediation, now: datetime) -> datetime:
    interval = (it.spec.verification.settings or Verification()).interval
    usual = now + max(interval, min((now - it.metadata.creation_timestamp) / 30, _MAX_BACKOFF))
    # A merge that nobody has seen by then does not keep the proposal from expiring.
    last = it.spec.expires_at - _LAST_LOOK if it.spec.expires_at and it.status.phase == "Proposed" else usual
    return last if now < last < usual else usual


def how_to_deliver(it: Remediation, *, revert: bool = False) -> str:
    """The next step for a person."""
    return ("" if revert else owner_warning(it.spec)) + _next_step(it, revert=revert)


def _next_step(it: Remediation, *, revert: bool) -> str:
    command = export_command(it.metadata.namespace, it.metadata.name)
    request = it.status.revert_pull_request if revert else it.status.pull_request
    pins = " (which pins this release until you remove it)" if pinning_warning(it.spec) else ""
    by_hand = f"merge the {'reverse' if revert else 'kustomize'} patch{pins} from: {command}"
    if not (is_merged(it) if revert else it.status.origin and it.status.origin.repository):
        return by_hand if revert else f"twiceshy will not patch it; {by_hand}"
    request = request or PullRequest()
    match request.state:
        case "Pending" if request.problem:
            return f"no pull request could be opened: {request.problem}. Meanwhile you can {by_hand}"
        case "Pending":
            return "twiceshy is opening a pull request"
        case "Open":
            decide = "merge" if revert else "merge the pull request to approve, or close it with a comment to reject:"
            return f"{f'{request.problem}. ' if request.problem else ''}{decide} {request.url}"
        case "Merged":
            return f"{request.url} is merged; waiting for the change to reach the cluster"
        case "Closed":
            return f"{request.url} was closed; reopen it, or {by_hand}"
    return "Git has taken the change back already, so no pull request was opened; have your GitOps tool sync"
