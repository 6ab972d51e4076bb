"""What the pages read from, and the copies that spare the servers a full listing every two seconds."""

import asyncio
import contextlib
from dataclasses import dataclass, field

from twiceshy.api.base import Json
from twiceshy.api.incident import Incident
from twiceshy.clients.cluster.access import own_name
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.memory.bank import Bank, Page
from twiceshy.clients.memory.inventory import Item, remembered
from twiceshy.clients.memory.library import Library
from twiceshy.clients.prometheus.reader import Prometheus
from twiceshy.oncall.past_incidents import History, read_history
from twiceshy.sitecheck.result import Audit
from twiceshy.web.attention import Attention

_FETCHED_SINGLY = 20


def _when(item: Item) -> str:
    return item.record.at.isoformat() if item.record else item.row["date"]


@dataclass
class SiteCheck:
    id: str
    audit: Audit
    # The metadata of the Incident that was opened for it, or why none could be.
    opened: Json | None = None
    refusal: str = ""
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass
class Workspace:
    cluster: Cluster
    prometheus: Prometheus
    bank: Bank
    library: Library
    user: str
    # Where it starts. None is all.
    namespace: str | None
    # To pick from, if the user may list them.
    namespaces: list[str]
    site_checks: dict[str, SiteCheck] = field(default_factory=dict)
    attention: Attention = field(default_factory=Attention)
    _incidents: dict[str, Json] = field(default_factory=dict)
    _items: tuple[Page, list[Item]] | None = None

    @classmethod
    async def open(
        cls, cluster: Cluster, prometheus: Prometheus, bank: Bank, threshold: float, namespace: str | None
    ) -> "Workspace":
        user, names = await own_name(cluster), []
        with contextlib.suppress(ApiError):
            names = [each["metadata"]["name"] async for each in cluster.each("Namespace", None, metadata_only=True)]
        return cls(cluster, prometheus, bank, Library(bank, threshold, with_incidents=True), user, namespace, names)

    async def incidents(self, namespace: str | None) -> list[Json]:
        """Lists their versions each time, so the API server checks the user's rights each time."""
        listed = [each["metadata"] async for each in self.cluster.each("Incident", namespace, metadata_only=True)]
        known = {meta["uid"]: each for meta in listed if (each := self._incidents.get(meta["uid"]))}
        stale = [
            meta
            for meta in listed
            if meta["uid"] not in known or known[meta["uid"]]["metadata"]["resourceVersion"] != meta["resourceVersion"]
        ]
        if len(stale) > _FETCHED_SINGLY:
            known = {each["metadata"]["uid"]: each async for each in self.cluster.each("Incident", namespace)}
        else:
            fresh = await asyncio.gather(
                *(self.cluster.get("Incident", meta["namespace"], meta["name"]) for meta in stale)
            )
            known |= {each["metadata"]["uid"]: each for each in fresh if each}
        elsewhere = {
            uid: each for uid, each in self._incidents.items() if namespace not in (None, each["metadata"]["namespace"])
        }
        self._incidents = elsewhere | known
        return list(known.values())

    async def history(self, namespace: str | None) -> History:
        stored = await self.incidents(namespace)
        return await read_history(
            await asyncio.to_thread(lambda: list(map(Incident.model_validate, stored))), self.bank, namespace
        )

    async def remembered(self, namespace: str | None) -> list[Item]:
        """The namespace's own and those for all, the newest first. Raises MemoryDownError."""
        # A write changes the newest document, and a deletion the count.
        version = await self.bank.page([], limit=1)
        if not self._items or self._items[0] != version:
            self._items = version, sorted(await remembered(self.bank), key=_when)
        return [each for each in reversed(self._items[1]) if not namespace or each.row["namespace"] in ("", namespace)]
