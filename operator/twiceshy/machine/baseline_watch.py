"""Notice and verify what others change during an Incident. Only this file writes `status.baseline`."""

from datetime import datetime, timedelta

from twiceshy.actions.planner import kind_of
from twiceshy.api.evidence import MAX_SETTINGS, Evidence
from twiceshy.api.incident import MAX_ATTEMPTS, Attempt, Baseline, IncidentStatus
from twiceshy.api.remediation import Remediation, RemediationSpec, Verdict
from twiceshy.api.resource import PinnedTarget
from twiceshy.api.signals import Progress, Reading, overall
from twiceshy.choose.options import fix_of
from twiceshy.choose.similarity import same_fix
from twiceshy.diagnose.outside_changes import OutsideChange, notice, with_its_history
from twiceshy.machine import attempts, verify
from twiceshy.machine.effects import Need, Observe, Observed, Routine, Step
from twiceshy.machine.reasons import Reason
from twiceshy.machine.timeline import note
from twiceshy.machine.worsening import with_trends
from twiceshy.state.autoscalers import MIN_REPLICAS
from twiceshy.state.live import Live
from twiceshy.state.managers import last_by_others
from twiceshy.state.releases import Releases
from twiceshy.state.revisions import created_at
from twiceshy.state.rollouts import edit_can_reach_old_pods, is_observed, is_untouched, rollout, why_it_cannot_roll
from twiceshy.state.salted import release_in
from twiceshy.state.snapshots import settings_of, snapshot
from twiceshy.state.templates import KUBECTL_RESTART, content_hash, exact_hash

# A gap that has shrunk or grown by less than this factor is not worth a write.
_AS_WIDE = 0.8
_UNREAD = "the pods read that ConfigMap only when they start, and none has started"
_EDITED_LATER = "a ConfigMap was edited after the pods had started, so the change is not the one that they run"
_BLIP = "the signals had been healthy until just before it, so the breach may have been noise"
_OVERLAPPED = "an earlier change, which nothing could judge, was still rolling out"


def forget_baseline(status: IncidentStatus) -> None:
    """After a write of our own, which must not be taken for someone's try at a fix."""
    status.baseline = status.progress = None


def _take_baseline(status: IncidentStatus, live: Live, readings: list[Reading], now: datetime) -> None:
    settings, release = settings_of(live)[:MAX_SETTINGS], release_in(live)
    status.baseline = Baseline(at=now, snapshot=snapshot(live), release=release, settings=settings)
    _note_readings(status, live, readings)


def _note_readings(status: IncidentStatus, live: Live, readings: list[Reading]) -> None:
    baseline = status.baseline
    assert baseline
    baseline.signals, baseline.pods, baseline.rolling = readings, len(live.pods), live.is_rolling or None
    baseline.blip = verify.is_only_a_blip(status.progress) or None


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


def could_heal_it(status: IncidentStatus, spec: RemediationSpec, live: Live, samples: int) -> bool:
    """Whether someone else's change could be what heals the workload after this plan."""
    floors = [int(each.to or 0) for each in spec.changes if each.path == MIN_REPLICAS]
    if floors and live.wanted_pods >= floors[0]:
        return True  # the autoscaler has added these pods by itself
    is_rolling = (live.is_rolling or not is_observed(live)) and not why_it_cannot_roll(live.workload)
    if is_rolling and not kind_of(spec.type).changes_what_runs:
        return True  # that rollout goes on beside ours
    baseline, progress = status.baseline, status.progress
    if not baseline or not (change := notice(baseline, live)):
        return False
    if not change.reached_pods:
        # Our rollout would carry their edit to the pods, unless ours replaces it.
        ours = {each.path[-1] for each in spec.changes}
        return not change.fix.effects or any(effect.key not in ours for effect in change.fix.effects)
    # Exactly as it was seen: pods that an autoscaler has added since have had no chance yet.
    return not (baseline.seen == snapshot(live) and progress and verify.has_done_nothing(progress, samples))


def was_just_tried(status: IncidentStatus, live: Live, timeout: timedelta, now: datetime) -> bool:
    """Whether someone tried a fix before twiceshy first looked, and that has not had its time to work."""
    if not status.evidence or (status.baseline and notice(status.baseline, live)):
        return False  # a change that came later is verified as theirs
    tries = [_restarted_at(status.evidence, live, now)]
    if not attempts.has_acted(status):
        releases = Releases(live).latest()[:1]
        tries += [
            each.at for each in releases if each.is_rollback or (status.breached_at and each.at > status.breached_at)
        ]
    return any(live.is_rolling or now - at < timeout for at in tries if at)


def _restarted_at(evidence: Evidence, live: Live, now: datetime) -> datetime | None:
    """A restart that took a ConfigMap's edit to the pods is the fault's beginning, and no attempt at a fix."""
    # Its controller may not have made the newest template's revision yet.
    before = next((each for each in live.revisions if exact_hash(each.template) != exact_hash(live.template)), None)
    if not before or any(it.aspect == "Config" for it in evidence.changes):
        return None
    new, old, newest = live.template, before.template, live.revisions[0]
    marks = {each["metadata"].get("annotations", {}).get(KUBECTL_RESTART) for each in (new, old)}
    if len(marks) == 1 or content_hash(new) != content_hash(old):
        return None
    return now if before is newest else newest.created


def _was_seen(baseline: Baseline, live: Live) -> bool:
    """An autoscaler's moves do not start the verification of someone's change again."""
    return bool(baseline.seen and baseline.seen.as_people_set_it() == snapshot(live).as_people_set_it())


def last_reversal(remediations: list[Remediation], target: PinnedTarget, now: datetime) -> datetime | None:
    """Until when a revert that a person asked for may have written to the workload. It can be any Incident's."""
    ours = (each for each in remediations if each.spec.target == target and each.spec.reverts)
    return max((each.status.ended_at or now for each in ours), default=None)


def take_in(step: Step, seen: Observed, live: Live) -> Routine[Attempt | None]:
    """Count a reading while nothing of ours runs. Gives the attempt if someone's change has just got its verdict."""
    status, baseline = step.incident.status, step.incident.status.baseline
    change = _noticed(status, live)
    if change and baseline and not _was_seen(baseline, live):
        yield from Observe(Need.REMEDIATIONS, known=seen)
        reverted_at = last_reversal(seen.remediations, live.target, step.now)
        if reverted_at and reverted_at >= baseline.at:
            forget_baseline(status)
            change = baseline = None
    if change:
        if not (verdict := _verify(status, change, seen, live, step.now)):
            return None
        yield from Observe(Need.HISTORY | Need.REMEDIATIONS, known=seen)
        attempt = _attempt(status, with_its_history(change, seen.live or live), verdict, seen, live, step.now)
        if attempt.outcome != "Verified":
            status.progress = None
            _take_baseline(status, live, seen.readings, step.now)
        return attempt
    if baseline and baseline.seen:
        baseline.seen = status.progress = None  # they took it back
    status.progress = status.progress or Progress(started_at=step.now, counts_from=step.now)
    verify.count_blips(status.progress, seen.readings, seen.rules.settings.verification.samples)
    verify.count(status.progress, seen.readings, step.now)
    if baseline and overall(seen.readings) != "Unknown":
        _note_readings(status, live, seen.readings)
    elif not baseline and overall(seen.readings) != "Healthy":
        # Also when signals cannot be read, or a fix made meanwhile would be credited to whatever runs next.
        _take_baseline(status, live, seen.readings, step.now)
    return None


def _verify(status: IncidentStatus, change: OutsideChange, seen: Observed, live: Live, now: datetime) -> Verdict | None:
    baseline, proof, settings = status.baseline, seen.rules.proof, seen.rules.settings.verification
    assert baseline
    if not _was_seen(baseline, live) or not status.progress:
        baseline.seen, status.progress = snapshot(live), Progress(started_at=now)
        note(
            status,
            "ChangeNoticed",
            f"{change.by or 'Someone'} made {change.fix.name}: {'; '.join(change.described)}",
            now,
        )
    progress, before = status.progress, baseline.snapshot
    has_edit = snapshot(live).config_maps != before.config_maps
    may_be_read = has_edit and edit_can_reach_old_pods(live, baseline.signals)
    untouched = not may_be_read and is_untouched(live, baseline.at, baseline.pods)
    look = verify.Look(
        now, seen.readings, rollout(live, baseline.at), seen.settle, untouched, seen.alerts, seen.warming_up
    )
    coincidence = progress.coincidence
    standard = verify.Standard(with_trends(baseline.signals, status.evidence), settings, proof.added_signals)
    verdict = verify.verify(progress, standard, look)
    if not change.reached_pods:
        # The pods may read an edit at any time, or never. So it cannot fail, and is late only after `timeout`.
        is_late = progress.counts_from and now > progress.counts_from + settings.timeout + 2 * settings.calm
        progress.coincidence, progress.history = verify.LATE if is_late else coincidence, []
        progress.coincidence = progress.coincidence if may_be_read else _UNREAD
        verdict = verdict if progress.healthy >= settings.samples else None
    return verdict


def _another_incident_acted(status: IncidentStatus, seen: Observed, live: Live) -> bool:
    """One that was closed or deleted leaves its Remediation to run on."""
    assert status.baseline
    own, since = {each.remediation for each in status.attempts}, status.baseline.at
    others = (it.status for it in seen.remediations if it.spec.target == live.target and it.metadata.name not in own)
    return any(each.intent and (each.ended_at or since) >= since for each in others)


def _was_edited_after_its_rollout(baseline: Baseline, live: Live) -> bool:
    edited = (it for it, now in snapshot(live).config_maps.items() if baseline.snapshot.config_maps.get(it) != now)
    writes = (last_by_others(live.config_maps[name], "data") for name in edited)
    oldest_pod = min(map(created_at, live.current_pods), default=None)
    is_later = any(each and each.at and oldest_pod and each.at > oldest_pod for each in writes)
    return is_later and not edit_can_reach_old_pods(live, baseline.signals)


def _attempt(
    status: IncidentStatus, change: OutsideChange, verdict: Verdict, seen: Observed, live: Live, now: datetime
) -> Attempt:
    assert status.baseline and status.situation and status.progress
    allowed = [fix_of(each.action) for each in seen.rules.allowed.values()]
    # An action of its own type first.
    alike = sorted((fix for fix in allowed if same_fix(change.fix, fix)), key=lambda fix: fix.type != change.fix.type)
    name = alike[0].name if alike else None
    is_beside = attempts.last_is_unjudged(status) or not kind_of(change.fix.type).changes_what_runs
    is_overlapped = status.baseline.rolling and is_beside
    overlap = _OVERLAPPED if is_overlapped or _another_incident_acted(status, seen, live) else None
    settings = seen.rules.settings.verification
    is_new = verify.rests_on_a_new_breach(status.evidence, settings, status.progress.started_at - settings.interval)
    blip = _BLIP if status.baseline.blip or is_new else None
    coincidence = (status.progress.coincidence or overlap or blip) if verdict.outcome == "Verified" else None
    if change.reached_pods and _was_edited_after_its_rollout(status.baseline, live):
        coincidence = _EDITED_LATER
    if verdict.outcome == "Verified" and not status.has_recovered(seen.readings):
        verdict = Reason.NO_DATA.verdict("a signal that was breached is no longer in the policy")
    return Attempt(
        number=len(status.attempts) + 1,
        action=name or change.fix.name,
        at=status.progress.started_at,
        outcome=verdict.outcome,
        reason=verdict.reason,
        message=verify.not_attributed(verdict.message, coincidence),
        ended_at=now,
        confounded=change.confounded or bool(coincidence),
        by=change.by,
        changes=change.described,
        fix=change.fix.model_copy(update={"name": name or change.fix.name}),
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
                baseline and (baseline.pods, baseline.rolling, baseline.blip),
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
