"""Read a workload, what belongs to it, and its namespace's policies."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from twiceshy.api.base import Json
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.remediation import Remediation
from twiceshy.api.resource import Ref
from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.named_pods import read_named_pods
from twiceshy.evidence.sharing import together
from twiceshy.state import stamps
from twiceshy.state.kinds.object_kind import ObjectKind
from twiceshy.state.kinds.object_registry import OBJECTS, named_in
from twiceshy.state.live import Live
from twiceshy.state.revisions import Revision
from twiceshy.state.targets.target_registry import TARGETS
from twiceshy.state.templates import template_of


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


async def read_objects(cluster: Cluster, namespace: str, refs: Iterable[Ref]) -> dict[Ref, Json]:
    """Those that exist."""
    found = await together(*(cluster.get(ref.kind, namespace, ref.name) for ref in sorted(refs)))
    return {Ref.of(obj): obj for obj in found if obj}


async def _belonging(cluster: Cluster, workload: Json, **listing: str) -> dict[Ref, Json]:
    async def of_kind(kind: ObjectKind) -> list[Json]:
        found = await cluster.find(kind.name, workload["metadata"]["namespace"], **listing)
        return [each for each in found if kind.belongs_to and kind.belongs_to(each, workload)]

    found = await together(*(of_kind(each) for each in OBJECTS.values() if each.belongs_to))
    return {Ref.of(obj): obj for objects in found for obj in objects}


async def read_live(
    cluster: Cluster, namespace: str, kind: str, name: str, also: Iterable[Ref] = (), **listing: str
) -> Live | None:
    """`also` names further objects to read. `listing` is added to the queries for what belongs to it."""
    workload = await cluster.get(kind, namespace, name)
    if workload is None or workload["metadata"].get("deletionTimestamp"):
        return None
    uid, selector = workload["metadata"]["uid"], _selector(workload["spec"]["selector"])
    consumed = {*named_in(template_of(workload)), *also}
    history, pods, named, belonging = await asyncio.gather(
        cluster.find(TARGETS[kind].revisions.name, namespace, labelSelector=selector, **listing),
        cluster.find("Pod", namespace, labelSelector=selector, **listing),
        read_objects(cluster, namespace, consumed),
        _belonging(cluster, workload, **listing),
    )
    revisions = sorted(map(Revision.of, _owned(history, {uid})), key=lambda each: each.number, reverse=True)
    pods = [
        pod
        for pod in _owned(pods, {uid, *(revision.uid for revision in revisions)})
        if not pod["metadata"].get("deletionTimestamp") and pod["status"].get("phase") not in ("Failed", "Succeeded")
    ]
    earlier = {ref for revision in revisions for ref in named_in(revision.template)} - consumed
    # A restart or a change of our own is no deploy.
    deploys = {
        each.release: (each.created, each.template)
        for each in sorted(revisions, key=lambda it: it.created, reverse=True)
    }
    learned = frozenset(stamps.in_deploys(sorted(deploys.values(), key=lambda each: each[0])))
    live = Live(
        workload, revisions, pods, named | belonging | await read_objects(cluster, namespace, earlier), stamps=learned
    )
    if TARGETS[kind].refusals_in == "Events" and len(live.current_pods) < live.wanted_pods:
        refused = f"involvedObject.uid={uid},reason=FailedCreate"
        live = replace(live, refusals=await cluster.find("Event", namespace, fieldSelector=refused))
    if (named_pods := await read_named_pods(cluster, live)) is not None:
        live = replace(live, named_pods=named_pods)
    if live.config_maps:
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
