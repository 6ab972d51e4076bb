"""The values that come with a pod template which names other ConfigMaps, as a generator's do after each edit."""

from collections.abc import Mapping

from twiceshy.api.base import MANY, Json
from twiceshy.api.checkpoint import MAX_KEYS, Part, State
from twiceshy.api.evidence import Difference
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.live import Live
from twiceshy.state.sealing import Sealer
from twiceshy.state.state_changes import part_differences, successors
from twiceshy.state.states import read_by, sealed_value
from twiceshy.state.templates import config_map_names


def values_brought_by(template: Json, live: Live, made: Mapping[Ref, Part] | None = None) -> list[Difference] | None:
    """`made` has the ConfigMaps as the plan leaves them. The others are as they are now."""
    sealer = Sealer(live.salt, live.secrets())

    def state(of: Json, known: Mapping[Ref, Part]) -> State:
        refs = [Ref(CONFIG_MAP, name) for name in config_map_names(of["spec"]) - unchanged]
        found = (known.get(ref) or (_part(sealer, of, it) if (it := live.objects.get(ref)) else None) for ref in refs)
        return State.of(of, filter(None, found))

    unchanged = config_map_names(template["spec"]) & config_map_names(live.template["spec"])
    now, then = state(live.template, {}), state(template, made or {})
    found = [
        each.model_copy(update={"field": f"{each.field} in {source_name(ref.name)}"})
        for ref, running in sorted(successors(now, then).items())
        for each in part_differences(now.parts[running], then.parts[ref])
    ]
    rest = Difference(field=f"{len(found) - MANY + 1} or more further values", from_="as now", to="as before")
    return (found if len(found) <= MANY else [*found[: MANY - 1], rest]) or None


def _part(sealer: Sealer, template: Json, config_map: Json) -> Part:
    values = list(read_by(template, config_map).items())[:MAX_KEYS]
    return Part(name=config_map["metadata"]["name"], data={key: sealed_value(sealer, key, it) for key, it in values})
