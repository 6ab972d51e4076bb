"""Run the collectors side by side. One that fails or is late leaves a gap, and holds up none of the others."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.decide.rules import Rules
from twiceshy.evidence.changes import recent_changes
from twiceshy.evidence.dependencies import Directory
from twiceshy.evidence.events import read_events
from twiceshy.evidence.logs import read_logs
from twiceshy.evidence.measures import Series, read_measures
from twiceshy.evidence.sharing import Listings
from twiceshy.evidence.signals import add_past, settle_time
from twiceshy.logs.novelty import sift
from twiceshy.model.evidence import Evidence, LogPattern
from twiceshy.model.masking import mask_known
from twiceshy.model.signals import Reading, named, onset_of
from twiceshy.prometheus.reader import Prometheus
from twiceshy.workload import pods
from twiceshy.workload.live import Live

DEADLINE_SECONDS = 8
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Sources:
    cluster: Cluster
    listings: Listings
    prometheus: Prometheus

    @property
    def directory(self) -> Directory:
        return Directory(self.cluster, self.listings.share)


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
    with_past: bool,
) -> Evidence:
    """`earlier` is this Incident's. What was usual then still is, also once the pods that showed it are gone."""
    gaps: list[str] = []

    async def collect(what: str, collector: Awaitable[list[_Item]]) -> list[_Item] | None:
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                return await collector
        except TimeoutError:
            gaps.append(f"{what}: no answer within {DEADLINE_SECONDS}s")
        except ApiError as error:
            gaps.append(f"{what}: {error}")
        return None

    async def signals() -> list[Reading]:
        readings = await reading
        if not with_past:
            return readings
        past = add_past(sources.prometheus, live, rules.signals, readings, now)
        return await collect("signals before the breach", past) or readings

    async def measures() -> list[Series]:
        return await read_measures(sources.prometheus, live, rules.signals, now) if with_past else []

    names_by_ip = sources.directory.names_by_ip(live.namespace)
    readings, events, streams, series = await asyncio.gather(
        signals(),
        collect("events", read_events(sources.cluster, sources.listings, live, now)),
        collect("logs", read_logs(sources.cluster, live, names_by_ip, gaps.append, with_past=with_past)),
        collect("load, throttling and memory", measures()),
    )
    problems, secrets = pods.problems(live, now, rules.settings.verification.calm), live.secrets()
    for problem in problems:
        problem.message = mask_known(problem.message, secrets)
    onset = onset_of(readings) if with_past or not earlier else earlier.onset
    lag = settle_time(rules.signals)
    (logs, usual), changes = await asyncio.to_thread(
        lambda: (sift(streams or [], onset, _usual_logs(live, earlier), lag), recent_changes(live, readings, now))
    )
    is_worth_following = with_past and named(readings, "Unhealthy")
    called = (
        await collect("dependencies", sources.directory.dependencies_of(live, logs)) if is_worth_following else None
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
        gaps=gaps,
    )
