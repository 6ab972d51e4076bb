"""The fields that each group opens. A field that is not listed here can never be edited."""

import json
import re
from collections.abc import Collection
from decimal import InvalidOperation

from twiceshy.actions.plan import RuledOutError
from twiceshy.api.edits import FieldValue, Group
from twiceshy.api.evidence import CauseKind
from twiceshy.api.quantities import parse_quantity
from twiceshy.api.resource import CONFIG_MAP
from twiceshy.state.autoscalers import HPA
from twiceshy.state.fields import CONTAINER_LISTS, PROBES, SCHEDULING
from twiceshy.state.kinds import strategy
from twiceshy.state.kinds.service import SERVICE
from twiceshy.state.targets.target_registry import TARGETS

_OF_A_SERVICE = (
    *("ports", "selector", "sessionAffinity", "sessionAffinityConfig"),
    *("internalTrafficPolicy", "publishNotReadyAddresses"),
)
_OF_AN_AUTOSCALER = ("minReplicas", "maxReplicas", "metrics", "behavior")
_REFERENCE = re.compile(r"\$\(([^)]*)\)")
_IMAGE = re.compile(r"(?P<repository>[^@\s]+?)(?::\w[-\w.]{0,127})?(?:@\w+:[0-9a-f]+)?", re.ASCII)

OPENS: dict[Group, str] = {
    "ConfigMap": "keys of the ConfigMaps that the pods read",
    "Env": "the containers' variables that have a literal value",
    "Probes": "readiness, liveness and startup probes, but for their command, host and headers",
    "Resources": "requests and limits",
    "Scheduling": ", ".join(SCHEDULING),
    "Replicas": "spec.replicas",
    "Strategy": ", ".join(strategy.KEYS),
    "ImageTag": "an image's tag or digest",
    "Service": f"{', '.join(_OF_A_SERVICE)} of its Services",
    "Autoscaler": f"{', '.join(_OF_AN_AUTOSCALER)} of its {HPA}",
}
# Where the cluster itself stands in the way, only these groups can get round that.
GETS_ROUND: dict[CauseKind, tuple[Group, ...]] = {
    "NodeDown": ("Scheduling", "Replicas"),
    "Quota": ("Resources", "Replicas", "Strategy", "Autoscaler"),
    "MissingDependency": ("ConfigMap",),
    "PodsRefused": ("Resources", "ImageTag", "Probes", "Scheduling"),
    "ImagePull": ("ImageTag",),
    "Unschedulable": ("Scheduling", "Resources", "Replicas", "Strategy"),
    "NoEndpoints": ("Service", "Env", "ConfigMap", "Probes", "Replicas"),
    "WrongPort": ("Service", "Env", "ConfigMap"),
    "WrongAddress": ("Service", "Env", "ConfigMap"),
    "Blocked": ("Service", "Env", "ConfigMap"),
}


def group_of(kind: str, path: list[str]) -> Group | None:
    match path:
        case ["data", _] if kind == CONFIG_MAP:
            return "ConfigMap"
        case ["spec", field] if kind == SERVICE and field in _OF_A_SERVICE:
            return "Service"
        case ["spec", field] if kind == HPA and field in _OF_AN_AUTOSCALER:
            return "Autoscaler"
        case _ if kind not in TARGETS:
            return None
        case ["spec", "replicas"] if TARGETS[kind].scales:
            return "Replicas"
        # A Rollout's strategy also names Services, routes and analyses.
        case ["spec", field] if field in strategy.KEYS and (kind, field) != ("Rollout", "strategy"):
            return "Strategy"
        case ["spec", "template", "spec", field, *_] if field in SCHEDULING:
            return "Scheduling"
        case ["spec", "template", "spec", section, _, *rest] if section in CONTAINER_LISTS:
            return _in_a_container(rest)
    return None


def _in_a_container(path: list[str]) -> Group | None:
    match path:
        case ["env", _]:
            return "Env"
        case ["image"]:
            return "ImageTag"
        case ["resources", "limits" | "requests", _]:
            return "Resources"
        case [field, *_] if field in PROBES:
            return "Probes"
    return None


def groups_of(values: Collection[FieldValue] | None) -> set[Group | None]:
    return {group_of(each.kind, each.path) for each in values or ()}


def field_name(path: list[str]) -> str:
    return ".".join(path).removeprefix("spec.template.spec.").removeprefix("spec.").removeprefix("data.")


def place_of(kind: str, name: str, path: list[str]) -> str:
    return f"{field_name(path)[:200]} of {kind} {name}"


def require_open(kind: str, name: str, path: list[str], allow: Collection[Group]) -> None:
    """Raises RuledOutError, which says what would be allowed."""
    if (group := group_of(kind, path)) not in allow:
        why = f"is in the group {group}, which the policy does not allow" if group else "can never be edited"
        allowed = "; ".join(f"{each} ({OPENS[each]})" for each in allow)
        raise RuledOutError(f"{place_of(kind, name, path)} {why}. Allowed are: {allowed}")


def require_harmless(it: FieldValue) -> None:
    """Some values of an open field would do what no group allows. Raises RuledOutError."""
    checks = {"Env": _of_a_variable, "Probes": _of_a_probe, "ImageTag": _of_an_image}
    checks |= {"Replicas": _of_replicas, "Resources": _of_an_amount, "Service": _of_a_service}
    if (check := checks.get(str(group_of(it.kind, it.path)))) and (why := check(it)):
        raise RuledOutError(f"{place_of(it.kind, it.name, it.path)} {why}")


def references_in(value: str | None) -> set[str]:
    """The variables that the kubelet puts into this text."""
    return {*_REFERENCE.findall((value or "").replace("$$", " "))}


def _of_a_variable(it: FieldValue) -> str | None:
    is_new = references_in(it.to) - references_in(it.from_)
    return "would take in another variable with $(…), and that may be a Secret's" if is_new else None


def _of_a_probe(it: FieldValue) -> str | None:
    written = {*it.path[6:], *_keys_in(json.loads(it.to))} if it.to else set()
    said = {
        "exec": "would run a command",
        "host": "would make the node call another host",
        "httpHeaders": "would set headers, which may hold a token",
    }
    return next((why for key, why in said.items() if key in written), None)


def _keys_in(node: object) -> set[str]:
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return {*(node if isinstance(node, dict) else ()), *(key for each in children for key in _keys_in(each))}


def _of_an_image(it: FieldValue) -> str | None:
    before, wanted = (_IMAGE.fullmatch(each or "") for each in (it.from_, it.to))
    if before and wanted and before["repository"] == wanted["repository"]:
        return None
    return "would name another image repository, and only the tag or digest may change"


def _of_replicas(it: FieldValue) -> str | None:
    if re.fullmatch("[1-9][0-9]{0,3}", it.to or ""):
        return None
    return "must be a number from 1 to 9999, because no signal can prove a fix without pods"


def _of_an_amount(it: FieldValue) -> str | None:
    try:
        is_sound = it.to is None or 0 <= parse_quantity(it.to) < 2**63
    except InvalidOperation:
        is_sound = False
    return None if is_sound else "must be a quantity such as 250m or 512Mi"


def _of_a_service(it: FieldValue) -> str | None:
    def node_ports(text: str | None) -> set[str]:
        return {str(each["nodePort"]) for each in json.loads(text or "[]") if "nodePort" in each}

    is_new = it.path[-1] == "ports" and node_ports(it.to) - node_ports(it.from_)
    return "would open a node port, and no Edit may expose a Service" if is_new else None
