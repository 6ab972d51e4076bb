"""The kinds of object that belong to a workload."""

from collections.abc import Iterable

from twiceshy.api.base import Json
from twiceshy.api.remediation import Change
from twiceshy.api.resource import Ref
from twiceshy.state.kinds import config_map, horizontal_autoscaler, inbound_routes, network_policy, service, strategy

_KINDS = (
    config_map.KIND,
    strategy.KIND,
    service.KIND,
    horizontal_autoscaler.KIND,
    network_policy.KIND,
    inbound_routes.INGRESS,
    inbound_routes.HTTP_ROUTE,
)

OBJECTS = {kind.name: kind for kind in _KINDS}
# Those around a workload that the API server serves.
AROUND = {kind.name: kind for kind in _KINDS if kind.is_around and kind.plural}


def named_in(template: Json) -> set[Ref]:
    return {Ref(kind.name, name) for kind in OBJECTS.values() if kind.named_by for name in kind.named_by(template)}


def belonging(objects: Iterable[Json], workload: Json) -> list[Json]:
    """Of objects around workloads."""
    candidates = [(AROUND[each["kind"]], each) for each in objects if each["kind"] in AROUND]
    own = (it for kind, it in candidates if kind is service.KIND and kind.belongs_to(it, workload, ()))
    services = {each["metadata"]["name"] for each in own}
    return [each for kind, each in candidates if kind.belongs_to(each, workload, services)]


def part_written(change: Change) -> Ref | None:
    """None for a change of the pod template, of the replicas or of a marker."""
    if change.kind in OBJECTS:
        return change.ref
    return Ref(strategy.STRATEGY, change.name) if strategy.is_in_strategy(change.path) else None
