"""Whether NetworkPolicies forbid a call. What cannot be known, such as an address block's pods, is allowed."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from twiceshy.api.base import Json
from twiceshy.state.kinds.network_policy import matches

Direction = Literal["Ingress", "Egress"]
_NAME_LABEL = "kubernetes.io/metadata.name"


class End(NamedTuple):
    namespace: str
    # None if they cannot be read.
    namespace_labels: dict[str, str] | None
    pod_labels: dict[str, str]


class Port(NamedTuple):
    """Of the pod that is called."""

    name: str | None
    number: int
    protocol: str


# OpenShift's name server listens on the second.
_DNS = (Port(None, 53, "UDP"), Port(None, 5353, "UDP"))


def isolating(policies: Iterable[Json], labels: dict[str, str], direction: Direction) -> list[Json]:
    """The API server fills in `policyTypes`."""
    own = (each for each in policies if direction in each["spec"].get("policyTypes", ["Ingress"]))
    return [each for each in own if matches(each["spec"].get("podSelector", {}), labels)]


def _rules(policies: list[Json], direction: Direction) -> list[Json]:
    return [rule for each in policies for rule in each["spec"].get(direction.lower()) or ()]


def _covers_port(rule: Json, port: Port) -> bool:
    def covers(entry: Json) -> bool:
        first = entry.get("port")
        if entry.get("protocol", "TCP") != port.protocol:
            return False
        if isinstance(first, int):
            return bool(first <= port.number <= entry.get("endPort", first))
        return first in (None, port.name) or port in _DNS

    return not rule.get("ports") or any(map(covers, rule["ports"]))


def _covers_namespace(selector: Json, other: End) -> bool:
    keys = {*(selector.get("matchLabels") or ()), *(each["key"] for each in selector.get("matchExpressions") or ())}
    if other.namespace_labels is None and keys - {_NAME_LABEL}:
        return True
    return matches(selector, other.namespace_labels or {_NAME_LABEL: other.namespace})


def _covers_peer(rule: Json, namespace: str, other: End) -> bool:
    def covers(peer: Json) -> bool:
        if "ipBlock" in peer:
            return True
        spaces = peer.get("namespaceSelector")
        is_there = other.namespace == namespace if spaces is None else _covers_namespace(spaces, other)
        return is_there and matches(peer.get("podSelector") or {}, other.pod_labels)

    peers = rule.get("from") or rule.get("to")
    return not peers or any(map(covers, peers))


def forbidding(
    policies: Iterable[Json], own: End, direction: Direction, other: End | None, ports: list[Port]
) -> list[Json]:
    """The policies of its namespace that isolate `own`, if none allows any of these ports. No `other` means anyone."""
    found = isolating(policies, own.pod_labels, direction)
    open_ = (rule for rule in _rules(found, direction) if not ports or any(_covers_port(rule, each) for each in ports))
    return [] if any(not other or _covers_peer(rule, own.namespace, other) for rule in open_) else found


def forbidding_dns(policies: Iterable[Json], own: End) -> list[Json]:
    """The name server runs in another namespace, or on the node."""
    found = isolating(policies, own.pod_labels, "Egress")
    open_ = (rule.get("to") for rule in _rules(found, "Egress") if any(_covers_port(rule, it) for it in _DNS))
    is_allowed = any(not peers or any({"ipBlock", "namespaceSelector"} & it.keys() for it in peers) for peers in open_)
    return [] if is_allowed else found
