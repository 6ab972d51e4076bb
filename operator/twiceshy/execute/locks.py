"""Locks, kept in Leases. A lock is released by its holder's state, never by the clock."""

from collections.abc import Callable
from datetime import datetime

from twiceshy.cluster.api import Cluster
from twiceshy.decide.lifecycle import AWAITING_REVERT
from twiceshy.model.base import Json, digest
from twiceshy.model.remediation import OPEN, RemediationSpec
from twiceshy.workload.live import Live


def _name(purpose: str, obj: Json) -> str:
    meta = obj["metadata"]
    return f"twiceshy-{purpose}-{meta['name'][:40].rstrip('.-')}-{digest(meta['uid'], 8)}"


async def _holder(cluster: Cluster, kind: str, lease: Json) -> Json | None:
    name, _, uid = lease["spec"].get("holderIdentity", "").partition("/")
    found = await cluster.get(kind, lease["metadata"]["namespace"], name) if name else None
    return found if found and found["metadata"]["uid"] == uid else None


async def _take(cluster: Cluster, purpose: str, obj: Json, taker: Json, keeps: Callable[[Json], bool]) -> Json | None:
    """Returns the holder if that is another. Losing a race raises a conflict."""
    meta, name = obj["metadata"], _name(purpose, obj)
    spec = {"holderIdentity": f"{taker['metadata']['name']}/{taker['metadata']['uid']}"}
    lease = await cluster.get("Lease", meta["namespace"], name)
    if lease is None:
        owner = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": meta["name"], "uid": meta["uid"]}
        body = {"metadata": {"name": name, "ownerReferences": [owner]}, "spec": spec}
        await cluster.create("Lease", meta["namespace"], body)
    elif lease["spec"].get("holderIdentity") != spec["holderIdentity"]:
        if (holder := await _holder(cluster, taker["kind"], lease)) and keeps(holder):
            return holder
        await cluster.replace_if_unchanged(lease, {"/spec": spec})
    return None


async def claim_workload(cluster: Cluster, workload: Json, incident: Json) -> Json | None:
    """Make this the workload's active Incident, or return the one that is."""

    def is_active(holder: Json) -> bool:
        status = holder.get("status", {})
        if status.get("phase") != "Escalated" or status.get("reason") in ("RevertFailed", AWAITING_REVERT):
            return bool(status.get("phase") != "Resolved")
        # An Incident opened after the other was given up on gets an investigation of its own.
        opened, given_up = incident["metadata"]["creationTimestamp"], status["since"]
        is_new = not incident.get("status", {}).get("attachedTo") and not incident.get("status", {}).get("evidence")
        return not (
            is_new and datetime.fromisoformat(opened) >= datetime.fromisoformat(given_up).replace(microsecond=0)
        )

    return await _take(cluster, "incident", workload, incident, is_active)


async def active_incident(cluster: Cluster, workload: Json) -> Json | None:
    """The last that claimed the workload. It may have ended since."""
    lease = await cluster.get("Lease", workload["metadata"]["namespace"], _name("incident", workload))
    return await _holder(cluster, "Incident", lease) if lease else None


async def lock_for_change(cluster: Cluster, spec: RemediationSpec, live: Live, remediation: Json) -> str | None:
    """Lock the workload and the ConfigMaps that this Remediation changes, or name the Remediation that has one."""
    changed = {change.name for change in spec.changes if change.kind == "ConfigMap"}
    objects = [live.workload, *(live.config_maps[name] for name in changed & live.config_maps.keys())]
    # Always in the same order, so that no two wait for each other.
    for obj in sorted(objects, key=lambda each: str(each["metadata"]["uid"])):
        if holder := await _take(cluster, "change", obj, remediation, lambda it: it["status"].get("phase") in OPEN):
            return str(holder["metadata"]["name"])
    return None


async def change_lock(cluster: Cluster, workload: Json) -> Json | None:
    return await cluster.get("Lease", workload["metadata"]["namespace"], _name("change", workload))
