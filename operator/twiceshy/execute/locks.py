"""Locks, kept in Leases. Whether a holder still has its lock is for the machines to say, from the holder's state."""

from twiceshy.api.base import Json, digest
from twiceshy.api.resource import Metadata
from twiceshy.clients.cluster.api import Cluster
from twiceshy.machine.effects import Lock

# By the kind of the holder.
_PURPOSES = {"Incident": "incident", "Remediation": "change"}


def _identity(taker: Metadata) -> str:
    return f"{taker.name}/{taker.uid}"


async def read(cluster: Cluster, obj: Json, kind: str, taker: Metadata | None) -> Lock:
    meta = obj["metadata"]
    name = f"twiceshy-{_PURPOSES[kind]}-{meta['name'][:40].rstrip('.-')}-{digest(meta['uid'], 8)}"
    lease = await cluster.get("Lease", meta["namespace"], name)
    identity = lease["spec"].get("holderIdentity", "") if lease else ""
    is_ours = taker is not None and identity == _identity(taker)
    holder_name, _, uid = identity.partition("/")
    holder = await cluster.get(kind, meta["namespace"], holder_name) if taker and holder_name and not is_ours else None
    return Lock(obj, name, lease, is_ours, holder if holder and holder["metadata"]["uid"] == uid else None)


async def take(cluster: Cluster, lock: Lock, taker: Metadata, notes: dict[str, str]) -> None:
    """A conflict if anyone has written the Lease since it was read."""
    spec = {"holderIdentity": _identity(taker)}
    if not lock.lease:
        await _create(cluster, lock, spec, notes)
    elif notes or not lock.is_ours:
        await cluster.replace_if_unchanged(lock.lease, {"/spec": spec, **_with(lock.lease, notes)})


async def note(cluster: Cluster, lock: Lock, notes: dict[str, str]) -> None:
    """Write on the lock without taking it."""
    if lock.lease:
        await cluster.replace_if_unchanged(lock.lease, _with(lock.lease, notes))
    else:
        await _create(cluster, lock, {}, notes)


async def _create(cluster: Cluster, lock: Lock, spec: Json, notes: dict[str, str]) -> None:
    meta = lock.of["metadata"]
    owner = {"apiVersion": lock.of["apiVersion"], "kind": lock.of["kind"], "name": meta["name"], "uid": meta["uid"]}
    own = {"name": lock.name, "ownerReferences": [owner], "annotations": notes}
    await cluster.create("Lease", meta["namespace"], {"metadata": own, "spec": spec})


def _with(lease: Json, notes: dict[str, str]) -> Json:
    return {"/metadata/annotations": lease["metadata"].get("annotations", {}) | notes}
