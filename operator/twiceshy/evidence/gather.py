"""Run the collectors side by side. One that fails or is late leaves a gap, and holds up none of the others."""

import asyncio
from collections.abc import Awaitable
from datetime import datetime
from typing import TypeVar

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.decide.rules import Rules
from twiceshy.evidence.changes import recent_changes
from twiceshy.evidence.events import read_events
from twiceshy.evidence.logs import read_logs
from twiceshy.evidence.sharing import Listings
from twiceshy.evidence.signals import add_past
from twiceshy.model.evidence import Evidence
from twiceshy.model.masking import mask_known
from twiceshy.model.signals import Reading
from twiceshy.prometheus.reader import Prometheus
from twiceshy.workload import pods
from twiceshy.workload.live import Live

DEADLINE_SECONDS = 8

_Item = TypeVar("_Item")


async def gather(
    cluster: Cluster,
    listings: Listings,
    prometheus: Prometheus,
    live: Live,
    rules: Rules,
    reading: Awaitable[list[Reading]],
    now: datetime,
    *,
    with_past: bool,
) -> Evidence:
    gaps: list[str] = []

    async def collect(what: str, collector: Awaitable[list[_Item]]) -> list[_Item] | None:
        try:
            return await asyncio.wait_for(collector, DEADLINE_SECONDS)
        except TimeoutError:
            gaps.append(f"{what}: no answer within {DEADLINE_SECONDS}s")
        except ApiError as error:
            gaps.append(f"{what}: {error}")
        return None

    async def signals() -> list[Reading]:
        readings = await reading
        if not with_past:
            return readings
        return (
            await collect("signals before the breach", add_past(prometheus, live, rules.signals, readings, now))
            or readings
        )

    readings, events, logs = await asyncio.gather(
        signals(),
        collect("events", read_events(cluster, listings, live, now)),
        collect("logs", read_logs(cluster, live, gaps.append)),
    )
    problems, secrets = pods.problems(live, now, rules.settings.verification.calm), live.secrets()
    for problem in problems:
        problem.message = mask_known(problem.message, secrets)
    return Evidence(
        at=now,
        signals=readings,
        replicas=live.wanted_pods,
        pods=problems,
        events=events or [],
        logs=logs or [],
        logs_unread=logs is None,
        changes=await asyncio.to_thread(recent_changes, live, readings, now),
        gaps=gaps,
    )
