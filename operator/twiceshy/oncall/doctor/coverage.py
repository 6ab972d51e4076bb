"""What twiceshy cannot see or act on in a namespace."""

from collections.abc import AsyncIterator

from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.oncall.doctor.check import Result
from twiceshy.oncall.uncovered import uncovered_in
from twiceshy.state.autoscalers import VPA

_CUSTOM_KINDS = ("HTTPRoute", "Rollout", VPA)


async def coverage(cluster: Cluster, namespace: str) -> AsyncIterator[Result]:
    check, missing = f"Coverage of {namespace}", []
    for kind in _CUSTOM_KINDS:
        try:
            await cluster.newest_version(kind, namespace)
        except ApiError as error:
            if not error.unserved:
                raise
            missing += [kind] if error.status == 404 else []
    if missing:
        yield Result(check=check, state="ok", message=f"the cluster has no CRD of {', '.join(missing)}; all else works")
    if said := await uncovered_in(cluster, namespace):
        fix = "nothing, unless you can run these pods under a Deployment, StatefulSet, DaemonSet, Rollout or CronJob"
        yield Result(check=check, state="warning", message=said, fix=fix)
