"""Name a workload's pods one by one, where the form of their names would also match another workload's."""

import re

from twiceshy.clients.cluster.api import Cluster
from twiceshy.state.live import Live
from twiceshy.state.past_pods import is_cut_short, may_be_confused
from twiceshy.state.targets.target_registry import TARGETS

_MAX_EARLIER = 200
# As the controllers of ReplicaSets and DaemonSets word it. The API server keeps these Events for an hour.
_POD_EVENTS = ("SuccessfulCreate", "SuccessfulDelete")
_POD = re.compile(r"(?:Created|Deleted) pod: ([a-z0-9][-a-z0-9.]{0,62})")


async def read_named_pods(cluster: Cluster, live: Live) -> list[str] | None:
    """Those that run, and those that Events still tell of. None if the form of their names is enough."""
    if not is_cut_short(live.target.kind, live.target.name) or not await _has_a_double(cluster, live):
        return None
    makers = {live.target.uid, *(revision.uid for revision in live.revisions)}
    told = [
        (event["metadata"]["creationTimestamp"], pod[1])
        for reason in _POD_EVENTS
        async for event in cluster.each("Event", live.namespace, fieldSelector=f"reason={reason}")
        if event["involvedObject"].get("uid") in makers and (pod := _POD.search(event.get("message", "")))
    ]
    return sorted({*(pod["metadata"]["name"] for pod in live.pods), *(it for _, it in sorted(told)[-_MAX_EARLIER:])})


async def _has_a_double(cluster: Cluster, live: Live) -> bool:
    for kind in (each.name for each in TARGETS.values() if each.pod_names in ("Hashed", "Suffixed")):
        async for each in cluster.each_served(kind, live.namespace, metadata_only=True, resourceVersion="0"):
            name, is_other = each["metadata"]["name"], each["metadata"]["uid"] != live.target.uid
            if is_other and is_cut_short(kind, name) and may_be_confused(live.target.name, name):
                return True
    return False
