"""Bring one workload's Checkpoints up to date: record the state that runs, and go on with its trial."""

import asyncio
import contextlib
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog

from twiceshy import clock
from twiceshy.api import annotations
from twiceshy.api.base import FIELD_MANAGER, Json, digest, format_time
from twiceshy.api.checkpoint import Checkpoint, Usual, history_label
from twiceshy.api.remediation import IN_FLIGHT
from twiceshy.api.resource import Ref, Target
from twiceshy.api.signals import Health, named, overall
from twiceshy.choose.rules import Rules, merge
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.cluster.events import announce
from twiceshy.clients.prometheus.reader import QueryError
from twiceshy.controllers.checkpoint_upgrade import resealed
from twiceshy.controllers.deployed_commits import note_commit
from twiceshy.controllers.health import read_health, with_incidents_signals
from twiceshy.controllers.owed_work import note_owed
from twiceshy.controllers.services import Services
from twiceshy.diagnose.logs.novelty import Stream, counted
from twiceshy.diagnose.nearby_changes import latest_changes
from twiceshy.evidence.breaks import find_breaks
from twiceshy.evidence.healthy_time import unhealthy_times
from twiceshy.evidence.logs import read_logs
from twiceshy.evidence.migration_signs import read_migration
from twiceshy.evidence.objects import read_live, read_policies, read_remediations
from twiceshy.evidence.series import read_gaps, read_pasts, settle_time
from twiceshy.evidence.sharing import accept_older_listings
from twiceshy.evidence.stored_checkpoints import history_in, read_checkpoints, with_objects_of
from twiceshy.machine import trial as trials
from twiceshy.machine.breaches import Breach, judge_again
from twiceshy.machine.noise import Gaps
from twiceshy.report.notices import warnings_of
from twiceshy.report.notifier import Topic
from twiceshy.state import stamps
from twiceshy.state.barriers import note_migration
from twiceshy.state.history import History
from twiceshy.state.kinds.object_registry import named_in
from twiceshy.state.live import Live
from twiceshy.state.periods import close, enter
from twiceshy.state.resealing import SEALING
from twiceshy.state.salted import with_salt
from twiceshy.state.snapshots import drift
from twiceshy.state.targets.target_kind import referenced_by
from twiceshy.state.uptake import uptake

_USUAL_KEEPS = timedelta(days=1)
# If the workload was not healthy when that was due, or its logs could not be read.
_USUAL_RETRY = timedelta(hours=1)
_LATELY = timedelta(minutes=15)


@dataclass(slots=True)
class Tracked:
    """All that is kept in memory of a selected workload."""

    # What its state holds, and what was around it in earlier states, as Kind/name.
    objects: frozenset[str] = frozenset()
    reconciled_at: datetime | None = None
    trial: trials.Trial | None = None
    awaits_pods: bool = False
    is_breached: bool = False
    # Of the latest write to its Checkpoints. None if a reconcile broke off, so that nobody knows.
    version: str | None = "0"
    # Before this, a reconcile is of use only if something has changed.
    next_reading_at: datetime | None = None


async def reconcile_checkpoints(services: Services, namespace: str, workload: str, tracked: Tracked) -> datetime | None:
    """`workload` is Kind/name. Gives when to reconcile it again, or None once nothing of it is left to follow."""
    kind, _, name = workload.partition("/")
    cluster, target, began = services.cluster, Target.model_validate({"kind": kind, "name": name}), clock.now()
    # From the API server's cache. Otherwise it may read the whole namespace from etcd to answer each of these.
    version, tracked.version, tracked.next_reading_at = tracked.version, None, None
    live, stored = await asyncio.gather(
        read_live(cluster, namespace, kind, name, index=services.index, is_cached=True),
        read_checkpoints(cluster, namespace, target, version),
    )
    # A Rollout may refer to a Deployment that does not exist.
    live = live if live and live.template["spec"]["containers"] else None
    rules = merge(services.watched.policies(namespace), live.labels if live else {}, [])
    if live and not rules.policies:
        # At a start, the watch may not have brought them yet.
        rules = merge(await read_policies(cluster, namespace), live.labels, [])
    stored = await resealed(services, namespace, stored, live)
    store = _Store(services, stored)
    if not live or not rules.policies:
        tracked.objects, tracked.trial, tracked.awaits_pods = frozenset(), None, False
        return await _let_go(services, store, "no policy selected it any more" if live else "its workload was deleted")
    history = history_in(stored, await services.salts.of(cluster, namespace, services.chance, afresh=not stored))
    held = {each.ref for it in history.checkpoints for each in it.spec.state.objects or ()}
    lender = (Ref.of(each) for each in [referenced_by(live.workload)] if each)
    tracked.objects = frozenset(map(str, {*named_in(live.template), *live.parts, *held, *lender}))
    live = await with_objects_of(cluster, live, history.current.spec.state.objects or ()) if stored else live
    is_new = await asyncio.to_thread(enter, history, live, began, tracked.reconciled_at)
    current = history.current
    if is_new and not current.latest.by and await _is_our_write(services, with_salt(live, history.salt)):
        current.latest.by, current.latest.warning = FIELD_MANAGER, None
    if is_new:
        # At once, however long Prometheus takes.
        await store.save(history, live)
        await note_commit(services, history, live, rules.settings.git)
    tracked.reconciled_at = began
    services.index.changes_of[namespace, workload] = latest_changes(history)
    again = await _judge(services, tracked, history, live, rules)
    await store.save(history, live)
    for each in (surplus := history.surplus()):
        await cluster.delete(store.stored[each.name])
    versions = (each["metadata"]["resourceVersion"] for each in store.stored.values())
    tracked.version = None if surplus else max(versions, key=int, default=None)
    # Nothing tells when a counter stops.
    return min(again, clock.now() + stamps.STILL) if stamps.of_objects(history.stamps) else again


async def _is_our_write(services: Services, live: Live) -> bool:
    """A removal leaves no trace of its author, and nor does what twiceshy hands over to a GitOps tool."""
    if "Remediating" not in services.watched.phases_of(live.namespace, live.target.name):
        return False
    for it in await read_remediations(services.cluster, live.namespace):
        status = it.status
        if it.spec.target == live.target and status.phase in IN_FLIGHT and status.intent and status.origin:
            expected = status.origin.found if status.phase == "Reverting" else status.intent.expected
            if expected and all(each.aspect == "Replicas" for each in drift(expected, live)):
                return True
    return False


async def _judge(services: Services, tracked: Tracked, history: History, live: Live, rules: Rules) -> datetime:
    current, period, policy, now = history.current, history.current.latest, rules.settings, clock.now()
    breaches = services.watched.breaches_of(live.namespace, live.target)
    judge_again(history, breaches, policy.verification.watch, now)
    # Closing an Incident mends no state, so the one that ran then must still pass its signals.
    rules = with_incidents_signals(rules, breaches, None if period.verdict == "Good" else period.since)
    if period.verdict == "Good":
        usual = current.status.usual
        if usual and now < _stale_at(usual):
            return _stale_at(usual)
        if services.watched.phases_of(live.namespace, live.target.name) - {"Resolved"}:
            return now + _USUAL_RETRY
        health = await _health(services, live, rules, breaches)
        if overall([*health.readings, *health.alerts]) != "Healthy":
            return now + _USUAL_RETRY
        return await _note_usual(services, history, live, rules, health, now - _LATELY)
    if not tracked.trial or tracked.trial.since != period.since:
        tracked.trial = trials.Trial.begin(period.since, now)
    trial, interval = tracked.trial, trials.interval_of(policy)
    # A reconcile that an event brings early must not count as another reading.
    if trial.read_at and now < trial.read_at + interval:
        return trial.read_at + interval
    health, was_bad = await _health(services, live, rules, breaches), period.verdict == "Bad"
    if began_at := uptake(history, live).began_at:
        with contextlib.suppress(QueryError):
            past = await _pasts(services, live, rules, health, trial, began_at)
            trials.take_past(trial, history, past, policy.verification)
    was_rolling = not period.rolled_out_at
    trials.advance(trial, history, trials.Observation(now, live, health, policy, settle_time(rules.signals)))
    if (was_rolling and period.rolled_out_at) or (period.verdict == "Bad" and not was_bad):
        await _note_migration(services, history, live)
        # The host or the tool may not have answered when the period began.
        await note_commit(services, history, live, policy.git)
    tracked.next_reading_at = now + interval
    tracked.awaits_pods = not period.rolled_out_at
    is_unhealthy = named(health.readings, "Unhealthy") or health.alerts
    tracked.is_breached = trial.moved_at == now and bool(is_unhealthy and period.rolled_out_at)
    if policy.detect and not was_bad and trials.is_worth_an_incident(history):
        await _open_incident(services, current)
    if history.current.latest.verdict != "Good":
        return trials.next_look(trial, policy, now)
    tracked.trial, had_trouble = None, trial.breaches_before or period.broke_at
    return await _note_usual(
        services, history, live, rules, health, now - policy.verification.watch if had_trouble else None
    )


async def _health(services: Services, live: Live, rules: Rules, breaches: list[Breach]) -> Health:
    health = await read_health(services, live, rules.signals, rules.settings.verification, breaches)
    # A query that an Incident got wrong must not hold up the trial.
    readings = [each for each in health.readings if each.state != "Unknown" or each.name not in rules.incident_signals]
    return health._replace(readings=readings)


async def _pasts(
    services: Services, live: Live, rules: Rules, health: Health, trial: trials.Trial, end: datetime
) -> dict[str, Gaps]:
    """Of what the trial has not met yet. Raises QueryError."""
    interval, new = trials.interval_of(rules.settings), {each.name for each in health.readings} - trial.records.keys()
    signals = [each for each in rules.signals if each.name in new]
    pasts = await read_gaps(services.prometheus, live, signals, end, interval)
    told = {
        name: at for it in services.watched.breaches_of(live.namespace, live.target) for name, at in it.alerts.items()
    }
    for alert in (each for each in health.alerts if each.name not in trial.records):
        past = await services.alerts.past_of(live, alert, end, interval) if services.prometheus.is_configured else []
        since = told.get(alert.name, clock.now())
        pasts[alert.name] = [(at, gap or float(at >= since)) for at, gap in past or [(end, 0.0)]]
    return pasts


async def _note_migration(services: Services, history: History, live: Live) -> None:
    """Now, because a Job and the first lines of a log do not last."""
    previous, current = history.previous, history.current
    if not previous or previous.checkpoint.spec.release == current.spec.release or current.latest.by == FIELD_MANAGER:
        return
    with contextlib.suppress(ApiError):
        streams = await _logs(services, live)
        note_migration(history, await read_migration(services.cluster, services.index, live, streams))


async def _logs(services: Services, live: Live) -> list[Stream]:
    accept_older_listings()
    names = services.directory.names_by_ip(live.namespace)
    return await read_logs(services.cluster, live, names, lambda _: None, with_past=True)


async def _note_usual(
    services: Services, history: History, live: Live, rules: Rules, health: Health, healthy_since: datetime | None
) -> datetime:
    """With `healthy_since`, it may have been breached before that, and what it logged then is not usual."""
    history.current.status.usual = usual = Usual(at=clock.now(), signals=health.readings)
    with contextlib.suppress(ApiError, QueryError):
        accept_older_listings()
        usual.breaks = [each.id for each in await find_breaks(services.directory, live, [], [])]
        streams = [each.between(healthy_since, None) for each in await _logs(services, live)]
        if any(each.troubles for each in streams):
            pasts = await read_pasts(services.prometheus, live, rules.signals, usual.at)
            breaches = services.watched.breaches_of(live.namespace, live.target)
            unhealthy = unhealthy_times(rules.signals, pasts, breaches, usual.at) + await services.alerts.times_of(live)
            streams = [each.outside(unhealthy) for each in streams]
        usual.logs = counted(streams)
    return _stale_at(usual)


def _stale_at(usual: Usual) -> datetime:
    return usual.at + (_USUAL_RETRY if usual.logs is None or usual.breaks is None else _USUAL_KEEPS)


async def _open_incident(services: Services, checkpoint: Checkpoint) -> None:
    """Its name follows from the period, so that a stop before the Checkpoint is stored does not open two."""
    namespace, target, period = checkpoint.metadata.namespace, checkpoint.spec.target, checkpoint.latest
    if services.watched.phases_of(namespace, target.name) - {"Resolved", "Escalated"}:
        return
    name = f"{target.name[:180].rstrip('.-')}-change-{digest([checkpoint.name, format_time(period.since)], 5)}"
    spec = {
        "summary": f"{target} has not been healthy since its last change",
        "target": target.to_json(),
        "findings": [f"Checkpoint {checkpoint.name} is Bad, because {period.message}"],
    }
    try:
        body = {"metadata": {"name": name, "labels": {annotations.DETECTED: "true"}}, "spec": spec}
        await services.cluster.create("Incident", namespace, body)
    except ApiError as error:
        if not error.conflict:
            raise
    period.incident = name


async def _let_go(services: Services, store: "_Store", what_happened: str) -> datetime | None:
    """Its history is kept for a while, in case it comes back."""
    history = history_in(list(store.stored.values()))
    if not history.checkpoints:
        return None
    close(history.current, clock.now(), what_happened)
    await store.save(history, None)
    assert history.current.latest.until
    if clock.now() < (due := history.current.latest.until + max(services.settings.keep_finished, _USUAL_KEEPS)):
        return due
    for each in store.stored.values():
        await services.cluster.delete(each)
    return None


class _Store:
    """Writes what has changed, and then tells of it."""

    def __init__(self, services: Services, stored: list[Json]) -> None:
        self._services, self.stored = services, {each["metadata"]["name"]: each for each in stored}

    async def save(self, history: History, live: Live | None) -> None:
        # The newest first: it alone says which state runs.
        for checkpoint in history.newest_first:
            before, notifier = self.stored.get(checkpoint.name), self._services.notifier
            target, notices = checkpoint.spec.target, warnings_of(checkpoint) if notifier.receivers else []
            topic = Topic(checkpoint.metadata.namespace, checkpoint.name, "", f"{target.kind}/{target.name}")
            checkpoint.status.notified = notifier.receipts(topic, notices, checkpoint.status.notified)
            status = checkpoint.status.model_dump(mode="json", by_alias=True, exclude_none=True)
            if not before or status != before["status"] or checkpoint.spec.kinds != before["spec"].get("kinds"):
                await self._write(checkpoint, before)
                self._tell(checkpoint, before["status"] if before else {}, live)
            await note_owed(self._services, topic, [], notices, checkpoint.status.notified)
            notifier.offer(topic, notices, checkpoint.status.notified)

    async def _write(self, checkpoint: Checkpoint, before: Json | None) -> None:
        cluster, target = self._services.cluster, checkpoint.spec.target
        if before:
            covers_more = checkpoint.spec.kinds != before["spec"].get("kinds")
            parts = {"/status": checkpoint.status.to_json()} | (
                {"/spec": checkpoint.spec.to_json()} if covers_more else {}
            )
            written = await cluster.replace_if_unchanged(before, parts)
        else:
            body = checkpoint.to_json()
            body["metadata"]["labels"] = {annotations.HISTORY_OF: history_label(target)}
            body["metadata"]["annotations"] = {annotations.TARGET: f"{target.kind}/{target.name}", **SEALING}
            written = await cluster.create("Checkpoint", checkpoint.metadata.namespace, body)
        self.stored[checkpoint.name] = written

    def _tell(self, checkpoint: Checkpoint, before: Json, live: Live | None) -> None:
        period, cluster = checkpoint.latest, self._services.cluster
        earlier: Json = next(iter(before.get("periods", [])), {})
        is_new = earlier.get("since") != format_time(period.since)
        if is_new or earlier["verdict"] != period.verdict:
            structlog.get_logger().info(period.verdict, checkpoint=checkpoint.name, message=period.message)
        if live and is_new and period.warning:
            said = f"This state was Bad before (Checkpoint {checkpoint.name}). {period.warning}"
            announce(cluster, live.workload, "BadStateReturned", said, warning=True)
        if live and period.verdict == "Bad" and (is_new or earlier["verdict"] != "Bad"):
            said = f"Checkpoint {checkpoint.name} is Bad, because {period.message}"
            announce(cluster, live.workload, "BadState", said, warning=True)
