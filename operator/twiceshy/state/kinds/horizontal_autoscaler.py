"""HorizontalPodAutoscalers."""

from twiceshy.state.autoscalers import HPA, MAX_REPLICAS, MIN_REPLICAS, scales
from twiceshy.state.kinds import declared
from twiceshy.state.kinds.object_kind import ObjectKind

KIND = ObjectKind(
    HPA,
    "autoscaling/v2",
    "horizontalpodautoscalers",
    declared.values,
    declared.put,
    belongs_to=lambda autoscaler, workload, _: scales(autoscaler, workload),
    indexed=lambda obj: {"scaleTargetRef": obj["spec"]["scaleTargetRef"]},
    counted=(MIN_REPLICAS[-1], MAX_REPLICAS[-1]),
    restricts=lambda *_: True,
)
