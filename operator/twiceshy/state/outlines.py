"""The little that the index keeps of an object. An outline has the object's own shape, as far as it goes."""

import re

from twiceshy.api.annotations import CHANGE_CAUSE, NO_ROLLBACK
from twiceshy.api.base import Json, digest
from twiceshy.state.fields import PROBES
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.pods import condition
from twiceshy.state.targets.target_registry import TARGETS
from twiceshy.state.templates import config_map_names, containers, pod_labels

_OF_AN_EVENT = ("involvedObject", "reason", "message", "count", "source", "series", "lastTimestamp")
_NUMBERS_KEPT = 32


def outline_of(obj: Json) -> Json | None:
    """None for an object of which nothing is kept. Its `mark` changes with whatever could make a new state."""
    try:
        return _outline_of(obj)
    except (LookupError, TypeError, AttributeError, ValueError):
        # A custom resource may hold anything, and must cost no other object its place in the index.
        return None


def _outline_of(obj: Json) -> Json | None:
    kind, meta = obj["kind"], obj["metadata"]
    own = {"kind": kind, "metadata": {"name": meta["name"]}}
    if kind in TARGETS:
        return _workload(obj)
    if around := AROUND.get(kind):
        return own | {"spec": around.indexed(obj), "mark": digest([meta["uid"], around.values({}, obj)])}
    if kind == "Node" and (ready := condition(obj, "Ready")).get("status") != "True":
        return own | {"trouble": ready.get("message") or ready.get("reason", "it has not reported")}
    if kind == "Namespace":
        return own | {"labels": meta.get("labels", {})}
    if kind == "Event" and obj.get("type") == "Warning":
        own["metadata"]["creationTimestamp"] = meta["creationTimestamp"]
        return own | {key: obj[key] for key in _OF_AN_EVENT if obj.get(key)}
    return None


def _workload(stored: Json) -> Json:
    meta, kind = stored["metadata"], TARGETS[stored["kind"]]
    own = {"apiVersion": kind.api_version, "kind": kind.name}
    if not kind.has_history:
        owner = next((each["name"] for each in meta.get("ownerReferences", []) if each["kind"] == "CronJob"), None)
        return own | {"metadata": {key: meta[key] for key in ("name", "creationTimestamp")}, "cronJob": owner}
    workload = kind.view(stored, None, ())
    spec = workload["spec"]["template"]["spec"]
    # Only a Deployment's generation follows its annotations.
    notes = [meta.get("annotations", {}).get(each) for each in (NO_ROLLBACK, CHANGE_CAUSE)]
    is_aborted = stored.get("status", {}).get("abort")
    return own | {
        "metadata": {"name": meta["name"], "labels": meta.get("labels", {})},
        "spec": {"template": {"metadata": {"labels": pod_labels(workload)}}},
        "ports": declared_ports(spec),
        "probed": tuple(each for container in containers(spec) for each in _probed(container) if isinstance(each, int)),
        "numbers": _port_numbers(spec),
        "configMaps": tuple(config_map_names(spec)),
        "refersTo": kind.refers_to(stored),
        "mark": digest([meta["uid"], meta.get("generation"), meta.get("labels"), notes, is_aborted]),
    }


def declared_ports(pod_spec: Json) -> tuple[tuple[str | None, int, str], ...]:
    """The name, number and protocol of each."""
    ports = (port for container in containers(pod_spec) for port in container.get("ports", []))
    return tuple((each.get("name"), each["containerPort"], each.get("protocol", "TCP")) for each in ports)


def _probed(container: Json) -> list[object]:
    checks = (check for name in PROBES for check in container.get(name, {}).values() if isinstance(check, dict))
    return [each.get("port") for each in checks]


def _port_numbers(pod_spec: Json) -> tuple[int, ...]:
    """Those that its probes, arguments or own settings name. A pod may listen on one without declaring it."""
    texts: list[object] = []
    for container in containers(pod_spec):
        texts += [*_probed(container), *container.get("command", []), *container.get("args", [])]
        # An address with a host is one that it calls.
        values = (each.get("value", "") for each in container.get("env", []))
        texts += (each for each in values if not re.search(r"[a-z]:\d", each))
    found = re.findall(r"(?<![\w.])\d{2,5}(?![\w.])", " ".join(map(str, texts)))
    return tuple(map(int, dict.fromkeys(found)))[:_NUMBERS_KEPT]
