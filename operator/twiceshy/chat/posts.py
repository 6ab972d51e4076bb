"""Which message stands for which Incident. It is kept in a ConfigMap, so that a restart posts nothing twice."""

import contextlib

from twiceshy.api.base import Json, Model, Time
from twiceshy.clients.cluster.api import Cluster

# A ConfigMap holds 1 MiB.
_KEPT = 2000


class Post(Model):
    channel: str
    id: str
    # As namespace/name.
    incident: str
    # Digests of the message as it stands, of its buttons' offer, and of the last moment in its thread.
    card: str
    offer: str | None = None
    told: str | None = None
    told_at: Time | None = None
    # What people were last called for.
    need: str | None = None
    is_resolved: bool = False


class Posts:
    def __init__(self, cluster: Cluster, stored: Json, channel: str) -> None:
        self._cluster, self._stored = cluster, stored
        self.by_uid: dict[str, Post] = {}
        for uid, text in stored.get("data", {}).items():
            with contextlib.suppress(ValueError):
                if (post := Post.model_validate_json(text)).channel == channel:
                    self.by_uid[uid] = post

    @classmethod
    async def load(cls, cluster: Cluster, namespace: str, name: str, channel: str) -> "Posts":
        stored = await cluster.get("ConfigMap", namespace, name)
        stored = stored or await cluster.create("ConfigMap", namespace, {"metadata": {"name": name}})
        return cls(cluster, stored, channel)

    async def save(self) -> None:
        """Writes what differs from the ConfigMap. After a failure, the next call makes up for it."""
        resolved = sorted((uid for uid, it in self.by_uid.items() if it.is_resolved), key=lambda it: self.by_uid[it].id)
        for uid in resolved[: max(len(self.by_uid) - _KEPT, 0)]:
            del self.by_uid[uid]
        had = self._stored.get("data", {})
        wanted = {uid: each.model_dump_json(exclude_defaults=True) for uid, each in self.by_uid.items()}
        if changed := {uid: wanted.get(uid) for uid in had | wanted if had.get(uid) != wanted.get(uid)}:
            self._stored = await self._cluster.merge(self._stored, {"data": changed})
