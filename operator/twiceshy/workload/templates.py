"""Compare pod templates, and find what they consume."""

import copy
from collections.abc import Iterator
from typing import Any

from twiceshy.model import annotations
from twiceshy.model.base import Json, digest
from twiceshy.model.masking import MASK, mask_known, secrets_in, shown

_RESTART_MARKERS = (annotations.RESTART, annotations.PATCHED, "kubectl.kubernetes.io/restartedAt")


def template_of(obj: Json) -> Json:
    """The template of a workload, ReplicaSet or ControllerRevision, without what controllers add to it."""
    template: Json = copy.deepcopy(obj.get("data", obj)["spec"]["template"])
    template.pop("$patch", None)
    metadata = template.setdefault("metadata", {})
    metadata.pop("creationTimestamp", None)
    metadata.get("labels", {}).pop("pod-template-hash", None)
    return template


def containers(pod_spec: Json) -> list[Json]:
    return [*pod_spec.get("initContainers", []), *pod_spec.get("containers", [])]


def _without(template: Json, markers: tuple[str, ...]) -> Json:
    """Also without Reloader's marks: it rolls pods because of a ConfigMap change, which is no second change."""
    bare = copy.deepcopy(template)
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


def content_hash(template: Json) -> str:
    """The same for templates that differ only by restarts."""
    return digest(_without(template, _RESTART_MARKERS))


def release_of(template: Json) -> str:
    """The same for templates that differ only by restarts or by our own changes."""
    release, _, patched = template["metadata"].get("annotations", {}).get(annotations.PATCHED, "").partition(">")
    content = content_hash(template)
    return str(release) if patched == content else content


def differences(old: Json, new: Json) -> dict[tuple[str, ...], tuple[str | None, str | None]]:
    """The fields that differ, restarts aside, each with its old and its new value."""
    before, after = (dict(_leaves(_without(template, _RESTART_MARKERS), ())) for template in (old, new))
    paths = sorted(before.keys() | after.keys())
    return {path: (before.get(path), after.get(path)) for path in paths if before.get(path) != after.get(path)}


def masked_diff(old: Json, new: Json) -> list[str]:
    secrets = secrets_in([*literal_env(old), *literal_env(new)])

    def show(path: tuple[str, ...], value: str | None) -> str:
        if value is None:
            return "unset"
        if "httpHeaders" in path:
            return MASK
        # A reference names a Secret and does not hold one.
        name = "" if "valueFrom" in path or "volumes" in path else path[-1]
        return mask_known(shown(name, value), secrets)[:200]

    return [
        f"{'.'.join(path).removeprefix('spec.')} {show(path, before)} -> {show(path, after)}"
        for path, (before, after) in differences(old, new).items()
    ]


def _leaves(node: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(node, dict):
        if path[-2:-1] == ("env",) and "valueFrom" not in node:
            yield path, node.get("value", "")
            return
        for key, child in node.items():
            yield from _leaves(child, (*path, key))
    elif isinstance(node, list) and all(isinstance(item, dict) for item in node):
        for index, item in enumerate(node):
            rest = {key: value for key, value in item.items() if key != "name"}
            yield from _leaves(rest, (*path, item.get("name", str(index))))
    else:
        yield path, " ".join(map(str, node)) if isinstance(node, list) else str(node)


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


def reads_key(pod_spec: Json, config_map: str, key: str) -> bool:
    def covers(reference: Json) -> bool:
        chosen = [reference["key"]] if "key" in reference else [item["key"] for item in reference.get("items", [])]
        return not chosen or key in chosen

    return any(covers(each) for each in config_map_references(pod_spec) if each["name"] == config_map)
