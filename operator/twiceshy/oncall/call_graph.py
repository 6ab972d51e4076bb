"""Which workload calls which, from the cluster's objects alone."""

from typing import NamedTuple

from twiceshy.api.base import Json
from twiceshy.api.evidence import Dependency
from twiceshy.api.resource import Place
from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.directory import Directory
from twiceshy.evidence.index import Index
from twiceshy.evidence.objects import read_objects, read_workloads
from twiceshy.evidence.sharing import Listings, asked_at
from twiceshy.state.kinds.object_registry import named_in
from twiceshy.state.live import Live


class Call(NamedTuple):
    caller: Place
    callee: Dependency

    def to_json(self) -> Json:
        return {
            "from": self.caller.to_json(),
            "to": self.callee.model_dump(include={*Place.model_fields}),
            "via": self.callee.via,
        }


def _place(live: Live) -> Place:
    return Place(kind=live.target.kind, namespace=live.namespace, name=live.target.name)


async def read_calls(cluster: Cluster, namespace: str | None) -> list[Call]:
    """Those that the namespace's workloads make."""
    # The operator does without Services that it may not list. A person should hear of it.
    await cluster.find("Service", namespace, limit="1")
    directory = Directory(cluster, Listings().share, Index())
    asked_at.set(0)

    async def calls_of(live: Live) -> list[Call]:
        named = await read_objects(cluster, live.namespace, named_in(live.template))
        found = await directory.dependencies_of(live.having(*named.values()), [])
        return [Call(_place(live), each) for each in sorted(found, key=lambda each: each.key)]

    return [call for live in await read_workloads(cluster, namespace) for call in await calls_of(live)]
