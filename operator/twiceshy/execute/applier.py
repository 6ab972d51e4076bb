"""Write changes, or take them back. Safe to repeat after a crash at any point."""

import tenacity

from twiceshy import clock
from twiceshy.api.annotations import RESTORED
from twiceshy.api.base import Json
from twiceshy.api.remediation import Change
from twiceshy.api.resource import Ref
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.cluster.salt_lease import read_salt
from twiceshy.state import fields
from twiceshy.state.autoscalers import HPA
from twiceshy.state.helm import as_the_tools, helm_marks
from twiceshy.state.kinds.object_kind import METADATA_KEYS
from twiceshy.state.kinds.object_registry import AROUND, OBJECTS
from twiceshy.state.kinds.service import SERVICE, without_addresses
from twiceshy.state.live import Live
from twiceshy.state.ownership import applier_of, handed_over
from twiceshy.state.targets.target_kind import referenced_by, stored_of
from twiceshy.state.targets.target_registry import TARGETS, kind_of
from twiceshy.state.writes import after, restorations

_AROUND = (["spec"], *(["metadata", key] for key in METADATA_KEYS))


async def write(cluster: Cluster, live: Live, changes: list[Change], *, dry_run: bool) -> Live:
    """One conditional patch for each object, in order. Returns the objects as the API server has them then."""
    planned = after(live, changes)
    for kind, name in dict.fromkeys((change.kind, change.name) for change in changes):
        before, wanted = live.object(kind, name), planned.object(kind, name)
        if not wanted:
            assert before
            await cluster.delete(before, if_unchanged=True, dryRun=["All"] if dry_run else [])
            live = live.without(Ref(kind, name))
        elif not before:
            live = live.having(await _create(cluster, live, wanted, dry_run=dry_run))
        elif kind in TARGETS:
            live = live.having(await _write_workload(cluster, before, wanted, dry_run=dry_run))
        else:
            # Only these are ever sent, and only if they differ.
            writable = _AROUND if kind in AROUND else [["data"]]
            parts = {"/" + "/".join(it): _at(wanted, it) for it in writable if _at(wanted, it) != _at(before, it)}
            live = live.having(await cluster.replace_if_unchanged(before, parts, dry_run=dry_run))
    return live


async def _write_workload(cluster: Cluster, before: Json, wanted: Json, *, dry_run: bool) -> Json:
    """Takes views, and gives the view of the result."""
    kind, own, referenced = kind_of(before), stored_of(before), referenced_by(before)
    known = {Ref.of(each): each for each in (own, referenced) if each}
    patches = kind.patches(before, wanted, clock.now())
    for obj, parts, subresource in [each for each in patches if each.parts] or patches:
        earlier = known[ref := Ref.of(obj)]
        known[ref] = await cluster.replace_if_unchanged(earlier, parts, subresource=subresource, dry_run=dry_run)
        # A dry run has not stored the patch before it.
        known[ref] |= {"status": earlier["status"]} if dry_run and earlier is not obj else {}
    revisions = before.get("viewOf", {}).get("revisions", ())
    return kind.view(known[Ref.of(own)], referenced and known[Ref.of(referenced)], revisions)


async def _create(cluster: Cluster, live: Live, wanted: Json, *, dry_run: bool) -> Json:
    kind, meta = OBJECTS[wanted["kind"]], wanted["metadata"]
    notes = {key: meta[key] for key in METADATA_KEYS if key in meta} if kind.is_around else helm_marks(live.workload)
    if kind.is_around:
        notes["annotations"] = notes.get("annotations", {}) | {RESTORED: "true"}
    body = {"metadata": {"name": meta["name"], **notes}, kind.section: wanted[kind.section]}
    try:
        return await cluster.create(kind.name, live.namespace, body, dry_run=dry_run)
    except ApiError as error:
        if error.status != 422 or kind.name != SERVICE:
            raise
    body["spec"] = without_addresses(wanted["spec"])
    return await cluster.create(kind.name, live.namespace, body, dry_run=dry_run)


async def apply(cluster: Cluster, live: Live, changes: list[Change]) -> Live:
    """A dry run of every write first, so that a refusal of the last does not leave the first behind."""
    await write(cluster, live, changes, dry_run=True)
    return await write(cluster, live, changes, dry_run=False)


async def hand_over(cluster: Cluster, live: Live, changes: list[Change]) -> None:
    """Once they are written, leave the fields to the tool that applies their object, if there is one."""
    whole_template = any(change.path == fields.TEMPLATE for change in changes)
    for kind, name in {(change.kind, change.name) for change in changes}:
        obj = live.object(kind, name)
        for each in filter(applier_of, filter(None, (obj and stored_of(obj), obj and referenced_by(obj)))):
            await _hand_over(cluster, each, whole_template)
    for change in (each for each in changes if (each.creates or each.is_whole) and applier_of(live.workload)):
        made = await cluster.get(change.kind, live.namespace, change.name)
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
    ours = [change for change in changes if change.kind in OBJECTS and change.kind != HPA and not change.is_whole]
    found = [await cluster.get(ref.kind, namespace, ref.name) for ref in {change.ref for change in ours}]
    live = Live({}, salt=await read_salt(cluster, namespace)).having(*filter(None, found))
    await apply(cluster, live, restorations(live, ours))


def _at(obj: Json, part: list[str]) -> object:
    return obj.get(part[0]) if len(part) == 1 else obj.get(part[0], {}).get(part[1])
