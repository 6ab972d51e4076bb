"""The Lease that holds a namespace's salt. It is kept apart from the digests, so that they cannot be guessed."""

from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import ApiError, Cluster

LEASE = "twiceshy-checkpoint-salt"
ANNOTATION = "twiceshy.io/salt"


def salt_in(lease: Json) -> str:
    meta = lease["metadata"]
    return str(meta.get("annotations", {}).get(ANNOTATION, meta["uid"]))


async def read_salt(cluster: Cluster, namespace: str) -> str:
    """Empty if there is none yet, or if this user may not read it."""
    try:
        lease = await cluster.get("Lease", namespace, LEASE)
    except ApiError as error:
        if not error.denied:
            raise
        return ""
    return salt_in(lease) if lease else ""
