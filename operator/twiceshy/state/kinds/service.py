"""Services. One belongs to the workloads whose pods it selects."""

from typing import Any

from twiceshy.api.base import Json
from twiceshy.state.kinds import declared
from twiceshy.state.kinds.object_kind import ObjectKind
from twiceshy.state.templates import ROLLOUT_HASH, pod_labels

SERVICE = "Service"


def _declared_selector(service: Json) -> dict[str, str]:
    """Without the label that Argo Rollouts sets anew at each release."""
    selector: dict[str, str] = service["spec"].get("selector", {})
    return {key: it for key, it in selector.items() if key != ROLLOUT_HASH} if ROLLOUT_HASH in selector else selector


def selector_of(service: Json) -> dict[str, str]:
    """Kubernetes ignores the selector of a Service that is an alias."""
    return {} if service["spec"].get("externalName") else _declared_selector(service)


def selects(service: Json, labels: dict[str, str]) -> bool:
    return bool(selector := selector_of(service)) and selector.items() <= labels.items()


def _values(template: Json, service: Json) -> Json:
    found = declared.values(template, service)
    return found | {"selector": _declared_selector(service)} if "selector" in found else found


def _put(service: Json, key: str, value: Any) -> None:
    if key == "selector" and value and (current := service["spec"].get("selector", {}).get(ROLLOUT_HASH)):
        value = value | {ROLLOUT_HASH: current}
    declared.put(service, key, value)


def _lets_more_in(before: Json | None, after: Json | None) -> bool:
    """Taking a load balancer away counts too, because the revert of that would expose the Service again."""
    sides = filter(None, (before, after))
    is_exposed = any(it.get("type") in ("NodePort", "LoadBalancer") or it.get("externalIPs") for it in sides)
    keys = ("type", "externalIPs", "loadBalancerSourceRanges", "annotations", "ports", "selector")
    return is_exposed and declared.differ(before, after, *keys)


def _indexed(service: Json) -> Json:
    spec = service["spec"]
    return {key: spec[key] for key in ("selector", "ports", "clusterIP", "clusterIPs", "externalName") if key in spec}


def without_addresses(spec: Json) -> Json:
    """For when another Service has got its cluster IP or a node port."""
    kept = {key: value for key, value in spec.items() if key not in KIND.assigned or value == "None"}
    return kept | {
        "ports": [{key: it for key, it in each.items() if key != "nodePort"} for each in spec.get("ports", [])]
    }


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
