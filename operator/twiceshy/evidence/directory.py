"""Find the workloads behind the Services that one names."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterator, Mapping
from typing import Any

from twiceshy import clock
from twiceshy.api.base import Json
from twiceshy.api.evidence import Dependency, LogPattern
from twiceshy.api.resource import Ref
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.diagnose.logs.features import marks_of
from twiceshy.diagnose.logs.patterns import WORKLOAD
from twiceshy.diagnose.logs.symptoms import symptom_of
from twiceshy.diagnose.sites import Site
from twiceshy.evidence.index import Index
from twiceshy.evidence.sharing import together
from twiceshy.state.calls import Mention, meanings, mentions
from twiceshy.state.kinds.network_policy import NETWORK_POLICY
from twiceshy.state.kinds.service import SERVICE, selector_of
from twiceshy.state.live import Live
from twiceshy.state.outlines import outline_of
from twiceshy.state.targets.target_registry import TARGETS

_SERVING = tuple(each.name for each in TARGETS.values() if not each.runs_jobs)
# The operator's own role lets it list these, but not watch them.
_ALWAYS_LISTED = (SERVICE, "Event", *(each.name for each in TARGETS.values() if not each.is_optional))
MAX_NAMESPACES = 8
_MAX_SERVICES = 32
Share = Callable[[Hashable, Callable[[], Coroutine[None, None, Any]]], Awaitable[Any]]


class Directory:
    """It answers from the index. A kind that the index does not cover is listed, as far as that is allowed."""

    def __init__(self, cluster: Cluster, share: Share, index: Index) -> None:
        self.cluster, self.share, self.index = cluster, share, index

    async def outlines(self, kind: str, namespace: str, **query: Any) -> Mapping[str, Json] | None:
        """By name. None if the kind cannot be read."""

        async def read() -> dict[str, Json] | None:
            try:
                listed = [outline_of(each) async for each in self.cluster.each(kind, namespace, **query)]
            except ApiError as error:
                if not error.unserved:
                    raise
                return None
            return {each["metadata"]["name"]: each for each in listed if each}

        if self.index.covered_since(kind, namespace):
            return self.index.of(kind, namespace)
        if self.index.is_refused(kind, namespace) and kind not in _ALWAYS_LISTED:
            return None
        found: dict[str, Json] | None = await self.share((namespace, kind), read)
        return found

    async def services(self, namespace: str) -> Mapping[str, Json]:
        return await self.outlines(SERVICE, namespace) or {}

    async def names_by_ip(self, namespace: str) -> dict[str, str]:
        """Many clients log the address that they called, and not its name."""
        services = await self.services(namespace)
        return {ip: name for name, each in services.items() for ip in each["spec"].get("clusterIPs", [])}

    async def workloads(self, namespace: str) -> list[Json]:
        """Those that can be called. A Rollout stands in for the Deployment whose template it borrows."""
        found = {kind: await self.outlines(kind, namespace) or {} for kind in _SERVING}
        lenders, result = dict(found.pop("Deployment")), []
        for each in (each for named in found.values() for each in named.values()):
            lender = lenders.pop(each["refersTo"], None)
            result.append(lender | {key: each[key] for key in ("apiVersion", "kind", "metadata")} if lender else each)
        return [*lenders.values(), *result]

    async def site(self, namespace: str) -> Site:
        def holders(service: str) -> list[str]:
            return [workload for _, workload in self.index.holders.get((namespace, f"{SERVICE}/{service}"), ())]

        services = await self.outlines(SERVICE, namespace)
        if services is None:
            return Site(namespace, None)
        changes = self.index.changes_in(namespace, clock.now())
        return Site(
            namespace,
            services,
            await self.workloads(namespace),
            list((await self.outlines(NETWORK_POLICY, namespace) or {}).values()),
            self.index.of("Namespace", "").get(namespace, {}).get("labels"),
            {Ref(each.kind, each.name): each for each in changes if each.kind in (SERVICE, NETWORK_POLICY)},
            holders,
        )

    async def _resolve(self, it: Mention, site: Site, *, may_be_an_alias: bool = True) -> list[Dependency]:
        service = None if it.kind in TARGETS else (site.services or {}).get(it.name)
        alias = service["spec"].get("externalName", "") if service else ""
        if ".svc" in alias and may_be_an_alias:
            real = [Mention(*each, it.via) for each in meanings(alias, it.namespace)]
            return [
                found
                for each in real
                for found in await self._resolve(each, await self.site(each.namespace), may_be_an_alias=False)
            ]
        if service and selector_of(service):
            found, via = site.behind(service) or site.once_behind(it.name), f"{it.via} names the Service {it.name}"
        elif it.kind:
            named = (each for each in await self.workloads(it.namespace) if each["metadata"]["name"] == it.name)
            found, via = [each for each in named if it.kind in (each["kind"], "any")], f"{it.via} names it"
        else:
            found, via = (
                [] if service else site.once_behind(it.name),
                f"{it.via} names the Service {it.name}, which is gone",
            )
        return [Dependency(**dict(site.place_of(each)), via=via) for each in found]

    async def dependencies_of(self, live: Live, logs: list[LogPattern]) -> list[Dependency]:
        """Those that the error lines name come first."""
        named, said = [*await asyncio.to_thread(mentions, live), *named_in_logs(live, logs)], words_in(live, logs)
        namespaces = list(dict.fromkeys(each.namespace for each in named))[:MAX_NAMESPACES]
        sites = dict(zip(namespaces, await together(*map(self.site, namespaces)), strict=True))
        real = {
            each[:2]: each
            for each in reversed(named)
            if (site := sites.get(each.namespace))
            and (each.kind or each.is_address or each.name in (site.services or ()))
        }
        found: dict[object, Dependency] = {}
        for mention in sorted(real.values(), key=lambda each: (each.name not in said, each.name))[:_MAX_SERVICES]:
            for each in await self._resolve(mention, sites[mention.namespace]):
                each.in_logs = bool({mention.name, each.name} & said) or None
                found.setdefault(each.key, each)
        found.pop((live.namespace, live.target.name, live.target.kind), None)
        return sorted(found.values(), key=lambda each: not each.in_logs)


def words_in(live: Live, logs: list[LogPattern]) -> set[str]:
    return {word for each in logs for word in _words(each.pattern.replace(WORKLOAD, live.target.name).lower())}


def _words(text: str) -> list[str]:
    """Without those of paths, and of names outside the cluster."""
    text = re.sub(r"(?<![:/])/(?!/)\S*|[\w.-]+\.(?:com|org|net|io)\b", " ", text)
    return re.findall(r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?", text)


def named_in_logs(live: Live, logs: list[LogPattern]) -> list[Mention]:
    lines = (each.pattern.replace(WORKLOAD, live.target.name) for each in logs)
    return list(dict.fromkeys(each for line in lines for each in _called_in(line, live.namespace)))


def _called_in(line: str, namespace: str) -> Iterator[Mention]:
    """Any word may be a Service's name, but only in a line that tells of a failed call and has no host."""
    symptom = symptom_of(line)
    hosts = sorted(marks_of(line).hosts) or (_words(line) if symptom and symptom.is_about_a_call else [])
    return (Mention(*each, "an error line", is_hearsay=True) for host in hosts for each in meanings(host, namespace))
