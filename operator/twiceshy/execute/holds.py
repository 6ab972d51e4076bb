"""Pause a GitOps tool, and lift the pause. Safe to repeat after a crash at any point.

Several Remediations can rely on one pause. Each signs it, and the last to leave lifts it.
"""

from twiceshy.api.annotations import HELD_BY
from twiceshy.api.base import Json
from twiceshy.api.delivery import Hold
from twiceshy.api.remediation import Remediation
from twiceshy.clients.cluster.api import Cluster
from twiceshy.gitops.routes import lasts, signature, signers
from twiceshy.state.fields import GoneError


async def signed_by(cluster: Cluster, hold: Hold) -> list[str]:
    obj = await cluster.get(hold.kind, hold.namespace, hold.name)
    return signers(hold, obj) if obj else []


async def _sign(cluster: Cluster, hold: Hold, obj: Json, names: list[str], *, dry_run: bool = False) -> None:
    notes = {hold.annotation: hold.value if names else None, HELD_BY: ",".join(names) or None}
    metadata = {"resourceVersion": obj["metadata"]["resourceVersion"], "annotations": notes}
    await cluster.merge(obj, {"metadata": metadata}, dry_run=dry_run)


async def place(cluster: Cluster, remediation: Remediation, *, dry_run: bool) -> None:
    ours = signature(remediation.metadata.namespace, remediation.metadata.name)
    for hold in remediation.spec.holds:
        if not (obj := await cluster.get(hold.kind, hold.namespace, hold.name)):
            raise GoneError(f"{hold.kind} {hold.name} is gone")
        names = signers(hold, obj)
        # A pause that a person has set meanwhile stays theirs.
        if ours not in names and (names or not lasts(hold, obj)):
            await _sign(cluster, hold, obj, [*names, ours], dry_run=dry_run)


async def lift(cluster: Cluster, remediation: Remediation) -> None:
    await withdraw(
        cluster, remediation.spec.holds, signature(remediation.metadata.namespace, remediation.metadata.name)
    )


async def withdraw(cluster: Cluster, holds: list[Hold], ours: str) -> None:
    """Take one signature off, also that of a Remediation which is gone."""
    for hold in holds:
        obj = await cluster.get(hold.kind, hold.namespace, hold.name)
        if obj and ours in (names := signers(hold, obj)):
            await _sign(cluster, hold, obj, [name for name in names if name != ours])
