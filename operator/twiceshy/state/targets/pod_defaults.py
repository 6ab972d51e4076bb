"""The API server fills defaults into a ReplicaSet's pod template, but not into a custom resource's.

Without them, the two can be compared.
"""

from decimal import InvalidOperation
from typing import Any

from twiceshy.api.base import Json
from twiceshy.api.quantities import format_quantity, parse_quantity

_PROBE = {
    "timeoutSeconds": 1,
    "periodSeconds": 10,
    "successThreshold": 1,
    "failureThreshold": 3,
    "initialDelaySeconds": 0,
}
_CONTAINER = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "resources": {}}
# By the field that holds them.
_DEFAULTS: dict[str, Json] = {
    "spec": {
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    },
    **dict.fromkeys(("containers", "initContainers"), _CONTAINER),
    **dict.fromkeys(("livenessProbe", "readinessProbe", "startupProbe"), _PROBE),
    **{each: {"defaultMode": 420} for each in ("configMap", "secret", "projected", "downwardAPI")},
    "ports": {"protocol": "TCP"},
    "env": {"value": ""},
    "volumeMounts": {"readOnly": False},
    "httpGet": {"scheme": "HTTP", "path": "/"},
    "grpc": {"service": ""},
    "fieldRef": {"apiVersion": "v1"},
    "resourceFieldRef": {"divisor": "0"},
    "hostPath": {"type": ""},
    "serviceAccountToken": {"expirationSeconds": 3600},
}


def _pull_policy(image: str) -> str:
    name, _, image_digest = image.rpartition("/")[2].partition("@")
    tag = name.partition(":")[2]
    return "Always" if tag == "latest" or not (tag or image_digest) else "IfNotPresent"


def _canonical(amount: object) -> str:
    try:
        return format_quantity(parse_quantity(str(amount)), binary=str(amount).endswith("i"))
    except InvalidOperation:
        # A CRD's schema lets through what the API server would refuse of a pod.
        return str(amount)


def with_defaults(node: Any, field: str) -> Any:
    """A part of a pod template, as the API server would store it in a built-in workload."""
    if not isinstance(node, dict):
        return node
    if field in ("limits", "requests"):
        return {name: _canonical(amount) for name, amount in node.items()}
    filled = _DEFAULTS.get(field, {}) | {key: with_defaults(child, key) for key, child in node.items()}
    return {key: child for key, child in filled.items() if child != 0}


def without_defaults(node: Any, field: str = "") -> Any:
    if isinstance(node, list):
        return [without_defaults(each, field) for each in node]
    if not isinstance(node, dict):
        return node
    if field in ("limits", "requests"):
        return {name: _canonical(amount) for name, amount in node.items()}
    defaults = _DEFAULTS.get(field, {})
    if "image" in node and defaults is _CONTAINER:
        defaults = defaults | {"imagePullPolicy": _pull_policy(node["image"])}
    if "serviceAccountName" in node:
        defaults = defaults | {"serviceAccount": node["serviceAccountName"]}
    kept = ((key, child) for key, child in node.items() if child not in (None, []))
    return {key: without_defaults(child, key) for key, child in kept if key not in defaults or defaults[key] != child}
