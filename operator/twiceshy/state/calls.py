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
    # A gRPC target names its server after the resolver, as in dns:///ledger:5000 or dns://10.0.0.10/ledger.
    rf"\b(?:dns|xds|passthrough|kubernetes):(?://[^\s/]{{0,64}})?/({_NAME})"
    rf"|://(?:[^\s/@]{{0,200}}@)?({_NAME})|@tcp\(({_NAME})|(?<![\w./-])({_NAME}):\d{{2,5}}\b"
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
_PORT = re.compile(r":(\d{2,5})(?![\w.])", re.ASCII)
_SCHEMES = {"http://": 80, "https://": 443}
_LONGEST_READ = 64 * 1024
_MAX_NAMES = 256


class Mention(NamedTuple):
    # In which the name is looked up.
    namespace: str
    name: str
    via: str
    # For a workload that the annotation names itself.
    kind: str | None = None
    ports: frozenset[int] = frozenset()
    # True if it is written as an address inside the cluster. Else it counts only if there is such a Service.
    is_address: bool = False
    # True if only an error line names it. That may tell of a call that another workload has made.
    is_hearsay: bool = False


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


def _port_after(text: str, start: int, end: int) -> int | None:
    if found := _PORT.match(text, end):
        # A smaller number is more likely an image's tag.
        return port if (port := int(found[1])) >= 80 or port in (21, 22, 25, 53) else None
    return next((port for scheme, port in _SCHEMES.items() if text.endswith(scheme, 0, start)), None)


def _hosts(key: str, text: str, ports: dict[str, str]) -> Iterator[tuple[str, int | None, bool]]:
    """Each with its port, and whether it is written as an address. `ports` are the settings that may hold one."""
    if key and not _NO_HOST.search(key) and re.fullmatch(rf"{_NAME}(, ?{_NAME}){{0,16}}", text.strip()):
        stem, is_host = re.subn(r"(?i)host(name)?$", "", key)
        beside = ports.get(f"{stem.lower()}port", "") if is_host else ""
        port = int(beside) if re.fullmatch(r"\d{2,5}", beside, re.ASCII) else None
        yield from ((each, port, bool(re.search(rf"(?i){_ADDRESSED}$", key))) for each in re.findall(_NAME, text))
    for found in _IN_TEXT.finditer(text):
        assert found.lastindex
        port = _port_after(text, *found.span(found.lastindex))
        yield found[found.lastindex], port, bool(port) or "/" in found[0] or ".svc" in found[0]
    yield from ((each.lower().replace("_", "-"), None, True) for each in _LINK.findall(text))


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
    texts, spec = list(_texts(live)), live.template["spec"]
    ports = {key.lower(): text for key, text, _ in texts if key.lower().endswith("port")}
    local = {"localhost", *(name for each in spec.get("hostAliases", []) for name in each.get("hostnames", []))}
    # The shortest first, so that a dashboard does not crowd out the address beside it.
    for key, text, place in sorted(texts, key=lambda each: len(each[1])):
        if room <= 0:
            break
        for host, port, is_address in _hosts(key, text[:room], ports):
            for each in meanings(host, live.namespace):
                is_inside = host in (each[1], f"{each[1]}.{live.namespace}") or ".svc" in host
                known = found.setdefault(each, Mention(*each, place))
                found[each] = known._replace(
                    # In redis.payments:6379, the port is not that of a Service called payments.
                    ports=known.ports
                    | {*filter(None, [port if is_inside or host.startswith(f"{each[1]}.") else None])},
                    is_address=known.is_address
                    or (is_address and is_inside and host not in local and not host.isdecimal()),
                )
        room -= len(key) + len(text)
    return [each for each in found.values() if re.fullmatch(_LABEL, each.namespace) and re.fullmatch(_NAME, each.name)][
        :_MAX_NAMES
    ]
