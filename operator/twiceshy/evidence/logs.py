"""Read pods' logs, and reduce their error lines to masked patterns."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import datetime

from twiceshy import clock
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.diagnose.logs.entries import stamped, troubles
from twiceshy.diagnose.logs.migration_tools import migration_in
from twiceshy.diagnose.logs.novelty import Stream
from twiceshy.diagnose.logs.patterns import Reducer
from twiceshy.evidence.log_tail import LATEST, OLDEST, PREVIOUS, read_tail
from twiceshy.state.live import Live
from twiceshy.state.pods import container_statuses, is_ready
from twiceshy.state.revisions import created_at

_PODS = 3
_GAPS = 4


def stream_of(log: str, reducer: Reducer, now: datetime | None = None, *, is_old: bool = False) -> Stream:
    """With `now`, the container still runs, and has been silent since its last line."""
    start, end = (stamped(line)[0] for line in (log[:50], log.rstrip().rpartition("\n")[2][:50]))
    found = [each._replace(text=reducer.pattern(each.text)) for each in troubles(log)]
    migration = reducer.pattern(line) if (line := migration_in(log)) else None
    return Stream(found, start, max(filter(None, (end, now, start))) if start else None, is_old, migration)


async def read_logs(
    cluster: Cluster,
    live: Live,
    names_by_ip: Awaitable[Mapping[str, str]],
    note_gap: Callable[[str], None],
    *,
    with_past: bool = False,
) -> list[Stream]:
    """Raises ApiError if no log could be read. What is missing besides goes to `note_gap`."""
    worst_first = sorted(
        live.pods,
        key=lambda pod: (
            is_ready(pod),
            -sum(each.get("restartCount", 0) for each in container_statuses(pod)),
            # The first pod of a release is the one that runs its migration.
            not (live.revisions and live.revisions[0].runs_in(pod)),
            created_at(pod),
        ),
    )
    wanted = []
    for pod in worst_first[:_PODS]:
        for container in container_statuses(pod):
            place = pod["metadata"]["name"], container["name"]
            if "waiting" not in container.get("state", {}):
                wanted.append((*place, LATEST))
                wanted += [(*place, OLDEST)] if with_past and pod is min(worst_first[:_PODS], key=created_at) else []
            if "terminated" in container.get("lastState", {}):
                wanted.append((*place, PREVIOUS))
    names, tails = await asyncio.gather(
        names_by_ip, asyncio.gather(*(read_tail(cluster, live.namespace, *each) for each in wanted))
    )
    if tails and all(tail.problem and not tail.text for tail in tails):
        raise ApiError(0, str(tails[0].problem))
    parts = [(tail, part) for tail, (_, _, part) in zip(tails, wanted, strict=True)]
    gaps = [f"{tail.source}: {tail.problem}" for tail, part in parts if tail.problem and part is not OLDEST]
    for gap in gaps[:_GAPS]:
        note_gap(gap)
    if gaps[_GAPS:]:
        note_gap(f"{len(gaps) - _GAPS} more logs were not read in full")
    reducer, now = Reducer(live.target.name, live.secrets(), names), clock.now()
    streams = await asyncio.to_thread(
        lambda: [
            stream_of(tail.text, reducer, now if part is LATEST else None, is_old=part is OLDEST)
            for tail, part in parts
        ]
    )
    # What an outgoing pod migrated belongs to its own release.
    current = {pod["metadata"]["name"] for pod in live.current_pods}
    return [
        it if pod in current else replace(it, migration=None) for it, (pod, *_) in zip(streams, wanted, strict=True)
    ]
