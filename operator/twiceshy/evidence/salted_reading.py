"""Read a workload together with its namespace's salt, which it takes to compare it with a plan or a status."""

from collections.abc import Awaitable, Callable, Iterable

from twiceshy.api.resource import Ref
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.cluster.salt_lease import read_salt
from twiceshy.evidence.index import Index
from twiceshy.evidence.objects import read_live
from twiceshy.state.live import Live
from twiceshy.state.salted import with_salt


async def read_salted(
    cluster: Cluster,
    namespace: str,
    kind: str,
    name: str,
    also: Iterable[Ref] = (),
    salting: Callable[[], Awaitable[str]] | None = None,
    *,
    index: Index | None = None,
    is_cached: bool = False,
) -> Live | None:
    """Whoever stores a digest of it must give `salting`, which makes the salt if there is none."""
    if not (live := await read_live(cluster, namespace, kind, name, also, index=index, is_cached=is_cached)):
        return None
    return with_salt(live, await (salting() if salting else read_salt(cluster, namespace)))
