"""Look at a workload that another calls, and find or open its Incident."""

import asyncio
from dataclasses import replace

from twiceshy import clock
from twiceshy.api.annotations import FROM_CALLER
from twiceshy.api.base import Json, digest
from twiceshy.api.evidence import Evidence
from twiceshy.api.incident import Expectation, Incident
from twiceshy.api.resource import PinnedTarget, Place, Target
from twiceshy.api.signals import READY, Reading
from twiceshy.choose.rules import merge
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.prometheus.queries import fill
from twiceshy.controllers.health import read_health, with_incidents_signals, with_onsets
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import load
from twiceshy.diagnose.diagnosis import diagnose
from twiceshy.diagnose.following import Inspected
from twiceshy.diagnose.recent_changes import recent_changes
from twiceshy.evidence.breaks import find_breaks, usual_breaks
from twiceshy.evidence.gather import gather
from twiceshy.evidence.objects import read_live, with_its_namesake
from twiceshy.evidence.salted_reading import read_salted
from twiceshy.evidence.series import scope_over_time
from twiceshy.evidence.stored_checkpoints import checkpoints_if_any, history_in, with_history
from twiceshy.execute import locks
from twiceshy.machine.breaches import judge_again
from twiceshy.machine.effects import OpenIncident
from twiceshy.state.calls import mentions
from twiceshy.state.history import History
from twiceshy.state.kinds.service import SERVICE
from twiceshy.state.live import Live
from twiceshy.state.past_pods import is_cut_short
from twiceshy.state.pods import is_broken, lacks_pods_that_cannot_start

_CALLERS_INSPECTED = 6


def _is_served(services: Services, place: Place) -> bool:
    return not services.settings.namespaces or place.namespace in services.settings.namespaces


async def inspect(services: Services, place: Place, breach: list[Reading]) -> Inspected | None:
    """None if it is gone or may not be read. Many callers share one reading of what they all call."""
    if not _is_served(services, place):
        return None
    try:
        found = await services.listings.share(place.key, lambda: _read(services, place))
    except ApiError as error:
        if not error.denied:
            raise
        return None
    if not found:
        return None
    live, it = found
    if it.is_unhealthy:
        return it
    changes = await asyncio.to_thread(recent_changes, live, breach, clock.now())
    return replace(it, evidence=it.evidence.model_copy(update={"signals": breach, "changes": changes}))


async def _read(services: Services, place: Place) -> tuple[Live, Inspected] | None:
    cluster, namespace, now = services.cluster, place.namespace, clock.now()
    live, stored = await asyncio.gather(
        read_salted(cluster, namespace, place.kind, place.name, index=services.index, is_cached=True),
        checkpoints_if_any(cluster, namespace, place.target, is_cached=True),
    )
    if not live:
        return None
    if stored:
        live = await with_history(
            cluster, live, stored, await services.salts.of(cluster, namespace, services.chance), now
        )
    # A caller's signals do not say that this workload is unhealthy.
    breaches = [each for each in services.watched.breaches_of(namespace, place.target) if not each.is_borrowed]
    rules = with_incidents_signals(merge(services.watched.policies(namespace), live.labels, []), breaches)
    settings = rules.settings.verification
    if live.history:
        judge_again(live.history, breaches, settings.watch, now)
    readings, alerts, _ = await read_health(services, live, rules.signals, settings, breaches)
    breached = {
        each.name
        for each in readings
        if each.state == "Unhealthy"
        if each.name != READY or is_broken(each, live, settings, now) or lacks_pods_that_cannot_start(live, now)
    }
    # Any rollout makes stock alerts pending.
    alerts = [each for each in alerts if not breached and (each.alert == "Firing" or not live.is_rolling)]
    is_being_fixed = bool(services.watched.phases_of(namespace, place.name) & {"Remediating", "Watching"})
    has_signals = any(each.name != READY and each.state == "Healthy" for each in readings)
    is_unhealthy = bool(breached or alerts)
    # With nothing but its readiness to go by, a broken call of its own is the only sign that it fails its callers.
    may_fail = not is_unhealthy and not has_signals and await _has_broken_calls(services, live)
    if is_unhealthy or may_fail:
        known = asyncio.sleep(0, [*readings, *await with_onsets(services, live, alerts)])
        evidence = await gather(
            services.sources, live, rules, known, now, breaches=breaches, with_past=True, as_callee=not is_unhealthy
        )
    else:
        evidence = Evidence(at=now, dependencies=await services.directory.dependencies_of(live, []))
    is_unhealthy = is_unhealthy or bool(evidence.breaks)
    return live, Inspected(
        place,
        evidence if is_unhealthy else Evidence(at=now, dependencies=evidence.dependencies),
        is_unhealthy=is_unhealthy,
        diagnosis=tuple(diagnose(evidence, (), place) if is_unhealthy else ()),
        has_policy=bool(rules.policies),
        has_signals=has_signals,
        is_being_fixed=is_being_fixed,
        expected=expectation_for(services, place, breached or {each.name for each in alerts}),
    )


async def _has_broken_calls(services: Services, live: Live) -> bool:
    """An address that leads nowhere is a break only if the log names it, so that alone is reason to read the log."""
    usual, directory = usual_breaks(live, clock.now()), services.directory
    if await find_breaks(directory, live, [], [], usual, with_callers=False):
        return True
    known = await directory.outlines(SERVICE, live.namespace)
    own = (each for each in mentions(live) if each.is_address and each.namespace == live.namespace)
    return known is not None and any(each.name not in (*known, live.target.name) for each in own)


def expectation_for(services: Services, place: Place, breached: set[str]) -> Expectation | None:
    said = (each.expected for each in services.watched.breaches_of(place.namespace, place.target))
    return next((each for each in said if each and each.covers(breached, clock.now())), None)


async def alerting_beside(services: Services, place: Place) -> list[Place]:
    """Those whose Incidents are the latest. Each must be read, so there are few."""
    others = [each for each in services.watched.in_trouble(place.namespace) if each != (place.kind, place.name)]
    if not others or not await services.directory.services(place.namespace):
        return []
    named = others[-_CALLERS_INSPECTED:]
    return [Place.model_validate({"kind": kind, "namespace": place.namespace, "name": name}) for kind, name in named]


async def read_other(services: Services, namespace: str, target: Target | PinnedTarget) -> Live | None:
    cluster, index = services.cluster, services.index
    live = await read_salted(cluster, namespace, target.kind, target.name, index=index)
    if live and (stored := await checkpoints_if_any(cluster, namespace, target)):
        live = await with_history(cluster, live, stored, live.salt, clock.now())
    return live and await with_its_namesake(cluster, index, live)


async def history_of(services: Services, place: Place) -> History:
    is_served = _is_served(services, place)
    return history_in(await checkpoints_if_any(services.cluster, place.namespace, place.target) if is_served else [])


async def open_incident(services: Services, caller: Incident, wanted: OpenIncident) -> Incident | None:
    """The workload's active Incident, which is opened if there is none. None if the workload is gone."""
    cluster, place = services.cluster, wanted.place
    if not (workload := await cluster.get(place.kind, place.namespace, place.name)):
        return None
    lock = await locks.read(cluster, workload, "Incident", caller.metadata)
    if lock.holder and lock.holder["status"].get("phase") != "Resolved":
        return Incident.model_validate(lock.holder)
    # The same for every caller until that Incident has the lock, so that all of them together open one.
    last = lock.lease["spec"].get("holderIdentity") if lock.lease else None
    name = f"{place.name[:180].rstrip('.-')}-cause-{digest([workload['metadata']['uid'], last], 5)}"
    meta, own = caller.metadata, caller.spec.target
    assert own
    spec: Json = {
        "summary": f"{place.target} is failing those that call it",
        "target": place.target.to_json(),
        "findings": [f"Incident {meta.namespace}/{meta.name} about {own} was traced to it"],
    }
    # Across namespaces only names and phases are passed on.
    if place.namespace == meta.namespace:
        live = (
            await read_live(cluster, meta.namespace, own.kind, own.name) if is_cut_short(own.kind, own.name) else None
        )
        scope = scope_over_time(meta.namespace, own.kind, own.name, live)
        spec["signals"] = [
            each.to_json()
            | {"name": f"{own.name[:30]}.{each.name}"[:63].rstrip("-_."), "query": fill(each.query, scope)}
            for each in wanted.signals[:16]
        ]
        spec |= {"severity": caller.spec.severity} if caller.spec.severity else {}
    try:
        body = {"metadata": {"name": name, "labels": {FROM_CALLER: "true"}}, "spec": spec}
        return Incident.model_validate(await cluster.create("Incident", place.namespace, body))
    except ApiError as error:
        if not error.conflict or not (found := await load(cluster, Incident, place.namespace, name)):
            raise
        return found.model
