"""Kubernetes Events."""

import asyncio

import structlog

from twiceshy import clock
from twiceshy.api.base import FIELD_MANAGER, Json
from twiceshy.clients.cluster.api import ApiError, Cluster

_sending: set[asyncio.Task[None]] = set()


def announce(cluster: Cluster, obj: Json, reason: str, message: str, *, warning: bool = False) -> None:
    """Emit it in the background, so that no step waits."""
    task = asyncio.create_task(emit(cluster, obj, reason, message, warning=warning))
    _sending.add(task)
    task.add_done_callback(_sending.discard)


async def emit(
    cluster: Cluster, obj: Json, reason: str, message: str, *, warning: bool = False, source: str = FIELD_MANAGER
) -> None:
    """Best effort: status is the record, so a lost Event stops nothing."""
    meta, now = obj["metadata"], clock.now().isoformat()
    identity = {key: meta[key] for key in ("namespace", "name", "uid")}
    event = {
        "metadata": {"generateName": f"{meta['name'][:50].rstrip('.-')}-"},
        "involvedObject": {"apiVersion": obj["apiVersion"], "kind": obj["kind"], **identity},
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "message": message[:1024],
        "source": {"component": source},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    try:
        await cluster.create("Event", meta["namespace"], event)
    except ApiError as error:
        structlog.get_logger().warning("could not write an Event", reason=reason, error=str(error))
