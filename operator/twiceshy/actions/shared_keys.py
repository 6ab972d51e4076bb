"""What a Restore means for the other consumers of a ConfigMap: which keys they need, and who has read a bad one."""

from collections.abc import Iterator
from dataclasses import dataclass

from twiceshy.actions.plan import Context, change
from twiceshy.api import annotations
from twiceshy.api.remediation import Change, Consumer
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state.fields import template_annotation
from twiceshy.state.history import SLACK, History, Run
from twiceshy.state.live import Neighbour
from twiceshy.state.rollouts import why_it_cannot_roll


@dataclass(frozen=True)
class Need:
    said: str
    # False if the key is the likely cause all the same, so that a person has to decide.
    is_left: bool


def need_for(
    name: str, key: str, others: list[Neighbour], history: History, undone: list[Run], *, is_removed: bool
) -> Need | None:
    place = f"{key} of ConfigMap {name}"
    if is_removed and (other := next((each for each in others if (name, key) in each.keys), None)):
        return Need(f"{place} stays, because {other} names it", is_left=True)
    readers = [each for each in others if {(name, key), (name, None)} & each.keys]
    run = next((each for each in reversed(undone) if _changed(history, each, name, key)), None)
    if not readers or not run:
        return None
    # It may have been changed for the sake of that workload's release.
    released = next(
        (
            each
            for each in readers
            if each.changed_at and each.changed_at >= run.period.since.replace(microsecond=0) - SLACK
        ),
        None,
    )
    is_cleared = any(each.verdict == "Bad" for each in undone) or (released and run is not undone[-1])
    if run.verdict != "Bad" and is_cleared:
        return Need(
            f"{place} stays, because {released or readers[0]} reads it, and another change is the suspect", True
        )
    if released and is_removed:
        return Need(
            f"It removes {place}, which {released} reads and may need: that was changed after the key came", False
        )
    return None


def other_readers(changes: list[Change], context: Context, undone: list[Run]) -> tuple[list[Change], list[Consumer]]:
    """The markers that restart each workload whose pods started with a bad value, and those that cannot have one."""
    history, markers, others = context.live.history, list[Change](), list[Consumer]()
    assert history
    edits = [(it.name, it.path[1]) for it in changes if it.kind == CONFIG_MAP and not it.creates]
    # A pod's start is dated to the second.
    since = {it: run.period.since - SLACK for run in reversed(undone) for it in edits if _changed(history, run, *it)}
    for each in sorted(context.surroundings.neighbours, key=str):
        read = (at for (name, key), at in since.items() if {(name, key), (name, None)} & each.keys)
        if (
            each.workload
            and each.uid != context.live.target.uid
            and any(each.started_at and each.started_at >= at for at in read)
        ):
            if each.may_be_restored and not why_it_cannot_roll(each.workload):
                markers.append(change(each.workload, template_annotation(annotations.RESTART), context.fresh_value))
            else:
                others.append(Consumer(kind=each.kind, name=each.name))
    return markers, others


def warnings_of_readers(restarts: list[Change], others: list[Consumer]) -> Iterator[str]:
    if restarted := ", ".join(f"{each.kind} {each.name}" for each in restarts):
        yield f"It also restarts what has read the value that it takes back: {restarted}"
    if left := ", ".join(map(str, others)):
        yield f"Restart these yourself, because they have read the value and twiceshy may not: {left}"


def _changed(history: History, run: Run, name: str, key: str) -> bool:
    states = (each.spec.state for each in (history.named(run.period.after), run.checkpoint) if each)
    return len({it.data.get(key) if (it := each.parts.get(Ref(CONFIG_MAP, name))) else None for each in states}) > 1
