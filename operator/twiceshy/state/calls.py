"""Which Services a workload names, in its env, its arguments, its ConfigMaps and its annotation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from twiceshy.api.annotations import DEPENDS_ON
from twiceshy.state.live import Live, once
from twiceshy.state.states import read_by
from twiceshy.state.targets.target_registry import TARGETS
from twiceshy.state.templates import config_map_names, containers

_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_NAME = rf"{_LABEL}(?:\.{_LABEL}){{0,6}}"
_ADDRESSED = r"(?:host(?:name)?|addr(?:ess)?|server|endpoint|upstream|broker|url|uri|backend|target|service)s?"
_IN_TEXT = re.compile(
    rf"://(?:[^\s/@]{{0,200}}@)?({_NAME})|@tcp\(({_NAME})|(?<![\w./-])({_NAME}):\d{{2,5}}\b"
    rf"|(?<![\w.-])({_NAME}\.svc)\b|(?i:{_ADDRESSED})[\"']?[ =:]{{1,4}}[\"']?({_NAME})(?![\w.:/-])"
)
# A value that is one word, under one of these names, is no host even if a Service is called so.
_NO_HOST = re.compile(
    r"((?<!host)(?<!host_)name|queue|topic|database|db|user|schema|table|bucket|group|label|mode|env(ironment)?|app|role|id"
    r"|type|kind|profile|tag|component|team|namespace|prefix|index|key|level|title|dd_service)s?$",
    re.IGNORECASE,
)
# As the kubelet gives each Service to each pod.
_LINK = re.compile(r"\b([A-Z][A-Z0-9_]*)_SERVICE_HOST\b")
_LONGEST_READ = 64 * 1024
_MAX_NAMES = 256


class Mention(NamedTuple):
    # In which the name is looked up.
    namespace: str
    name: str
    via: str
    # For a workload that the annotation names itself.
    kind: str | None = None


def meanings(host: str, namespace: str) -> Iterator[tuple[str, str]]:
    """The Services that a host name could stand for in a pod of this namespace, by namespace and name."""
    inside, is_full, _ = f"{host}.".partition(".svc.")
    labels = inside.rstrip(".").split(".")
    if is_full:
        yield from [(labels[-1], labels[-2])] if labels[1:] else []
    elif len(labels) <= 2:
        # The last of two may be a headless Service after a pod's name, or a namespace.
        yield namespace, labels[-1]
        yield from [(labels[1], labels[0])] if labels[1:] and labels[1] not in _DOMAINS else []


_DOMAINS = ("com", "org", "net", "io", "dev", "cloud", "local", "internal", "example", "localhost")


def _texts(live: Live) -> Iterator[tuple[str, str, str]]:
    """Each with its name, and with where it is."""
    for container in containers(live.template["spec"]):
        for variable in container.get("env", []):
            yield variable["name"], variable.get("value", ""), f"the variable {variable['name']}"
        yield "", " ".join([*container.get("command", []), *container.get("args", [])]), "its arguments"
    for name in sorted(config_map_names(live.template["spec"]) & live.config_maps.keys()):
        for key, text in read_by(live.template, live.config_maps[name]).items():
            yield key, text, f"{key} in ConfigMap {name}"


def _hosts(key: str, text: str) -> Iterator[str]:
    if key and not _NO_HOST.search(key) and re.fullmatch(rf"{_NAME}(, ?{_NAME}){{0,16}}", text.strip()):
        yield from re.findall(_NAME, text)
    yield from (name for found in _IN_TEXT.findall(text) for name in found if name)
    yield from (each.lower().replace("_", "-") for each in _LINK.findall(text))


def _annotated(live: Live) -> Iterator[Mention]:
    """Each entry is NAME, KIND/NAME, NAMESPACE/NAME or NAMESPACE/KIND/NAME, or a Service's host name."""
    via = f"the annotation {DEPENDS_ON}"
    for entry in re.findall(r"[^\s,;]+", live.workload["metadata"].get("annotations", {}).get(DEPENDS_ON, "")):
        *lead, name = entry.split("/")
        kind = next((_KINDS[each.lower()] for each in lead if each.lower() in _KINDS), "any")
        namespace = next((each for each in lead if each.lower() not in _KINDS), live.namespace)
        yield from (Mention(*each, via, kind) for each in meanings(name, namespace))


_KINDS = {
    **{spelling: kind.name for kind in TARGETS.values() for spelling in kind.spellings},
    **dict.fromkeys(("service", "svc"), "Service"),
}


@once
def mentions(live: Live) -> list[Mention]:
    found, room = {each[:2]: each for each in _annotated(live)}, _LONGEST_READ
    # The shortest first, so that a dashboard does not crowd out the address beside it.
    for key, text, place in sorted(_texts(live), key=lambda each: len(each[1])):
        if room <= 0:
            break
        for host in _hosts(key, text[:room]):
            for each in meanings(host, live.namespace):
                found.setdefault(each, Mention(*each, place))
        room -= len(key) + len(text)
    return [each for each in found.values() if re.fullmatch(_LABEL, each.namespace) and re.fullmatch(_NAME, each.name)][
        :_MAX_NAMES
    ]
