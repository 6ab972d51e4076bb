"""Run the collectors side by side. One that fails or is late leaves a gap, and holds up none of the others."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from twiceshy.api.evidence import Evidence, LogPattern
from twiceshy.api.signals import Reading, named, onset_of
from twiceshy.choose.rules import Rules
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.prometheus.reader import Prometheus
from twiceshy.diagnose.logs.novelty import Span, sift
from twiceshy.diagnose.nearby_changes import concerning, timed
from twiceshy.diagnose.recent_changes import recent_changes
from twiceshy.evidence.breaks import find_breaks, usual_breaks
from twiceshy.evidence.directory import Directory
from twiceshy.evidence.healthy_time import unhealthy_times
from twiceshy.evidence.logs import read_logs
from twiceshy.evidence.measures import Series, read_measures
from twiceshy.evidence.migration_signs import read_migration
from twiceshy.evidence.series import Pasts, read_pasts, settle_time, with_pasts
from twiceshy.evidence.warning_events import read_events
from twiceshy.machine.breaches import Breach, breaches_in, judge_again
from twiceshy.masking import mask_known
from twiceshy.state import pods
from twiceshy.state.history import RECENT
from twiceshy.state.live import Live

DEADLINE_SECONDS = 8
_Found = TypeVar("_Found")


@dataclass(frozen=True)
class Sources:
    cluster: Cluster
    directory: Directory
    prometheus: Prometheus
    # When a workload has had an alert.
    alert_times: Callable[[Live], Awaitable[list[Span]]]


def _usual_logs(live: Live, earlier: Evidence | None) -> list[LogPattern]:
    usuals = (each.status.usual for each in (live.history.newest_first if live.history else ()))
    recorded = next((each.logs for each in usuals if each and each.logs is not None), [])
    return [*recorded, *((earlier.usual_logs or ()) if earlier else ())]


async def gather(
    sources: Sources,
    live: Live,
    rules: Rules,
    reading: Awaitable[list[Reading]],
    now: datetime,
    earlier: Evidence | None = None,
    *,
    breaches: Sequence[Breach],
    with_past: bool,
    as_callee: bool = False,
) -> Evidence:
    """`earlier` is this Incident's. What was usual then still is, also once the pods that showed it are gone.

    Of a callee that looks healthy only its own calls are checked, because its caller has checked the way to it.
    """
    gaps: list[str] = []

    async def collect(what: str, collector: Awaitable[_Found]) -> _Found | None:
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                return await collector
        except TimeoutError:
            gaps.append(f"{what}: no answer within {DEADLINE_SECONDS}s")
        except ApiError as error:
            gaps.append(f"{what}: {error}")
        return None

    async def pasts() -> Pasts:
        past = read_pasts(sources.prometheus, live, rules.signals, now) if with_past else None
        return (past and await collect("signals before the breach", past)) or {}

    async def measures() -> list[Series]:
        return await read_measures(sources.prometheus, live, rules.signals, now) if with_past else []

    names_by_ip = sources.directory.names_by_ip(live.namespace)
    current, past, events, streams, series = await asyncio.gather(
        reading,
        pasts(),
        collect("events", read_events(sources.directory, live, now, rules.settings.verification.calm)),
        collect("logs", read_logs(sources.cluster, live, names_by_ip, gaps.append, with_past=with_past)),
        collect("load, throttling and memory", measures()),
    )
    readings = with_pasts(current, rules.signals, past)
    if live.history:
        judge_again(live.history, breaches_in(readings), rules.settings.verification.watch, now)
    index, secrets = sources.directory.index, live.secrets()
    troubles = {name: each["trouble"] for name, each in index.of("Node", "").items()}
    problems = [*pods.on_failed_nodes(live, troubles), *pods.problems(live, now, rules.settings.verification.calm)]
    pods.note_nodes([*problems, *(events or ())], live, troubles)
    for problem in problems:
        problem.message = mask_known(problem.message, secrets)
    onset = onset_of(readings) if with_past or not earlier else earlier.onset
    lag, unhealthy = settle_time(rules.signals), unhealthy_times(rules.signals, past, breaches, now)
    if onset and any(each.troubles and each.start and each.start < onset for each in streams or ()):
        unhealthy += await collect("earlier alerts", sources.alert_times(live)) or []
    (logs, usual), changes = await asyncio.to_thread(
        lambda: (
            sift(streams or [], onset, _usual_logs(live, earlier), lag, unhealthy),
            recent_changes(live, readings, now),
        )
    )
    is_worth_following = with_past and (named(readings, "Unhealthy") or as_callee)
    called = (
        await collect("dependencies", sources.directory.dependencies_of(live, logs)) if is_worth_following else None
    )
    checking = (
        find_breaks(
            sources.directory,
            live,
            logs,
            changes,
            usual_breaks(live, now),
            with_callers=not as_callee,
            tells_callees=True,
        )
        if with_past
        else None
    )
    breaks = await collect("the paths of its calls", checking) if checking else None
    of_callees = (index.changes_of.get((it.namespace, f"{it.kind}/{it.name}"), []) for it in called or ())
    nearby = [
        *concerning(live, list(index.changes_in(live.namespace, now)), changes),
        *(each for found in of_callees for each in found if now - each.at <= RECENT),
    ]
    has_release = any(each.aspect == "Release" for each in changes)
    migration = (
        await collect("Jobs", read_migration(sources.cluster, index, live, streams or [])) if has_release else None
    )
    return Evidence(
        at=now,
        signals=readings,
        replicas=live.wanted_pods,
        pods=problems,
        events=events or [],
        logs=logs,
        usual_logs=usual or None,
        logs_unread=streams is None,
        measures=[each.measure(onset) for each in series or ()] or None,
        dependencies=called or None,
        changes=changes,
        breaks=breaks or None,
        nearby=timed(
            nearby,
            min((it.breached_at for it in readings if it.breached_at and it.healthy_at), default=onset),
            live.namespace,
        )
        or None,
        migration=migration or None,
        stamps=sorted(live.stamps) or None,
        gaps=gaps,
    )
