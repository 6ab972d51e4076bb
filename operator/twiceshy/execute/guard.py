"""Find out whether the API server is enforcing who may approve."""

from collections.abc import Awaitable

from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.api.commands import APPROVALS_POLICY
from twiceshy.api.resource import Metadata
from twiceshy.api.suggestion import SUGGESTIONS_POLICY
from twiceshy.clients.cluster.api import ApiError, Cluster


def forged_name(seed: str) -> Json:
    """A decision that the policy must refuse. It goes in the name of nobody, so no right can allow it."""
    return {"annotations": {annotations.DECIDED_BY: f"twiceshy:nobody:{seed}"}}


async def is_refused(dry_run: Awaitable[Json], by: str = APPROVALS_POLICY) -> bool:
    try:
        await dry_run
    except ApiError as error:
        if not error.denied:
            raise
        return f"ValidatingAdmissionPolicy '{by}'" in str(error)
    return False


async def decisions_are_guarded(cluster: Cluster, obj: Json) -> bool:
    return await is_refused(cluster.merge(obj, {"metadata": forged_name(obj["metadata"]["uid"])}, dry_run=True))


async def is_guarded(cluster: Cluster, incident: Json, annotation: str) -> bool:
    """A policy that knows the annotation refuses this value to everyone."""
    unusable = {"metadata": {"annotations": {annotation: "?"}}}
    return await is_refused(cluster.merge(incident, unusable, dry_run=True))


async def suggestions_are_signed(cluster: Cluster, of: Metadata) -> bool:
    obj = {"kind": "Suggestion", "metadata": {"namespace": of.namespace, "name": of.name}}
    forged = {"metadata": {"annotations": {annotations.SUGGESTED_BY: f"twiceshy:nobody:{of.uid}"}}}
    return await is_refused(cluster.merge(obj, forged, dry_run=True), SUGGESTIONS_POLICY)
