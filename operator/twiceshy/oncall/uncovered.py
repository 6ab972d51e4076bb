"""The pods that twiceshy cannot act on, because their owner is no kind of target."""

from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import Cluster
from twiceshy.state.ownership import described_owner
from twiceshy.state.targets.target_registry import TARGETS

_SHOWN = 6


def _is_a_target(owner: Json) -> bool:
    kind = TARGETS.get(owner["kind"])
    return bool(kind and owner.get("apiVersion", "").startswith(f"{kind.group}/"))


async def uncovered_in(cluster: Cluster, namespace: str) -> str | None:
    """One sentence that names them, if there are any."""
    between = {
        each["metadata"]["uid"]: each async for each in cluster.each("ReplicaSet", namespace, metadata_only=True)
    }
    found = set[str]()
    async for pod in cluster.each("Pod", namespace, metadata_only=True):
        owned = next(
            (between[it["uid"]] for it in pod["metadata"].get("ownerReferences", []) if it["uid"] in between), pod
        )
        if not any(map(_is_a_target, owned["metadata"].get("ownerReferences", []))):
            found.add(described_owner(owned) or f"{owned['kind']} {owned['metadata']['name']}")
    more = f" and {len(found) - _SHOWN} more" if len(found) > _SHOWN else ""
    named = ", ".join(sorted(found)[:_SHOWN]) + more
    return f"{named} in {namespace} cannot be a target, so an alert gets only its pods' evidence" if found else None
