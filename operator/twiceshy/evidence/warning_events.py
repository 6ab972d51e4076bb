"""Recent Warning events of a workload, its newest revision and its pods."""

from datetime import datetime, timedelta

from twiceshy.api.base import FIELD_MANAGER, Json
from twiceshy.api.evidence import Problem
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.evidence.directory import Directory
from twiceshy.masking import mask_known
from twiceshy.state.live import Live
from twiceshy.state.pods import container_statuses, is_ready, last_seen, recent_crash

_RECENT = timedelta(minutes=30)


async def read_warnings(cluster: Cluster, namespace: str, directory: Directory | None) -> list[Json]:
    if not directory:
        return await cluster.find("Event", namespace, fieldSelector="type=Warning")
    if (found := await directory.outlines("Event", namespace, fieldSelector="type=Warning")) is None:
        raise ApiError(403, "the operator may not list Events")
    return list(found.values())


async def read_events(directory: Directory, live: Live, now: datetime, calm: timedelta) -> list[Problem]:
    # A ready pod has got over its warnings, and a workload with all its pods over a refusal to create one.
    troubled = {
        pod["metadata"]["uid"]
        for pod in live.pods
        if not is_ready(pod) or any(recent_crash(each, now, calm) for each in container_statuses(pod))
    }
    ours = troubled | {live.target.uid, *(revision.uid for revision in live.revisions[:1])}
    rolled = live.workload.get("status", {}).get("updatedReplicas", len(live.pods))
    lacks_pods = min(len(live.pods), rolled) < live.wanted_pods
    if not troubled and not lacks_pods and not directory.index.covered_since("Event", live.namespace):
        return []  # they would cost a listing of the namespace, and could say nothing of the cause
    got_over = {
        *(("FailedScheduling", pod["metadata"]["uid"]) for pod in live.pods if pod["spec"].get("nodeName")),
        *(("FailedMount", pod["metadata"]["uid"]) for pod in live.pods if pod["status"].get("phase") == "Running"),
    }
    found: dict[str, Problem] = {}
    secrets = live.secrets()
    warnings = await read_warnings(directory.cluster, live.namespace, directory)
    for event in sorted((each for each in warnings if each["involvedObject"].get("uid") in ours), key=last_seen):
        reason = event.get("reason", "")
        if now - last_seen(event) > _RECENT or event.get("source", {}).get("component") == FIELD_MANAGER:
            continue
        if (reason, event["involvedObject"].get("uid")) not in got_over and (reason != "FailedCreate" or lacks_pods):
            # Each kind of probe fails for its own reasons.
            key = event.get("message", "").partition(" ")[0] if reason == "Unhealthy" else reason
            count = (event.get("count") or 1) + (found[key].count if key in found else 0)
            found[key] = Problem(reason=reason, count=count, message=mask_known(event.get("message", ""), secrets))
    return sorted(found.values(), key=lambda problem: -problem.count)
