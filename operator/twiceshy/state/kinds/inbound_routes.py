"""Ingresses and HTTPRoutes. One belongs to the workloads behind the Services that it sends to."""

from collections.abc import Callable, Collection, Iterator

from twiceshy.api.base import Json
from twiceshy.state.kinds import declared
from twiceshy.state.kinds.object_kind import ObjectKind

# A Service's name, with a port's number or name.
Backend = tuple[str, int | str | None]


def _of_an_ingress(ingress: Json) -> Iterator[Backend]:
    spec = ingress["spec"]
    paths = (path for rule in spec.get("rules", []) for path in rule.get("http", {}).get("paths", []))
    for backend in (spec.get("defaultBackend", {}), *(path["backend"] for path in paths)):
        port = backend.get("service", {}).get("port", {})
        # AWS's controller takes such a backend for the name of an action.
        if "service" in backend and port.get("name") != "use-annotation":
            yield backend["service"]["name"], port.get("number") or port.get("name")


def _of_an_http_route(route: Json) -> Iterator[Backend]:
    own = None, route["metadata"].get("namespace")
    for each in (each for rule in route["spec"].get("rules", []) for each in rule.get("backendRefs", [])):
        if each.get("kind", "Service") == "Service" and not each.get("group") and each.get("namespace") in own:
            yield each["name"], each.get("port")


def backends_of(route: Json) -> list[Backend]:
    """Of a route as the API server or the index has it."""
    spec = route["spec"]
    return list(spec["backends"] if "backends" in spec else _BACKENDS[route["kind"]](route))


def _belongs_to(route: Json, workload: Json, services: Collection[str]) -> bool:
    return any(name in services or name == workload["metadata"]["name"] for name, _ in backends_of(route))


def _lets_more_in(before: Json | None, after: Json | None) -> bool:
    """Any rule, port or annotation may expose a path, or lift a login."""
    return declared.differ(before, after, *((before or {}) | (after or {})).keys() - {"labels"})


def _kind(name: str, api_version: str, plural: str) -> ObjectKind:
    return ObjectKind(
        name,
        api_version,
        plural,
        declared.values,
        declared.put,
        belongs_to=_belongs_to,
        indexed=lambda route: {"backends": list(dict.fromkeys(_BACKENDS[name](route)))},
        lets_more_in=_lets_more_in,
    )


_BACKENDS: dict[str, Callable[[Json], Iterator[Backend]]] = {"Ingress": _of_an_ingress, "HTTPRoute": _of_an_http_route}
ROUTES = tuple(_BACKENDS)
INGRESS = _kind("Ingress", "networking.k8s.io/v1", "ingresses")
HTTP_ROUTE = _kind("HTTPRoute", "gateway.networking.k8s.io/v1", "httproutes")
