"""What is kept of the evidence: the situation that memory compares, and the suspects of the first investigation."""

from datetime import timedelta
from typing import get_args

from twiceshy.api.evidence import Aspect, Evidence, RecentChange
from twiceshy.api.memory import Situation
from twiceshy.api.signals import named
from twiceshy.diagnose.blamed_changes import came_after_the_onset, changes_in
from twiceshy.diagnose.faults import faults_in

# One change may be dated by when it was noticed, and so differently at two reconciles.
_SAME_MOMENT = timedelta(seconds=5)


def situation_of(evidence: Evidence) -> Situation:
    blamed = {it.change.aspect for it in changes_in(evidence, faults_in(evidence)) if it.change and not it.is_weak}
    blamed |= {
        it.aspect for it in evidence.changes if it.aspect == "Replicas" and not came_after_the_onset(it, evidence)
    }
    return Situation(
        signals=[
            reading.model_copy(update=dict.fromkeys(("before", "healthy_at", "breached_at", "piling_up")))
            for reading in evidence.signals
            if reading.state != "Unknown"
        ],
        pod_reasons=sorted(problem.reason for problem in evidence.pods if problem.reason != "ContainerCreating"),
        logs=evidence.logs[:8],
        logs_unread=evidence.logs_unread,
        changed=[each for each in get_args(Aspect) if each in blamed],
    )


def pin(earlier: Situation | None, evidence: Evidence, *, acted: bool) -> Situation:
    """The situation to compare and retain. Our own actions colour later evidence, and the next Incident will not."""
    latest = situation_of(evidence)
    if not earlier or not (before := set(named(earlier.signals, "Unhealthy"))):
        return latest
    breached = set(named(latest.signals, "Unhealthy"))
    another_fault = breached and not breached & before
    return latest if another_fault or (breached and not acted) else earlier


def since_onset(evidence: Evidence, earlier: Evidence | None) -> Evidence:
    """While one fault lasts, its suspects are the changes that were there when it was first seen."""
    if not earlier or not {*named(earlier.signals, "Unhealthy")} & {*named(evidence.signals, "Unhealthy")}:
        return evidence
    changes = []
    for change in evidence.changes:
        before = next((each for each in earlier.changes if _is_same(each, change)), None)
        is_later = before.after_onset if before else bool(change.at and change.at >= earlier.at.replace(microsecond=0))
        changes.append(change.model_copy(update={"after_onset": is_later or None}))
    # The cluster tells only of the latest change of each kind, so a later one hides the suspect.
    hidden = {each.aspect for each in changes if each.after_onset and not each.rollback}
    kept = (each for each in earlier.changes if each.aspect in hidden and not each.after_onset)
    lost = [each for each in kept if not any(_is_same(each, change) for change in changes)]
    return evidence.model_copy(update={"changes": [*changes, *lost]})


def _is_same(one: RecentChange, other: RecentChange) -> bool:
    if (one.what, one.details) != (other.what, other.details):
        return False
    return one.aspect != "Config" or not (one.at and other.at) or abs(one.at - other.at) <= _SAME_MOMENT


def with_first_logs(evidence: Evidence, situation: Situation) -> Evidence:
    """Pods that we have just replaced have logged nothing yet."""
    return evidence.model_copy(update={"logs": evidence.logs or situation.logs})
