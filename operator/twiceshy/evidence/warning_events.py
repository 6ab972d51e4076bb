"""Recent Warning events of a workload, its newest revision and its pods."""

import functools
from datetime import datetime, timedelta

from twiceshy.api.base import FIELD_MANAGER, Json
from twiceshy.api.evidence import Problem
from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.sharing import Listings
from twiceshy.masking import mask_known
from twiceshy.state.live import Live
from twiceshy.state.pods import is_ready, last_seen

_RECENT = timedelta(minutes=30)


async def read_warnings(cluster: Cluster, namespace: str, listings: Listings | None) -> list[Json]:
    read = functools.partial(cluster.find, "Event", namespace, fieldSelector="type=Warning")
    return await (listings.share((namespace, "Event"), read) if listings else read())


async def read_events(cluster: Cluster, listings: Listings, live: Live, now: datetime) -> list[Problem]:
    # A ready pod has got over its warnings, and a workload with all its pods over a refusal to create one.
    troubled = {pod["metadata"]["uid"] for pod in live.pods if not is_ready(pod)}
    ours = troubled | {live.target.uid, *(revision.uid for revision in live.revisions[:1])}
    rolled = live.workload.get("status", {}).get("updatedReplicas", len(live.pods))
    lacks_pods = min(len(live.pods), rolled) < live.wanted_pods
    found: dict[str, Problem] = {}
    secrets = live.secrets()
    warnings = await read_warnings(cluster, live.namespace, listings)
    for event in sorted((each for each in warnings if each["involvedObject"].get("uid") in ours), key=last_seen):
        reason = event.get("reason", "")
        if now - last_seen(event) > _RECENT or event.get("source", {}).get("component") == FIELD_MANAGER:
            continue
        if reason != "FailedCreate" or lacks_pods:
            count = (event.get("count") or 1) + (found[reason].count if reason in found else 0)
            found[reason] = Problem(reason=reason, count=count, message=mask_known(event.get("message", ""), secrets))
    return sorted(found.values(), key=lambda problem: -problem.count)
