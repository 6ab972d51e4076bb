"""The state that a Restore goes to: the one that runs less its suspect changes, or else an earlier one."""

import contextlib
from dataclasses import dataclass

from twiceshy.actions.going_back import barriers_to
from twiceshy.actions.plan import Context, RuledOutError
from twiceshy.api.checkpoint import Barrier, Checkpoint, Part, State
from twiceshy.state.barriers import why_forbidden
from twiceshy.state.history import History, Run
from twiceshy.state.kept import state_with, what_is_kept, what_it_changed
from twiceshy.state.merging import ConflictError
from twiceshy.state.state_changes import fields_of


@dataclass(frozen=True)
class Destination:
    checkpoint: Checkpoint
    state: State
    # The changes that it takes back, the oldest first.
    undone: list[Run]
    barriers: list[Barrier]
    # What stays as it is now, and why.
    left: list[str]
    # Why the release stays, if only the configuration goes back.
    forbidden: str | None = None
    # The changes since the last Good state that stay because they are no suspects.
    spared: tuple[Run, ...] = ()


def destination(context: Context, history: History) -> Destination:
    """Raises RuledOutError."""
    good = _asked_for(history, context.state) if context.state else history.last_good
    if not good:
        raise RuledOutError(
            "no other state of it is known to be Good, which takes healthy signals for the policy's whole `watch`"
        )
    with contextlib.suppress(ConflictError):
        if not context.state and (narrow := _without_the_suspects(context, history, good)):
            return narrow
    barriers, since, left = barriers_to(context, good.spec.release), _changes_since(history, good), []
    if (forbidden := why_forbidden(barriers)) and context.state:
        raise RuledOutError(forbidden)
    state = _only_configuration(history, good) if forbidden else good.spec.state
    kept = [each for each in history.kept if any(each.checkpoint is it.checkpoint for it in since)]
    for run in kept:
        try:
            if not (before := history.named(run.period.after)):
                raise ConflictError
            state = state_with(before.spec.state, run.checkpoint.spec.state, state)
        except ConflictError:
            raise RuledOutError(
                f"{what_is_kept(history, run)}, and cannot be told apart from the other changes"
            ) from None
        left.append(what_is_kept(history, run))
    undone = [each for each in since if not any(each.period is it.period for it in kept)]
    if not forbidden:
        return Destination(good, state, undone, barriers, left)
    state = State.of(history.current.spec.state.template, state.parts.values())
    edits = [run for run in undone if any(each.aspect == "Config" for each in history.changes_of(run))]
    return Destination(good, state, edits, [], [f"the release stays, because {forbidden}", *left], forbidden)


def _changes_since(history: History, good: Checkpoint) -> list[Run]:
    """A run that brought only a stamp is no change."""
    return [each for each in history.since(good) if not history.stamps or history.changes_of(each)]


def _fields(history: History, run: Run) -> set[tuple[str | None, str, str]]:
    return {field for change in history.changes_of(run) for field in fields_of(change)}


def _without_the_suspects(context: Context, history: History, good: Checkpoint) -> Destination | None:
    """None if that is the whole Good state, or if the suspects cannot be taken back alone. Raises ConflictError."""
    undone, spared = list[Run](), list[Run]()
    for run in _changes_since(history, good):
        # A later change of the same field is built on the suspect.
        is_built_on = any(_fields(history, run) & _fields(history, each) for each in undone)
        (undone if is_built_on or run.checkpoint.spec.number in context.suspects else spared).append(run)
    earlier = [history.named(each.period.after) for each in undone]
    if not (undone and spared and (base := earlier[0])) or any(each.checkpoint.keep for each in undone):
        return None
    state = history.current.spec.state
    for run, before in reversed(list(zip(undone, earlier, strict=True))):
        if not before:
            return None
        state = state_with(run.checkpoint.spec.state, before.spec.state, state)
    is_released = any(each.aspect == "Release" for run in undone for each in history.changes_of(run))
    barriers = barriers_to(context, base.spec.release) if is_released else []
    if (
        why_forbidden(barriers)
        or base.verdict == "Bad"
        or history.marked_bad(base)
        or any(it.checkpoint.marked == "Bad" for it in spared)
    ):
        return None
    left = [
        what_is_kept(history, it)
        if it.checkpoint.keep
        else f"{what_it_changed(history, it)} stays, because it is no suspect"
        for it in spared
    ]
    return Destination(base, state, undone, barriers, left, spared=tuple(spared))


def _asked_for(history: History, number: int) -> Checkpoint:
    found = next((each for each in history.checkpoints if each.spec.number == number), None)
    if not found:
        kept = ", ".join(str(number) for number in sorted(each.spec.number for each in history.checkpoints))
        raise RuledOutError(f"it has no state {number}; twiceshy keeps {kept}")
    if found is history.current:
        raise RuledOutError(f"state {number} is the one that runs")
    if why := history.why_marked_bad(found):
        raise RuledOutError(f"{why}; take that mark back first")
    return found


def _only_configuration(history: History, good: Checkpoint) -> State:
    """The earlier values under the release that runs. It may need a key that came with it, or before it."""
    now = history.current.spec
    first = next(each.checkpoint for each in history.since(good) if each.checkpoint.spec.release == now.release)

    def restored(running: Part) -> Part:
        earlier, brought = (each.spec.state.parts.get(running.ref) for each in (good, first))
        if not earlier:
            return running
        needed = {key: value for key, value in running.data.items() if not brought or key in brought.data}
        return running.model_copy(update={"data": needed | earlier.data})

    return State.of(now.state.template, [*map(restored, now.state.config_maps), *(good.spec.state.objects or ())])
