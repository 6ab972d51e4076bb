"""Objects and logs for an agent: masked, and without what says nothing."""

import re
from collections.abc import Iterator

import yaml
from pydantic import Field

from twiceshy.adviser.brief import lines_of
from twiceshy.adviser.results import Data, Result, within
from twiceshy.api.base import Json, safe_text
from twiceshy.api.checkpoint import MAX_VALUE_KEPT
from twiceshy.api.resource import CONFIG_MAP
from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.log_tail import LATEST, PREVIOUS, read_tail
from twiceshy.evidence.objects import read_live, read_objects, read_workloads
from twiceshy.evidence.sharing import together
from twiceshy.masking import mask_known
from twiceshy.oncall.error_lines import CannotError, MissingError
from twiceshy.state.kinds.object_registry import AROUND, named_in
from twiceshy.state.kinds.service import SERVICE, selects
from twiceshy.state.live import Live
from twiceshy.state.pods import container_statuses, is_ready, last_seen
from twiceshy.state.sealing import Sealer, shown
from twiceshy.state.states import sealed_value
from twiceshy.state.targets.pod_defaults import without_defaults
from twiceshy.state.targets.target_registry import TARGETS
from twiceshy.state.templates import config_map_names, pod_labels

# Never a Secret, whatever the caller's own rights are.
KINDS = (*TARGETS, "Pod", CONFIG_MAP, *AROUND, "ResourceQuota", "LimitRange", "PodDisruptionBudget")
_SIZE = 12_000
_LONGEST_TEXT = 8000
_LISTED = 200
_PODS_READ = 2
_KINDS_OF_LINE = 25
_OF_A_TRACE = 3
# A line with the stack trace under it. Python's ends in a line that is not indented.
_ENTRY = re.compile(r"^(?:Traceback .*(?:\n[ \t].*)+\n.+|.*\S.*(?:\n(?:[ \t].*|Caused by: .*))*)", re.MULTILINE)
_NUMBERS = re.compile(r"[0-9a-f]*[0-9][0-9a-f]*")


class Seen(Data):
    manifest: str | None = None
    """As YAML, with *** for each secret."""
    files: dict[str, str] = Field(default={})
    """For a ConfigMap, its keys and values. To change a file, send it back whole, and leave each *** as it is."""
    related: list[str] = Field(default=[])
    """Its pods, the Services that select it, or what it selects. Without a name, the objects of that kind."""
    events: list[str] = Field(default=[])
    logs: list[str] = Field(default=[])
    """The latest line of each sort, with the ends of its stack trace and how often it came. The newest first."""


class Inspection(Result):
    data: Seen


async def inspect(cluster: Cluster, namespace: str, kind: str, name: str | None, key: str | None) -> Inspection:
    if kind not in KINDS:
        raise CannotError(f"the kinds that can be inspected are: {', '.join(KINDS)}")
    if not name:
        found = await cluster.find(kind, namespace, limit=str(_LISTED))
        return within(Inspection(data=Seen(related=lines_of(map(_in_a_line, found)))), _SIZE)
    obj, live = await _read(cluster, namespace, kind, name)
    if kind == CONFIG_MAP:
        seen = await _config_map(cluster, live, obj, key)
    else:
        seen = Seen(manifest=_manifest(obj, live.secrets()), related=lines_of(await _related(cluster, live, obj)))
    about = [name, *(pod["metadata"]["name"] for pod in _worst_first(live.pods)[:_PODS_READ])]
    listed = await together(
        *(cluster.find("Event", namespace, fieldSelector=f"involvedObject.name={each}") for each in {*about})
    )
    # A Service, a ConfigMap and a workload often share a name.
    events = sorted(
        (it for own in listed for it in own if it["involvedObject"]["kind"] in (kind, "Pod")),
        key=last_seen,
        reverse=True,
    )
    events.sort(key=lambda each: each.get("type") != "Warning")
    said = (f"{it['involvedObject']['name']}: {it.get('reason')}: {it.get('message')}" for it in events)
    seen.events = lines_of(mask_known(each, live.secrets()) for each in said)[:8]
    return within(Inspection(data=seen), _SIZE)


async def _read(cluster: Cluster, namespace: str, kind: str, name: str) -> tuple[Json, Live]:
    """The object, and as much of a workload as it takes to know the secrets that could show in it."""
    if not (obj := await cluster.get(kind, namespace, name)):
        raise MissingError(f"there is no {kind} {name} in namespace {namespace}. Leave the name out to list them")
    if kind in TARGETS and (live := await read_live(cluster, namespace, kind, name)):
        return obj, live
    template = {"metadata": {}, "spec": obj["spec"] if kind == "Pod" else {}}
    holder = {"kind": "Deployment", "metadata": obj["metadata"], "spec": {"template": template}}
    objects = await read_objects(cluster, namespace, named_in(template))
    return obj, Live(holder, pods=[obj] if kind == "Pod" else [], objects=objects)


def _manifest(obj: Json, known: list[str]) -> str:
    meta = {key: obj["metadata"][key] for key in ("name", "labels", "annotations") if key in obj["metadata"]}
    notes = meta.get("annotations", {}).items()
    meta["annotations"] = {key: text for key, text in notes if not key.startswith("kubectl.kubernetes.io/last-")}
    spec = without_defaults(obj.get("spec", {})) if obj["kind"] in (*TARGETS, "Pod") else obj.get("spec")
    parts = {"kind": obj["kind"], "metadata": meta, "spec": spec, "status": obj.get("status")}
    text = shown(yaml.safe_dump(Sealer("", known).template(parts), sort_keys=False, width=10_000))
    return _cut(mask_known(text, known), _LONGEST_TEXT)


def _cut(text: str, size: int) -> str:
    return text if len(text.encode()) <= size else text.encode()[:size].decode(errors="ignore") + "\n[cut off here]"


async def _config_map(cluster: Cluster, own: Live, obj: Json, key: str | None) -> Seen:
    name, data = obj["metadata"]["name"], obj.get("data", {})
    if key is not None and key not in data:
        raise MissingError(f"ConfigMap {name} has no such key")
    readers = [
        it for it in await read_workloads(cluster, own.namespace) if name in config_map_names(it.template["spec"])
    ]
    sealer = Sealer("", {secret for each in (own, *readers) for secret in each.having(obj).secrets()})
    seen, room = Seen(related=[f"read by {each.target}" for each in readers]), _LONGEST_TEXT
    for each in [key] if key else sorted(data, key=lambda it: len(data[it]))[:_LISTED]:
        if key or len(data[each]) + len(each) <= room:
            # A file that can be edited is never cut, because it is sent back whole.
            text = shown(sealed_value(sealer, each, data[each]))
            seen.files[each] = text if len(data[each]) <= MAX_VALUE_KEPT else _cut(text, _LONGEST_TEXT)
            room -= len(seen.files[each].encode()) + len(each) + 16
        else:
            seen.related.append(f"key {each} has {len(data[each])} characters; ask for it with `key`")
    return seen


async def _related(cluster: Cluster, live: Live, obj: Json) -> list[str]:
    if obj["kind"] == SERVICE:
        found = (it for it in await read_workloads(cluster, live.namespace) if selects(obj, pod_labels(it.workload)))
        return [f"selects {it.target}, with {it.available_pods} pods available" for it in found] or ["selects nothing"]
    if obj["kind"] not in TARGETS:
        return []
    services = (
        each for each in await cluster.find(SERVICE, live.namespace) if selects(each, pod_labels(live.workload))
    )
    others = (*services, *live.autoscalers, *_worst_first(live.pods)[:8])
    return [
        *map(_in_a_line, others),
        *(f"ConfigMap {each}" for each in sorted(config_map_names(live.template["spec"]))),
    ]


def _in_a_line(obj: Json) -> str:
    lead = f"{obj['kind']} {obj['metadata']['name']}"
    if obj["kind"] == SERVICE:
        ports = ", ".join(f"{it['port']} to {it.get('targetPort')}" for it in obj["spec"].get("ports", []))
        return f"{lead}: ports {ports}; selector {obj['spec'].get('selector')}"
    if obj["kind"] != "Pod":
        return lead
    states = (
        f"{it['name']} {next((each.get('reason', state) for state, each in it.get('state', {}).items()), '')}, "
        f"{it.get('restartCount', 0)} restarts"
        for it in container_statuses(obj)
    )
    return "; ".join([f"{lead}: {obj['status'].get('phase')}, {'' if is_ready(obj) else 'not '}ready", *states])


def _worst_first(pods: list[Json]) -> list[Json]:
    return sorted(
        pods, key=lambda pod: (is_ready(pod), -sum(it.get("restartCount", 0) for it in container_statuses(pod)))
    )


async def logs(cluster: Cluster, namespace: str, kind: str, name: str) -> Inspection:
    if kind not in (*TARGETS, "Pod"):
        raise CannotError("only a workload or a Pod has logs")
    _, live = await _read(cluster, namespace, kind, name)
    wanted = [
        (pod["metadata"]["name"], container["name"], part)
        for pod in _worst_first(live.pods)[:_PODS_READ]
        for container in container_statuses(pod)
        for part in (LATEST, PREVIOUS)
        if ("waiting" not in container.get("state", {}) if part is LATEST else container.get("lastState"))
    ]
    lines = []
    for tail in await together(*(read_tail(cluster, namespace, *each) for each in wanted)):
        lines += [f"--- {tail.source}: {safe_text(tail.problem or 'read', 200)}", *_sorts(tail.text, live.secrets())]
    return within(Inspection(data=Seen(logs=lines, related=lines_of(map(_in_a_line, live.pods[:8])))), _SIZE)


def _sorts(log: str, known: list[str]) -> Iterator[str]:
    """It is masked whole, because a key can span lines."""
    stamped = (line.partition(" ") for line in log.split("\n") if line.strip())
    text = mask_known("\n".join(rest[:2000] for _, _, rest in stamped), known)
    sorts: dict[str, list[str]] = {}
    for entry in reversed(_ENTRY.findall(text)):
        sorts.setdefault(_NUMBERS.sub("0", entry), []).append(entry)
    for same in list(sorts.values())[:_KINDS_OF_LINE]:
        first, *trace = (safe_text(each.strip(), 400) for each in same[0].split("\n"))
        shown = [*trace[:_OF_A_TRACE], "…", *trace[-_OF_A_TRACE:]] if trace[2 * _OF_A_TRACE :] else trace
        yield f"(x{len(same)}) " * bool(same[1:]) + " | ".join([first, *shown])
