"""The Suggestions that each Incident has to answer. The operator works on without their CRD, or the right to them."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import structlog

from twiceshy.api.base import Json
from twiceshy.api.incident import Incident
from twiceshy.api.suggestion import Suggestion, SuggestionStatus
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.controllers.stored import owner_reference, version_of

KIND = "Suggestion"
# So that a flood of them holds up nothing else of the Incident.
_AT_A_TIME = 4
_RETRY_SECONDS = 1
_UNSERVED_SECONDS = 20

# A namespace and a name.
_Key = tuple[str, str]


@dataclass
class _Entry:
    """All that is kept of a Suggestion, whose patches may be large."""

    uid: str
    version: int
    status: Json
    is_owned: bool


class Inbox:
    def __init__(self) -> None:
        # By Incident, and then by the Suggestion's name, the oldest first.
        self._entries: dict[_Key, dict[str, _Entry]] = defaultdict(dict)
        self._incidents: dict[_Key, _Key] = {}

    async def run(self, cluster: Cluster, namespaces: tuple[str, ...], wake: Callable[[_Key], None]) -> None:
        """`wake` is given each Incident that has one to answer."""
        await asyncio.gather(*(self._keep(cluster, each, wake) for each in namespaces or (None,)))

    async def _keep(self, cluster: Cluster, scope: str | None, wake: Callable[[_Key], None]) -> None:
        said = None
        while True:
            try:
                await self._follow(cluster, scope, wake)
            except ApiError as error:
                if error.unserved and said != (said := str(error)):
                    structlog.get_logger().info("a kind is not watched", kind=KIND, why=said)
                await asyncio.sleep(_UNSERVED_SECONDS if error.unserved else _RETRY_SECONDS)

    async def _follow(self, cluster: Cluster, scope: str | None, wake: Callable[[_Key], None]) -> None:
        version = await cluster.newest_version(KIND, scope)
        async for obj, is_deleted in cluster.changes(KIND, scope, version, metadata_only=False):
            if obj and is_deleted:
                self._forget(_key_of(obj))
            elif obj:
                self._see(obj, wake)
            else:
                gone = {each for each in self._incidents if scope in (None, each[0])}
                async for each in cluster.each(KIND, scope, limit="20"):
                    gone.discard(_key_of(each))
                    self._see(each, wake)
                for key in gone:
                    self._forget(key)

    def _see(self, obj: Json, wake: Callable[[_Key], None] = lambda _: None) -> None:
        key, meta, status = _key_of(obj), obj["metadata"], obj.get("status", {})
        known = self._entry(key)
        if known and known.uid == meta["uid"] and known.version > version_of(obj):
            return
        entry = _Entry(meta["uid"], version_of(obj), status, bool(meta.get("ownerReferences")))
        self._file(key, (key[0], status.get("incident") or obj["spec"]["incident"]), entry)
        if not status.get("phase"):
            wake(self._incidents[key])

    def _entry(self, key: _Key) -> _Entry | None:
        return self._entries[self._incidents[key]][key[1]] if key in self._incidents else None

    def _file(self, key: _Key, incident: _Key, entry: _Entry) -> None:
        if self._incidents.get(key) != incident:
            self._forget(key)
        self._incidents[key], self._entries[incident][key[1]] = incident, entry

    def _forget(self, key: _Key) -> None:
        if incident := self._incidents.pop(key, None):
            del self._entries[incident][key[1]]
            if not self._entries[incident]:
                del self._entries[incident]

    def waiting(self, namespace: str, incident: str) -> list[str]:
        entries = self._entries.get((namespace, incident), {})
        return [name for name, each in entries.items() if not each.status.get("phase")]

    async def read(self, cluster: Cluster, namespace: str, incident: str) -> list[Suggestion]:
        found = []
        for name in self.waiting(namespace, incident)[:_AT_A_TIME]:
            if not (obj := await cluster.get(KIND, namespace, name)):
                self._forget((namespace, name))
                continue
            self._see(obj)
            found += [Suggestion.model_validate(obj)] if name in self.waiting(namespace, incident) else []
        return found

    async def answer(self, cluster: Cluster, key: _Key, status: SuggestionStatus, owner: Incident | None) -> None:
        """It goes when its owner goes."""
        if not (entry := self._entry(key)):
            return
        if status.incident:
            # At once, so that an Incident which was just opened for it does not escalate first.
            self._file(key, (key[0], status.incident), entry)
        metadata = {"namespace": key[0], "name": key[1], "resourceVersion": str(entry.version)}
        obj: Json = {"kind": KIND, "metadata": metadata}
        kept = {name: value for name, value in entry.status.items() if name == "incident"}
        try:
            obj = await cluster.replace_if_unchanged(obj, {"/status": kept | status.to_json()}, subresource="status")
            if owner and not entry.is_owned:
                obj = await cluster.merge(obj, {"metadata": {"ownerReferences": [owner_reference(owner)]}})
            self._see(obj)
        except ApiError as error:
            if error.status != 404:
                raise
            self._forget(key)

    async def copy_answers(self, cluster: Cluster, incident: Incident) -> None:
        """After the Incident is stored, so that an answer which anyone has seen is never lost."""
        meta = incident.metadata
        for it in incident.status.suggestions or ():
            entry = self._entries.get((meta.namespace, meta.name), {}).get(it.name)
            if entry and entry.uid == it.uid and not it.status.to_json().items() <= entry.status.items():
                await self.answer(cluster, (meta.namespace, it.name), it.status, incident)


def _key_of(obj: Json) -> _Key:
    return obj["metadata"]["namespace"], obj["metadata"]["name"]
