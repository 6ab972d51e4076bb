"""Check the path of each call: the address, the Service, its ports, the pods behind it, and the policies between."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from twiceshy.api.base import Json, digest
from twiceshy.api.evidence import Break, CauseKind
from twiceshy.api.resource import ObjectRef, Place, Ref
from twiceshy.diagnose.network_policies import Port, forbidding, forbidding_dns
from twiceshy.diagnose.sites import Site
from twiceshy.state.calls import Mention
from twiceshy.state.kinds.inbound_routes import backends_of
from twiceshy.state.kinds.network_policy import NETWORK_POLICY
from twiceshy.state.kinds.service import SERVICE, selector_of, selects
from twiceshy.state.templates import pod_labels

_ALIKE = 0.7
_WEB_PORTS = {80, 443}


@dataclass(frozen=True)
class Caller:
    place: Place
    pod_labels: dict[str, str]
    mentions: list[Mention]
    # The words of its new error lines.
    said: frozenset[str] = frozenset()
    # The words and numbers that its recent changes brought.
    changed: frozenset[str] = frozenset()


def _break(cause: CauseKind, blamed: ObjectRef, message: str, *, certain: bool, workload: Place | None = None) -> Break:
    key = digest([cause, blamed.kind, blamed.namespace, blamed.name, message])
    return Break(cause=cause, object=blamed, message=message, id=key, workload=workload, certain=certain or None)


def _listed(items: Iterable[object]) -> str:
    return " and ".join(sorted({*map(str, items)})[:4])


def _labels(labels: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(labels.items())) or "no labels"


def breaks_in_calls(caller: Caller, sites: Mapping[str, Site]) -> Iterator[Break]:
    own = sites[caller.place.namespace]
    for it in caller.mentions:
        site = sites.get(it.namespace)
        if not site or site.services is None or it.kind not in (None, "any", SERVICE):
            continue
        if (it.namespace, it.name) == (own.name, caller.place.name):
            continue
        for found in _in_a_call(caller, it, own, site):
            found.address = it.name + "".join(f":{port}" for port in sorted(it.ports)[:1])
            found.in_logs = it.name in caller.said or None
            if found.object.namespace != own.name:
                found.message = (
                    f"{found.object.kind} {site.name}/{found.object.name} keeps its calls to {it.name} from arriving"
                )
            yield found
    if any(each.is_address for each in caller.mentions) and (
        policies := forbidding_dns(own.policies, own.end(caller.pod_labels))
    ):
        yield _blocked(own, policies, f"lets {caller.place.name} reach no DNS server")


def _in_a_call(caller: Caller, it: Mention, own: Site, site: Site) -> Iterator[Break]:
    assert site.services is not None
    if not (service := site.services.get(it.name)):
        is_meant = it.is_address or (it.is_hearsay and Ref(SERVICE, it.name) in site.changes)
        yield from _without_a_service(caller, it, site) if is_meant else ()
        return
    if not selector_of(service):
        return
    if not (callees := site.behind(service)):
        yield _selects_nothing(service, site)
        return
    is_headless = service["spec"].get("clusterIP") == "None"
    served = [each for each in service["spec"].get("ports", []) if not it.ports or each["port"] in it.ports]
    if not is_headless and it.ports and not served:
        yield _lacks_the_port(caller, it, service, callees[0], site)
        return
    if not is_headless and (wrong := _wrong_port(service, served, callees, site)):
        yield wrong
        return
    if it.is_hearsay:
        return
    reached = [Port(None, each, "TCP") for each in it.ports] if is_headless else _targets(served, callees)
    ours, ends = own.end(caller.pod_labels), [site.end(pod_labels(each)) for each in callees]
    route = f"from {caller.place.name} to {it.name}"
    if all(outward := [forbidding(own.policies, ours, "Egress", each, reached) for each in ends]):
        yield _blocked(own, outward[0], f"forbids calls {route}")
    elif all(inward := [forbidding(site.policies, each, "Ingress", ours, reached) for each in ends]):
        yield _blocked(site, inward[0], f"forbids calls {route}", site.place_of(callees[0]))


def _without_a_service(caller: Caller, it: Mention, site: Site) -> Iterator[Break]:
    """Many a setting names an optional service that was never installed, so it takes a further sign."""
    assert site.services is not None
    was_deleted, owners = Ref(SERVICE, it.name) in site.changes, site.once_behind(it.name)
    if (was_deleted or owners) and it.name not in caller.changed:
        said = f"Service {it.name} {'was deleted' if was_deleted else 'does not exist'}, and {it.via} names it"
        owner = site.place_of(owners[0]) if owners else None
        is_known = was_deleted or bool(site.holders(it.name))
        yield _break("NoEndpoints", site.object(SERVICE, it.name), said, certain=is_known, workload=owner)
        return
    named = {each.name for each in caller.mentions}
    fitting = [
        name
        for name, each in site.services.items()
        if name not in named and (not it.ports or it.ports & {port["port"] for port in each["spec"].get("ports", [])})
    ]
    longer = [each for each in fitting if it.name.startswith(f"{each}-") or each.startswith(f"{it.name}-")]
    alike = (
        (longer or difflib.get_close_matches(it.name, fitting, 1, _ALIKE))
        if site.name == caller.place.namespace
        else []
    )
    if alike or it.name in caller.said:
        said = f"{_capital(it.via)} names the Service {it.name}, which does not exist"
        yield _break(
            "WrongAddress",
            caller.place.object,
            said + "".join(f", but {each} does" for each in alike[:1]),
            certain=False,
        )


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _selects_nothing(service: Json, site: Site) -> Break:
    name, owner = service["metadata"]["name"], next(iter(site.once_behind(service["metadata"]["name"])), None)
    theirs = (
        f"the pods of {owner['metadata']['name']} have {_labels(pod_labels(owner))}" if owner else "no pod has that"
    )
    said = f"Service {name} selects {_labels(selector_of(service))}, and {theirs}"
    return _break(
        "NoEndpoints", site.object(SERVICE, name), said, certain=True, workload=site.place_of(owner) if owner else None
    )


def _lacks_the_port(caller: Caller, it: Mention, service: Json, callee: Json, site: Site) -> Break:
    """Either side may be the wrong one. The one that was changed is, and else the one that the pods disagree with."""
    offered, called = {each["port"] for each in service["spec"].get("ports", [])}, _listed(it.ports)
    edit = site.changes.get(Ref(SERVICE, it.name))
    pods_agree = bool(it.ports & {number for _, number, _ in callee["ports"]}) and not offered & _WEB_PORTS
    is_the_service = caller.changed.isdisjoint(map(str, it.ports)) and ((edit and edit.verb == "changed") or pods_agree)
    if is_the_service:
        said = f"Service {it.name} has port {_listed(offered)}, and {caller.place.name} calls port {called}"
        return _break("WrongPort", site.object(SERVICE, it.name), said, certain=True, workload=site.place_of(callee))
    has = f"has only port {_listed(offered)}" if site.name == caller.place.namespace else "does not have"
    said = f"{_capital(it.via)} names port {called} of Service {it.name}, which {has}"
    return _break("WrongAddress", caller.place.object, said, certain=True)


def _targets(served: list[Json], callees: list[Json]) -> list[Port]:
    """The ports of the pods that these ports of a Service lead to."""
    declared = [Port(*each) for callee in callees for each in callee["ports"]]
    found = []
    for each in served:
        target, protocol = each.get("targetPort", each["port"]), each.get("protocol", "TCP")
        fitting = [it for it in declared if target in (it.name, it.number) and it.protocol == protocol]
        found += fitting or ([Port(None, target, protocol)] if isinstance(target, int) else [])
    return found


def _wrong_port(service: Json, served: list[Json], callees: list[Json], site: Site) -> Break | None:
    """Only if none of these ports leads anywhere. A pod need not declare a port to listen on it, unless by name."""
    name, declared = service["metadata"]["name"], [Port(*each) for callee in callees for each in callee["ports"]]
    numbers, reached = {number for callee in callees for number in callee["numbers"]}, _targets(served, callees)
    if not served or any(each in declared for each in reached):
        return None
    sent, protocol = served[0].get("targetPort", served[0]["port"]), served[0].get("protocol", "TCP")
    if other := next((each for each in declared if sent in (each.name, each.number)), None):
        said, is_certain = f"sends {protocol} to port {sent}, and its pods listen on {other.protocol}", True
    elif not reached:
        names = _listed([each.name for each in declared if each.name])
        said, is_certain = f'sends to the port named "{sent}", and its pods have {names or "no named port"}', True
    elif (known := _listening(service, callees, site)) and not any(each.number in numbers for each in reached):
        said, is_certain = f"sends to port {sent}, and its pods listen on {_listed(known)}", False
    else:
        return None
    blamed, owner = site.object(SERVICE, name), site.place_of(callees[0])
    return _break("WrongPort", blamed, f"Service {name} {said}", certain=is_certain, workload=owner)


def _listening(service: Json, callees: list[Json], site: Site) -> set[int]:
    """A port that is only probed may be one for management, so it tells only against a Service that was edited."""
    edit = site.changes.get(Ref.of(service))
    probed = {number for each in callees for number in each["probed"]} if edit and edit.verb == "changed" else set()
    return {number for each in callees for _, number, _ in each["ports"]} or probed


def _blocked(site: Site, policies: list[Json], what: str, workload: Place | None = None) -> Break:
    """Of the policies that apply, the one that was changed last is named, or else the first that has a rule."""

    def weight(policy: Json) -> tuple[float, bool]:
        change = site.changes.get(Ref.of(policy))
        return change.at.timestamp() if change else 0, bool(
            policy["spec"].get("ingress") or policy["spec"].get("egress")
        )

    name = max(sorted(policies, key=Ref.of), key=weight)["metadata"]["name"]
    said = f"NetworkPolicy {name} {what}{', and no other allows that' if policies[1:] else ''}"
    found = _break("Blocked", site.object(NETWORK_POLICY, name), said, certain=True, workload=workload)
    # It stays the same break when another policy comes to be named.
    return found.model_copy(update={"id": digest([site.name, what])})


def breaks_on_the_way_in(place: Place, site: Site, routes: list[Json]) -> Iterator[Break]:
    """Those that keep out every caller."""
    own = next(
        (each for each in site.workloads if (each["kind"], each["metadata"]["name"]) == (place.kind, place.name)), None
    )
    if not own or not site.services:
        return
    labels = pod_labels(own)
    services = {name: each for name, each in site.services.items() if selects(each, labels)}
    for name, each in site.services.items():
        was_its = name == place.name or (Ref(SERVICE, name) in site.changes and str(Ref.of(own)) in site.holders(name))
        if was_its and selector_of(each) and not site.behind(each):
            yield _selects_nothing(each, site)
    proxied = (each for each in services.values() if each["spec"].get("clusterIP") != "None")
    wrong = [
        it for each in proxied if (it := _wrong_port(each, each["spec"].get("ports", []), site.behind(each), site))
    ]
    # Beside a Service that works, one that leads to an undeclared port is most likely for metrics.
    edited = {ref.name for ref, change in site.changes.items() if (ref.kind, change.verb) == (SERVICE, "changed")}
    yield from (it for it in wrong if it.certain or len(wrong) == len(services) or it.object.name in edited)
    ports = _targets([port for each in services.values() for port in each["spec"].get("ports", [])], [own])
    if services and (policies := forbidding(site.policies, site.end(labels), "Ingress", None, ports)):
        blocked = _blocked(site, policies, f"lets no call in to {place.name}")
        # A worker that nobody calls may have a Service all the same.
        blocked.certain = bool(routes) or any(ref.kind == NETWORK_POLICY for ref in site.changes) or None
        yield blocked
    for route in routes:
        yield from _in_a_route(route, place, services, site)


def _in_a_route(route: Json, place: Place, own: Mapping[str, Json], site: Site) -> Iterator[Break]:
    ref = Ref.of(route)
    for name, port in dict.fromkeys(backends_of(route)):
        offered = own[name]["spec"].get("ports", []) if name in own else None
        if offered is not None and port and not any(port in (each["port"], each.get("name")) for each in offered):
            has = _listed([each["port"] for each in offered]) or "none"
            said = f"{ref.kind} {ref.name} sends to port {port} of Service {name}, which has {has}"
            yield _break("WrongPort", site.object(*ref), said, certain=True)
        elif name == place.name and name not in (site.services or ()):
            said = f"Service {name} does not exist, and {ref.kind} {ref.name} sends to it"
            yield _break("NoEndpoints", site.object(SERVICE, name), said, certain=True)
