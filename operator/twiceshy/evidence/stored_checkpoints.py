"""Read a workload's Checkpoints."""

import asyncio
from datetime import datetime

from twiceshy.api.annotations import HISTORY_OF
from twiceshy.api.base import Json
from twiceshy.api.checkpoint import Checkpoint, history_label
from twiceshy.api.resource import PinnedTarget, Target
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.evidence.objects import read_objects
from twiceshy.state.history import History
from twiceshy.state.live import Live
from twiceshy.state.periods import enter
from twiceshy.state.resealing import is_stale, reseal


async def read_checkpoints(
    cluster: Cluster, namespace: str, target: Target | PinnedTarget, not_older_than: str | None = None
) -> list[Json]:
    """With a version, the API server may answer from its cache."""
    cached = {"resourceVersion": not_older_than, "resourceVersionMatch": "NotOlderThan"} if not_older_than else {}
    return await cluster.find("Checkpoint", namespace, labelSelector=f"{HISTORY_OF}={history_label(target)}", **cached)


async def checkpoints_if_any(cluster: Cluster, namespace: str, target: Target | PinnedTarget) -> list[Json]:
    """None if the CRD or the right to them is missing, as after an upgrade."""
    try:
        return await read_checkpoints(cluster, namespace, target)
    except ApiError as error:
        if not error.denied and error.status != 404:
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
    await asyncio.to_thread(enter, history, live, now)
    # Of every state, because a mark, a request or a new verdict can make any the one to go back to.
    refs = {ref for checkpoint in history.checkpoints for ref in checkpoint.spec.state.parts}
    if not (more := await read_objects(cluster, live.namespace, refs - live.objects.keys())):
        return live.with_history(history)
    live = live.having(*more.values()).with_history(history)
    await asyncio.to_thread(lambda: live.contents)
    return live
