"""Which of a pod's containers get a ConfigMap's key, as the kubelet decides it."""

from dataclasses import dataclass

from twiceshy.api.base import Json
from twiceshy.state.templates import config_map_references, containers


@dataclass(frozen=True)
class Readers:
    # The names of the containers that get it.
    containers: list[str]
    # For each container that would get it as a variable, but does not: what it gets instead.
    overrides: list[str]


def readers_of(template: Json, config_maps: dict[str, Json], config_map: str, key: str) -> Readers:
    spec, found = template["spec"], Readers([], [])
    for container in containers(spec):
        overrides = [_override(config_maps, container, *each) for each in _variables(container, config_map, key)]
        if None in overrides or _is_mounted(spec, container, config_map, key):
            found.containers.append(container["name"])
        elif overrides:
            found.overrides.append(f"container {container['name']} {overrides[0]}")
    return found


def is_read_at_start(pod_spec: Json, config_map: str, key: str) -> bool:
    """Whether a container gets it as a variable or by `subPath`, neither of which a kubelet refreshes."""

    def reads(container: Json) -> bool:
        parts = {"volumeMounts": [each for each in container.get("volumeMounts", []) if each.get("subPath")]}
        return bool(_variables(container, config_map, key)) or _is_mounted(pod_spec, parts, config_map, key)

    return any(map(reads, containers(pod_spec)))


def is_mounted_whole(pod_spec: Json, config_map: str) -> bool:
    """Whether a kubelet may bring an edit of it to pods that run already."""
    return any(each["name"] == config_map for each in config_map_references({"volumes": pod_spec.get("volumes", [])}))


def _variables(container: Json, config_map: str, key: str) -> list[tuple[str, int]]:
    """Each variable that the key would become, with its place among `envFrom` and then `env`. Later places win."""
    sources, found = container.get("envFrom", []), []
    for place, source in enumerate(sources):
        if source.get("configMapRef", {}).get("name") == config_map:
            found.append((source.get("prefix", "") + key, place))
    for place, variable in enumerate(container.get("env", []), len(sources)):
        reference = variable.get("valueFrom", {}).get("configMapKeyRef", {})
        if (reference.get("name"), reference.get("key")) == (config_map, key):
            found.append((variable["name"], place))
    return found


def _override(config_maps: dict[str, Json], container: Json, name: str, place: int) -> str | None:
    """A Secret may override it too, but the operator reads none."""
    for later in [*container.get("envFrom", []), *container.get("env", [])][place + 1 :]:
        if f"$({name})" in later.get("value", ""):
            return None
        if later.get("name") == name:
            return f"sets {name} in its own env, which wins"
        other, prefix = later.get("configMapRef", {}).get("name"), later.get("prefix", "")
        if name.startswith(prefix) and name[len(prefix) :] in config_maps.get(other, {}).get("data", {}):
            return f"takes {name} from ConfigMap {other}, which comes later in envFrom and wins"
    return None


def _is_mounted(spec: Json, container: Json, config_map: str, key: str) -> bool:
    volumes = {each["name"]: each for each in spec.get("volumes", [])}
    for mount in container.get("volumeMounts", []):
        volume, part = volumes.get(mount["name"], {}), mount.get("subPath", "").strip("/")
        sources = [each.get("configMap", {}) for each in (volume, *volume.get("projected", {}).get("sources", []))]
        for source in (each for each in sources if each.get("name") == config_map):
            items = source.get("items") or [{"key": key, "path": key}]
            if any(each["key"] == key and (not part or f"{each['path']}/".startswith(f"{part}/")) for each in items):
                return True
    return False
