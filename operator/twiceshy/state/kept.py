"""The changes that people have marked to be kept, carried over to the earlier state that a Restore goes to."""

from twiceshy.api.checkpoint import Part, State
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state.history import History, Run
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.kinds.object_registry import OBJECTS, named_in
from twiceshy.state.merging import carried_over, carried_over_text
from twiceshy.state.state_changes import summary_of
from twiceshy.state.templates import without_stamps


def state_with(before: State, kept: State, onto: State) -> State:
    """`onto`, with the change from `before` to `kept` made in it. Raises ConflictError."""
    template = carried_over(without_stamps(before.template), without_stamps(kept.template), onto.template)
    parts = []
    for ref in named_in(template) | {each for each in onto.parts | kept.parts if not OBJECTS[each.kind].named_by}:
        old, new, wanted = (_version_of(ref, each) for each in (before, kept, onto))
        if old and new and wanted:
            data = _values_with(*(each.data for each in (old, new, wanted)))
            rest = wanted.rest if old.rest == new.rest else new.rest
            parts.append(Part(kind=wanted.kind, name=ref.name, data=data, rest=rest))
        elif OBJECTS[ref.kind].is_around:
            parts += filter(None, [wanted if bool(old) == bool(new) else new and (wanted or new)])
        elif found := onto.parts.get(ref) or kept.parts.get(ref):
            parts.append(found)
    return State.of(template, parts)


def _version_of(ref: Ref, state: State) -> Part | None:
    """A generated ConfigMap has another name in each state."""
    if ref.kind != CONFIG_MAP:
        return state.parts.get(ref)
    alike = (
        it for its, it in state.parts.items() if (its.kind, source_name(its.name)) == (ref.kind, source_name(ref.name))
    )
    return state.parts.get(ref) or next(alike, None)


def _values_with(before: dict[str, str], kept: dict[str, str], onto: dict[str, str]) -> dict[str, str]:
    merged = {key: carried_over_text(key, before.get(key), kept.get(key), onto.get(key)) for key in sorted(onto | kept)}
    return {key: value for key, value in merged.items() if value is not None}


def what_it_changed(history: History, run: Run) -> str:
    return f"state {run.checkpoint.spec.number} ({summary_of(history.changes_of(run))})"


def what_is_kept(history: History, run: Run) -> str:
    return f"{what_it_changed(history, run)} is kept by {run.checkpoint.keep}"
