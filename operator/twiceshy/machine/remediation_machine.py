"""The whole life of a Remediation: a fix, one that comes through Git, or a revert that a person asked for."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from twiceshy.actions.going_back import why_barred
from twiceshy.actions.planner import answers_a_change, kind_of, why_it_stays
from twiceshy.api import annotations
from twiceshy.api.attribution import Attribution, Intervention
from twiceshy.api.base import FEW, cut
from twiceshy.api.commands import UNGUARDED, approve_command
from twiceshy.api.conditions import find, set_condition, set_kstatus
from twiceshy.api.evidence import Snapshot
from twiceshy.api.memory import Fix
from twiceshy.api.remediation import (
    APPROVAL_USED,
    OPEN,
    Consumer,
    Decision,
    Intent,
    Origin,
    Phase,
    Remediation,
    RemediationSpec,
    Verdict,
    WatchedConsumer,
)
from twiceshy.api.signals import READY, Progress, named
from twiceshy.choose import consumers, ledger, shortage
from twiceshy.choose.options import fix_of, option
from twiceshy.choose.recurrence import may_be_load
from twiceshy.diagnose.logs.novelty import is_among
from twiceshy.diagnose.nearby_changes import ran_just_before
from twiceshy.diagnose.readings import last_known
from twiceshy.gitops import arrival
from twiceshy.gitops.routes import owner_warning, way_of
from twiceshy.machine import attempts, credit, gate, interventions, pull_request_needs, reversal_checks, tracing, verify
from twiceshy.machine.effects import (
    Create,
    DeletePod,
    DeniedError,
    DryRun,
    HandOver,
    LiftHolds,
    Need,
    NoteSteps,
    NoteUndone,
    Observe,
    Observed,
    PlaceHolds,
    ReadNearby,
    Reserve,
    RestoreObjects,
    Routine,
    Step,
    TakeSlot,
    Write,
)
from twiceshy.machine.reasons import Obstacle, Reason
from twiceshy.machine.timeline import note
from twiceshy.machine.worsening import with_trends
from twiceshy.state.autoscalers import HPA
from twiceshy.state.fields import TEMPLATE, GoneError
from twiceshy.state.kinds.object_registry import OBJECTS, part_written
from twiceshy.state.live import Live, Surroundings, kinds_to_list
from twiceshy.state.managers import last_written, writes_to
from twiceshy.state.missing import what_new_pods_lack
from twiceshy.state.pods import is_ready
from twiceshy.state.revisions import created_at
from twiceshy.state.rollouts import Rollout, edit_can_reach_old_pods, is_untouched, rollout
from twiceshy.state.snapshots import Drift, autoscaled, drift, interference, is_a_restart, is_unread, snapshot
from twiceshy.state.stuck_pods import blocking_pod, stuck_pod
from twiceshy.state.writes import OverwrittenError, has_value, restorations, reverse, unwritten

TRANSITIONS: dict[Phase | None, dict[Phase, str]] = {
    None: {"Proposed": "the operator made it", "Blocked": "a copy"},
    "Proposed": {
        "Executing": "approved",
        "Verifying": "arrived through Git",
        "Rejected": "a person said no",
        "Withdrawn": "stale, expired or not needed",
        "Blocked": "not allowed",
    },
    "Executing": {"Verifying": "written", "Reverting": "a write failed", "Overwritten": "the workload is gone"},
    "Verifying": {
        "Verified": "healthy",
        "Reverting": "it failed",
        "Failed": "it failed, and stays",
        "Blocked": "its pods are refused, and it stays",
        "Inconclusive": "nothing is proven",
        "Overwritten": "someone changed it",
    },
    "Reverting": {"Failed": "it had failed", "Blocked": "it was refused", "Overwritten": "someone came first"},
    "Verified": {
        "Relapsed": "the breach returned",
        "Reverting": "it harms others",
        "Failed": "it harms others, and stays",
        "Inconclusive": "the watch proved nothing",
        "Overwritten": "someone changed it",
    },
}

_POLL = timedelta(seconds=2)
# The command after it must not be cut off.
_LONGEST_WARNING = 300
# Evidence of this age is gathered again before a plan runs.
_EVIDENCE_KEEPS = timedelta(seconds=5)
# A pull request that is merged just before its proposal expires still counts.
_TIME_TO_ARRIVE = timedelta(hours=1)
_TURN = Need.PAUSES | Need.SLOT
_TO_START = (
    Need.WORKLOAD
    | Need.RULES
    | Need.FRESH
    | Need.TO_WRITE
    | Need.READINGS
    | Need.SURROUNDINGS
    | Need.CONSUMERS
    | Need.GUARD
    | Need.CHANGE_LOCKS
    | _TURN
)
# While a plan waits its turn, only what it waits for is read.
_AWAITED: dict[str | None, Need] = {
    Reason.PAUSED: _TURN,
    Reason.WAITING_FOR_SLOT: _TURN,
    Reason.WAITING_FOR_LOCK: Need.WORKLOAD | Need.CHANGE_LOCKS | _TURN,
}


class TransitionError(Exception):
    """A change of phase that is not listed. It is a bug."""


def _enter(it: Remediation, phase: Phase, reason: str, gist: str, now: datetime, more: str = "") -> None:
    status, message = it.status, "; ".join(filter(None, (gist, more)))
    if phase != status.phase and phase not in TRANSITIONS.get(status.phase, {}):
        raise TransitionError(f"a Remediation cannot go from {status.phase} to {phase}")
    if phase not in OPEN and (status.phase, status.reason) != (phase, reason):
        status.ended_at = now
    status.phase, status.reason, status.message, status.gist = phase, reason, message, gist if more else None
    set_kstatus(
        status, "Reconciling" if phase in OPEN else "Ready" if phase == "Verified" else "Stalled", reason, message, now
    )


def end(it: Remediation, verdict: Verdict, now: datetime) -> None:
    _enter(it, verdict.outcome, verdict.reason, verdict.message, now)
    _note_unused_approval(it, now)


def _note_unused_approval(it: Remediation, now: datetime) -> bool:
    """Also for one that comes after the plan was withdrawn."""
    if it.status.phase != "Withdrawn" or not gate.is_approved(it) or find(it.status, APPROVAL_USED):
        return False
    set_condition(it.status, APPROVAL_USED, False, str(it.status.reason), "", now)
    _enter(it, "Withdrawn", str(it.status.reason), f"the approval was not used, because {it.status.message}", now)
    return True


def propose(name: str, spec: RemediationSpec, origin: Origin, step: Step, *, automatic: bool) -> Routine[Remediation]:
    it, is_guarded = yield from Create(name, spec)
    it.status.origin = origin
    if spec.delivery == "Git":
        _enter(it, "Proposed", Reason.WAITING_FOR_GIT, pull_request_needs.how_to_deliver(it), step.now)
    elif not is_guarded:
        _enter(it, "Proposed", Reason.APPROVALS_UNGUARDED, UNGUARDED, step.now)
    elif automatic:
        it.status.decision = Decision(at=step.now, automatic=True)
        _enter(it, "Proposed", Reason.AUTOMATIC, "the policy approves it", step.now)
    else:
        first = "".join(f"{cut(each[0].lower() + each[1:], _LONGEST_WARNING)}; " for each in (spec.warnings or [])[:1])
        how = f"{first}{owner_warning(spec)}approve with: {approve_command(it.metadata.namespace, name)}"
        _enter(it, "Proposed", Reason.PROPOSED, how, step.now)
    return it


def advance(it: Remediation, step: Step, *, is_named: bool) -> Routine[datetime | None]:
    """Gives when to reconcile it again. One that no Incident names never starts, but is seen through if it had."""
    match it.status.phase:
        case None | "Proposed" if not is_named:
            why = (
                "only the Remediation that its Incident's status names can run; this is a copy, or its Incident is gone"
            )
            end(it, Reason.NOT_PROPOSED.verdict(why), step.now)
        case "Proposed":
            return (yield from _proposed(it, step))
        case "Executing":
            return (yield from _executing(it, step))
        case "Verifying":
            return (yield from _verifying(it, step, is_named=is_named))
        case "Reverting":
            return (yield from _reverting(it, step))
        case "Withdrawn" if _note_unused_approval(it, step.now) and step.owner:
            note(step.owner.status, "ApprovalNotUsed", f"{it.spec.action}: {it.status.message}", step.now)
    return None


# Proposed


def _proposed(it: Remediation, step: Step) -> Routine[datetime | None]:
    assert it.spec.expires_at
    request, merged_at = it.status.pull_request, None
    if request and request.state == "Merged":
        merged_at = request.ended_at
        it.status.decision = it.status.decision or Decision(at=request.ended_at or step.now, by=request.by)
    if it.metadata.annotations.get(annotations.REJECTED):
        yield from _reject(it, step)
    elif it.metadata.deletion_timestamp or step.incident.metadata.deletion_timestamp:
        end(it, Reason.DROPPED.verdict("the Remediation was deleted"), step.now)
    elif _is_closed_by_hand(it, step):
        end(it, Reason.CLOSED_BY_HAND.verdict("the Incident was closed by hand"), step.now)
    elif request and request.state == "Closed" and request.reason:
        it.status.decision = Decision(at=request.ended_at or step.now, by=request.by)
        end(it, Reason.REJECTED.verdict(request.reason), step.now)
    elif request and request.unjudged:
        said = f"{request.url} was closed, which counts neither for nor against the fix: {request.unjudged}"
        end(it, Reason.PULL_REQUEST_CLOSED.verdict(said), step.now)
    elif step.now >= it.spec.expires_at and not (merged_at and step.now < merged_at + _TIME_TO_ARRIVE):
        end(it, Reason.EXPIRED.verdict("it did not run within limits.approvalTimeout"), step.now)
    elif it.spec.delivery == "Git":
        return (yield from _await_arrival(it, step))
    elif gate.is_approved(it) or gate.is_automatic(it):
        try:
            started = yield from _start(it, step)
        except DeniedError as error:
            started = _denied(error)
        if isinstance(started, Obstacle):
            return _stop(it, started, step.now)
        return (yield from _executing(it, step, started))
    else:
        return it.spec.expires_at
    return None


def _is_closed_by_hand(it: Remediation, step: Step) -> bool:
    return annotations.RESOLVED in step.incident.metadata.annotations and not it.spec.reverts


def _denied(error: DeniedError) -> Obstacle:
    advice = "; grant the operator this right (`twiceshy doctor` names the role)" if "cannot " in str(error) else ""
    return Obstacle(Reason.DENIED, f"the API server refused: {error}{advice}")


def _stop(it: Remediation, obstacle: Obstacle, now: datetime) -> datetime | None:
    """End it, or let it wait. Gives when to reconcile it again."""
    reason, settings = obstacle.reason, it.spec.verification.settings
    if reason.traits.outcome:
        end(it, reason.verdict(obstacle.message), now)
        return None
    _enter(it, "Proposed", reason, obstacle.message, now, obstacle.more)
    if reason == Reason.NEEDS_APPROVAL:
        it.status.decision = None
        return it.spec.expires_at
    return now + (_POLL if reason in _AWAITED or not settings else settings.interval)


def _decision(it: Remediation, now: datetime) -> Decision:
    """The API server has dated the annotation, which matters if the operator was down."""
    meta, written = it.metadata, {"metadata": {"managedFields": it.metadata.managed_fields or []}}
    writes = (writes_to(written, "metadata", "annotations", it) for it in (annotations.APPROVED, annotations.REJECTED))
    times = [each.at for found in writes for each in found if each.at]
    return Decision(at=min([now, *times]), by=meta.annotations.get(annotations.DECIDED_BY))


def _reject(it: Remediation, step: Step) -> Routine[None]:
    name = it.metadata.annotations.get(annotations.INSTEAD)
    names_another = bool(name) and name != it.spec.action
    needs = Need.GUARD | (Need.WORKLOAD | Need.RULES | Need.FRESH if names_another else Need.NOTHING)
    seen = yield from Observe(needs, it.spec.target, it)
    if not seen.is_guarded:
        end(it, Reason.APPROVALS_UNGUARDED.verdict(UNGUARDED), step.now)
        return
    it.status.decision = decision = _decision(it, step.now)
    decision.stop = it.metadata.annotations.get(annotations.STOP) == "true" or None
    if names_another and (allowed := seen.rules.allowed.get(str(name))):
        decision.instead = (
            option(allowed, seen.live, Surroundings(), [], "1").fix if seen.live else fix_of(allowed.action)
        )
    elif names_another:
        # With no type it matches no action, so it is on record and teaches nothing.
        decision.instead = Fix(name=str(name))
    end(it, Reason.REJECTED.verdict(it.metadata.annotations[annotations.REJECTED]), step.now)


def _observe(it: Remediation, needs: Need, shared_with: Sequence[Consumer] = ()) -> Routine[Observed]:
    """Of the very workload that it was made for."""
    spec = it.spec
    kinds = kinds_to_list(kind_of(spec.type).lists, shared=bool(spec.config_maps or spec.left_in_place))
    return (yield from Observe(needs, spec.target, it, spec.verification, kinds, shared_with))


def kept_states(live: Live) -> list[int] | None:
    return [each.checkpoint.spec.number for each in (live.history.kept if live.history else ())][:FEW] or None


def watchable(spec: RemediationSpec) -> list[Consumer]:
    return [each for each in spec.shared_with or () if each.is_workload]


def consumers_before(seen: Observed) -> list[WatchedConsumer] | None:
    return [consumers.before_the_change(*each) for each in seen.consumers if each] or None


def _start(it: Remediation, step: Step) -> Routine[Obstacle | Live | None]:
    """Check an approved plan against today, and record the intent. Gives the objects that passed the dry run."""
    spec, status = it.spec, it.status
    assert status.origin
    is_news = gate.is_approved(it) and (not status.decision or status.decision.automatic)
    awaited = None if is_news else _AWAITED.get(status.reason)
    if awaited and (obstacle := gate.wait_for_turn(it, (yield from _observe(it, awaited)))):
        return obstacle

    is_old = step.now - it.metadata.creation_timestamp > _EVIDENCE_KEEPS
    is_meant = spec.reverts or status.origin.requested or spec.suggested_by or status.origin.fix.values
    if is_old and not is_meant and (obstacle := (yield from _traced_elsewhere(step))):
        return obstacle
    needs = _TO_START | (Need.HISTORY if kind_of(spec.type).needs_history else Need.NOTHING)
    if spec.reverts:
        needs |= reversal_checks.NEEDS
    elif is_old:
        needs |= Need.EVIDENCE | Need.PAST
    seen = yield from _observe(it, needs, watchable(spec))
    if not seen.is_guarded:
        return Obstacle(Reason.APPROVALS_UNGUARDED, UNGUARDED)
    if is_news:
        status.decision = _decision(it, step.now)
    if not (live := seen.live):
        return gate.stale(f"{spec.target} was deleted or replaced")
    if seen.rules.settings.hold:
        yield from Observe(Need.APPLICATIONS, known=seen)
    if (allowed := seen.rules.allowed.get(spec.action)) and allowed.action.is_relative:
        yield from Observe(Need.REMEDIATIONS, known=seen)
        steps = ledger.steps(seen.change_locks[0].lease)
        seen.surroundings = replace(seen.surroundings, remediations=seen.remediations, steps=steps)
    if evidence := seen.evidence or step.incident.status.evidence:
        seen.surroundings = replace(seen.surroundings, migration=evidence.migration or [])
    approved = gate.Approved(it, step.incident, live, seen, step.now)
    check = reversal_checks.objection if spec.reverts else gate.objection
    if obstacle := gate.wait_for_turn(it, seen) or check(approved):
        return obstacle

    expected = yield from DryRun(it, live)
    if gate.is_automatic(it) and (obstacle := gate.wait_for_turn(it, (yield from TakeSlot(it)))):
        return obstacle
    entry = {} if spec.reverts else ledger.with_action(seen.change_locks[0].lease, it.metadata.uid, step.now)
    yield from Reserve(it, seen.change_locks, entry | ledger.with_steps(seen.change_locks[0].lease, spec))
    status.intent = Intent(
        at=step.now,
        changes=spec.writes,
        baseline=last_known(seen.readings, status.origin.situation.signals),
        expected=expected,
        pods=len(live.pods),
        verification=seen.rules.settings.verification,
        keep_on_failure=not spec.reverts and _is_kept_on_failure(it, seen),
        rivals=None if spec.reverts else interventions.under_way(step.incident, seen, step.now, spec.changes) or None,
        consumers=consumers_before(seen),
    )
    _enter(it, "Executing", Reason.APPLYING, "writing the changes", step.now)
    # A hold changes the objects, so then they are read again.
    return None if spec.holds else live


def _traced_elsewhere(step: Step) -> Routine[Obstacle | None]:
    """A dependency's own signals can break later than its caller's."""
    status = step.incident.status
    path, known = (yield from tracing.trace(step.incident, status.evidence, status.diagnosis)).path, status.caused_by
    if not path or not path[-1].is_unhealthy or (known and known.key == path[-1].place.key):
        return None
    return gate.stale(f"{path[-1].place} has turned out to be unhealthy, and is the likelier cause")


def _is_kept_on_failure(it: Remediation, seen: Observed) -> bool:
    allowed = seen.rules.allowed.get(it.spec.action)
    is_barred = seen.live and why_it_stays(it.spec.type, it.spec.changes, seen.live)
    return bool(is_barred or (allowed and allowed.action.on_failure == "Keep"))


def _await_arrival(it: Remediation, step: Step) -> Routine[datetime | None]:
    """With `delivery: Git` nothing is written: it waits for its values to arrive."""
    spec, status, origin, settings = it.spec, it.status, it.status.origin, it.spec.verification.settings
    assert origin and settings
    is_news = gate.is_approved(it) and not status.decision
    seen = yield from _observe(it, Need.WORKLOAD | Need.RULES | Need.FRESH | (Need.GUARD if is_news else Need.NOTHING))
    if is_news and not seen.is_guarded:
        return _stop(it, Obstacle(Reason.APPROVALS_UNGUARDED, UNGUARDED), step.now)
    if is_news:
        status.decision = _decision(it, step.now)
    if not (live := seen.live):
        return _stop(it, gate.stale(f"{spec.target} was deleted or replaced"), step.now)
    in_place = arrival.is_in_place(spec, live)
    is_merged = pull_request_needs.is_merged(it)
    if in_place and arrival.has_reached_pods(spec, status.stale_revision or origin.revision, live):
        if kind_of(spec.type).is_step:
            yield from NoteSteps(live, spec)
        baseline = step.incident.status.baseline
        status.stale_revision = arrival.newest_revision(live)
        status.intent = Intent(
            # It arrived at some time since the last reconcile.
            at=step.now - settings.interval,
            arrived_at=arrival.arrived_at(spec, live, it.metadata.creation_timestamp, step.now),
            changes=spec.writes,
            baseline=last_known(baseline.signals, origin.situation.signals) if baseline else origin.situation.signals,
            expected=snapshot(live),
            pods=baseline.pods if baseline else None,
            verification=settings,
            keep_on_failure=_is_kept_on_failure(it, seen),
            rivals=_rivals_at_arrival(it, step, live) or None,
            consumers=origin.consumers,
        )
        status.progress = Progress(started_at=step.now)
        _enter(it, "Verifying", Reason.ROLLING_OUT, "the change has arrived; waiting for the rollout", step.now)
        return step.now
    allowed = seen.rules.allowed.get(spec.action)
    still_wanted = seen.rules.settings_for(spec.action).delivery == "Git" and allowed and not allowed.withheld
    if why := arrival.third_value(spec, live) if still_wanted or is_merged else "the policy has changed":
        return _stop(it, gate.stale(why), step.now)
    if answers_a_change(spec.type) and not (in_place or is_merged):
        yield from Observe(Need.HISTORY, remediation=it, known=seen)
        # Nothing checks a pull request when it is merged.
        has_new_keep = kept_states(seen.live or live) != origin.kept
        if why := "other changes are kept now" if has_new_keep else why_barred(seen.live or live, spec.changes):
            return _stop(it, gate.stale(why), step.now)
    if in_place:
        message = "the values have arrived, but no pod has read them; restart the pods, or merge the patch's annotation"
        return _stop(it, Obstacle(Reason.WAITING_FOR_NEW_PODS, message), step.now)
    if status.stale_revision or arrival.newest_revision(live) != origin.revision:
        status.stale_revision = arrival.newest_revision(live)
    return _stop(it, Obstacle(Reason.WAITING_FOR_GIT, pull_request_needs.how_to_deliver(it)), step.now)


def _rivals_at_arrival(it: Remediation, step: Step, live: Live) -> list[Intervention]:
    assert it.status.origin
    baseline = step.incident.status.baseline
    rivals = list(baseline.rivals or ()) if baseline else []
    if arrival.came_with_more(it.spec, it.status.origin, live):
        rivals.append(Intervention(kind="Other", what="other changes arrived", since=it.metadata.creation_timestamp))
    return rivals


# Executing


def _executing(it: Remediation, step: Step, tried: Live | None = None) -> Routine[datetime | None]:
    """Write whatever the intent holds that is not written yet. `tried` has just passed a dry run of it all."""
    assert it.status.intent
    changes = it.status.intent.changes
    try:
        if it.spec.holds:
            yield from PlaceHolds(it)
        if not (live := tried or (yield from _observe(it, Need.WORKLOAD)).live):
            yield from RestoreObjects(changes)
            yield from LiftHolds(it)
            end(it, _target_gone(it), step.now)
            return None
        yield from Write(live, unwritten(live, changes, it.metadata.creation_timestamp), has_passed_dry_run=bool(tried))
        yield from HandOver(live, changes)
        if made := [each.name for each in changes if each.creates]:
            yield from _expect_as_made(it, made)
    except (OverwrittenError, GoneError) as error:
        return (yield from _revert(it, Reason.RACED.verdict(str(error)), step))
    except DeniedError as error:
        return (yield from _revert(it, Reason.DENIED.verdict(_denied(error).message), step))
    it.status.progress = Progress(started_at=step.now)
    _enter(it, "Verifying", Reason.ROLLING_OUT, "the changes are written; waiting for the rollout", step.now)
    return step.now


def _expect_as_made(it: Remediation, names: list[str]) -> Routine[None]:
    """A fingerprint depends on the UID, and the dry run's ConfigMap had another."""
    assert it.status.intent
    if live := (yield from _observe(it, Need.WORKLOAD)).live:
        expected, found = it.status.intent.expected, snapshot(live).config_maps
        expected.config_maps = expected.config_maps | {name: found[name] for name in names if name in found}


def _target_gone(it: Remediation) -> Verdict:
    return Reason.TARGET_GONE.verdict(f"someone deleted or replaced {it.spec.target}")


# Verifying


def _verifying(it: Remediation, step: Step, *, is_named: bool) -> Routine[datetime | None]:
    intent, progress = it.status.intent, it.status.progress
    assert intent and progress
    if is_named and _is_closed_by_hand(it, step):
        verdict: Verdict | None = Reason.CLOSED_BY_HAND.verdict("the Incident was closed by hand", "Inconclusive")
    elif step.now < verify.due_at(progress, intent.verification):
        verdict = None
    else:
        try:
            verdict = yield from _check(it, intent, progress, step)
        except DeniedError as error:
            verdict = Reason.FORBIDDEN.verdict(f"the workload cannot be read: {error}")
    return (yield from conclude(it, verdict, step)) if verdict else verify.due_at(progress, intent.verification)


def _check(it: Remediation, intent: Intent, progress: Progress, step: Step) -> Routine[Verdict | None]:
    spec, settings, kind = it.spec, intent.verification, kind_of(it.spec.type)
    seen = yield from _observe(it, Need.WORKLOAD | Need.READINGS | Need.CONSUMERS, intent.consumers or ())
    if not (live := seen.live):
        return _target_gone(it)
    drifts = interference(intent.expected, live, intent.at, scaled=not kind.rolls_pods)
    if not is_still_its_own(it, drifts, intent.expected, live):
        return (yield from overwritten(it, live, drifts))
    if restart := next((each for each in drifts if each.aspect == "Release"), None):
        what, since = f"{restart.manager or 'someone'} restarted the pods", progress.read_at or intent.at
        intent.rivals = [*(intent.rivals or ()), Intervention(kind="Restart", what=what, since=since)]
        intent.expected.template = snapshot(live).template
        verify.begin_again(progress, step.now)
    if refusal := (yield from _free_rollout(it, live, intent.at, step)):
        return Reason.ROLLOUT_STUCK.verdict(refusal)
    untouched = not progress.counts_from and _has_had_no_effect(it, intent, live)
    rolled, lack = rollout(live, intent.at), None
    rolled = _with_the_restarted(rolled, it, seen)
    if answers_a_change(spec.type) and rolled.state in ("Progressing", "CannotStart"):
        events = (yield from Observe(Need.SURROUNDINGS, remediation=it, kinds=("Event",))).surroundings.warnings
        lack = what_new_pods_lack(live, events, intent.at)
        rolled = replace(rolled, state="CannotStart", detail=lack) if lack else rolled
    observed = verify.Observation(step.now, seen.readings, rolled, seen.settle, untouched, seen.alerts, seen.warming_up)
    baseline = with_trends(intent.baseline, step.owner.status.evidence if step.owner else None)
    verdict = verify.verify(
        progress, verify.Standard(baseline, settings, spec.verification.added_signals, bool(spec.reverts)), observed
    )
    if verdict and lack:
        message = f"the earlier state cannot run any more, which says nothing against {spec.action}: {lack}"
        return Reason.EARLIER_STATE_GONE.verdict(message, worse=True)
    if harmed := harm_to_others(it, seen, step.now):
        return harmed
    if verdict and spec.reverts:
        verdict = reversal_checks.judge(verdict, seen.readings, intent.baseline)
    if not verdict or (verdict.outcome == "Verified" and is_harm_suspected(it)):
        _enter(it, "Verifying", *verify.stage(progress, settings, observed), step.now)
        return None
    if verdict.reason in (Reason.STILL_BREACHED, Reason.MADE_IT_WORSE) and autoscaled(intent.expected, live) < 0:
        return (yield from overwritten(it, live, drift(intent.expected, live, intent.at)))
    if verdict.reason == Reason.STILL_BREACHED and spec.not_restarted:
        others = ", ".join(map(str, spec.not_restarted))
        return Reason.NOT_ALL_RESTARTED.verdict(
            f"restart {others}, whose pods may still have the value; {verdict.message}"
        )
    if verdict.reason == Reason.MADE_IT_WORSE:
        yield from _keep_new_errors(it, verdict, seen, step)
    if verdict.outcome == "Failed" and shortage.is_still_short(spec, live, step.now, settings.calm):
        intent.keep_on_failure = True
        verdict.message += "; the change is kept, because the container still runs out of memory"
    if verdict.outcome == "Verified" and not spec.reverts:
        it.status.attribution = share = yield from _attribute(it, seen, step)
        intent.confounded, verdict.message = not share.is_credited, credit.told(verdict.message, share)
    return verdict


def is_still_its_own(it: Remediation | None, drifts: list[Drift], expected: Snapshot, live: Live) -> bool:
    """A restart by someone else, or an edit that no pod has read, leaves a fix to be judged."""
    if not all(is_a_restart(each, expected, live) or is_unread(each, live) for each in drifts):
        return False
    return not (drifts and it) or arrival.is_in_place(it.spec, live)


def _attribute(it: Remediation, seen: Observed, step: Step) -> Routine[Attribution]:
    intent, progress, origin, live = it.status.intent, it.status.progress, it.status.origin, seen.live
    assert intent and progress and origin and live
    proof = it.spec.verification.model_copy(update={"settings": intent.verification})
    yield from Observe(Need.SERIES, remediation=it, proof=proof, known=seen, since=intent.at)
    rivals, status = list(intent.rivals or ()), step.owner.status if step.owner else None
    if autoscaled(intent.expected, live) > 0:
        rivals.append(
            Intervention(kind="MorePods", what="the autoscaler added pods", since=max(map(created_at, live.pods)))
        )
    # An earlier release judged this before the first write.
    doubted = "a recovery may have begun already" if intent.confounded else None
    void = doubted or progress.coincidence or (attempts.repeats_a_failure(status, origin.fix) if status else None)
    claim = credit.Claim(origin.fix, origin.situation, intent.baseline, progress, intent.at, void)
    return credit.attribute(
        claim, seen, rivals, intent.verification, may_be_load=may_be_load(status.diagnosis if status else [])
    )


def _with_the_restarted(own: Rollout, it: Remediation, seen: Observed) -> Rollout:
    """A rollout is complete only once the other consumers that the plan restarts have new pods too."""
    intent, restarted = it.status.intent, {each.ref for each in it.spec.restarts or ()}
    assert intent
    pairs = zip(intent.consumers or (), seen.consumers, strict=True)
    awaited = [
        found[0] for each, found in pairs if found and (each.kind, each.name) in restarted and READY in each.healthy
    ]
    for live in awaited if own.state == "Complete" else ():
        if (theirs := rollout(live, intent.at)).state != "Complete":
            ready = sum(map(is_ready, (pod for each in awaited for pod in each.current_pods)))
            return Rollout("Progressing", f"{live.target}: {theirs.detail}", ready=(intent.pods or 0) + ready)
    return own


def _keep_new_errors(it: Remediation, verdict: Verdict, seen: Observed, step: Step) -> Routine[None]:
    """Now, because the revert takes away the pods that logged them."""
    yield from Observe(Need.RULES | Need.EVIDENCE, remediation=it, known=seen)
    before = step.owner.status.evidence if step.owner else None
    known = [*before.logs, *(before.usual_logs or ())] if before else []
    it.status.new_errors = [
        each for each in (seen.evidence.logs if seen.evidence else ()) if not is_among(each, known)
    ] or None
    verdict.message += "".join(f"; new {each}" for each in (it.status.new_errors or [])[:1])


def _has_had_no_effect(it: Remediation, intent: Intent, live: Live) -> bool:
    kinds = [OBJECTS[ref.kind] for ref in map(part_written, it.spec.changes) if ref and ref.kind != HPA]
    if it.spec.restarts or any(not each.rolls_pods or edit_can_reach_old_pods(live, intent.baseline) for each in kinds):
        return False
    return is_untouched(live, intent.at, intent.pods)


def harm_to_others(it: Remediation, seen: Observed, now: datetime) -> Verdict | None:
    """Count a reading of each other consumer of its ConfigMap."""
    intent, verdict = it.status.intent, None
    assert intent
    for consumer, found in zip(intent.consumers or (), seen.consumers, strict=True):
        harm = consumers.harm_to(consumer, *found, intent.at, intent.verification, now) if found else []
        consumer.harmed = consumer.harmed + 1 if harm else 0
        if consumer.harmed >= intent.verification.samples:
            message = f"it harmed {consumer}, which consumes the same ConfigMap: {'; '.join(map(str, harm))}"
            verdict = verdict or Reason.HARMED_OTHERS.verdict(message, worse=True)
    return verdict


def is_harm_suspected(it: Remediation) -> bool:
    return bool(it.status.intent and any(each.harmed for each in it.status.intent.consumers or ()))


def overwritten(it: Remediation | None, live: Live, drifts: list[Drift]) -> Routine[Verdict]:
    """A live write that was set back is noted, so that it is not made the same way again."""
    message = "; ".join(map(str, drifts))
    ours = it.spec if it and it.spec.delivery == "Direct" and live.target == it.spec.target else None
    undone = (
        [way_of(each, ours.managed_by) for each in ours.changes if has_value(live, each, each.from_)] if ours else []
    )
    if not undone:
        return Reason.CHANGED.verdict(message)
    yield from NoteUndone(live, undone)
    objects = filter(None, (live.object(*each.ref) for each in (ours.changes if ours else ())))
    at = max((last_written(each).at for each in objects), default=None)
    jobs = ran_just_before((yield from ReadNearby()), at) if at else []
    return Reason.UNDONE.verdict(
        f"{message}, which undid the change" + "".join(f"; just before, {it}" for it in jobs[-2:])
    )


def _free_rollout(it: Remediation, live: Live, began: datetime, step: Step) -> Routine[str | None]:
    """Delete the one pod that a StatefulSet's rollout is stuck on. Says why if that is refused."""
    assert it.status.intent
    may_delete = it.spec.delivery == "Direct" and any(each.path[:2] == TEMPLATE for each in it.spec.writes)
    if may_delete and (pod := stuck_pod(live, began, it.status.intent.verification, step.now)):
        try:
            yield from DeletePod(live, pod)
        except DeniedError as error:
            return f"pod {pod['metadata']['name']} blocks the rollout and could not be deleted: {error}"
    return None


def conclude(it: Remediation, verdict: Verdict, step: Step) -> Routine[datetime | None]:
    """End with the verdict, or first take the change back."""
    assert it.status.intent
    rule = "Always" if it.spec.reverts else kind_of(it.spec.type).reverts_on_failure
    takes_back = (rule == "Always" or (rule == "IfWorse" and verdict.worse)) and not it.status.intent.keep_on_failure
    if verdict.outcome in ("Failed", "Blocked") and takes_back:
        if it.spec.delivery == "Direct":
            return (yield from _revert(it, verdict, step))
        # Nothing of ours can take it back. It ends all the same, so that the lesson does not wait for a merge.
        it.status.awaits_revert = True
    elif verdict.outcome == "Inconclusive":
        verdict.message += "; the change is kept"
    end(it, verdict, step.now)
    return None


# Reverting


def _revert(it: Remediation, verdict: Verdict, step: Step) -> Routine[datetime | None]:
    status = it.status
    status.verdict = verdict
    status.progress = Progress(started_at=step.now, readings=status.progress.readings if status.progress else [])
    _enter(it, "Reverting", verdict.reason, f"taking the change back: {verdict.message}", step.now)
    return (yield from _reverting(it, step))


def _reverting(it: Remediation, step: Step) -> Routine[datetime | None]:
    """It needs no policy, and restores only fields that still hold what we wrote."""
    intent, progress, verdict = it.status.intent, it.status.progress, it.status.verdict
    assert intent and progress and verdict
    problem = None
    try:
        if not (yield from _restore(it, intent, progress, step)):
            # Often at first, and seldom in a slow rollout.
            return step.now + min(intent.verification.interval, max(_POLL, (step.now - progress.started_at) / 2))
    except (GoneError, TimeoutError) as error:
        problem = str(error)
    except DeniedError as error:
        problem = f"the API server refused: {error}"
    it.status.reverted = problem is None
    if problem:
        wanted = "; ".join(f"{each.kind} {each.name} {each.path[-1]}={each.to}" for each in reverse(intent.changes))
        message = f"{verdict.message}. The revert failed: {problem}. It should hold: {wanted}"
        verdict = Reason.REVERT_FAILED.verdict(message, verdict.outcome)
    end(it, verdict, step.now)
    return None


def _restore(it: Remediation, intent: Intent, progress: Progress, step: Step) -> Routine[bool]:
    """True when it is done."""
    if not (live := (yield from _observe(it, Need.WORKLOAD)).live):
        raise GoneError(_target_gone(it).message)
    rolled = rollout(live, progress.started_at)
    if pending := restorations(live, intent.changes):
        if progress.read_at and step.now >= progress.started_at + intent.verification.rollout_timeout:
            raise TimeoutError("something keeps writing the change again")
        yield from Write(live, pending)
        progress.read_at = step.now
        return False
    yield from HandOver(live, intent.changes)
    if it.spec.holds:
        yield from LiftHolds(it)
    if refusal := (yield from _free_rollout(it, live, progress.started_at, step)):
        raise GoneError(refusal)
    is_late = verify.has_stalled(progress, rolled, intent.verification, step.now)
    if READY not in named(intent.baseline, "Healthy"):
        # Its pods were not ready before, so there is no healthy rollout to wait for.
        return is_late or (rolled.state != "Unseen" and not blocking_pod(live))
    if rolled.state != "Complete" and is_late:
        raise TimeoutError(f"the old values are back, but {rolled.detail}")
    return rolled.state in ("Complete", "Waiting")


def has_been_reverted_in_git(it: Remediation, live: Live, now: datetime) -> bool:
    spec, status = it.spec, it.status
    if not arrival.is_taken_back(spec, live):
        status.stale_revision = arrival.newest_revision(live)
    elif arrival.has_reached_pods(spec, status.stale_revision, live):
        status.reverted, status.reverted_at, status.awaits_revert = True, now, None
    return bool(status.reverted)
