"""Read and write the field that a Change names, on a raw object."""

import json
from typing import Any

from twiceshy.api.base import Json
from twiceshy.state.files import editing
from twiceshy.state.files.field import FileError
from twiceshy.state.kinds.object_kind import ObjectKind, as_json
from twiceshy.state.kinds.object_registry import AROUND, OBJECTS
from twiceshy.state.kinds.strategy import STRATEGY, is_in_strategy
from twiceshy.state.templates import content_hash, template_of

REPLICAS = ["spec", "replicas"]
TEMPLATE = ["spec", "template"]
PROBES = ("readinessProbe", "livenessProbe", "startupProbe")
SCHEDULING = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints")
CONTAINER_LISTS = ("containers", "initContainers")
# Stands for a field that can no longer be read as text, and equals nothing that we write.
UNREADABLE = "\0"


class GoneError(Exception):
    """The revision or container that a write needs was deleted."""


def container_path(pod_spec: Json, container: str, *rest: str) -> list[str]:
    section = "containers" if _child(pod_spec["containers"], container) else "initContainers"
    return [*TEMPLATE, "spec", section, container, *rest]


def template_annotation(key: str) -> list[str]:
    return [*TEMPLATE, "metadata", "annotations", key]


def is_variable(path: list[str]) -> bool:
    return len(path) == 7 and path[3] in CONTAINER_LISTS and path[5] == "env"


def is_structured(path: list[str]) -> bool:
    """Whether it is a field of the pod template whose value is given as JSON."""
    match path:
        case ["spec", "template", "spec", section, _, field, *_] if section in CONTAINER_LISTS:
            return field in PROBES
        case ["spec", "template", "spec", field, *_]:
            return field in SCHEDULING
    return False


def _is_in_file(path: list[str]) -> bool:
    return len(path) == 3 and path[0] == "data"


def _child(node: Any, step: str) -> Any:
    if isinstance(node, list):
        # Of two variables with one name, the last wins.
        return next((item for item in reversed(node) if item.get("name") == step), None)
    return node.get(step) if node else None


def _kind_around(obj: Json, path: list[str]) -> ObjectKind | None:
    return AROUND.get(obj.get("kind", "")) or (OBJECTS[STRATEGY] if is_in_strategy(path) else None)


def read(obj: Json, path: list[str]) -> str | None:
    if kind := _kind_around(obj, path):
        return kind.part({}, obj).get(path[-1])
    if path == TEMPLATE:
        return content_hash(template_of(obj))
    if _is_in_file(path):
        try:
            return editing.read_field(path[1], read(obj, path[:2]) or "", path[2])
        except FileError:
            return UNREADABLE
    node: Any = obj
    for step in path:
        node = _child(node, step)
    if node is not None and is_variable(path):
        return UNREADABLE if "valueFrom" in node else str(node.get("value", ""))
    return None if node is None else as_json(node) if is_structured(path) else str(node)


def write(obj: Json, path: list[str], value: str | None) -> None:
    """None removes the field."""
    if kind := _kind_around(obj, path):
        kind.put(obj, path[-1], None if value is None else kind.from_text(value))
        return
    if _is_in_file(path):
        obj["data"][path[1]] = editing.write_field(path[1], obj["data"][path[1]], path[2], value or "")
        return
    parent: Any = obj
    for step in path[:-1]:
        if isinstance(parent, list):
            parent = _child(parent, step)
            if parent is None:
                raise GoneError(f"the container {step} is gone")
        else:
            parent = parent.setdefault(step, [] if step == "env" else {})
    if is_variable(path):
        _write_variable(parent, path[-1], value)
    elif value is None:
        parent.pop(path[-1], None)
    else:
        parent[path[-1]] = json.loads(value) if path == REPLICAS or is_structured(path) else value


def _write_variable(env: list[Json], name: str, value: str | None) -> None:
    variable = _child(env, name)
    if variable is None:
        env.append(variable := {"name": name})
    if value is None:
        env.remove(variable)
    elif value:
        variable["value"] = value
    else:
        variable.pop("value", None)  # as the API server stores it
