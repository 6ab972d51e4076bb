"""HorizontalPodAutoscalers. A Scale writes their bounds, which like the replica count are no part of a state."""

from twiceshy.state.autoscalers import HPA, MAX_REPLICAS, MIN_REPLICAS, scales
from twiceshy.state.kinds.object_kind import ObjectKind

KIND = ObjectKind(
    HPA,
    "autoscaling/v2",
    "horizontalpodautoscalers",
    section="spec",
    keys=lambda *_: [MIN_REPLICAS[-1], MAX_REPLICAS[-1]],
    belongs_to=scales,
    is_recorded=False,
)
