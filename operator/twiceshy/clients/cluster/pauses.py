"""Read the pauses that are in force."""

import asyncio
from datetime import datetime

from twiceshy.api.pause import Pause, Pauses
from twiceshy.clients.cluster.api import ApiError, Cluster


async def read_pauses(cluster: Cluster, namespace: str | None, now: datetime) -> Pauses:
    """With no namespace, in all."""
    pauses = Pauses()

    async def read(kind: str, scope: str | None) -> list[Pause]:
        try:
            return [Pause.model_validate(each) for each in await cluster.find(kind, scope)]
        except ApiError as error:
            # Without its CRD, there can be none.
            if not error.denied and error.status != 404:
                raise
            pauses.incomplete |= error.denied
            return []

    everywhere, here = await asyncio.gather(read("ClusterPause", None), read("Pause", namespace))
    pauses.lasting = [each for each in (*everywhere, *here) if each.lasts(now)]
    return pauses
