"""Compare pod templates, and find what they consume.

A template can hold a password, so its hash must be `salted` before it is stored or shown.
"""

import re
from collections.abc import Collection

from twiceshy.api import annotations
from twiceshy.api.base import Json, copied, digest
from twiceshy.api.digests import salted

KUBECTL_RESTART = "kubectl.kubernetes.io/restartedAt"
ROLLOUT_HASH = "rollouts-pod-template-hash"
_RESTART_MARKERS = (annotations.RESTART, annotations.PATCHED, KUBECTL_RESTART)
_CHECKSUM = re.compile(r"checksum|(config|configmap|secret|env)s?[-_./]?(hash|sha\d*|md5|digest)", re.IGNORECASE)
# What charts and pipelines stamp on a template to roll its pods. No pod behaves differently for any of them.
_STAMP = re.compile(
    rf"{_CHECKSUM.pattern}|^rollme$|(restarted|redeploy\w*)[-_]?at$|^helm\.sh/chart$|^app\.kubernetes\.io/version$",
    re.IGNORECASE,
)
_STAMP_VARIABLE = re.compile(r"(CONFIG|CONFIGMAP|SECRET|ENV)S?_?(CHECKSUM|HASH|SHA\d*|MD5)$")
# How Kubernetes merges a pod template's lists. Any other list is replaced whole.
MERGE_KEYS = {
    **dict.fromkeys(("containers", "initContainers", "env", "volumes", "imagePullSecrets", "resourceClaims"), "name"),
    "volumeMounts": "mountPath",
    "volumeDevices": "devicePath",
    "ports": "containerPort",
    "hostAliases": "ip",
    "topologySpreadConstraints": "topologyKey",
}


def template_of(obj: Json) -> Json:
    """The template of a workload, ReplicaSet or ControllerRevision, without what controllers add to it.

    It shares its parts with the object.
    """
    template = _but(obj.get("data", obj)["spec"]["template"], "$patch")
    metadata = template["metadata"] = _but(template.get("metadata", {}), "creationTimestamp")
    if "labels" in metadata:
        metadata["labels"] = _but(metadata["labels"], "pod-template-hash")
    return template


def _but(part: Json, left_out: str) -> Json:
    return {key: value for key, value in part.items() if key != left_out}


def pod_labels(workload: Json) -> dict[str, str]:
    labels: dict[str, str] = workload["spec"]["template"].get("metadata", {}).get("labels") or {}
    return labels


def containers(pod_spec: Json) -> list[Json]:
    return [*pod_spec.get("initContainers", []), *pod_spec.get("containers", [])]


def _without(template: Json, markers: tuple[str, ...]) -> Json:
    """Also without Reloader's marks: it rolls pods because of a ConfigMap change, which is no second change."""
    bare = copied(template)
    notes = bare["metadata"].pop("annotations", {})
    if kept := {key: note for key, note in notes.items() if key not in markers and "reloader.stakater" not in key}:
        bare["metadata"]["annotations"] = kept
    for container in containers(bare["spec"]):
        if env := [item for item in container.pop("env", []) if not item["name"].startswith("STAKATER_")]:
            container["env"] = env
    return bare


def exact_hash(template: Json) -> str:
    """Changes with anything that anyone does to the template, a restart too."""
    return digest(_without(template, ()))


def without_restarts(template: Json) -> Json:
    return _without(template, _RESTART_MARKERS)


def content_hash(template: Json) -> str:
    """The same for templates that differ only by restarts."""
    return digest(without_restarts(template))


def release_of(template: Json, salt: str) -> str:
    """The same for templates that differ only by restarts or by our own changes."""
    mark = template["metadata"].get("annotations", {}).get(annotations.PATCHED, "")
    release, _, patched = salted(mark, salt).partition(">")
    content = salted(content_hash(template), salt)
    return release if patched == content else content


def names_a_checksum(name: str) -> bool:
    """Whether an annotation, label or variable of this name holds a digest of a file or a Secret, made by a tool."""
    return bool(_CHECKSUM.search(name))


def names_a_stamp(name: str) -> bool:
    """Of an annotation or a label."""
    return bool(_STAMP.search(name))


def is_a_stamp_variable(name: str) -> bool:
    return bool(_STAMP_VARIABLE.search(name))


def without_stamps(template: Json, learned: Collection[str] = ()) -> Json:
    """What decides how a pod behaves. Going back to a template that differs only by a stamp is a restart."""
    bare = without_restarts(template)
    for section in ("annotations", "labels"):
        notes = bare["metadata"].pop(section, {}).items()
        kept = {key: text for key, text in notes if not (_STAMP.search(key) or f"template/{section}/{key}" in learned)}
        if kept:
            bare["metadata"][section] = kept
    for container in containers(bare["spec"]):
        env = (item for item in container.pop("env", []) if f"template/env/{item['name']}" not in learned)
        if settings := [item for item in env if not is_a_stamp_variable(item["name"])]:
            container["env"] = settings
    return bare


def release_digest(template: Json, salt: str) -> str:
    return digest([salt, without_stamps(template)], 16)


def literal_env(template: Json) -> list[tuple[str, str]]:
    variables = (item for container in containers(template["spec"]) for item in container.get("env", []))
    return [(item["name"], item["value"]) for item in variables if "value" in item]


def config_map_references(pod_spec: Json) -> list[Json]:
    """Each has a name, and perhaps `optional`, one `key` or some `items`."""
    volumes = pod_spec.get("volumes", [])
    sources = [*volumes, *(source for volume in volumes for source in volume.get("projected", {}).get("sources", []))]
    references = [source.get("configMap") for source in sources]
    for container in containers(pod_spec):
        references += [source.get("configMapRef") for source in container.get("envFrom", [])]
        references += [item.get("valueFrom", {}).get("configMapKeyRef") for item in container.get("env", [])]
    return [reference for reference in references if reference and reference.get("name")]


def config_map_names(pod_spec: Json) -> set[str]:
    return {reference["name"] for reference in config_map_references(pod_spec)}
