"""Find out whether the API server is enforcing who may approve."""

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.model import annotations
from twiceshy.model.base import Json

POLICY = "twiceshy-approvals"
UNGUARDED = (
    f"the admission policy {POLICY} is not in force, so anyone could have decided this and no decision is honoured; "
    "run kubectl apply -f manifests/admission.yaml"
)


async def decisions_are_guarded(cluster: Cluster, obj: Json) -> bool:
    """Dry-run an approval that the policy must refuse. It goes in the name of nobody, so no right can allow it."""
    forged = {"metadata": {"annotations": {annotations.DECIDED_BY: f"twiceshy:nobody:{obj['metadata']['uid']}"}}}
    try:
        await cluster.merge(obj, forged, dry_run=True)
    except ApiError as error:
        if not error.denied:
            raise
        return f"ValidatingAdmissionPolicy '{POLICY}'" in str(error)
    return False
