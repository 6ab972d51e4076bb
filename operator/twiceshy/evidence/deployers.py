"""Read the objects of Flux or Argo CD that deploy a workload."""

import contextlib

from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.gitops.deployers import Deployer, of_application, of_helm_release, of_kustomization
from twiceshy.gitops.trackers import lists, source_of


async def read_if_allowed(cluster: Cluster, kind: str, namespace: str | None, name: str | None) -> Json | None:
    try:
        return await cluster.get(kind, namespace, name) if name and namespace else None
    except ApiError as error:
        if not error.denied:
            raise
        return None


async def read_deployer(cluster: Cluster, obj: Json, argocd_namespace: str) -> Deployer | None:
    """None if neither manages the object, or if the reader lacks the right, which users opt in to."""
    if not (source := source_of(obj)) or source.tool == "Helm":
        return None
    namespace = source.namespace or (argocd_namespace if source.tool == "Argo CD" else None)
    if not (own := await read_if_allowed(cluster, source.kind, namespace, source.name)):
        return None
    # A custom resource may hold anything.
    with contextlib.suppress(LookupError, TypeError, AttributeError, ValueError):
        if source.kind == "Application":
            return of_application(own) if lists(own, obj) else None
        if source.kind == "Kustomization":
            return of_kustomization(own, await _repository(cluster, own, own["spec"]))
        applier = source_of(own)
        is_applied = applier and applier.kind == "Kustomization"
        parent = await read_deployer(cluster, own, argocd_namespace) if is_applied else None
        chart = own["spec"].get("chart", {}).get("spec", {})
        return of_helm_release(own, await _repository(cluster, own, chart), parent)
    return None


async def _repository(cluster: Cluster, obj: Json, holder: Json) -> Json | None:
    if (ref := holder.get("sourceRef", {})).get("kind") != "GitRepository":
        return None
    return await read_if_allowed(cluster, ref["kind"], ref.get("namespace", obj["metadata"]["namespace"]), ref["name"])
