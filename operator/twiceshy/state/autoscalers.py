"""Which autoscaler sets a workload's replicas, or the size of its pods."""

from twiceshy.api.base import Json
from twiceshy.state import managers

HPA = "HorizontalPodAutoscaler"
VPA = "VerticalPodAutoscaler"
MIN_REPLICAS = ["spec", "minReplicas"]
MAX_REPLICAS = ["spec", "maxReplicas"]
_KNOWN_MANAGERS = ("kube-controller-manager", "keda")


def _is_meant(target: Json, workload: Json) -> bool:
    own = workload["apiVersion"].partition("/")[0]
    named = (target.get("apiVersion", own).partition("/")[0], target.get("kind", "Deployment"), target.get("name"))
    return named == (own, workload["kind"], workload["metadata"]["name"])


def scales(scaler: Json, workload: Json) -> bool:
    """For an HPA or a KEDA ScaledObject, which may leave the kind out."""
    return _is_meant(scaler["spec"]["scaleTargetRef"], workload)


def sized_by(scaler: Json, workload: Json, container: str) -> set[str]:
    """The resources of a container that a VerticalPodAutoscaler rewrites when a pod is admitted."""
    spec = scaler["spec"]
    if not _is_meant(spec.get("targetRef") or {}, workload) or spec.get("updatePolicy", {}).get("updateMode") == "Off":
        return set()
    policies = {each.get("containerName"): each for each in spec.get("resourcePolicy", {}).get("containerPolicies", [])}
    policy = policies.get(container) or policies.get("*") or {}
    return set() if policy.get("mode") == "Off" else set(policy.get("controlledResources", ("cpu", "memory")))


def bounds(autoscaler: Json) -> tuple[int, int]:
    return autoscaler["spec"].get("minReplicas", 1), autoscaler["spec"]["maxReplicas"]


def set_the_replicas(scalers: list[Json], workload: Json) -> bool:
    """Whether an autoscaler made the last change of replicas.

    An HPA writes under the name of whichever program runs it, such as `k3s`, but always to the subresource `scale`.
    """
    if not (write := managers.last_by_others(workload, "spec", "replicas")):
        return False
    could_be_an_hpa = bool(scalers) and write.subresource == "scale" and not write.manager.startswith("kubectl")
    return could_be_an_hpa or write.manager in _KNOWN_MANAGERS
