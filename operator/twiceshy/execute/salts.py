"""The salt of a namespace's Checkpoints. It is kept apart from them, so that their digests cannot be guessed."""

import random

from twiceshy.cluster.api import ApiError, Cluster

_LEASE = "twiceshy-checkpoint-salt"
_ANNOTATION = "twiceshy.io/salt"


class Salts:
    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    async def of(self, cluster: Cluster, namespace: str, chance: random.Random, *, afresh: bool = False) -> str:
        """`afresh` is for a namespace that may have been deleted and made again."""
        if afresh or namespace not in self._known:
            if not (lease := await cluster.get("Lease", namespace, _LEASE)):
                salt = self._known.get(namespace) or f"{chance.getrandbits(128):032x}"
                try:
                    body = {"metadata": {"name": _LEASE, "annotations": {_ANNOTATION: salt}}, "spec": {}}
                    lease = await cluster.create("Lease", namespace, body)
                except ApiError as error:
                    if not error.conflict:
                        raise
                    return await self.of(cluster, namespace, chance, afresh=True)
            meta = lease["metadata"]
            self._known[namespace] = meta.get("annotations", {}).get(_ANNOTATION, meta["uid"])
        return self._known[namespace]
