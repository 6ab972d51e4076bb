"""Generate the CustomResourceDefinitions from the models."""

from typing import Any

import yaml

from twiceshy.api.base import GROUP, VERSION, Json, Model
from twiceshy.api.checkpoint import Checkpoint
from twiceshy.api.incident import Incident
from twiceshy.api.pause import ClusterPause, Pause
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.remediation import Remediation
from twiceshy.api.suggestion import Suggestion

_READY = '.status.conditions[?(@.type=="Ready")]'
_HELD = '.status.conditions[?(@.type=="Held")].status'
_SINCE, _UNTIL = ".status.periods[0].since", ".status.periods[0].until"
_PAUSE_COLUMNS = {"Reason": ".spec.reason", "Until": ".spec.until", "By": ".spec.by"}
# Columns in lower case show only with `-o wide`.
_KINDS: dict[type[Model], tuple[str, str | None, dict[str, str]]] = {
    Incident: (
        "incidents",
        "inc",
        {
            "Target": ".spec.target.name",
            "Phase": ".status.phase",
            "Reason": ".status.reason",
            "Action": ".status.action",
            "Remediation": ".status.remediation",
            "Paused": _HELD,
            "caused-by": ".status.causedBy.name",
            "cause": ".status.diagnosis[0].cause",
            "message": ".status.message",
        },
    ),
    Remediation: (
        "remediations",
        "rem",
        {
            "Target": ".spec.target.name",
            "Action": ".spec.action",
            "confidence": ".spec.confidence",
            "Without-Memory": ".spec.withoutMemory",
            "Phase": ".status.phase",
            "Reason": ".status.reason",
            "Paused": _HELD,
            "by": ".status.decision.by",
            "pull-request": ".status.pullRequest.url",
            "message": ".status.message",
        },
    ),
    RemediationPolicy: (
        "remediationpolicies",
        "rempol",
        {"Mode": ".spec.mode", "Ready": f"{_READY}.status", "Status": f"{_READY}.message"},
    ),
    Checkpoint: (
        "checkpoints",
        None,
        {
            "Target": ".spec.target.name",
            "Verdict": ".status.verdict",
            "Reason": ".status.reason",
            "Mark": r".metadata.annotations.twiceshy\.io/mark",
            "keep": r".metadata.annotations.twiceshy\.io/keep",
            "change-cause": ".status.changeCause",
            "Since": _SINCE,
            "Until": _UNTIL,
            "By": ".status.periods[0].by",
            "Changes": ".status.summary",
            "message": ".status.message",
        },
    ),
    Suggestion: (
        "suggestions",
        None,
        {
            "Incident": ".spec.incident",
            "Action": ".spec.action",
            "By": r".metadata.annotations.twiceshy\.io/suggested-by",
            "Phase": ".status.phase",
            "Reason": ".status.reason",
            "Remediation": ".status.remediation",
            "message": ".status.message",
        },
    ),
    Pause: ("pauses", None, _PAUSE_COLUMNS),
    ClusterPause: ("clusterpauses", None, _PAUSE_COLUMNS),
}


def crd_files() -> dict[str, str]:
    """The text of each file in crds/, by name."""
    header = "# Generated from the models by `make generate`. Do not edit.\n"
    files = {f"{plural}.yaml": _definition(kind) for kind, (plural, _, _) in _KINDS.items()}
    # With no extension, `kubectl apply -f crds/` skips it and kustomize still finds it.
    files["Kustomization"] = {"resources": sorted(files)}
    return {name: header + yaml.safe_dump(body, sort_keys=False, width=120) for name, body in files.items()}


def _definition(kind: type[Model]) -> Json:
    plural, short, columns = _KINDS[kind]
    full = kind.model_json_schema(by_alias=True, mode="serialization")
    parts: Json = {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object"},
        # A default inside an immutable spec would make stored objects differ from themselves after an upgrade.
        "spec": _structural(full["properties"]["spec"], full["$defs"], defaults=kind not in (Remediation, Checkpoint)),
    }
    if status := full["properties"].get("status"):
        parts["status"] = _structural(status, full["$defs"], defaults=False)
    # A Checkpoint has one writer, which stores it whole.
    is_reconciled = bool(status) and kind is not Checkpoint
    if is_reconciled and kind is not Suggestion:
        # kstatus reads an object with no status as done. -1 says that it has not been seen yet.
        parts["status"]["default"] = {"observedGeneration": -1}
    root = {"type": "object", "description": full["description"], "required": ["spec"], "properties": parts}
    printed = [
        {
            "name": name.capitalize(),
            "type": "date" if path in (_SINCE, _UNTIL) else "string",
            "jsonPath": path,
            **({"priority": 1} if name.islower() else {}),
        }
        for name, path in columns.items()
    ]
    printed.append({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"})
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        **({"subresources": {"status": {}}} if is_reconciled else {}),
    }
    names = {"kind": kind.__name__, "plural": plural, "singular": kind.__name__.lower()}
    # `kubectl get twiceshy` must go on working for those who were given only the three main kinds.
    listed = {"shortNames": [short], "categories": ["twiceshy"]} if short else {}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Cluster" if kind is ClusterPause else "Namespaced",
            "names": {**names, **listed},
            "versions": [{**version, "additionalPrinterColumns": printed, "schema": {"openAPIV3Schema": root}}],
        },
    }


def _structural(node: Json, definitions: Json, *, defaults: bool) -> Json:
    """Kubernetes takes no $ref, no const and no anyOf for optional fields."""

    def convert(child: Any) -> Json:
        return _structural(child, definitions, defaults=defaults)

    node = dict(node)
    if "anyOf" in node:
        (only,) = (choice for choice in node.pop("anyOf") if choice != {"type": "null"})
        return convert(only | node)
    if "$ref" in node:
        referred = definitions[node.pop("$ref").rpartition("/")[2]]
        return convert(referred | node | ({"default": {}} if node.get("default") else {}))
    node.pop("title", None)
    if not defaults or node.get("default") is None:
        node.pop("default", None)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "properties" in node:
        node["properties"] = {name: convert(child) for name, child in node["properties"].items()}
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = convert(node[key])
    return node
