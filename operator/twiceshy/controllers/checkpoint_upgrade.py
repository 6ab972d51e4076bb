"""Store again, with their secrets sealed as today, the Checkpoints that an earlier release wrote."""

import asyncio

from twiceshy.api.base import Json
from twiceshy.controllers.services import Services
from twiceshy.evidence.objects import read_objects
from twiceshy.evidence.stored_checkpoints import history_in
from twiceshy.state.live import Live
from twiceshy.state.resealing import SEALING, is_stale, reseal


async def resealed(services: Services, namespace: str, stored: list[Json], live: Live | None) -> list[Json]:
    """One workload's Checkpoints, as they are stored afterwards. It can stop between any two writes."""
    if not (stale := {each["metadata"]["name"] for each in stored if is_stale(each)}):
        return stored
    cluster, live = services.cluster, live or Live({})
    history = history_in(stored, await services.salts.of(cluster, namespace, services.chance))
    refs = {part.ref for each in history.checkpoints for part in each.spec.state.config_maps}
    more = await read_objects(cluster, namespace, refs - live.objects.keys())
    await asyncio.to_thread(reseal, history, stale, live.having(*more.values()))
    written = []
    for before, checkpoint in zip(stored, history.checkpoints, strict=True):
        parts = {
            "/metadata/annotations": before["metadata"].get("annotations", {}) | SEALING,
            "/spec/state": checkpoint.spec.state.to_json(),
            "/status": checkpoint.status.to_json(),
        }
        written.append(await cluster.replace_if_unchanged(before, parts) if checkpoint.name in stale else before)
    return written
