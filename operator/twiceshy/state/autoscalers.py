"""Which autoscaler sets a workload's replicas."""

from twiceshy.api.base import Json
from twiceshy.state import managers

HPA = "HorizontalPodAutoscaler"
MIN_REPLICAS = ["spec", "minReplicas"]
MAX_REPLICAS = ["spec", "maxReplicas"]
_KNOWN_MANAGERS = ("kube-controller-manager", "keda")


def scales(scaler: Json, workload: Json) -> bool:
    """For an HPA or a KEDA ScaledObject, which may leave the kind out."""
    target = scaler["spec"]["scaleTargetRef"]
    group = target.get("apiVersion", "apps").partition("/")[0]
    named = (group, target.get("kind", "Deployment"), target["name"])
    return named == ("apps", workload["kind"], workload["metadata"]["name"])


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
