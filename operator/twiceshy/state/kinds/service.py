"""Services. One belongs to the workloads whose pods it selects."""

from typing import Any

from twiceshy.api.base import Json
from twiceshy.state.kinds import declared
from twiceshy.state.kinds.object_kind import ObjectKind
from twiceshy.state.templates import ROLLOUT_HASH, pod_labels

SERVICE = "Service"


def selector_of(service: Json) -> dict[str, str]:
    """Without the label that Argo Rollouts sets anew at each release."""
    return {key: value for key, value in service["spec"].get("selector", {}).items() if key != ROLLOUT_HASH}


def selects(service: Json, labels: dict[str, str]) -> bool:
    return bool(selector := selector_of(service)) and selector.items() <= labels.items()


def _values(template: Json, service: Json) -> Json:
    found = declared.values(template, service)
    return found | {"selector": selector_of(service)} if "selector" in found else found


def _put(service: Json, key: str, value: Any) -> None:
    if key == "selector" and value and (current := service["spec"].get("selector", {}).get(ROLLOUT_HASH)):
        value = value | {ROLLOUT_HASH: current}
    declared.put(service, key, value)


def _lets_more_in(before: Json | None, after: Json | None) -> bool:
    is_exposed = after and (after.get("type") in ("NodePort", "LoadBalancer") or after.get("externalIPs"))
    keys = ("type", "externalIPs", "loadBalancerSourceRanges", "annotations", "ports", "selector")
    return bool(is_exposed) and declared.differ(before, after, *keys)


def _indexed(spec: Json) -> Json:
    return {key: spec[key] for key in ("selector", "ports", "clusterIP", "clusterIPs", "externalName") if key in spec}


KIND = ObjectKind(
    SERVICE,
    "v1",
    "services",
    _values,
    _put,
    belongs_to=lambda service, workload, _: selects(service, pod_labels(workload)),
    indexed=_indexed,
    assigned=("clusterIP", "clusterIPs", "ipFamilies", "healthCheckNodePort"),
    lets_more_in=_lets_more_in,
)
