"""Give a container its env and its mounted files, as a kubelet would."""

import base64
import re
import sys
from pathlib import Path

from twiceshy.api.base import Json, digest
from twiceshy.clients.cluster.api import Cluster
from twiceshy.sandbox.processes import clean_environment


class MissingInputError(Exception):
    """A ConfigMap, Secret or key that the pod needs is not there."""


def expand(text: str, env: dict[str, str]) -> str:
    return re.sub(r"\$\((\w+)\)", lambda match: env.get(match[1], match[0]), text)


async def environment(cluster: Cluster, pod: Json, container: Json) -> dict[str, str]:
    env = clean_environment()
    # `python` in a pod is the Python that runs the sandbox.
    env["PATH"] = f"{Path(sys.executable).parent}:{env.get('PATH', '')}"
    env |= {"HOSTNAME": pod["metadata"]["name"], "POD_IP": pod["status"]["podIP"], "PYTHONUNBUFFERED": "1"}
    for source in container.get("envFrom", []):
        kind, field = ("ConfigMap", "configMapRef") if "configMapRef" in source else ("Secret", "secretRef")
        data = await _data(cluster, pod, kind, source[field])
        env |= {source.get("prefix", "") + key: value for key, value in data.items()}
    for variable in container.get("env", []):
        value = await _value(cluster, pod, variable, env)
        if value is not None:
            env[variable["name"]] = value
    return env


async def mount(cluster: Cluster, pod: Json, container: Json, root: Path, *, is_running: bool = False) -> None:
    """There is no mount namespace: `/etc/app` lands in `etc/app` under the container's working folder.

    While it runs, as with a kubelet, a file that is mounted by `subPath` stays as it was.
    """
    volumes = {volume["name"]: volume for volume in pod["spec"].get("volumes", [])}
    for place in container.get("volumeMounts", []):
        volume = volumes[place["name"]]
        if not (source := volume.get("configMap") or volume.get("secret")) or (is_running and "subPath" in place):
            continue
        kind = "ConfigMap" if "configMap" in volume else "Secret"
        data = await _data(cluster, pod, kind, {"name": source.get("secretName"), **source})
        data = {each["path"]: data[each["key"]] for each in source.get("items", []) if each["key"] in data} or data
        target = root / place["mountPath"].lstrip("/")
        files = (
            {target: data.get(place["subPath"], "")}
            if "subPath" in place
            else {target / key: data[key] for key in data}
        )
        if target.resolve().is_relative_to(root.resolve()):
            _write(files, root, root.parent / f"mounted-{digest(place)}")


def _write(files: dict[Path, str], root: Path, note: Path) -> None:
    """`note` keeps which files were written last time. No reader sees half of one."""
    for gone in {*map(Path, note.read_text().splitlines() if note.exists() else ())} - files.keys():
        gone.unlink(missing_ok=True)
    for path, text in files.items():
        if path.resolve().is_relative_to(root.resolve()) and not (
            path.is_file() and path.read_bytes() == text.encode()
        ):
            path.parent.mkdir(parents=True, exist_ok=True)
            (draft := note.with_suffix(".new")).write_bytes(text.encode())
            draft.replace(path)
    note.write_text("".join(f"{path}\n" for path in files if path.resolve().is_relative_to(root.resolve())))


async def _value(cluster: Cluster, pod: Json, variable: Json, env: dict[str, str]) -> str | None:
    source = variable.get("valueFrom")
    if not source:
        return expand(variable.get("value", ""), env)
    if "fieldRef" in source:
        section, _, field = source["fieldRef"]["fieldPath"].partition(".")
        return str(pod[section].get(field, ""))
    for kind, field in (("ConfigMap", "configMapKeyRef"), ("Secret", "secretKeyRef")):
        if reference := source.get(field):
            value = (await _data(cluster, pod, kind, reference)).get(reference["key"])
            if value is None and not reference.get("optional"):
                raise MissingInputError(f"couldn't find key {reference['key']} in {kind} {reference['name']}")
            return value
    return None


async def _data(cluster: Cluster, pod: Json, kind: str, reference: Json) -> dict[str, str]:
    found = await cluster.get(kind, pod["metadata"]["namespace"], reference["name"])
    if found is None and not reference.get("optional"):
        raise MissingInputError(f'{kind.lower()} "{reference["name"]}" not found')
    data: dict[str, str] = (found or {}).get("data", {})
    if kind == "Secret":
        return {key: base64.b64decode(value).decode(errors="replace") for key, value in data.items()}
    return data
