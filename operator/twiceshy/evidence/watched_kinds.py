"""The kinds of object whose changes are evidence, although twiceshy never writes them."""

import re
from dataclasses import dataclass
from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.api.evidence import NearbyChange
from twiceshy.clients.cluster.api import RESOURCES, ApiError, Cluster
from twiceshy.state.managers import last_written

# The Event by which the operator records a deletion, since a deleted object cannot tell of that itself.
DELETED = "ObjectDeleted"


@dataclass(frozen=True)
class WatchedKind:
    name: str
    is_namespaced: bool = True
    # For objects that serve the whole cluster from one namespace: that namespace, and a pattern for their names.
    home: str | None = None
    names: str = ""


WATCHED = (
    *map(WatchedKind, ("ResourceQuota", "LimitRange", "PodDisruptionBudget", "Role", "RoleBinding")),
    *(WatchedKind(f"{each}WebhookConfiguration", is_namespaced=False) for each in ("Validating", "Mutating")),
    WatchedKind("Namespace", is_namespaced=False),
    WatchedKind("Node", is_namespaced=False),
    WatchedKind("ConfigMap", home="kube-system", names="dns"),
)
SECRETS = WatchedKind("Secret")


async def find_kind(cluster: Cluster, typed: str) -> WatchedKind:
    """It is named as for kubectl, such as virtualservices.networking.istio.io. Raises ApiError."""
    name, _, group = typed.lower().partition(".")
    groups = (await cluster.discover("/apis"))["groups"]
    versions = [each["preferredVersion"]["groupVersion"] for each in groups if group in ("", each["name"])]
    for version in versions if group else ("v1", *versions):
        listed = (await cluster.discover("/api/v1" if version == "v1" else f"/apis/{version}"))["resources"]
        for each in (it for it in listed if "/" not in it["name"] and name in (it["name"], it["kind"].lower())):
            if each["kind"] == SECRETS.name and version == "v1":
                raise ApiError(400, "Secrets are watched only with TWICESHY_WATCH_SECRETS")
            place = version, each["name"]
            is_taken = RESOURCES.get(each["kind"], place) != place
            kind = f"{each['kind']}.{version.partition('/')[0]}" if is_taken else each["kind"]
            RESOURCES[kind] = place
            return WatchedKind(kind, each["namespaced"])
    raise ApiError(404, f"the cluster has no kind {typed}")


def change_of(obj: Json, kind: WatchedKind, deleted_at: datetime | None = None) -> NearbyChange | None:
    """Its last change, from its metadata alone. None if it is not among the names that are watched."""
    meta = obj["metadata"]
    if not re.search(kind.names, meta["name"]):
        return None
    at, by, is_edit = last_written(obj)
    run_of = next((each["name"] for each in meta.get("ownerReferences", []) if each["kind"] == "CronJob"), None)
    return NearbyChange(
        kind=kind.name,
        namespace=meta.get("namespace") or None,
        name=meta["name"],
        verb="deleted" if deleted_at else "changed" if is_edit else "created",
        at=deleted_at or at,
        by=None if deleted_at or kind.home or run_of else by,
        link=f"a run of CronJob {run_of}" if run_of else None,
    )
