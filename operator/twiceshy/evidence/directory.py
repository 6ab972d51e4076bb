"""Find the workloads behind the Services that one names."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterator
from typing import Any, get_args

from twiceshy.api.base import Json
from twiceshy.api.evidence import Dependency, LogPattern
from twiceshy.api.resource import Place, WorkloadKind
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.diagnose.logs.features import marks_of
from twiceshy.diagnose.logs.patterns import WORKLOAD
from twiceshy.diagnose.logs.symptoms import symptom_of
from twiceshy.evidence.sharing import together
from twiceshy.state.calls import Mention, meanings, mentions
from twiceshy.state.live import Live
from twiceshy.state.targets.target_registry import REVISIONS

_KINDS: tuple[WorkloadKind, ...] = get_args(WorkloadKind)
_MAX_NAMESPACES = 8
_MAX_SERVICES = 32
Share = Callable[[Hashable, Callable[[], Coroutine[None, None, Any]]], Awaitable[Any]]


class Directory:
    """What may not be listed counts as empty, so that an operator without that right does the rest."""

    def __init__(self, cluster: Cluster, share: Share) -> None:
        self._cluster, self._share = cluster, share

    async def _listed(self, kind: str, namespace: str, *, metadata_only: bool = False, **query: str) -> list[Json]:
        try:
            return [each async for each in self._cluster.each(kind, namespace, metadata_only=metadata_only, **query)]
        except ApiError as error:
            if not error.denied:
                raise
            return []

    async def services(self, namespace: str) -> dict[str, Json]:
        async def read() -> dict[str, Json]:
            return {each["metadata"]["name"]: each["spec"] for each in await self._listed("Service", namespace)}

        found: dict[str, Json] = await self._share((namespace, "Service"), read)
        return found

    async def names_by_ip(self, namespace: str) -> dict[str, str]:
        """Many clients log the address that they called, and not its name."""
        return {
            ip: name for name, spec in (await self.services(namespace)).items() for ip in spec.get("clusterIPs", [])
        }

    async def behind(self, namespace: str, selector: dict[str, str]) -> list[Place]:
        """By their revisions, which have the pods' labels also while there are no pods."""
        labels = ",".join(f"{key}={value}" for key, value in sorted(selector.items()))

        async def read() -> list[Place]:
            found = await together(
                *(self._listed(it, namespace, metadata_only=True, labelSelector=labels) for it in REVISIONS)
            )
            owners = (
                owner for listed in found for each in listed for owner in each["metadata"].get("ownerReferences", [])
            )
            named = sorted({(each["kind"], each["name"]) for each in owners if each["kind"] in _KINDS})
            return [Place(kind=kind, namespace=namespace, name=name) for kind, name in named]

        places: list[Place] = await self._share((namespace, labels), read)
        return places

    async def workloads_called(self, namespace: str, name: str, kinds: tuple[WorkloadKind, ...]) -> list[Place]:
        named = f"metadata.name={name}"
        found = await together(*(self._listed(it, namespace, metadata_only=True, fieldSelector=named) for it in kinds))
        return [Place(kind=each["kind"], namespace=namespace, name=name) for listed in found for each in listed]

    async def _resolve(self, it: Mention, *, may_be_an_alias: bool = True) -> list[Dependency]:
        spec = None if it.kind in _KINDS else (await self.services(it.namespace)).get(it.name)
        if spec and spec.get("selector"):
            places, via = await self.behind(it.namespace, spec["selector"]), f"{it.via} names the Service {it.name}"
        elif spec and ".svc" in spec.get("externalName", "") and may_be_an_alias:
            real = [Mention(*each, it.via) for each in meanings(spec["externalName"], it.namespace)]
            return [found for each in real for found in await self._resolve(each, may_be_an_alias=False)]
        else:
            kinds = tuple(each for each in _KINDS if it.kind in (each, "any"))
            places, via = await self.workloads_called(it.namespace, it.name, kinds), f"{it.via} names it"
        return [Dependency(**dict(each), via=via) for each in places]

    async def dependencies_of(self, live: Live, logs: list[LogPattern]) -> list[Dependency]:
        """Those that the error lines name come first."""
        lines = [each.pattern.replace(WORKLOAD, live.target.name) for each in logs]
        said = {word for line in lines for word in _words(line.lower())}
        named = [
            *await asyncio.to_thread(mentions, live),
            *(each for line in lines for each in _called_in(line, live.namespace)),
        ]
        namespaces = list(dict.fromkeys(each.namespace for each in named))[:_MAX_NAMESPACES]
        known = dict(zip(namespaces, await together(*map(self.services, namespaces)), strict=True))
        real = {each[:2]: each for each in reversed(named) if each.kind or each.name in known.get(each.namespace, ())}
        wanted = sorted(real.values(), key=lambda each: (each.name not in said, each.name))[:_MAX_SERVICES]
        found: dict[object, Dependency] = {}
        for mention, resolved in zip(wanted, await together(*map(self._resolve, wanted)), strict=True):
            for each in resolved:
                each.in_logs = bool({mention.name, each.name} & said) or None
                found.setdefault(each.key, each)
        found.pop((live.namespace, live.target.name, live.target.kind), None)
        return sorted(found.values(), key=lambda each: not each.in_logs)


def _words(text: str) -> list[str]:
    """Without those of paths, and of names outside the cluster."""
    text = re.sub(r"(?<![:/])/(?!/)\S*|[\w.-]+\.(?:com|org|net|io)\b", " ", text)
    return re.findall(r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?", text)


def _called_in(line: str, namespace: str) -> Iterator[Mention]:
    """Any word may be a Service's name, but only in a line that tells of a failed call and has no host."""
    symptom = symptom_of(line)
    hosts = sorted(marks_of(line).hosts) or (_words(line) if symptom and symptom.is_about_a_call else [])
    return (Mention(*each, "an error line") for host in hosts for each in meanings(host, namespace))
