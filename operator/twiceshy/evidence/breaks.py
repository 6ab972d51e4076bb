"""Find what is broken on the paths of a workload's calls, and of the calls to it."""

import asyncio
import re
from collections.abc import Collection
from datetime import datetime

from twiceshy.api.evidence import Break, LogPattern, RecentChange
from twiceshy.api.quantities import parse_quantity
from twiceshy.api.resource import Place, Ref
from twiceshy.diagnose.paths import Caller, breaks_in_calls, breaks_on_the_way_in
from twiceshy.diagnose.sites import Site
from twiceshy.evidence.directory import MAX_NAMESPACES, Directory, named_in_logs, words_in
from twiceshy.evidence.objects import selector_text
from twiceshy.evidence.sharing import together
from twiceshy.state.calls import mentions
from twiceshy.state.history import RECENT
from twiceshy.state.kinds.inbound_routes import ROUTES
from twiceshy.state.kinds.service import SERVICE, selector_of
from twiceshy.state.live import Live
from twiceshy.state.outlines import declared_ports
from twiceshy.state.templates import pod_labels

_CALLERS_KEPT = 8
_MOST = 32
_COUNTS = ("services", "count/services")


def usual_breaks(live: Live, now: datetime) -> set[str]:
    """A state that passed its trial only lately may have brought the break, since its own pods never notice one."""
    states = live.history.newest_first if live.history else ()
    known = [each for each in states if each.status.usual and each.status.usual.breaks is not None]
    proven = (it for it in known if any(each.passed_at and now - each.passed_at > RECENT for each in it.status.periods))
    usual = next(proven, known[-1]).status.usual if known else None
    return {*(usual.breaks or ())} if usual else set()


def _brought(changes: list[RecentChange]) -> frozenset[str]:
    def tokens(text: str) -> set[str]:
        return {*re.findall(r"[a-z\d][a-z\d-]*", text)}

    own = (each for change in changes if not change.kind and not change.taken_back for each in change.differences or ())
    return frozenset(token for each in own for token in tokens(each.to) - tokens(each.from_))


async def find_breaks(
    directory: Directory,
    live: Live,
    logs: list[LogPattern],
    changes: list[RecentChange],
    usual: Collection[str] = (),
    *,
    with_callers: bool = True,
    tells_callees: bool = False,
) -> list[Break]:
    """`usual` are the ids of those to leave out. Without callers, only its own calls are checked."""
    place = Place(kind=live.target.kind, namespace=live.namespace, name=live.target.name)
    named, said = await asyncio.to_thread(mentions, live), frozenset(words_in(live, logs))
    known = {each[:2] for each in named}
    named = [*named, *(each for each in named_in_logs(live, logs) if each[:2] not in known)]
    own = Caller(place, pod_labels(live.workload), named, said, _brought(changes))
    callers = list(directory.index.callers.get(_key(place), {}).values()) if with_callers else []
    wanted = [live.namespace, *(each.namespace for each in named)]
    namespaces = list(dict.fromkeys(wanted))[:MAX_NAMESPACES]
    sites = dict(zip(namespaces, await together(*map(directory.site, namespaces)), strict=True))
    found = list(breaks_in_calls(own, sites))
    if with_callers:
        routes = [obj for ref, obj in live.objects.items() if ref.kind in ROUTES]
        found += breaks_on_the_way_in(place, sites[live.namespace], routes)
    found = [each for each in found if each.id not in usual]
    for each in (each for each in found if tells_callees and each.workload and each.workload != place):
        _tell(directory, own, each)
    # A break that this workload never noticed is not usual to a caller that has just told of it.
    for caller in (each for each in callers if each.place.namespace == live.namespace):
        found += (each for each in breaks_in_calls(caller, sites) if each.workload == place)
    new = {each.id: each for each in sorted(found, key=lambda each: bool(each.in_logs))}
    checked = await together(*(_checked(directory, each, sites) for each in list(new.values())[:_MOST]))
    for each in filter(None, checked):
        each.workload = None if each.workload == place else each.workload
    return sorted(filter(None, checked), key=lambda each: (not each.in_logs, not each.certain))


def _key(place: Place) -> tuple[str, str]:
    return place.namespace, str(Ref(place.kind, place.name))


def _tell(directory: Directory, caller: Caller, broken: Break) -> None:
    """The callee's own Incident cannot tell from its side which calls are made."""
    assert broken.workload
    callers = directory.index.callers
    known = callers[_key(broken.workload)] = callers.get(_key(broken.workload), {})
    if len(known) < _CALLERS_KEPT or _key(caller.place) in known:
        called = [each for each in caller.mentions if each.name == str(broken.address).partition(":")[0]]
        known[_key(caller.place)] = Caller(caller.place, caller.pod_labels, called, caller.said, caller.changed)


async def _checked(directory: Directory, it: Break, sites: dict[str, Site]) -> Break | None:
    """The index knows only pod templates, and pods get further labels and ports. A quota may keep out a Service."""
    cluster, namespace = directory.cluster, it.object.namespace
    service = (sites[namespace].services or {}).get(it.object.name) if it.object.kind == SERVICE else None
    if service:
        labels = selector_text({"matchLabels": selector_of(service)})
        pods = await cluster.find("Pod", namespace, labelSelector=labels, resourceVersion="0")
        if it.cause == "NoEndpoints":
            return None if pods else it
        templates = {port for each in sites[namespace].behind(service) for port in each["ports"]}
        injected = {port for pod in pods for port in declared_ports(pod["spec"])} - templates
        sent = {each.get("targetPort") for each in service["spec"].get("ports", [])}
        return None if any(sent & {name, number} for name, number, _ in injected) else it
    if it.cause != "NoEndpoints":
        return it
    for quota in await cluster.find("ResourceQuota", namespace) if namespace == next(iter(sites)) else ():
        status, name = quota.get("status", {}), quota["metadata"]["name"]
        limits = (
            (status["hard"][key], status.get("used", {}).get(key, "0"))
            for key in status.get("hard", {})
            if key in _COUNTS
        )
        if Ref(SERVICE, it.object.name) not in sites[namespace].changes and any(
            parse_quantity(used) >= parse_quantity(hard) for hard, used in limits
        ):
            it.cause, it.object, it.workload = "Quota", sites[namespace].object("ResourceQuota", name), None
            it.message += f". ResourceQuota {name} allows no further Service"
    return it
