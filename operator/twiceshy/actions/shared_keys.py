"""Whether another workload needs a ConfigMap's key as it is now."""

from dataclasses import dataclass

from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state.history import SLACK, History, Run
from twiceshy.state.live import Neighbour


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


def _changed(history: History, run: Run, name: str, key: str) -> bool:
    states = (each.spec.state for each in (history.named(run.period.after), run.checkpoint) if each)
    return len({it.data.get(key) if (it := each.parts.get(Ref(CONFIG_MAP, name))) else None for each in states}) > 1
