"""What was done to a workload lately. It is kept on the workload's lock, to outlive restarts and deleted Incidents."""

import json
from datetime import datetime, timedelta

from twiceshy.cluster.api import Cluster
from twiceshy.execute.locks import change_lock
from twiceshy.model.base import Json, format_time

# Each is an annotation that holds times by key, and how long an entry counts.
_ACTIONS = ("twiceshy.io/actions", timedelta(hours=1))
_UNDONE = ("twiceshy.io/undone-writes", timedelta(days=7))


def _read(lease: Json | None, page: tuple[str, timedelta], now: datetime) -> dict[str, datetime]:
    entries = json.loads(lease["metadata"].get("annotations", {}).get(page[0], "{}")) if lease else {}
    times = {key: datetime.fromisoformat(at) for key, at in entries.items()}
    return {key: at for key, at in times.items() if now - at < page[1]}


async def _enter(cluster: Cluster, lease: Json, page: tuple[str, timedelta], keys: list[str], now: datetime) -> None:
    times = _read(lease, page, now) | dict.fromkeys(keys, now)
    entries = json.dumps({key: format_time(at) for key, at in times.items()})
    notes = {**lease["metadata"].get("annotations", {}), page[0]: entries}
    await cluster.replace_if_unchanged(lease, {"/metadata/annotations": notes})


def _over_limit(times: dict[str, datetime], limit: int) -> str | None:
    if len(times) < limit:
        return None
    free = sorted(times.values())[-limit] + _ACTIONS[1]
    return f"limits.actionsPerHour allows {limit} on this workload; the next may run at {free:%H:%M:%S} UTC"


async def hourly_limit(cluster: Cluster, workload: Json, limit: int, now: datetime) -> str | None:
    """Why no action may run now, if none may."""
    return _over_limit(_read(await change_lock(cluster, workload), _ACTIONS, now), limit)


async def spend(cluster: Cluster, workload: Json, remediation_uid: str, limit: int, now: datetime) -> str | None:
    """Enter an action, once, or say why it may not run. Needs the workload's lock."""
    lease = await change_lock(cluster, workload)
    assert lease
    times = _read(lease, _ACTIONS, now)
    if remediation_uid in times:
        return None
    if refusal := _over_limit(times, limit):
        return refusal
    await _enter(cluster, lease, _ACTIONS, [remediation_uid], now)
    return None


async def undone_writes(cluster: Cluster, workload: Json, now: datetime) -> dict[str, datetime]:
    return _read(await change_lock(cluster, workload), _UNDONE, now)


async def note_undone(cluster: Cluster, workload: Json, writes: list[str], now: datetime) -> None:
    if lease := await change_lock(cluster, workload):
        await _enter(cluster, lease, _UNDONE, writes, now)
