"""Pause a GitOps tool, and lift the pause. Safe to repeat after a crash at any point."""

from twiceshy.cluster.api import Cluster
from twiceshy.decide.delivery import lasts
from twiceshy.model.annotations import HELD_BY
from twiceshy.model.base import Json
from twiceshy.model.delivery import Hold
from twiceshy.model.remediation import Remediation
from twiceshy.workload.fields import GoneError


def _signature(remediation: Remediation) -> str:
    return f"{remediation.metadata.namespace}/{remediation.metadata.name}"


async def _annotate(cluster: Cluster, obj: Json, notes: Json, *, dry_run: bool = False) -> None:
    metadata = {"resourceVersion": obj["metadata"]["resourceVersion"], "annotations": notes}
    await cluster.merge(obj, {"metadata": metadata}, dry_run=dry_run)


async def place(cluster: Cluster, remediation: Remediation, *, dry_run: bool) -> None:
    for hold in remediation.spec.holds:
        if not (obj := await cluster.get(hold.kind, hold.namespace, hold.name)):
            raise GoneError(f"{hold.kind} {hold.name} is gone")
        # A pause that someone else has set meanwhile stays theirs.
        if not lasts(hold, obj):
            notes = {hold.annotation: hold.value, HELD_BY: _signature(remediation)}
            await _annotate(cluster, obj, notes, dry_run=dry_run)


async def in_force(cluster: Cluster, remediation: Remediation) -> list[tuple[Hold, Json]]:
    found = []
    for hold in remediation.spec.holds:
        obj = await cluster.get(hold.kind, hold.namespace, hold.name)
        if obj and lasts(hold, obj) and obj["metadata"]["annotations"].get(HELD_BY) == _signature(remediation):
            found.append((hold, obj))
    return found


async def lift(cluster: Cluster, remediation: Remediation) -> None:
    for hold, obj in await in_force(cluster, remediation):
        await _annotate(cluster, obj, {hold.annotation: None, HELD_BY: None})
