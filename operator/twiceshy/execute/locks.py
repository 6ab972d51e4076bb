"""Locks and the hourly ledger, kept in Leases. A lock is released by its holder's state, never by the clock."""

import json
from collections.abc import Callable
from datetime import datetime, timedelta

from twiceshy.cluster.api import Cluster
from twiceshy.model.base import Json, digest, format_time
from twiceshy.model.remediation import OPEN

_LEDGER = "twiceshy.io/actions"
_HOUR = timedelta(hours=1)


def _name(purpose: str, obj: Json) -> str:
    meta = obj["metadata"]
    return f"twiceshy-{purpose}-{meta['name'][:40].rstrip('.-')}-{digest(meta['uid'], 8)}"


async def _take(cluster: Cluster, purpose: str, obj: Json, taker: Json, keeps: Callable[[Json], bool]) -> Json | None:
    """Returns the holder if that is another. Losing a race raises a conflict."""
    meta, name = obj["metadata"], _name(purpose, obj)
    spec = {"holderIdentity": f"{taker['metadata']['name']}/{taker['metadata']['uid']}"}
    lease = await cluster.get("Lease", meta["namespace"], name)
    if lease is None:
        owner = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": meta["name"], "uid": meta["uid"]}
        body = {"metadata": {"name": name, "ownerReferences": [owner]}, "spec": spec}
        await cluster.create("Lease", meta["namespace"], body)
    elif (identity := lease["spec"].get("holderIdentity", "")) != spec["holderIdentity"]:
        holder_name, _, holder_uid = identity.partition("/")
        holder = await cluster.get(taker["kind"], meta["namespace"], holder_name) if holder_name else None
        if holder and holder["metadata"]["uid"] == holder_uid and keeps(holder):
            return holder
        await cluster.replace_if_unchanged(lease, {"/spec": spec})
    return None


async def claim_workload(cluster: Cluster, workload: Json, incident: Json) -> Json | None:
    """Make this the workload's active Incident, or return the one that is."""

    def is_active(holder: Json) -> bool:
        status = holder.get("status", {})
        if status.get("phase") != "Escalated" or status.get("reason") == "RevertFailed":
            return bool(status.get("phase") != "Resolved")
        # An Incident opened after the other was given up on gets an investigation of its own.
        opened, given_up = incident["metadata"]["creationTimestamp"], status["since"]
        is_new = not incident.get("status", {}).get("attachedTo") and not incident.get("status", {}).get("evidence")
        return not (
            is_new and datetime.fromisoformat(opened) >= datetime.fromisoformat(given_up).replace(microsecond=0)
        )

    return await _take(cluster, "incident", workload, incident, is_active)


async def lock_for_change(cluster: Cluster, objects: list[Json], remediation: Json) -> str | None:
    """Lock every object for this Remediation, or name the Remediation that has one."""
    # Always in the same order, so that no two wait for each other.
    for obj in sorted(objects, key=lambda each: str(each["metadata"]["uid"])):
        if holder := await _take(cluster, "change", obj, remediation, lambda it: it["status"].get("phase") in OPEN):
            return str(holder["metadata"]["name"])
    return None


async def _ledger(cluster: Cluster, workload: Json, now: datetime) -> tuple[Json | None, dict[str, datetime]]:
    lease = await cluster.get("Lease", workload["metadata"]["namespace"], _name("change", workload))
    entries = json.loads(lease["metadata"].get("annotations", {}).get(_LEDGER, "{}")) if lease else {}
    times = {uid: datetime.fromisoformat(at) for uid, at in entries.items()}
    return lease, {uid: at for uid, at in times.items() if now - at < _HOUR}


def _over_limit(times: list[datetime], limit: int) -> str | None:
    if len(times) < limit:
        return None
    free = sorted(times)[-limit] + _HOUR
    return f"limits.actionsPerHour allows {limit} on this workload; the next may run at {free:%H:%M:%S} UTC"


async def hourly_limit(cluster: Cluster, workload: Json, limit: int, now: datetime) -> str | None:
    """Why no action may run now, if none may."""
    return _over_limit(list((await _ledger(cluster, workload, now))[1].values()), limit)


async def spend(cluster: Cluster, workload: Json, remediation_uid: str, limit: int, now: datetime) -> str | None:
    """Enter an action in the ledger, once, or say why it may not run. Needs the workload's lock."""
    lease, times = await _ledger(cluster, workload, now)
    assert lease
    if remediation_uid in times:
        return None
    if refusal := _over_limit(list(times.values()), limit):
        return refusal
    entries = json.dumps({uid: format_time(at) for uid, at in {**times, remediation_uid: now}.items()})
    notes = {**lease["metadata"].get("annotations", {}), _LEDGER: entries}
    await cluster.replace_if_unchanged(lease, {"/metadata/annotations": notes})
    return None
