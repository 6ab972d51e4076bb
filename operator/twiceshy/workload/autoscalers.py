"""Which autoscaler sets a workload's replicas."""

from twiceshy.model.base import Json

HPA = "HorizontalPodAutoscaler"
MIN_REPLICAS = ["spec", "minReplicas"]
MAX_REPLICAS = ["spec", "maxReplicas"]


def scales(scaler: Json, workload: Json) -> bool:
    """For an HPA or a KEDA ScaledObject, which may leave the kind out."""
    target = scaler["spec"]["scaleTargetRef"]
    group = target.get("apiVersion", "apps").partition("/")[0]
    named = (group, target.get("kind", "Deployment"), target["name"])
    return named == ("apps", workload["kind"], workload["metadata"]["name"])


def bounds(autoscaler: Json) -> tuple[int, int]:
    return autoscaler["spec"].get("minReplicas", 1), autoscaler["spec"]["maxReplicas"]
