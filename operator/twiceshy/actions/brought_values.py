"""The values that come with a pod template which names other ConfigMaps, as a generator's do after each edit."""

from collections.abc import Mapping

from twiceshy.api.base import MANY, Json
from twiceshy.api.checkpoint import MAX_KEYS, Part
from twiceshy.api.evidence import Difference
from twiceshy.api.remediation import Change
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.live import Live
from twiceshy.state.sealing import Sealer
from twiceshy.state.state_changes import part_differences
from twiceshy.state.states import read_by, rest_of, sealed_value
from twiceshy.state.templates import config_map_names


def values_brought_by(template: Json, live: Live, made: Mapping[Ref, Part] | None = None) -> list[Difference] | None:
    """`made` has the ConfigMaps as the plan leaves them. The others are as they are now."""
    sealer = Sealer(live.salt, live.secrets())

    now, then = config_map_names(live.template["spec"]), config_map_names(template["spec"])

    def parts(of: Json, names: set[str], known: Mapping[Ref, Part]) -> dict[str, Part]:
        refs = [Ref(CONFIG_MAP, name) for name in sorted(names)]
        stored = {ref: _part(live, sealer, of, live.objects[ref]) for ref in refs if ref in live.objects}
        return {ref.name: part for ref in refs if (part := known.get(ref) or stored.get(ref))}

    going, coming = parts(live.template, now - then, {}), parts(template, then - now, made or {})
    found = [
        each.model_copy(update={"field": f"{each.field} in {source_name(new or old)}"})
        for old, new in _pairs(list(going), list(coming))
        for each in part_differences(going.get(old), coming.get(new))
    ]
    rest = Difference(field="further values", from_="as now", to="as before", partial=True)
    return (found if len(found) <= MANY else [*found[: MANY - 1], rest]) or None


def is_told_by_the_template(change: Change, changes: list[Change]) -> bool:
    """Whether it makes a ConfigMap again whose values another of the changes lists."""
    end = f" in {source_name(change.name)}"
    return change.creates and any(each.field.endswith(end) for it in changes for each in it.brings or ())


def _pairs(going: list[str], coming: list[str]) -> list[tuple[str, str]]:
    """Each name that goes with the one that takes its place. An empty name stands for none."""
    pairs, left = [], list(going)
    for new in coming:
        old = next((each for each in left if source_name(each) == source_name(new)), "")
        left = [each for each in left if each != old]
        pairs.append((old, new))
    added = [new for old, new in pairs if not old]
    if len(left) == len(added) == 1:
        return [(old or left[0], new) for old, new in pairs]
    return [*pairs, *((old, "") for old in left)]


def _part(live: Live, sealer: Sealer, template: Json, config_map: Json) -> Part:
    values = list(read_by(template, config_map).items())[:MAX_KEYS]
    data = {key: sealed_value(sealer, key, text) for key, text in values}
    return Part(name=config_map["metadata"]["name"], data=data, rest=rest_of(template, config_map, live.salt))
