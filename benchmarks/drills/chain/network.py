"""Where a connection to a Service leads, as kube-proxy, a network plugin and an ingress controller would decide.

It shares no code with the operator, so that a mistake there cannot hide itself here.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from twiceshy.api.base import Json
from twiceshy.sandbox.client import Client
from twiceshy.state.pods import is_ready


@dataclass(frozen=True)
class Way:
    pods: list[str] = field(default_factory=list)
    port: int = 0
    # True if packets are dropped, so that the caller waits in vain.
    is_dropped: bool = False


def _selects(selector: Json, labels: dict[str, str]) -> bool:
    def holds(rule: Json) -> bool:
        is_in = labels.get(rule["key"]) in rule["values"] if rule.get("values") else rule["key"] in labels
        return is_in == (rule["operator"] in ("In", "Exists"))

    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        map(holds, selector.get("matchExpressions", []))
    )


class Network:
    """One namespace at one moment."""

    def __init__(self, client: Client) -> None:
        def read(kind: str) -> dict[str, Json]:
            return {each["metadata"]["name"]: each for each in client.find(kind, resourceVersion="0")}

        self._namespace = {"kubernetes.io/metadata.name": client.namespace}
        self._pods = [it for it in read("Pod").values() if is_ready(it) and not it["metadata"].get("deletionTimestamp")]
        self._services, self._policies, self._ingresses = map(read, ("Service", "NetworkPolicy", "Ingress"))

    def way(self, service: str, address: str, port: int, caller: str | None) -> Way:
        """`caller` is the label `app` of the calling pods. None stands for the ingress controller."""
        spec = self._services.get(service, {}).get("spec", {})
        entry = next((it for it in spec.get("ports", []) if (it["port"], it["protocol"]) == (port, "TCP")), None)
        if spec.get("clusterIP") != address or not entry or not (caller or self._is_routed(service, entry)):
            return Way()
        pods = [
            it
            for it in self._pods
            if spec.get("selector") and _selects({"matchLabels": spec["selector"]}, it["metadata"]["labels"])
        ]
        named = {
            it.get("name"): it["containerPort"] for pod in pods for it in pod["spec"]["containers"][0].get("ports", [])
        }
        target = named.get(entry["targetPort"], entry["targetPort"])
        if not pods or not isinstance(target, int):
            return Way()
        theirs = next(
            (it["metadata"]["labels"] for it in self._pods if it["metadata"]["labels"].get("app") == caller), None
        )
        ours, ports = pods[0]["metadata"]["labels"], {target, *(name for name in named if named[name] == target)}
        is_allowed = self._allows("Ingress", ours, theirs, ports) and (
            not theirs or self._allows("Egress", theirs, ours, ports)
        )
        return Way([it["status"]["podIP"] for it in pods], target, is_dropped=not is_allowed)

    def _is_routed(self, service: str, entry: Json) -> bool:
        """The Ingress of that name must send the path / to it."""
        rules = self._ingresses.get(service, {}).get("spec", {}).get("rules", [])
        backends = (
            it["backend"]["service"]
            for rule in rules
            for it in rule["http"]["paths"]
            if it["path"] == "/" and not rule.get("host")
        )
        return any(
            it["name"] == service
            and (it["port"].get("number") or it["port"]["name"]) in (entry["port"], entry.get("name"))
            for it in backends
        )

    def _allows(self, direction: str, own: dict[str, str], other: dict[str, str] | None, ports: set[object]) -> bool:
        """`other` is None for a pod of another namespace."""

        def is_meant(peer: Json) -> bool:
            if "ipBlock" in peer:
                return str(peer["ipBlock"]["cidr"]) == "0.0.0.0/0"
            if other is None:
                return peer.get("namespaceSelector") == {} and not peer.get("podSelector")
            return _selects(peer.get("namespaceSelector", {}), self._namespace) and _selects(
                peer.get("podSelector", {}), other
            )

        def any_or_none(items: list[Json] | None, fits: Callable[[Json], bool]) -> bool:
            return not items or any(map(fits, items))

        specs = [it["spec"] for it in self._policies.values()]
        applying = [it for it in specs if direction in it["policyTypes"] and _selects(it["podSelector"], own)]
        return not applying or any(
            any_or_none(rule.get("ports"), lambda it: it["protocol"] == "TCP" and it.get("port") in {None, *ports})
            and any_or_none(rule.get("from") or rule.get("to"), is_meant)
            for it in applying
            for rule in it.get(direction.lower(), [])
        )
