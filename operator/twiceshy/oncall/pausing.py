"""Pause and resume, as the caller. With no namespace, the whole cluster."""

from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.api.pause import MAX_REASON, PauseSpec
from twiceshy.clients.cluster.access import APPROVE, may, own_name
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.oncall.error_lines import CannotError

_NAME = "twiceshy"


def _kind(namespace: str | None) -> str:
    return "Pause" if namespace else "ClusterPause"


async def _approver(cluster: Cluster, namespace: str | None) -> str:
    """The API server decides. Asking first only gives a clearer refusal."""
    me = await own_name(cluster)
    if not await may(cluster, APPROVE, namespace):
        where = f"in namespace {namespace}" if namespace else "in every namespace"
        raise CannotError(
            f"{me} may not pause or resume {where}: that takes the verb approve on remediations there, "
            "as in the ClusterRole twiceshy-approver"
        )
    return me


async def pause(cluster: Cluster, namespace: str | None, reason: str, until: datetime | None) -> Json:
    """Replaces the pause that this command made before."""
    if not 0 < len(reason := reason.strip()) <= MAX_REASON:
        raise CannotError(f"give a reason of up to {MAX_REASON} characters: whoever is paged next will read it")
    spec = PauseSpec(reason=reason, until=until, by=await _approver(cluster, namespace)).to_json()
    if earlier := await cluster.get(_kind(namespace), namespace, _NAME):
        return await cluster.replace_if_unchanged(earlier, {"/spec": spec})
    try:
        return await cluster.create(_kind(namespace), namespace, {"metadata": {"name": _NAME}, "spec": spec})
    except ApiError as error:
        if error.status != 404:
            raise
        cause = str(error) if "namespaces" in str(error) else "the cluster lacks the CRDs for pauses; apply crds/"
        raise CannotError(f"nothing is paused: {cause}") from error


async def resume(cluster: Cluster, namespace: str | None) -> list[Json]:
    """Deletes every pause of that scope, and returns them."""
    await _approver(cluster, namespace)
    found = await cluster.find(_kind(namespace), namespace)
    for each in found:
        await cluster.delete(each)
    return found
