"""ConfigMaps that a generator names for their content, so that each edit gives a new one."""

from collections.abc import Iterable

from twiceshy.api.base import copied
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.live import Live
from twiceshy.state.templates import config_map_names, config_map_references


def successors(live: Live, names: Iterable[str]) -> dict[str, str]:
    """For each of these that the workload no longer reads, the later one that it reads in its place."""
    read = {source_name(each): each for each in config_map_names(live.template["spec"]) & live.config_maps.keys()}
    return {name: later for name in names if (later := read.get(source_name(name), name)) != name}


def under_earlier_names(live: Live, names: Iterable[str]) -> Live:
    """As if each of these had been edited in place."""
    if not (later := successors(live, names)):
        return live
    workload, config_maps = copied(live.workload), dict(live.config_maps)
    for name, successor in later.items():
        for reference in config_map_references(workload["spec"]["template"]["spec"]):
            reference["name"] = name if reference["name"] == successor else reference["name"]
        known = config_maps.get(name, config_maps[successor])
        config_maps[name] = config_maps[successor] | {"metadata": known["metadata"] | {"name": name}}
    return live.having(workload, *config_maps.values())
