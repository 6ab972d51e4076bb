"""Make the salt of a namespace's digests, and remember it."""

import random

from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.cluster.salt_lease import ANNOTATION, LEASE, salt_in


class Salts:
    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    async def of(self, cluster: Cluster, namespace: str, chance: random.Random, *, afresh: bool = False) -> str:
        """`afresh` is for a namespace that may have been deleted and made again."""
        if afresh or namespace not in self._known:
            if not (lease := await cluster.get("Lease", namespace, LEASE)):
                salt = self._known.get(namespace) or f"{chance.getrandbits(128):032x}"
                try:
                    body = {"metadata": {"name": LEASE, "annotations": {ANNOTATION: salt}}, "spec": {}}
                    lease = await cluster.create("Lease", namespace, body)
                except ApiError as error:
                    if not error.conflict:
                        raise
                    return await self.of(cluster, namespace, chance, afresh=True)
            self._known[namespace] = salt_in(lease)
        return self._known[namespace]
