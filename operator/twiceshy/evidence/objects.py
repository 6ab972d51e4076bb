"""Read a workload, what belongs to it, and its namespace's policies."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from twiceshy.api.base import Json
from twiceshy.api.checkpoint import MAX_PARTS
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.remediation import Remediation
from twiceshy.api.resource import Ref
from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.index import Index
from twiceshy.evidence.named_pods import read_named_pods
from twiceshy.evidence.sharing import together
from twiceshy.state import stamps
from twiceshy.state.autoscalers import HPA
from twiceshy.state.kinds.object_registry import AROUND, belonging, named_in
from twiceshy.state.kinds.service import SERVICE
from twiceshy.state.kinds.strategy import STRATEGY
from twiceshy.state.live import Live
from twiceshy.state.revisions import Revision, created_at
from twiceshy.state.targets.target_registry import TARGETS, kind_of, views_of
from twiceshy.state.templates import template_of

_RUNS_READ = 4


def selector_text(selector: Json) -> str:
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
    return {
        Ref.of(it): it for it in found if it and not (it["kind"] in AROUND and it["metadata"].get("deletionTimestamp"))
    }


async def _around(cluster: Cluster, index: Index, workload: Json, listing: Json) -> dict[Ref, Json]:
    """The index says which objects belong to it, and they are then read as they are now."""
    namespace = workload["metadata"]["namespace"]
    outlines = (each for kind in AROUND for each in index.of(kind, namespace).values())
    found = await read_objects(cluster, namespace, sorted(map(Ref.of, belonging(outlines, workload)))[:MAX_PARTS])
    if not index.covered_since(HPA, namespace):
        found |= {Ref.of(each): each for each in belonging(await cluster.find(HPA, namespace, **listing), workload)}
    return found


async def _runs(cluster: Cluster, index: Index, workload: Json) -> tuple[list[Json], list[Json]]:
    """Its latest Jobs, and the pods of the newest and of the last that has ended."""
    namespace, name, jobs = workload["metadata"]["namespace"], workload["metadata"]["name"], [workload]
    if workload["kind"] != "Job":
        if index.covered_since("Job", namespace):
            own = sorted((it for it in index.of("Job", namespace).values() if it["cronJob"] == name), key=created_at)
            jobs = list((await read_objects(cluster, namespace, map(Ref.of, own[-_RUNS_READ:]))).values())
        else:
            jobs = _owned([each async for each in cluster.each("Job", namespace)], {workload["metadata"]["uid"]})
    jobs = sorted(jobs, key=created_at, reverse=True)[:_RUNS_READ]
    # A run that is under way has not yet shown what the one before it has.
    ended = [each for each in jobs if each.get("status", {}).get("conditions")]
    selectors = dict.fromkeys(selector_text(each["spec"]["selector"]) for each in (*jobs[:1], *ended[:1]))
    found = await together(*(cluster.find("Pod", namespace, labelSelector=each) for each in selectors))
    return jobs, [pod for pods in found for pod in pods]


async def _rolled(cluster: Cluster, workload: Json, listing: Json) -> tuple[list[Json], list[Json]]:
    """Its revisions, and their pods that have not ended."""
    namespace, selector = workload["metadata"]["namespace"], selector_text(workload["spec"]["selector"])
    revisions, pods = await asyncio.gather(
        cluster.find(kind_of(workload).revisions.name, namespace, labelSelector=selector, **listing),
        cluster.find("Pod", namespace, labelSelector=selector, **listing),
    )
    return revisions, [pod for pod in pods if pod["status"].get("phase") not in ("Failed", "Succeeded")]


async def read_live(
    cluster: Cluster,
    namespace: str,
    kind: str,
    name: str,
    also: Iterable[Ref] = (),
    *,
    index: Index | None = None,
    is_cached: bool = False,
) -> Live | None:
    """`also` names further objects to read. Without an `index`, only an autoscaler is found around the workload.

    With `is_cached`, its pods and revisions may be a moment old. Else the API server may read all of the namespace's
    from etcd to pick them out.
    """
    index, listing, it = index or Index(), {"resourceVersion": "0"} if is_cached else {}, TARGETS[kind]
    await index.is_ready.wait()
    stored = await cluster.get(kind, namespace, name)
    if stored is None or stored["metadata"].get("deletionTimestamp"):
        return None
    referenced = await cluster.get("Deployment", namespace, lender) if (lender := it.refers_to(stored)) else None
    workload, uid = it.view(stored, referenced, ()), stored["metadata"]["uid"]
    consumed = {*named_in(template_of(workload)), *also}
    (history, pods), named, around = await asyncio.gather(
        _runs(cluster, index, workload) if it.runs_jobs else _rolled(cluster, workload, listing),
        read_objects(cluster, namespace, consumed),
        _around(cluster, index, workload, listing),
    )
    runs, history = history if it.runs_jobs else [], _owned(history, {uid})
    workload = it.view(stored, referenced, history)
    running = it.running_revision(workload)
    revisions = sorted(map(Revision.of, history), key=lambda each: (each.name == running, each.number), reverse=True)
    pods = [
        pod
        for pod in _owned(pods, {uid, *(each.uid for each in revisions)})
        if not pod["metadata"].get("deletionTimestamp")
    ]
    if running:
        consumed |= named_in(template_of(workload))
        named |= await read_objects(cluster, namespace, consumed - named.keys())
    earlier = {ref for revision in revisions for ref in named_in(revision.template)} - consumed
    # A restart or a change of our own is no deploy.
    deploys = {
        each.release: (each.created, each.template)
        for each in sorted(revisions, key=lambda it: it.created, reverse=True)
    }
    learned = frozenset(stamps.in_deploys(sorted(deploys.values(), key=lambda each: each[0])))
    objects = named | around | await read_objects(cluster, namespace, earlier)
    covered = {each for each in AROUND if index.covered_since(each, namespace)}
    live = Live(
        workload, revisions, pods, objects, runs, stamps=learned, covered=frozenset(covered and {*covered, STRATEGY})
    )
    if it.refusals_in == "Events" and (
        runs[:1] and not pods if it.runs_jobs else len(live.current_pods) < live.wanted_pods
    ):
        uid = runs[0]["metadata"]["uid"] if runs else uid
        refused = f"involvedObject.uid={uid},reason=FailedCreate"
        live = replace(live, refusals=await cluster.find("Event", namespace, fieldSelector=refused))
    if (named_pods := await read_named_pods(cluster, live)) is not None:
        live = replace(live, named_pods=named_pods)
    if live.config_maps:
        # Here, so that no later use parses a large one on the event loop.
        await asyncio.to_thread(lambda: live.contents)
    return live


async def with_its_namesake(cluster: Cluster, index: Index, live: Live) -> Live:
    """With the Service of the workload's name, also if its selector has never been right."""
    ref = Ref(SERVICE, live.target.name)
    if ref in live.objects or ref.name not in index.of(SERVICE, live.namespace):
        return live
    return live.having(*(await read_objects(cluster, live.namespace, [ref])).values())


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


async def read_workloads(cluster: Cluster, namespace: str | None) -> list[Live]:
    """Reads only the workloads, without their pods or anything else of theirs."""
    kinds = (each.name for each in TARGETS.values() if each.has_history)
    found = map(Live, views_of([each for kind in kinds async for each in cluster.each_served(kind, namespace)]))
    return sorted(found, key=lambda each: (each.namespace, each.target.name))
