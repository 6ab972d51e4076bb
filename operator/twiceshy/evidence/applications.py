"""Read the Argo CD Applications that claim a workload's objects."""

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.decide.delivery import Applications
from twiceshy.workload.gitops import source_of
from twiceshy.workload.live import Live


async def read_applications(cluster: Cluster, live: Live, argocd_namespace: str) -> Applications:
    """Only those that exist and that the operator may read, which is a right that users opt in to."""
    found: Applications = {}
    for source in set(map(source_of, (live.workload, *live.config_maps.values(), *live.autoscalers))):
        if not source or source.tool != "Argo CD":
            continue
        try:
            if application := await cluster.get("Application", source.namespace or argocd_namespace, source.name):
                found[source] = application
        except ApiError as error:
            if not error.denied:
                raise
    return found
