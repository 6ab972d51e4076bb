"""Which tool manages an object, as the marks that each leaves tell it."""

import re
from dataclasses import dataclass

from twiceshy.api.base import Json
from twiceshy.api.delivery import Tool

_APPLICATION_NAME = re.compile(r"(?:([a-z0-9-]{1,63})_)?([a-z0-9][-a-z0-9.]{0,252})")
_FLUX_GROUPS = {"HelmRelease": "helm.toolkit.fluxcd.io", "Kustomization": "kustomize.toolkit.fluxcd.io"}


@dataclass(frozen=True)
class Source:
    tool: Tool
    kind: str
    name: str
    # None for an Application in Argo CD's own namespace.
    namespace: str | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


def source_of(obj: Json) -> Source | None:
    meta = obj["metadata"]
    labels, notes = meta.get("labels", {}), meta.get("annotations", {})
    if application := _APPLICATION_NAME.fullmatch(_application(obj)):
        return Source("Argo CD", "Application", application[2], application[1])
    for kind, group in _FLUX_GROUPS.items():
        if name := labels.get(f"{group}/name"):
            return Source("Flux", kind, name, labels.get(f"{group}/namespace"))
    if name := notes.get("meta.helm.sh/release-name"):
        return Source("Helm", "release", name, notes.get("meta.helm.sh/release-namespace"))
    return None


def _application(obj: Json) -> str:
    meta = obj["metadata"]
    labels = meta.get("labels", {})
    name, _, tracked = meta.get("annotations", {}).get("argocd.argoproj.io/tracking-id", "").partition(":")
    if tracked:
        # Controllers copy annotations to what they make, and Argo CD ignores an id that names another object.
        is_own = tracked == f"{_group(obj)}/{obj['kind']}:{meta['namespace']}/{meta['name']}"
        return name if is_own else ""
    # Tracking by label. Most charts set this label too, so it counts only if Argo CD has written the object.
    written = any(entry.get("manager", "").startswith("argocd") for entry in meta.get("managedFields", []))
    return str(
        labels.get("argocd.argoproj.io/instance", labels.get("app.kubernetes.io/instance", "") if written else "")
    )


def _group(obj: Json) -> str:
    return str(obj["apiVersion"].rpartition("/")[0])


def lists(application: Json, obj: Json) -> bool:
    """Whether Argo CD agrees. Anyone who can edit a workload can name another team's Application on it."""
    identity = [_group(obj), obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"]]
    resources = application.get("status", {}).get("resources", [])
    return any([each.get(key, "") for key in ("group", "kind", "namespace", "name")] == identity for each in resources)


def application_set_of(application: Json) -> str | None:
    """It sets its Applications' annotations back to those of its template."""
    owners = application["metadata"].get("ownerReferences", [])
    return next((each["name"] for each in owners if each["kind"] == "ApplicationSet"), None)


def is_kept_elsewhere(obj: Json) -> bool:
    """Whether something applies it from a file, and so would bring it back if it were deleted."""
    meta = obj["metadata"]
    applied = any(entry.get("operation") == "Apply" for entry in meta.get("managedFields", []))
    client_side = "kubectl.kubernetes.io/last-applied-configuration" in meta.get("annotations", {})
    return applied or client_side or source_of(obj) is not None
