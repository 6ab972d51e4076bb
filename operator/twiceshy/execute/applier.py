"""Write changes, or take them back. Safe to repeat after a crash at any point."""

import tenacity

from twiceshy.api.base import Json
from twiceshy.api.remediation import Change
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.cluster.salt_lease import read_salt
from twiceshy.state import fields
from twiceshy.state.helm import as_the_tools, helm_marks
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.live import Live
from twiceshy.state.ownership import applier_of, handed_over
from twiceshy.state.writes import after, restorations

_OF_A_WORKLOAD = (["metadata", "annotations"], fields.REPLICAS, fields.TEMPLATE)


async def write(cluster: Cluster, live: Live, changes: list[Change], *, dry_run: bool) -> Live:
    """One conditional patch for each object, in order. Returns the objects as the API server has them then."""
    planned = after(live, changes)
    for kind, name in dict.fromkeys((change.kind, change.name) for change in changes):
        before, wanted = live.object(kind, name), planned.object(kind, name)
        assert wanted
        if not before:
            body = {"metadata": {"name": name, **helm_marks(live.workload)}, "data": wanted["data"]}
            live = live.having(await cluster.create(kind, live.namespace, body, dry_run=dry_run))
            continue
        # Only these are ever sent, and only if they differ.
        writable = [[OBJECTS[kind].section]] if kind in OBJECTS else _OF_A_WORKLOAD
        parts = {"/" + "/".join(part): _at(wanted, part) for part in writable if _at(wanted, part) != _at(before, part)}
        live = live.having(await cluster.replace_if_unchanged(before, parts, dry_run=dry_run))
    return live


async def apply(cluster: Cluster, live: Live, changes: list[Change]) -> Live:
    """A dry run of every write first, so that a refusal of the last does not leave the first behind."""
    await write(cluster, live, changes, dry_run=True)
    return await write(cluster, live, changes, dry_run=False)


async def hand_over(cluster: Cluster, live: Live, changes: list[Change]) -> None:
    """Once they are written, leave the fields to the tool that applies their object, if there is one."""
    whole_template = any(change.path == fields.TEMPLATE for change in changes)
    for kind, name in {(change.kind, change.name) for change in changes}:
        if (obj := live.object(kind, name)) and applier_of(obj):
            await _hand_over(cluster, obj, whole_template)
    for name in (change.name for change in changes if change.creates and applier_of(live.workload)):
        made = await cluster.get("ConfigMap", live.namespace, name)
        if made and (entries := as_the_tools(made, live.workload)):
            await cluster.replace_if_unchanged(made, {"/metadata/managedFields": entries})


# The workload's controller writes its status all through a rollout.
@tenacity.retry(
    retry=tenacity.retry_if_exception(lambda error: isinstance(error, ApiError) and error.conflict),
    wait=tenacity.wait_random(0, 0.1),
    stop=tenacity.stop_after_attempt(10),
    reraise=True,
)
async def _hand_over(cluster: Cluster, known: Json, whole_template: bool) -> None:
    obj = await cluster.get(known["kind"], known["metadata"]["namespace"], known["metadata"]["name"])
    if obj and (entries := handed_over(obj, whole_template=whole_template)):
        await cluster.replace_if_unchanged(obj, {"/metadata/managedFields": entries})


async def restore_objects(cluster: Cluster, namespace: str, changes: list[Change]) -> None:
    """For a plan whose workload went in mid-write. Others may rely on its objects."""
    ours = [change for change in changes if change.kind in OBJECTS and OBJECTS[change.kind].is_recorded]
    found = [await cluster.get(ref.kind, namespace, ref.name) for ref in {change.ref for change in ours}]
    live = Live({}, salt=await read_salt(cluster, namespace)).having(*filter(None, found))
    await apply(cluster, live, restorations(live, ours))


def _at(obj: Json, part: list[str]) -> object:
    return obj.get(part[0]) if len(part) == 1 else obj.get(part[0], {}).get(part[1])
