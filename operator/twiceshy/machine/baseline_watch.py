"""Notice and verify what others change during an Incident. Only this file writes `status.baseline`."""

from datetime import datetime

from twiceshy.actions.edits.edit import effects_of
from twiceshy.api.attribution import Attribution
from twiceshy.api.edits import FieldValue
from twiceshy.api.evidence import MAX_SETTINGS, Snapshot
from twiceshy.api.incident import MAX_ATTEMPTS, Attempt, Baseline, IncidentStatus
from twiceshy.api.memory import Finder, Fix
from twiceshy.api.remediation import Remediation, Verdict
from twiceshy.api.resource import PinnedTarget
from twiceshy.api.signals import Progress, named, overall
from twiceshy.choose.answers import edit_allowing
from twiceshy.choose.options import fix_of
from twiceshy.choose.recurrence import may_be_load
from twiceshy.choose.similarity import same_fix
from twiceshy.diagnose.outside_changes import OutsideChange, notice, with_its_history
from twiceshy.diagnose.own_edits import values_since, with_earlier_steps
from twiceshy.diagnose.readings import last_known
from twiceshy.machine import attempts, credit, interventions, verify
from twiceshy.machine.effects import Need, Observe, Observed, Routine, Step
from twiceshy.machine.reasons import Reason
from twiceshy.machine.timeline import note
from twiceshy.machine.worsening import with_trends
from twiceshy.state import stamps
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.live import Live
from twiceshy.state.managers import last_by_others
from twiceshy.state.ownership import is_a_gitops_tool
from twiceshy.state.revisions import created_at
from twiceshy.state.rollouts import edit_can_reach_old_pods, is_untouched, rollout
from twiceshy.state.salted import release_in
from twiceshy.state.snapshots import as_seen_by, settings_of, snapshot

# A gap that has shrunk or grown by less than this factor is not worth a write.
_AS_WIDE = 0.8
_UNREAD = "the pods read that ConfigMap only when they start, and none has started"
_EDITED_LATER = "a ConfigMap was edited after the pods had started, so the change is not the one that they run"


def forget_baseline(status: IncidentStatus) -> None:
    """After a write of our own, which must not be taken for someone's try at a fix."""
    status.baseline = status.progress = None


def _take_baseline(step: Step, seen: Observed, live: Live) -> None:
    status, settings = step.incident.status, settings_of(live)[:MAX_SETTINGS]
    status.baseline = Baseline(at=step.now, snapshot=snapshot(live), release=release_in(live), settings=settings)
    _note_readings(step, seen, live, is_new=True)


def _note_readings(step: Step, seen: Observed, live: Live, *, is_new: bool = False) -> None:
    baseline = step.incident.status.baseline
    assert baseline
    baseline.signals, baseline.pods = seen.readings, len(live.pods)
    # Nothing else can have been done since the baseline was taken, so only an open window can change.
    if is_new or any(not each.until for each in baseline.rivals or ()):
        baseline.rivals = interventions.under_way(step.incident, seen, step.now) or None


def _noticed(status: IncidentStatus, live: Live) -> OutsideChange | None:
    """None also when there is no room left to record it as an attempt."""
    return notice(status.baseline, live) if status.baseline and len(status.attempts) < MAX_ATTEMPTS else None


def someones_try(status: IncidentStatus, live: Live) -> OutsideChange | None:
    """A change that someone made on purpose, and that will get a verdict."""
    change = _noticed(status, live)
    return change if change and change.reached_pods and not change.by_autoscaler else None


def is_verifying_a_rollout(status: IncidentStatus) -> bool:
    """Of someone else's. Unlike an edit that no pod has read, it will get a verdict."""
    baseline = status.baseline
    return bool(baseline and baseline.seen and baseline.seen.template != baseline.snapshot.template)


def _snapshot(baseline: Baseline, live: Live) -> Snapshot:
    return snapshot(as_seen_by(baseline.snapshot, live))


def _was_seen(baseline: Baseline, live: Live) -> bool:
    """An autoscaler's moves do not start the verification of someone's change again."""
    return bool(baseline.seen and baseline.seen.is_set_like(_snapshot(baseline, live)))


def last_reversal(remediations: list[Remediation], target: PinnedTarget, now: datetime) -> datetime | None:
    """Until when a revert that a person asked for may have written to the workload. It can be any Incident's."""
    ours = (each for each in remediations if each.spec.target == target and each.spec.reverts)
    return max((each.status.ended_at or now for each in ours), default=None)


def take_in(step: Step, seen: Observed, live: Live) -> Routine[Attempt | None]:
    """Count a reading while nothing of ours runs. Gives the attempt if someone's change has just got its verdict."""
    status = step.incident.status
    if status.baseline and {*stamps.of_objects(live.stamps)} - {*(status.baseline.snapshot.stamps or ())}:
        # What looked like someone's edits was a stamp.
        forget_baseline(status)
    baseline, change = status.baseline, _noticed(status, live)
    if change and baseline and not _was_seen(baseline, live):
        yield from Observe(Need.REMEDIATIONS, known=seen)
        reverted_at = last_reversal(seen.remediations, live.target, step.now)
        if reverted_at and reverted_at >= baseline.at:
            forget_baseline(status)
            change = baseline = None
    if change:
        if not (verdict := _verify(status, change, seen, live, step.now)):
            return None
        assert baseline and status.progress
        began = _made_at(baseline, status.progress.started_at - seen.rules.settings.verification.interval, live)
        series = Need.SERIES if verdict.outcome == "Verified" else Need.NOTHING
        yield from Observe(Need.HISTORY | Need.REMEDIATIONS | series, known=seen, since=began)
        attempt = _attempt(step, with_its_history(change, seen.live or live), verdict, seen, live, began)
        if attempt.outcome != "Verified":
            status.progress = None
            _take_baseline(step, seen, live)
        return attempt
    if baseline and baseline.seen:
        baseline.seen = status.progress = None  # they took it back
    status.progress = status.progress or Progress(started_at=step.now, counts_from=step.now)
    verify.count_blips(status.progress, seen.readings, seen.rules.settings.verification.samples)
    verify.count(status.progress, seen.readings, step.now)
    if baseline and overall(seen.readings) != "Unknown":
        _note_readings(step, seen, live)
    elif not baseline and overall(seen.readings) != "Healthy":
        # Also when signals cannot be read, or a fix made meanwhile would be credited to whatever runs next.
        _take_baseline(step, seen, live)
    return None


def cut_short(step: Step) -> Routine[Attempt | None]:
    """For an Incident that is being closed. Gives someone's change that has no verdict yet, or was not even seen."""
    status = step.incident.status
    if not status.baseline or not status.situation:
        return None
    seen = yield from Observe(Need.WORKLOAD | Need.RULES | Need.HISTORY | Need.REMEDIATIONS, status.target)
    if not (live := seen.live) or not (change := _noticed(status, live)) or change.by_autoscaler:
        return None
    reverted_at = last_reversal(seen.remediations, live.target, step.now)
    if reverted_at and reverted_at >= status.baseline.at:
        return None
    if not _was_seen(status.baseline, live) or not status.progress:
        status.progress = Progress(started_at=step.now)
    began = _made_at(status.baseline, status.progress.started_at, live)
    verdict = Reason.CLOSED_BY_HAND.verdict("the Incident was closed before this was verified", "Inconclusive")
    return _attempt(step, with_its_history(change, live), verdict, seen, live, began)


def _made_at(baseline: Baseline, reading_before: datetime, live: Live) -> datetime:
    """A change is noticed late while the operator is down, so the pods that it brought date it too."""
    first_pod = min(map(created_at, live.current_pods), default=reading_before)
    has_rolled = _snapshot(baseline, live).template != baseline.snapshot.template and first_pod > baseline.at
    return max(min(reading_before, first_pod) if has_rolled else reading_before, baseline.at)


def _verify(status: IncidentStatus, change: OutsideChange, seen: Observed, live: Live, now: datetime) -> Verdict | None:
    baseline, proof, settings = status.baseline, seen.rules.proof, seen.rules.settings.verification
    assert baseline
    if not _was_seen(baseline, live) or not status.progress:
        baseline.seen, status.progress = _snapshot(baseline, live), Progress(started_at=now)
        note(
            status,
            "ChangeNoticed",
            f"{change.by or 'Someone'} made {change.fix.name}: {'; '.join(change.described)}",
            now,
        )
    progress, before = status.progress, baseline.snapshot
    has_edit = _snapshot(baseline, live).parts != before.parts
    may_be_read = change.is_around or (has_edit and edit_can_reach_old_pods(live, baseline.signals))
    untouched = not may_be_read and is_untouched(live, baseline.at, baseline.pods)
    observed = verify.Observation(
        now, seen.readings, rollout(live, baseline.at), seen.settle, untouched, seen.alerts, seen.warming_up
    )
    # A blip, or a gap in the data, at the last reading before it must not hide the fault.
    before_it = last_known(baseline.signals, status.situation.signals if status.situation else [])
    before_it = before_it if named(before_it, "Unhealthy") or not status.situation else status.situation.signals
    verdict = verify.verify(
        progress, verify.Standard(with_trends(before_it, status.evidence), settings, proof.added_signals), observed
    )
    if change.reached_pods:
        return verdict
    # The pods may read an edit at any time, or never, so it cannot fail.
    progress.history = progress.history[-settings.samples :]
    return verdict if progress.healthy >= settings.samples else None


def _why_unread(baseline: Baseline, change: OutsideChange, live: Live) -> str | None:
    """Says so if the pods do not run what was edited."""
    edited = [ref for ref, now in _snapshot(baseline, live).parts.items() if baseline.snapshot.parts.get(ref) != now]
    if (
        not edited
        or edit_can_reach_old_pods(live, baseline.signals)
        or not all(OBJECTS[it.kind].rolls_pods for it in edited)
    ):
        return None
    writes = (last_by_others(live.objects[ref], OBJECTS[ref.kind].section) for ref in edited)
    oldest_pod = min(map(created_at, live.current_pods), default=None)
    is_later = any(each and each.at and oldest_pod and each.at > oldest_pod for each in writes)
    return _UNREAD if not change.reached_pods else _EDITED_LATER if is_later else None


def _attribute(
    status: IncidentStatus, change: OutsideChange, seen: Observed, live: Live, began: datetime
) -> Attribution:
    baseline, progress, settings = status.baseline, status.progress, seen.rules.settings.verification
    assert baseline and progress and progress.counts_from and status.situation
    if not change.reached_pods:
        # A kubelet takes its time to bring a pod an edited file.
        progress = progress.model_copy(update={"counts_from": progress.counts_from + settings.timeout})
    several = "several things were changed at once, or an autoscaler made the change" if change.confounded else None
    void = (
        _why_unread(baseline, change, live)
        or several
        or progress.coincidence
        or attempts.repeats_a_failure(status, change.fix)
    )
    rivals = [*(baseline.rivals or ()), *interventions.of_other_incidents(status, seen.remediations, live)]
    claim = credit.Claim(change.fix, status.situation, baseline.signals, progress, began, void)
    return credit.attribute(claim, seen, rivals, settings, may_be_load=may_be_load(status.diagnosis))


def _as_an_edit(fix: Fix, values: list[FieldValue], *, is_all_of_it: bool) -> Fix:
    """It keeps a type that it has, so that it still counts for the policy's actions of that type."""
    own = {} if fix.type and is_all_of_it else {"type": "Edit", "effects": effects_of(values)}
    return fix.model_copy(update={"values": values, **own})


def _attempt(
    step: Step,
    change: OutsideChange,
    verdict: Verdict,
    seen: Observed,
    live: Live,
    began: datetime,
) -> Attempt:
    status, now, incident = step.incident.status, step.now, step.incident.metadata.name
    assert status.baseline and status.situation and status.progress
    made_at = min(change.at or began, status.progress.started_at)
    allowed = [fix_of(each.action) for each in seen.rules.allowed.values()]
    # An action of its own type first.
    alike = sorted((fix for fix in allowed if same_fix(change.fix, fix)), key=lambda fix: fix.type != change.fix.type)
    name = alike[0].name if alike else None
    finder = Finder(by=change.by or "someone", at=made_at, incident=incident)
    fix = change.fix.model_copy(update={"finder": finder})
    last_step = [] if change.confounded else values_since(status.baseline, seen.live or live)
    values = last_step and with_earlier_steps(last_step, status.attempts, seen.live or live)
    if values and (edit := edit_allowing(seen.rules, values)):
        fix, name = _as_an_edit(fix, values, is_all_of_it=len(values) == len(last_step)), name or edit
    if verdict.outcome == "Verified" and not {*status.was_breached} <= {*named(seen.readings, "Healthy")}:
        verdict = Reason.NO_DATA.verdict("a signal that was breached is no longer in the policy")
    share = _attribute(status, change, seen, live, began) if verdict.outcome == "Verified" else None
    return Attempt(
        number=len(status.attempts) + 1,
        action=name or change.fix.name,
        at=made_at,
        in_git=is_a_gitops_tool(change.by) or None,
        outcome=verdict.outcome,
        reason=verdict.reason,
        message=credit.told(verdict.message, share) if share else verdict.message,
        ended_at=now,
        confounded=not share.is_credited
        if share
        else change.confounded or bool(_why_unread(status.baseline, change, live)),
        attribution=share,
        by=change.by,
        changes=change.described,
        fix=fix.model_copy(update={"name": name or change.fix.name}),
        target=live.target,
        situation=status.situation,
        release=status.baseline.release,
        left=snapshot(live),
        suggestion=None if name else change.entry,
    )


class Quiet:
    """While a proposal waits, readings that only say the same again are not kept, so that nothing is written."""

    def __init__(self, status: IncidentStatus) -> None:
        self._status, self._progress = status, status.progress and status.progress.model_copy()
        self._baseline = status.baseline and status.baseline.model_copy()

    def drop_repeats(self, samples: int) -> None:
        def gist(progress: Progress | None, baseline: Baseline | None) -> object:
            if not progress:
                return None
            theirs = baseline and baseline.seen
            # Bad readings count only against someone else's change.
            counts = (progress.healthy, progress.unhealthy, progress.harmed) if theirs else (progress.healthy,)
            harm = progress.worsening, progress.old_alerts, progress.early_alerts
            states = [(each.name, each.state) for each in progress.readings]
            marks = progress.started_at, progress.counts_from, progress.ready_pods, progress.coincidence, progress.blips
            return (
                theirs,
                baseline and (baseline.pods, baseline.rivals),
                states,
                marks,
                progress.history,
                [min(each, samples) for each in counts],
                harm,
            )

        status = self._status
        # A later change is judged against these gaps.
        moves = (
            verify.gaps_left(status.baseline.signals, self._baseline.signals)
            if status.baseline and self._baseline
            else {}
        )
        is_as_wide = all(_AS_WIDE <= share <= 1 / _AS_WIDE for share in moves.values() if share)
        if is_as_wide and gist(self._progress, self._baseline) == gist(status.progress, status.baseline):
            status.progress = self._progress
            if status.baseline and self._baseline and status.baseline.at == self._baseline.at:
                status.baseline = self._baseline
