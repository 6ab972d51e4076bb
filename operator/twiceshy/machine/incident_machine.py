"""The whole life of an Incident."""

import contextlib
from datetime import datetime, timedelta

from twiceshy.actions.planner import kind_of
from twiceshy.api import annotations
from twiceshy.api.alert_stages import have_all_resolved
from twiceshy.api.base import cut
from twiceshy.api.conditions import remove_condition, set_condition
from twiceshy.api.incident import VERIFYING, Attempt, CausedBy, Expectation, Incident, IncidentStatus, Phase
from twiceshy.api.remediation import IN_FLIGHT, Consumer, Proof, Remediation, Verdict
from twiceshy.api.signals import READY, Progress, Reading, describe, named, overall
from twiceshy.choose.recurrence import may_be_more_load
from twiceshy.choose.rules import MAX_SIGNALS
from twiceshy.diagnose.diagnosis import diagnose
from twiceshy.gitops import arrival
from twiceshy.machine import (
    attempts,
    baseline_watch,
    credit,
    expectations,
    feedback,
    hold_status,
    impact,
    interventions,
    investigation,
    pull_request_needs,
    remediation_machine,
    reversal,
    suggestions,
    tracing,
    verify,
)
from twiceshy.machine.effects import (
    Claim,
    DeniedError,
    InspectPods,
    Lock,
    Need,
    Observe,
    Observed,
    ReadIncident,
    Reserve,
    Routine,
    Step,
)
from twiceshy.machine.gate import busy_with, stale
from twiceshy.machine.reasons import Obstacle, Reason, traits_of
from twiceshy.machine.remediation_machine import TransitionError
from twiceshy.machine.timeline import note
from twiceshy.state.live import Live
from twiceshy.state.pods import are_only_starting
from twiceshy.state.rollouts import rollout
from twiceshy.state.snapshots import autoscaled, drift, interference, snapshot
from twiceshy.state.writes import has_value

# An Incident that is attached to another shows that one's phase, whichever it is.
TRANSITIONS: dict[Phase | None, dict[Phase, str]] = {
    None: {"Investigating": "opened"},
    "Investigating": {
        "AwaitingApproval": "a proposal",
        "Watching": "someone fixed it",
        "Resolved": "recovered or closed",
        "Escalated": "nothing to propose",
    },
    "AwaitingApproval": {
        "Remediating": "approved",
        "Investigating": "rejected or stale",
        "Watching": "someone fixed it",
        "Resolved": "recovered or closed",
        "Escalated": "expired or refused",
    },
    "Remediating": {
        "Watching": "verified",
        "Investigating": "failed",
        "AwaitingApproval": "it needs approval after all",
        "Resolved": "recovered or closed",
        "Escalated": "inconclusive or overwritten",
    },
    "Watching": {
        "Resolved": "it held, or closed",
        "Investigating": "relapsed",
        "Remediating": "it harms others",
        "Escalated": "inconclusive or overwritten",
    },
    "Escalated": {
        "Investigating": "a retry, or the cause is gone",
        "AwaitingApproval": "the obstacle is gone",
        "Watching": "someone fixed it",
        "Resolved": "recovered or closed",
    },
}

_MAX_REPROPOSALS = 3
_LONGEST_OBSTACLE = 850
_MAX_BACKOFF = timedelta(minutes=5)
# With no workload or no rights there is no policy to give an interval.
_INTERVAL_WITHOUT_POLICY = timedelta(seconds=3)
_LOOK = Need.WORKLOAD | Need.RULES | Need.READINGS | Need.INCIDENT_LOCK


def _enter(step: Step, phase: Phase, reason: Reason, message: str, gist: str | None = None) -> None:
    """`gist` is for a message that holds commands, which would soon be out of date in the timeline."""
    status = step.incident.status
    if phase != status.phase and phase not in TRANSITIONS.get(status.phase, {}) and reason != Reason.ATTACHED:
        raise TransitionError(f"an Incident cannot go from {status.phase} to {phase}")
    if (status.phase, status.reason) != (phase, reason):
        status.since = step.now
        note(status, phase, gist or message, step.now)
    if phase != "Watching":
        status.watched = None
    remove_condition(status, VERIFYING)
    status.phase, status.reason, status.message = phase, reason, message
    status.gist = gist if gist != message else None


def _investigate(step: Step, why: str) -> None:
    _enter(step, "Investigating", Reason.GATHERING, why)
    step.incident.status.next_look = None


def _escalate(step: Step, obstacle: Obstacle, readings: list[Reading]) -> None:
    step.incident.status.known_breaches = named(readings, "Unhealthy")
    traits, said = obstacle.reason.traits, ". ".join(filter(None, (obstacle.message, obstacle.more)))
    # The next step must not be what is cut off.
    message = ". ".join(filter(None, (cut(said, _LONGEST_OBSTACLE), traits.next_step, traits.how)))
    gist = ". ".join(filter(None, (cut(obstacle.message, _LONGEST_OBSTACLE), traits.next_step)))
    _enter(step, "Escalated", obstacle.reason, message, gist)


def _begin_watch(step: Step, reason: Reason, message: str, proof: Proof) -> None:
    assert proof.settings
    status, until = step.incident.status, step.now + proof.settings.watch
    _enter(step, "Watching", reason, f"{message}; watching that it holds, until {until:%d %b %H:%M:%S} UTC")
    baseline_watch.forget_baseline(status)
    status.watched, status.progress = proof, Progress(started_at=step.now, counts_from=step.now)
    status.next_look = step.now + proof.settings.interval


def advance(step: Step) -> Routine[datetime | None]:
    """After its Remediations have had their step. Gives when to reconcile it again."""
    status, before = step.incident.status, step.incident.status.phase
    if status.phase is None:
        note(status, "Opened", step.incident.spec.summary, step.incident.metadata.creation_timestamp)
        _investigate(step, "Gathering evidence")
    _follow_remediation(step)
    suggestions.settle(step)
    yield from reversal.follow(step)
    if has_worked := not _is_at_rest(step):
        yield from _work(step)
    if status.phase != before and status.phase in ("Watching", "Resolved", "Escalated") and not status.attached_to:
        yield from _take_stock(step, was_watched=before == "Watching")
    yield from suggestions.turn_away(step)
    suggestions.settle(step)
    yield from reversal.take_request(step)
    yield from feedback.take_credit(step)
    yield from feedback.take_coincidence(step)
    yield from expectations.take(step)
    _settle_who_fixed_it(step)
    if (yield from investigation.catch_up_with_memory(step)):
        _plan_without_the_forgotten(step)
    hold_look = yield from hold_status.show(step)
    own_look = None if _is_at_rest(step) else _next_look(step) or step.now
    if has_worked and step.current and step.current.status.phase in IN_FLIGHT:
        own_look = step.now  # the watch has begun a revert, which is the Remediation's to go on with
    return min(filter(None, (hold_look, own_look)), default=None)


def _plan_without_the_forgotten(step: Step) -> None:
    requests, plan = step.incident.status.requests, step.current
    if plan and (origin := plan.status.origin) and origin.requested:
        requests.action, requests.state = plan.spec.action, origin.state
    _withdraw(step, Obstacle(Reason.FORGOTTEN, "memory no longer gives a record that it rested on"))
    _investigate(step, "Planning afresh, because memory has changed")


def _take_stock(step: Step, *, was_watched: bool) -> Routine[None]:
    """A watch that ends well has nothing to add to what was measured at its start."""
    status = step.incident.status
    if not (was_watched and status.phase == "Resolved"):
        yield from impact.measure(step, dates_the_recovery=status.phase != "Escalated")
    attempts.overrule_rejections(status)


def _is_at_rest(step: Step) -> bool:
    """It is over, or a Remediation has the workload."""
    is_running = any(each and each.status.phase in IN_FLIGHT for each in (step.current, step.reversal))
    return is_running or step.incident.status.phase == "Resolved" or bool(step.incident.metadata.deletion_timestamp)


def _proposal_waits(status: IncidentStatus) -> bool:
    return status.phase == "AwaitingApproval" or traits_of(status.reason).is_approved


def _next_look(step: Step) -> datetime | None:
    """None means at once."""
    status = step.incident.status
    if status.reason == Reason.NO_TARGET:
        return step.now + investigation.RELATED_KEEPS
    return step.quiet_until if _proposal_waits(status) else status.next_look


# What its Remediation has done


def _follow_remediation(step: Step) -> None:
    status, current = step.incident.status, step.current
    attempt = next((each for each in status.attempts if each.outcome is None), None)
    watched = attempts.watched_attempt(status)
    is_ours = watched and current and current.metadata.name == watched.remediation
    if is_ours and watched and current and current.status.pull_request:
        watched.pull_request = current.status.pull_request.url
    if is_ours and watched and current and current.status.reason != Reason.HEALTHY:
        if current.status.phase not in ("Reverting", "Failed"):
            # The operator stopped after it had stored how the watch ended.
            assert current.status.intent
            watched.confounded, watched.attribution = current.status.intent.confounded, current.status.attribution
            _end_watch(step, Reason(str(current.status.reason)).verdict(str(current.status.message)))
            return
        attempt, watched.revision = watched, watched.revision + 1
    if not attempt:
        return
    if current:
        was_decided = attempt.approval == "Person"
        attempt = status.attempts[attempt.number - 1] = attempts.attempt_of(current, attempt.revision)
        if attempt.approval == "Person" and not was_decided:
            note(status, "Approved", f"{attempt.by or 'Someone'} approved {attempt.action}", step.now)
    elif attempt.ran:
        lost = "the Remediation was removed while it ran; its change may still be in place"
        attempts.amend(attempt, Reason.DROPPED.verdict(lost, "Inconclusive"), step.now)
    else:
        attempts.amend(attempt, Reason.DROPPED.verdict("the Remediation was deleted"), step.now)
    if attempt.outcome:
        _go_on_from(step, attempt)
    elif current and current.status.phase in IN_FLIGHT:
        _enter(step, "Remediating", Reason(str(current.status.phase)), f"{attempt.action}: {attempt.message}")
    elif current:
        _show_proposal(step, current)


def _show_proposal(step: Step, proposal: Remediation) -> None:
    action, reason = proposal.spec.action, Reason(str(proposal.status.reason))
    message, gist = proposal.status.message, proposal.status.in_short
    if reason.traits.is_approved:
        _enter(step, "Remediating", reason, f"{action}: {message}", f"{action}: {gist}")
    else:
        lead = f"Proposed {action}"
        _enter(step, "AwaitingApproval", reason, f"{lead}; {message}", lead + f"; {gist}" * (reason != Reason.PROPOSED))


def _go_on_from(step: Step, attempt: Attempt) -> None:
    status, traits, ours = step.incident.status, traits_of(attempt.reason), step.current
    by = f" by {attempt.by}" if attempt.by and attempt.outcome == "Rejected" else ""
    told = f"{attempt.action} {f'was rejected{by}' if by else f'ended {attempt.outcome}'}: {attempt.message}"
    note(status, str(attempt.outcome), told, step.now)
    progress = status.progress if status.phase == "Watching" or not (ours and attempt.ran) else ours.status.progress
    # It may have ended before its first reading.
    at_its_start = ours.status.intent.baseline if ours and ours.status.intent else []
    readings = (progress.readings if progress else []) or at_its_start
    if attempt.ran or status.phase == "Watching":
        baseline_watch.forget_baseline(status)
    stale_plans = sum(each.reason == Reason.STALE for each in status.attempts[status.requests.retried_after :])

    if attempt.reverted is False:
        _escalate(
            step, Obstacle(Reason.REVERT_FAILED, f"THE REVERT FAILED; restore the workload by hand. {told}"), readings
        )
    elif attempt.awaits_revert:
        _escalate(step, Obstacle(Reason.AWAITING_REVERT, _how_to_revert(ours) if ours else told), readings)
    elif attempt.reason == Reason.HEALTHY and ours and ours.status.intent:
        proof = ours.spec.verification.model_copy(update={"settings": ours.status.intent.verification})
        _begin_watch(step, Reason.VERIFIED, f"{attempt.action} is verified", proof)
    elif attempt.reason == Reason.STALE and stale_plans > _MAX_REPROPOSALS:
        _escalate(
            step,
            Obstacle(Reason.KEEPS_CHANGING, f"The workload keeps changing before a proposal can run. {told}"),
            readings,
        )
    elif ours and ours.status.decision and ours.status.decision.stop:
        _escalate(step, Obstacle(Reason.STOPPED, f"{told}. They asked that nothing else be proposed"), readings)
    elif traits.goes_on or attempts.may_go_further(attempt):
        status.requests.action = attempt.instead.name if attempt.instead else status.requests.action
        _investigate(step, "Looking for the next action" if attempt.ran or traits.teaches else "Planning afresh")
    elif attempt.reason != Reason.CLOSED_BY_HAND:
        reason = attempt.reason if attempt.outcome in ("Withdrawn", "Blocked") else attempt.outcome
        _escalate(step, Obstacle(Reason(str(reason)), told), readings)


def _how_to_revert(failed: Remediation) -> str:
    how = pull_request_needs.how_to_deliver(failed, revert=True)
    return f"{failed.spec.action} did not work, and has to be taken back in Git: {how} ({failed.status.message})"


def _withdraw(step: Step, obstacle: Obstacle) -> None:
    """End the open proposal, if there is one, teaching nothing."""
    if step.current and step.current.status.phase == "Proposed":
        remediation_machine.end(step.current, obstacle.reason.verdict(obstacle.message), step.now)
        attempt = attempts.attempt_of(step.current)
        step.incident.status.attempts[attempt.number - 1] = attempt


def _close_by_hand(step: Step) -> Routine[None]:
    status, notes = step.incident.status, step.incident.metadata.annotations
    status.closed_by = yield from feedback.closer(step.incident)
    status.closing_note = notes.get(annotations.RESOLVED, "").strip() or None
    with contextlib.suppress(DeniedError):
        # A plan that is arriving through Git looks like someone's change.
        is_arriving = step.current and pull_request_needs.is_merged(step.current) and not step.current.status.intent
        if not is_arriving and (theirs := (yield from baseline_watch.cut_short(step))):
            status.attempts = [*status.attempts, theirs]
    attempt, credited = attempts.watched_attempt(status), notes.get(annotations.FIXED_WITH)
    said = gist = f"Closed by {status.closed_by or 'hand'}: {notes.get(annotations.RESOLVED, '')}"
    if attempt and credited != attempt.action and not attempts.is_credited(status, attempt):
        credit = f"{annotations.FIXED_WITH}={attempt.action}"
        said += f". The watch had not ended, so {attempt.action} counts as a fix only if you annotate {credit}"
    _enter(step, "Resolved", Reason.CLOSED_BY_HAND, said, gist)


# Reading the workload


def _work(step: Step) -> Routine[None]:
    incident, status = step.incident, step.incident.status
    if annotations.RESOLVED in incident.metadata.annotations:
        yield from _close_by_hand(step)
    elif not incident.spec.target and have_all_resolved(incident.metadata.annotations, len(incident.spec.findings)):
        _enter(
            step,
            "Resolved",
            Reason.ALERTS_RESOLVED,
            "Its alert has resolved. It names no workload, so nothing was verified",
        )
    elif not incident.spec.target:
        yield from _without_a_target(step)
    elif _is_due(step):
        try:
            seen = yield from _what_to_see(step)
            obstacle = yield from _look(step, seen)
        except DeniedError as error:
            obstacle = Obstacle(Reason.FORBIDDEN, f"The API server refused: {error}")
        if obstacle:
            _give_up(step, obstacle)
        settings = (
            None if obstacle else (status.watched.settings if status.watched else seen.rules.settings.verification)
        )
        _schedule(step, settings.interval if settings else _INTERVAL_WITHOUT_POLICY)


def _without_a_target(step: Step) -> Routine[None]:
    incident, status = step.incident, step.incident.status
    if status.reason == Reason.NO_TARGET and incident.metadata.generation == status.observed_generation:
        return
    said, found = "It names no workload in spec.target, so there is nothing to act on", None
    with contextlib.suppress(DeniedError):
        found = (yield from InspectPods()) if incident.spec.alerts else None
    if found:
        owner, status.evidence = found
        status.diagnosis = diagnose(status.evidence, incident.spec.findings)
        causes = (each.told for each in status.diagnosis[:1] if each.cause != "Unknown")
        said = ". ".join((f"{owner}, so twiceshy cannot act on it", *causes))
    _escalate(step, Obstacle(Reason.NO_TARGET, said), [])


def _has_requests(step: Step) -> bool:
    """They wait while a fix is being watched."""
    return step.incident.status.phase != "Watching" and feedback.has_requests(step.incident)


def _is_due(step: Step) -> bool:
    incident, status, due = step.incident, step.incident.status, _next_look(step)
    is_edited = incident.metadata.generation != status.observed_generation
    is_early = (step.is_nudged or is_edited) and (status.phase == "Escalated" or bool(status.attached_to))
    return is_early or _has_requests(step) or step.has_suggestions or not due or step.now >= due


def _what_to_see(step: Step) -> Observe:
    status, target = step.incident.status, step.incident.spec.target
    if status.phase == "Watching":
        intent = ours.status.intent if (ours := _watched_remediation(step)) else None
        return Observe(
            _LOOK | Need.CONSUMERS, target, proof=status.watched, consumers=(intent and intent.consumers) or ()
        )
    expects_to_investigate = (
        status.reason == Reason.GATHERING or traits_of(status.reason).may_clear or _has_requests(step)
    )
    is_settled = bool(status.attached_to or (status.baseline and status.baseline.seen)) and not _has_requests(step)
    return Observe(_LOOK | investigation.NEEDS if expects_to_investigate and not is_settled else _LOOK, target)


def _schedule(step: Step, interval: timedelta) -> None:
    status = step.incident.status
    is_moving = (
        (status.progress and status.progress.healthy and status.was_breached)
        or (status.baseline and status.baseline.seen)
        or verify.is_only_a_blip(status.progress)
    )
    if status.phase == "Escalated" and status.since and not (is_moving or status.reason == Reason.AWAITING_REVERT):
        interval = max(interval, min((step.now - status.since) / 4, _MAX_BACKOFF))
    step.quiet_until = step.now + interval if _proposal_waits(status) else None
    status.next_look = None if step.quiet_until or status.reason == Reason.GATHERING else step.now + interval


def _give_up(step: Step, obstacle: Obstacle) -> None:
    """The workload cannot be judged at all."""
    _withdraw(step, stale(obstacle.message))
    if attempt := attempts.watched_attempt(step.incident.status):
        attempts.amend(attempt, obstacle.reason.verdict(obstacle.message), step.now)
    baseline_watch.forget_baseline(step.incident.status)
    feedback.dismiss_requests(step.incident)
    _escalate(step, obstacle, [])


def _look(step: Step, seen: Observed) -> Routine[Obstacle | None]:
    incident, status = step.incident, step.incident.status
    if not (live := seen.live):
        return Obstacle(Reason.TARGET_MISSING, f"{incident.spec.target} does not exist in this namespace")
    status.target, status.policies = live.target, seen.rules.policies
    status.alert_rules = seen.alert_rules or status.alert_rules
    if len(seen.rules.signals) > MAX_SIGNALS:
        return Obstacle(Reason.TOO_MANY_SIGNALS, f"Its policies have more than {MAX_SIGNALS} signals in all")

    # No series tells later how few pods were ready.
    impact.note_worst(status, [each for each in seen.readings if each.name == READY and READY in status.was_breached])
    if (yield from _follows_another(step, seen, live)):
        feedback.dismiss_requests(incident)
    elif status.phase == "Watching":
        yield from _watching(step, seen, live)
    elif _proposal_waits(status):
        quiet = baseline_watch.Quiet(status)
        yield from _open(step, seen, live)
        if _proposal_waits(status):
            quiet.drop_repeats(seen.rules.settings.verification.samples)
    else:
        yield from _open(step, seen, live)
    return None


# A workload has one active Incident. Others attach to it and end with it.


def _active_holder(lock: Lock, incident: Incident) -> Incident | None:
    holder = Incident.model_validate(lock.holder) if lock.holder else None
    if not holder or holder.status.phase == "Resolved":
        return None
    if holder.status.phase != "Escalated" or traits_of(holder.status.reason).keeps_lock or not holder.status.since:
        return holder
    if baseline_watch.is_verifying_a_rollout(holder.status):
        return holder
    # An Incident opened after the other was given up on gets an investigation of its own.
    is_new = not incident.status.attached_to and not incident.status.evidence
    return (
        None
        if is_new and incident.metadata.creation_timestamp >= holder.status.since.replace(microsecond=0)
        else holder
    )


def _follows_another(step: Step, seen: Observed, live: Live) -> Routine[bool]:
    status, lock = step.incident.status, seen.incident_lock
    assert lock
    leader = _active_holder(lock, step.incident)
    if status.attached_to and not (leader and leader.metadata.name == status.attached_to):
        followed = yield from ReadIncident(status.attached_to)
        # This Incident may have signals of its own, which the other never read.
        if (
            followed
            and followed.status.phase == "Resolved"
            and (followed.status.reason == Reason.CLOSED_BY_HAND or overall(seen.readings) == "Healthy")
        ):
            _enter(step, "Resolved", Reason.ATTACHED, f"Ended with {status.attached_to}: {followed.status.message}")
            return True
    if not leader:
        if not lock.is_ours:
            yield from Claim(lock)
        if status.attached_to:
            _investigate(step, f"Taking over from {status.attached_to}")
            status.attached_to = status.remediation = status.progress = None
        return False
    name = leader.metadata.name
    _withdraw(step, Obstacle(Reason.SUPERSEDED, f"{name} took over"))
    baseline_watch.forget_baseline(status)
    status.attached_to, status.remediation_uid = name, None
    status.remediation, status.action = leader.status.remediation, leader.status.action
    message = f"Follows {name}, the active Incident of {live.target}. Decide on that one"
    _enter(step, leader.status.phase or "Investigating", Reason.ATTACHED, message)
    return True


# Investigating, AwaitingApproval and Escalated: the fault is there, and nothing of ours runs.


def _open(step: Step, seen: Observed, live: Live) -> Routine[None]:
    status = step.incident.status
    if asked := _has_requests(step) and (yield from feedback.take_requests(step, seen, live)):
        _withdraw(step, Obstacle(Reason.SUPERSEDED, asked))
        note(status, "Retried", asked, step.now)
        _investigate(step, f"Investigating, because {asked}")
    if status.phase != "Remediating" and (suggested := (yield from suggestions.take(step, seen))):
        _withdraw(step, Obstacle(Reason.SUPERSEDED, suggested))
        if status.phase != "Investigating":
            status.requests.reopened_after = len(status.attempts)
        _investigate(step, f"Investigating, because {suggested}")
    if _awaits_revert_through_git(step, live) or (yield from _awaits_a_dependency(step, seen)):
        return
    if (yield from _is_excused(step, seen)):
        return
    attempt = yield from baseline_watch.take_in(step, seen, live)
    if attempt and _is_someones_fix(step, attempt, seen):
        return
    if not asked and (theirs := baseline_watch.someones_try(status, live)):
        _stand_back(step, live, f"{theirs.by or 'someone'} made {theirs.fix.name}")
        return
    remove_condition(status, VERIFYING)
    if not _has_recovered(step, seen) and _needs_investigating(step, seen, live):
        yield from Observe(investigation.NEEDS, known=seen)
        found = yield from investigation.investigate(step, seen, live)
        if isinstance(found, CausedBy):
            baseline_watch.forget_baseline(status)
            _enter(step, "Investigating", Reason.CAUSED_BY_DEPENDENCY, tracing.waiting_message(found))
            return
        if isinstance(found, Expectation):
            baseline_watch.forget_baseline(status)
            status.excused_by, status.alternatives = found, []
            _enter(step, "Investigating", Reason.EXPECTED, expectations.waiting_message(found))
            return
        if isinstance(found, Obstacle) and found.reason == Reason.CAUSE_GONE:
            _enter(step, "Investigating", found.reason, found.message)
            return
        if isinstance(found, Obstacle):
            _escalate(step, found, seen.readings)
            return
        step.current = found
        status.remediation, status.remediation_uid = found.metadata.name, found.metadata.uid
        status.action, status.attempts = found.spec.action, [*status.attempts, attempts.attempt_of(found)]
        _show_proposal(step, found)


def _awaits_a_dependency(step: Step, seen: Observed) -> Routine[bool]:
    """Meanwhile it learns nothing, not even from what people change."""
    status = step.incident.status
    if status.reason != Reason.CAUSED_BY_DEPENDENCY:
        return False
    status.progress = status.progress or Progress(started_at=step.now, counts_from=step.now)
    verify.count(status.progress, seen.readings, step.now)
    is_awaited = yield from tracing.is_still_awaited(step, seen)
    assert status.caused_by
    if _has_recovered(step, seen):
        return True
    if is_awaited or status.has_recovered(seen.readings):
        _enter(step, "Investigating", Reason.CAUSED_BY_DEPENDENCY, tracing.waiting_message(status.caused_by))
        return True
    _investigate(
        step, f"Its signals are still unhealthy, though the Incident of {status.caused_by} has done what it can"
    )
    return False


def _is_excused(step: Step, seen: Observed) -> Routine[bool]:
    status = step.incident.status
    if status.reason != Reason.EXPECTED or not status.excused_by:
        return False
    status.progress = status.progress or Progress(started_at=step.now, counts_from=step.now)
    verify.count(status.progress, seen.readings, step.now)
    if not (yield from expectations.still_excuses(step, seen.readings)):
        _investigate(step, "What is breached is no longer expected")
        return False
    if not _has_recovered(step, seen):
        _enter(step, "Investigating", Reason.EXPECTED, expectations.waiting_message(status.excused_by))
    return True


def _awaits_revert_through_git(step: Step, live: Live) -> bool:
    """A change that came through Git and failed is taken back the same way, before the next proposal."""
    status, current = step.incident.status, step.current
    if not current or not (intent := current.status.intent):
        return False
    if status.reason == Reason.AWAITING_REVERT and remediation_machine.has_been_reverted_in_git(
        current, live, step.now
    ):
        for attempt in (each for each in status.attempts if each.remediation == current.metadata.name):
            attempt.reverted, attempt.reverted_at, attempt.awaits_revert = True, step.now, None
        baseline_watch.forget_baseline(status)
        _enter(step, "Investigating", Reason.REVERT_ARRIVED, "The revert has arrived; waiting for its rollout")
    if status.reason == Reason.AWAITING_REVERT:
        status.message, status.gist = _how_to_revert(current), None
        # The revert's template is seen a moment before its revision, and must not pass for someone's try at a fix.
        has_rolled = bool(status.baseline and status.baseline.snapshot.template != snapshot(live).template)
        return has_rolled and arrival.is_taken_back(current.spec, live)
    if status.reason != Reason.REVERT_ARRIVED or not status.since:
        return False
    # If its pods were not ready before, there is no healthy rollout to wait for.
    unfinished = ("Unseen", "Progressing") if READY in named(intent.baseline, "Healthy") else ("Unseen",)
    if (
        step.now < status.since + intent.verification.rollout_timeout
        and rollout(live, status.since).state in unfinished
    ):
        return True
    _investigate(step, "Looking for the next action")
    return False


def _is_someones_fix(step: Step, attempt: Attempt, seen: Observed) -> bool:
    status, who = step.incident.status, f"{attempt.action}, by {attempt.by or 'someone else'}"
    status.attempts = [*status.attempts, attempt]
    note(status, str(attempt.outcome), f"{who}: {attempt.message}", step.now)
    if attempt.outcome != "Verified":
        return False
    _withdraw(step, Obstacle(Reason.RECOVERED, "someone else fixed it before this ran"))
    status.action = attempt.action
    _begin_watch(step, Reason.VERIFIED, f"{who}, is verified", seen.rules.proof)
    return True


def _stand_back(step: Step, live: Live, what: str) -> None:
    """While someone's change is being verified, nothing is proposed and the diagnosis stays as it was."""
    status, plan = step.incident.status, step.current.spec if step.current else None
    if _proposal_waits(status) and plan:
        is_intact = plan.target == live.target and all(has_value(live, each, each.from_) for each in plan.changes)
        # What looks like someone's change may be this very plan, arriving through Git.
        if is_intact or plan.delivery == "Git":
            return
        _withdraw(step, stale(what))
    elif status.phase == "Escalated":
        # The phase stays, because a person still has the Incident if their change does not work.
        said = f"twiceshy is verifying a change: {what}. If it works, the Incident resolves by itself"
        set_condition(status, VERIFYING, True, Reason.VERIFYING_CHANGE, said, step.now)
        return
    _enter(step, "Investigating", Reason.VERIFYING_CHANGE, f"Nothing is proposed while a change is verified: {what}")


def _has_recovered(step: Step, seen: Observed) -> bool:
    status = step.incident.status
    is_steady = status.progress and status.progress.healthy >= seen.rules.settings.verification.samples
    if not is_steady or not status.has_recovered(seen.readings):
        return False
    _withdraw(step, Obstacle(Reason.RECOVERED, "the signals recovered before it ran"))
    along = f" along with {status.caused_by}" if status.reason == Reason.CAUSED_BY_DEPENDENCY else ""
    message = f"The signals recovered{along}, and no action is credited: {describe(seen.readings, 'Healthy')}"
    # After a rollout, fresh pods can hide a fault for a while.
    if attempts.has_acted(status):
        _begin_watch(step, Reason.RECOVERED, message, seen.rules.proof)
    else:
        _enter(step, "Resolved", Reason.RECOVERED, message)
    return True


def _needs_investigating(step: Step, seen: Observed, live: Live) -> bool:
    status, traits, readings = step.incident.status, traits_of(step.incident.status.reason), seen.readings
    if _proposal_waits(status):
        return False
    if status.phase == "Escalated":
        if verify.is_only_a_blip(status.progress):
            return False
        has_broken = set(named(readings, "Unhealthy")) - set(status.known_breaches)
        patience = seen.rules.settings.verification.rollout_timeout
        if status.situation and has_broken == {READY} and are_only_starting(live, patience, step.now):
            return False  # someone is rolling it
        if not traits.may_clear:
            # A person has it now, until they ask for a retry or another signal breaks.
            return bool(has_broken) and not (status.baseline and status.baseline.seen) and not traits.keeps_lock
    last, patience = status.attempts[-1] if status.attempts else None, seen.rules.settings.verification.timeout
    if status.has_recovered(readings):
        waiting = "The signals look healthy; waiting to see whether they stay so"
    elif overall(readings) == "Unknown" and last and last.ran and last.ended_at and step.now < last.ended_at + patience:
        waiting = "Waiting for readings from the new pods"
    else:
        return True
    if status.phase == "Investigating":
        _enter(step, "Investigating", Reason.WAITING, waiting)
    return False


# Watching


def _watched_remediation(step: Step) -> Remediation | None:
    attempt = attempts.watched_attempt(step.incident.status)
    return step.current if attempt and step.current and step.current.metadata.name == attempt.remediation else None


def _watching(step: Step, seen: Observed, live: Live) -> Routine[None]:
    status, proof, progress = step.incident.status, step.incident.status.watched, step.incident.status.progress
    assert proof and proof.settings and progress
    attempt, ours = attempts.watched_attempt(status), _watched_remediation(step)
    if attempt and ours and pull_request_needs.has_caught_up(ours, live):
        attempt.left = snapshot(live)
    if attempt and attempt.left:
        since, scaled = attempt.ended_at or attempt.at, not kind_of(attempt.fix.type).rolls_pods
        drifts = interference(attempt.left, live, since, scaled=scaled)
        if not remediation_machine.is_still_its_own(ours, drifts, attempt.left, live):
            _conclude_watch(step, (yield from remediation_machine.overwritten(ours, live, drifts)))
            return
        if any(each.aspect == "Release" for each in drifts):
            # New pods can hide a fault for a while, so the whole watch is needed again.
            attempt.left.template = snapshot(live).template
            verify.begin_again(progress, step.now)
            status.message = f"{attempt.action} is verified; the pods were restarted, so the watch begins again"
    if not progress.counts_from:
        rolled = rollout(live, progress.advanced_at or step.now)
        if rolled.state == "Complete" or verify.has_stalled(progress, rolled, proof.settings, step.now):
            progress.counts_from = step.now + seen.settle
    verdict = verify.watch(
        progress, proof, status.situation.signals if status.situation else [], seen.readings, step.now
    )
    if ours and (yield from _harms_others(step, ours, seen)):
        return
    if verdict and attempt and verdict.outcome == "Relapsed":
        verdict = yield from _of_a_relapse(step, attempt, verdict, seen, live)
    elif verdict and attempt and attempt.attribution and verdict.reason == Reason.HELD:
        # The neighbours' own verdicts can take longer than this one's.
        restarted = [Consumer(kind=it.kind, name=it.name) for it in (ours and ours.spec.restarts) or ()]
        others = yield from interventions.nearby(step.incident, live, proof.settings, seen.settle, restarted)
        attempt.attribution = share = credit.shared(attempt.attribution, attempt.fix, others)
        attempt.confounded, verdict.message = not share.is_credited, credit.told(verdict.message, share)
    if verdict:
        _conclude_watch(step, verdict)


def _of_a_relapse(step: Step, attempt: Attempt, verdict: Verdict, seen: Observed, live: Live) -> Routine[Verdict]:
    """A breach that returns counts against the fix only if nothing else explains it."""
    if attempt.left and autoscaled(attempt.left, live) < 0:
        drifts = drift(attempt.left, live, attempt.ended_at or attempt.at)
        return (yield from remediation_machine.overwritten(_watched_remediation(step), live, drifts))
    if READY not in named(seen.readings, "Unhealthy") and may_be_more_load(attempt.fix, step.incident.status.diagnosis):
        return Reason.OUTGROWN.verdict(f"it worked, but the load may have grown since: {verdict.message}")
    if other := (yield from tracing.trace_afresh(step.incident, seen)):
        return Reason.TRACED_ELSEWHERE.verdict(f"the breach returned, but comes from {other}: {verdict.message}")
    return verdict


def _conclude_watch(step: Step, verdict: Verdict) -> None:
    attempt, ours = attempts.watched_attempt(step.incident.status), _watched_remediation(step)
    if attempt and ours and ours.status.intent:
        ours.status.intent.confounded, ours.status.attribution = attempt.confounded, attempt.attribution
        remediation_machine.end(ours, verdict, step.now)
    _end_watch(step, verdict)


def _harms_others(step: Step, ours: Remediation, seen: Observed) -> Routine[bool]:
    """Whether the watch must not end at this reading. A kubelet takes a minute or so to bring others a changed file."""
    if verdict := remediation_machine.harm_to_others(ours, seen, step.now):
        yield from Observe(Need.CHANGE_LOCKS, remediation=ours, known=seen)
        if not busy_with(seen):
            yield from Reserve(ours, seen.change_locks, {})
            yield from remediation_machine.conclude(ours, verdict, step)
            _follow_remediation(step)
    return remediation_machine.is_harm_suspected(ours)


def _end_watch(step: Step, verdict: Verdict) -> None:
    if attempt := attempts.watched_attempt(step.incident.status):
        attempts.amend(attempt, verdict, step.now)
    if verdict.reason == Reason.HELD:
        _resolve(step, attempt, verdict.message)
    elif attempt:
        _go_on_from(step, attempt)
    else:
        baseline_watch.forget_baseline(step.incident.status)
        _investigate(step, f"The recovery did not hold: {verdict.message}")


# Resolved


def _resolve(step: Step, attempt: Attempt | None, proof: str) -> None:
    if attempt and not attempt.teaches_nothing:
        _enter(step, "Resolved", Reason.FIXED, f"{attempt.action} worked and held: {proof}")
    else:
        doubt = f", but may not be due to {attempt.action}" if attempt else ""
        _enter(step, "Resolved", Reason.RECOVERED, f"The recovery held{doubt}: {proof}")


def _settle_who_fixed_it(step: Step) -> None:
    """A person can call the fix a coincidence long after the end, and take that back."""
    status = step.incident.status
    attempt = next((each for each in status.attempts if each.held), None)
    if attempt and status.reason == (Reason.FIXED if attempt.teaches_nothing else Reason.RECOVERED):
        since = status.since
        _resolve(step, attempt, attempt.message)
        status.since = since


def disprove(status: IncidentStatus, verdict: Verdict, now: datetime) -> None:
    """The fix of a resolved Incident turned out not to last. It stays resolved: the later Incident has the work."""
    for attempt in (each for each in status.attempts if each.held):
        attempts.amend(attempt, verdict, now)
    status.reason, status.gist = Reason.RELAPSED, None
    status.message = f"{status.action} did not last: {verdict.message}"
    note(status, "Relapsed", status.message, now)
