"""The kinds of object that belong to a workload."""

from twiceshy.api.base import Json
from twiceshy.api.resource import Ref
from twiceshy.state.kinds import config_map, horizontal_autoscaler

_KINDS = (
    config_map.KIND,
    horizontal_autoscaler.KIND,
)

OBJECTS = {kind.name: kind for kind in _KINDS}


def named_in(template: Json) -> set[Ref]:
    return {Ref(kind.name, name) for kind in OBJECTS.values() if kind.named_by for name in kind.named_by(template)}
