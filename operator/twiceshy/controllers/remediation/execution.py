"""Check an approved plan against today, record the intent, and write it."""

import asyncio
from datetime import datetime, timedelta

from twiceshy.cluster.api import ApiError
from twiceshy.controllers.incident.case import migrate_fingerprints
from twiceshy.controllers.remediation import brakes, reversal, revert
from twiceshy.controllers.remediation.consumers import read_before
from twiceshy.controllers.remediation.phases import end, enter, hold
from twiceshy.controllers.remediation.target import read_target, target_gone
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide import gate
from twiceshy.decide.outside import notice
from twiceshy.decide.readings import last_known
from twiceshy.decide.rules import merge
from twiceshy.decide.verification import calm
from twiceshy.evidence.applications import read_applications
from twiceshy.evidence.neighbours import kinds_for, read_surroundings
from twiceshy.evidence.objects import read_policies
from twiceshy.evidence.signals import read_signals
from twiceshy.execute import applier, holds, ledger, locks
from twiceshy.model.incident import Incident
from twiceshy.model.policy import Verification
from twiceshy.model.remediation import Intent, Remediation, Verdict
from twiceshy.model.signals import Progress, named, overall
from twiceshy.workload.autoscalers import MIN_REPLICAS
from twiceshy.workload.fields import GoneError
from twiceshy.workload.live import Live
from twiceshy.workload.snapshots import snapshot

_FRESH = timedelta(seconds=0.5)
_LOCK_POLL = timedelta(seconds=2)


def denied(error: ApiError) -> Verdict:
    advice = "; grant the operator this right (manifests/rbac)" if "cannot " in str(error) else ""
    return Verdict(outcome="Blocked", reason="Denied", message=f"the API server refused: {error}{advice}")


async def begin(services: Services, stored: Stored[Remediation], incident: Incident) -> datetime | None:
    # Before the locks, which a plan that only waits should not keep from others.
    if again := await brakes.wait(services, stored, starting=False):
        return again
    try:
        ready = await _prepare(services, stored, incident)
    except ApiError as error:
        if not error.denied:
            raise
        ready = denied(error)
    if isinstance(ready, datetime):
        return ready
    if isinstance(ready, Verdict):
        await end(services, stored, ready)
        return None
    await hold(stored, True)
    stored.model.status.intent, live = ready
    await enter(services, stored, "Executing", "Applying", "writing the changes")
    # A hold changes the objects, so then they are read again.
    return await resume(services, stored, None if stored.model.spec.holds else live)


async def _prepare(
    services: Services, stored: Stored[Remediation], incident: Incident
) -> tuple[Intent, Live] | Verdict | datetime:
    """The intent and its objects if it may run now, the verdict if it never may, or when to look again."""
    cluster, remediation = services.cluster, stored.model
    spec, status = remediation.spec, remediation.status
    assert status.origin and status.decision
    began, namespace = clock(), remediation.metadata.namespace
    live, policies = await asyncio.gather(read_target(services, remediation), read_policies(cluster, namespace))
    if not live:
        return gate.stale(f"{spec.target} was deleted or replaced")
    migrate_fingerprints(incident, live)
    if holder := await locks.lock_for_change(cluster, spec, live, stored.raw):
        await enter(services, stored, "Proposed", "WaitingForLock", f"approved, and waiting for {holder} to end")
        return clock() + _LOCK_POLL
    if spec.reverts:
        return await reversal.prepare(services, remediation, incident, live)

    rules = merge(policies, live.labels, incident.spec.signals)
    settings = rules.settings.verification
    kinds = kinds_for(each.action for name, each in rules.allowed.items() if name == spec.action)
    readings, surroundings, consumers = await asyncio.gather(
        read_signals(services.prometheus, live, spec.verification.signals, calm(settings), clock()),
        read_surroundings(cluster, namespace, kinds),
        read_before(services, namespace, spec),
    )
    before = status.origin.situation.signals
    if overall(readings) == "Healthy" and named(before, "Unhealthy"):
        message = "approved, but the signals look healthy: it runs if they break, and is withdrawn if they stay so"
        await enter(services, stored, "Proposed", "LooksRecovered", message)
        return clock() + settings.interval

    # Each write is conditional on what was read. After slow readings, that is too old.
    if clock() - began > _FRESH:
        live = await read_target(services, remediation) or live
        surroundings = await read_surroundings(cluster, namespace, kinds)
    automatic = status.decision.automatic
    applications = await read_applications(cluster, live, services.settings.argocd_namespace)
    attempts = incident.status.attempts
    request = gate.Request(remediation, attempts, rules, live, surroundings, readings, automatic, applications)
    if objection := gate.objection(request):
        return objection
    expected = snapshot(await applier.write(cluster, live, spec.writes, dry_run=True))
    await holds.place(cluster, remediation, dry_run=True)
    if (automatic or clock() - began > _FRESH) and (again := await brakes.wait(services, stored, starting=True)):
        return again
    limit = rules.settings.limits.actions_per_hour
    if refusal := await ledger.spend(cluster, live.workload, remediation.metadata.uid, limit, clock()):
        return Verdict(outcome="Blocked", reason="RateLimit", message=refusal)
    intent = Intent(
        at=clock(),
        changes=spec.writes,
        baseline=last_known(readings, before),
        expected=expected,
        verification=settings,
        keep_on_failure=rules.allowed[spec.action].action.on_failure == "Keep",
        confounded=_is_confounded(remediation, incident, live, settings),
        consumers=consumers,
    )
    return intent, live


def _is_confounded(remediation: Remediation, incident: Incident, live: Live, settings: Verification) -> bool:
    """Whether someone else's change could be what heals the workload after ours."""
    floors = [int(each.to or 0) for each in remediation.spec.changes if each.path == MIN_REPLICAS]
    if floors and live.wanted_pods >= floors[0]:
        return True  # the autoscaler has added these pods by itself
    baseline, progress = incident.status.baseline, incident.status.progress
    change = notice(baseline, live) if baseline else None
    if not baseline or not change:
        return False
    if not change.reached_pods:
        # Our rollout would carry their edit to the pods, unless ours replaces it.
        ours = {each.path[-1] for each in remediation.spec.changes}
        return not change.fix.effects or any(effect.key not in ours for effect in change.fix.effects)
    has_had_its_chance = baseline.seen == snapshot(live) and progress and progress.unhealthy >= settings.samples
    return not has_had_its_chance


async def resume(services: Services, stored: Stored[Remediation], tried: Live | None = None) -> datetime | None:
    """Write whatever the intent holds that is not written yet. `tried` has just passed a dry run of it all."""
    status = stored.model.status
    assert status.intent
    try:
        await holds.place(services.cluster, stored.model, dry_run=False)
        if not (live := tried or await read_target(services, stored.model)):
            await applier.restore_config_maps(services.cluster, stored.model.metadata.namespace, status.intent.changes)
            await holds.lift(services.cluster, stored.model)
            await end(services, stored, target_gone(stored.model))
            return None
        pending = applier.unwritten(live, status.intent.changes, stored.model.metadata.creation_timestamp)
        await (
            applier.write(services.cluster, live, pending, dry_run=False)
            if tried
            else applier.apply(services.cluster, live, pending)
        )
        await applier.hand_over(services.cluster, live, status.intent.changes)
    except (applier.OverwrittenError, GoneError) as error:
        return await revert.begin(services, stored, Verdict(outcome="Overwritten", reason="Raced", message=str(error)))
    except ApiError as error:
        if not error.denied:
            raise
        return await revert.begin(services, stored, denied(error))
    status.progress = Progress(started_at=clock())
    await enter(services, stored, "Verifying", "RollingOut", "the changes are written; waiting for the rollout")
    return clock()
