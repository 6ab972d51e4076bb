"""Read a workload, what belongs to it, and its namespace's policies."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from twiceshy.api.base import Json
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.remediation import Remediation
from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.named_pods import read_named_pods
from twiceshy.evidence.sharing import together
from twiceshy.state.autoscalers import HPA, scales
from twiceshy.state.live import Live
from twiceshy.state.revisions import Revision
from twiceshy.state.targets.target_registry import TARGETS, kind_of
from twiceshy.state.templates import config_map_names, template_of


def _selector(selector: Json) -> str:
    terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()]
    for rule in selector.get("matchExpressions", []):
        key, values = rule["key"], ",".join(rule.get("values", []))
        forms = {"In": f"{key} in ({values})", "NotIn": f"{key} notin ({values})", "Exists": key}
        terms.append(forms.get(rule["operator"], f"!{key}"))
    return ",".join(terms)


def _owners(obj: Json) -> list[Json]:
    return list(obj["metadata"].get("ownerReferences", []))


def _owned(objects: list[Json], owner_uids: set[str]) -> list[Json]:
    return [obj for obj in objects if any(owner["uid"] in owner_uids for owner in _owners(obj))]


async def read_config_maps(cluster: Cluster, namespace: str, names: set[str]) -> dict[str, Json]:
    found = await together(*(cluster.get("ConfigMap", namespace, name) for name in sorted(names)))
    return {obj["metadata"]["name"]: obj for obj in found if obj}


async def _autoscalers(cluster: Cluster, workload: Json, **listing: str) -> list[Json]:
    namespace = workload["metadata"]["namespace"]
    found = await cluster.find(HPA, namespace, **listing) if kind_of(workload).scales else []
    return [each for each in found if scales(each, workload)]


async def read_live(
    cluster: Cluster, namespace: str, kind: str, name: str, also: Iterable[str] = (), **listing: str
) -> Live | None:
    """`also` names further ConfigMaps to read. `listing` is added to the queries for what belongs to it."""
    workload = await cluster.get(kind, namespace, name)
    if workload is None or workload["metadata"].get("deletionTimestamp"):
        return None
    uid, selector = workload["metadata"]["uid"], _selector(workload["spec"]["selector"])
    consumed = {*config_map_names(template_of(workload)["spec"]), *also}
    history, pods, config_maps, scalers = await asyncio.gather(
        cluster.find(TARGETS[kind].revisions.name, namespace, labelSelector=selector, **listing),
        cluster.find("Pod", namespace, labelSelector=selector, **listing),
        read_config_maps(cluster, namespace, consumed),
        _autoscalers(cluster, workload, **listing),
    )
    revisions = sorted(map(Revision.of, _owned(history, {uid})), key=lambda each: each.number, reverse=True)
    pods = [
        pod
        for pod in _owned(pods, {uid, *(revision.uid for revision in revisions)})
        if not pod["metadata"].get("deletionTimestamp") and pod["status"].get("phase") not in ("Failed", "Succeeded")
    ]
    earlier = {name for revision in revisions for name in config_map_names(revision.template["spec"])} - consumed
    config_maps |= await read_config_maps(cluster, namespace, earlier)
    live = Live(workload, revisions, pods, config_maps, scalers)
    if TARGETS[kind].refusals_in == "Events" and len(live.current_pods) < live.wanted_pods:
        refused = f"involvedObject.uid={uid},reason=FailedCreate"
        live = replace(live, refusals=await cluster.find("Event", namespace, fieldSelector=refused))
    if (named_pods := await read_named_pods(cluster, live)) is not None:
        live = replace(live, named_pods=named_pods)
    if config_maps:
        # Here, so that no later use parses a large one on the event loop.
        await asyncio.to_thread(lambda: live.contents)
    return live


async def read_remediations(cluster: Cluster, namespace: str | None) -> list[Remediation]:
    """Only those whose changes were written."""
    return [
        Remediation.model_validate(each)
        async for each in cluster.each("Remediation", namespace)
        if each.get("status", {}).get("intent")
    ]


async def read_policies(cluster: Cluster, namespace: str | None) -> list[RemediationPolicy]:
    found = await cluster.find("RemediationPolicy", namespace)
    return [RemediationPolicy.model_validate(each) for each in found if not each["metadata"].get("deletionTimestamp")]
