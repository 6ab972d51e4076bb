"""The changes that people have marked to be kept, carried over to the earlier state that a Restore goes to."""

from twiceshy.api.checkpoint import Configuration, State
from twiceshy.state.generated import source_name
from twiceshy.state.history import History, Run
from twiceshy.state.merging import carried_over, carried_over_text
from twiceshy.state.state_changes import summary_of
from twiceshy.state.templates import config_map_names, without_stamps


def state_with(before: State, kept: State, onto: State) -> State:
    """Raises ConflictError."""
    template = carried_over(without_stamps(before.template), without_stamps(kept.template), onto.template)
    config_maps = []
    for name in sorted(config_map_names(template["spec"])):
        old, new, wanted = (_version_of(name, each) for each in (before, kept, onto))
        if old and new and wanted:
            values = (each.data for each in (old, new, wanted))
            rest = wanted.rest if old.rest == new.rest else new.rest
            config_maps.append(Configuration(name=name, data=_values_with(*values), rest=rest))
        elif found := onto.configuration(name) or kept.configuration(name):
            config_maps.append(found)
    return State(template=template, config_maps=config_maps)


def _version_of(name: str, state: State) -> Configuration | None:
    """A generated ConfigMap has another name in each state."""
    alike = (each for each in state.config_maps if source_name(each.name) == source_name(name))
    return state.configuration(name) or next(alike, None)


def _values_with(before: dict[str, str], kept: dict[str, str], onto: dict[str, str]) -> dict[str, str]:
    merged = {key: carried_over_text(key, before.get(key), kept.get(key), onto.get(key)) for key in sorted(onto | kept)}
    return {key: value for key, value in merged.items() if value is not None}


def what_is_kept(history: History, run: Run) -> str:
    checkpoint = run.checkpoint
    return f"state {checkpoint.spec.number} ({summary_of(history.changes_of(run))}) is kept by {checkpoint.keep}"
