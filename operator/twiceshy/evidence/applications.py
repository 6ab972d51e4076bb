"""Read the Argo CD Applications that claim a workload's objects."""

from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.deployers import read_if_allowed
from twiceshy.gitops.routes import Application, Applications
from twiceshy.gitops.trackers import application_set_of, source_of
from twiceshy.state.live import Live


async def read_applications(cluster: Cluster, live: Live, argocd_namespace: str) -> Applications:
    """Only those that exist and that the operator may read, which is a right that users opt in to."""
    found: Applications = {}
    for source in set(map(source_of, (live.workload, *live.config_maps.values(), *live.autoscalers))):
        if not source or source.tool != "Argo CD":
            continue
        namespace = source.namespace or argocd_namespace
        if application := await read_if_allowed(cluster, "Application", namespace, source.name):
            maker = await read_if_allowed(cluster, "ApplicationSet", namespace, application_set_of(application))
            found[source] = Application(application, maker)
    return found
