"""Read a workload's Checkpoints."""

import asyncio
from collections.abc import Iterable
from datetime import datetime

from twiceshy.api.annotations import HISTORY_OF
from twiceshy.api.base import Json
from twiceshy.api.checkpoint import Checkpoint, Part, history_label
from twiceshy.api.resource import PinnedTarget, Target
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.evidence.objects import read_objects
from twiceshy.state.history import History
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import Live
from twiceshy.state.periods import enter
from twiceshy.state.resealing import is_stale, reseal


async def read_checkpoints(
    cluster: Cluster, namespace: str, target: Target | PinnedTarget, not_older_than: str | None = None
) -> list[Json]:
    """With a version, the API server may answer from its cache."""
    cached = {"resourceVersion": not_older_than, "resourceVersionMatch": "NotOlderThan"} if not_older_than else {}
    return await cluster.find("Checkpoint", namespace, labelSelector=f"{HISTORY_OF}={history_label(target)}", **cached)


async def checkpoints_if_any(
    cluster: Cluster, namespace: str, target: Target | PinnedTarget, *, is_cached: bool = False
) -> list[Json]:
    """None if the CRD or the right to them is missing, as after an upgrade."""
    try:
        return await read_checkpoints(cluster, namespace, target, "0" if is_cached else None)
    except ApiError as error:
        if not error.unserved:
            raise
        return []


def history_in(stored: list[Json], salt: str = "") -> History:
    return History([Checkpoint.model_validate(each) for each in stored], salt)


async def with_history(cluster: Cluster, live: Live, stored: list[Json], salt: str, now: datetime) -> Live:
    """The state that runs is part of it, also if it has not been recorded yet."""
    history = history_in(stored, salt)
    if stale := {each["metadata"]["name"] for each in stored if is_stale(each)}:
        # Just after an upgrade, they may not have been stored again yet.
        await asyncio.to_thread(reseal, history, stale, live)
    # Of every state, because a mark, a request or a new verdict can make any the one to go back to.
    live = await with_objects_of(
        cluster, live, (it for each in history.checkpoints for it in each.spec.state.parts.values())
    )
    await asyncio.to_thread(enter, history, live, now)
    return live.with_history(history)


async def with_objects_of(cluster: Cluster, live: Live, parts: Iterable[Part]) -> Live:
    """With those of them that still exist, even if they no longer belong to the workload."""
    refs = {each.ref for each in parts if not each.kind or each.kind in live.covered & AROUND.keys()}
    if not (more := await read_objects(cluster, live.namespace, refs - live.objects.keys())):
        return live
    live = live.having(*more.values())
    await asyncio.to_thread(lambda: live.contents)
    return live
