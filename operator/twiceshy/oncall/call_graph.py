"""Which workload calls which, from the cluster's objects alone."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, NamedTuple

from twiceshy.api.base import Json
from twiceshy.api.evidence import Dependency
from twiceshy.api.resource import Place
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.evidence.directory import Directory
from twiceshy.evidence.objects import read_objects
from twiceshy.oncall.finding import workloads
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


class _Whole(Directory):
    """Lists all workloads once, which for a whole graph is less work than a search for each Service."""

    def __init__(self, cluster: Cluster) -> None:
        self._read: dict[Hashable, asyncio.Task[Any]] = {}
        super().__init__(cluster, self._once)

    def _once(self, key: Hashable, read: Callable[[], Coroutine[None, None, Any]]) -> asyncio.Task[Any]:
        if key not in self._read:
            self._read[key] = asyncio.create_task(read())
        return self._read[key]

    async def workloads(self, namespace: str) -> list[Live]:
        found: list[Live] = await self._once(namespace, lambda: workloads(self._cluster, namespace))
        return found

    async def behind(self, namespace: str, selector: dict[str, str]) -> list[Place]:
        try:
            found = await self.workloads(namespace)
        except ApiError as error:
            if not error.denied:
                raise
            return []
        return [
            _place(each) for each in found if selector.items() <= each.template["metadata"].get("labels", {}).items()
        ]


async def read_calls(cluster: Cluster, namespace: str | None) -> list[Call]:
    """Those that the namespace's workloads make."""
    # The operator does without Services that it may not list. A person should hear of it.
    await cluster.find("Service", namespace, limit="1")
    directory = _Whole(cluster)

    async def calls_of(live: Live) -> list[Call]:
        named = await read_objects(cluster, live.namespace, named_in(live.template))
        found = await directory.dependencies_of(live.having(*named.values()), [])
        return [Call(_place(live), each) for each in sorted(found, key=lambda each: each.key)]

    callers = await (directory.workloads(namespace) if namespace else workloads(cluster, None))
    return [call for live in callers for call in await calls_of(live)]
