"""What stands in the way of a return to an earlier release: twiceshy.io/no-rollback, and the signs of a migration.

A barrier is noted on the Checkpoints before it, so that it outlives the release that brought it.
"""

import itertools
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from twiceshy.api.annotations import CHANGE_CAUSE, NO_ROLLBACK
from twiceshy.api.base import FIELD_MANAGER, Json, safe_text
from twiceshy.api.checkpoint import Barrier
from twiceshy.state.history import History
from twiceshy.state.live import Live
from twiceshy.state.migrations import signs_in
from twiceshy.state.revisions import Revision
from twiceshy.state.templates import release_digest, without_stamps

_LONGEST_NOTE = 400
# A script may annotate the workload first, and then set its image.
_JUST_BEFORE = timedelta(minutes=10)


def _note(annotation: str, notes: dict[str, str], template: Json) -> str | None:
    """On the workload or on its pod template."""
    said = notes.get(annotation, template["metadata"].get("annotations", {}).get(annotation))
    if said is None or (annotation == CHANGE_CAUSE and not said.strip()):
        return None
    return safe_text(said.strip(), _LONGEST_NOTE) or "no reason was given"


def _running(annotation: str, live: Live) -> str | None:
    return _note(annotation, live.workload["metadata"].get("annotations", {}), live.template)


def change_cause_of(revision: Revision) -> str | None:
    return _note(CHANGE_CAUSE, revision.notes, revision.template)


def _name_of(template: Json) -> str:
    return str(template["spec"]["containers"][0].get("image", "a later release"))


def note_release(history: History, live: Live, now: datetime, *, is_new: bool) -> None:
    """Keep what the workload's annotations say of the state that runs. `is_new` if its period has just begun."""
    current, previous = history.current, history.previous
    status, before = current.status, previous.checkpoint if previous else None
    reason, cause, name = _running(NO_ROLLBACK, live), _running(CHANGE_CAUSE, live), _name_of(live.template)
    is_ours = current.latest.by == FIELD_MANAGER
    is_news = reason and (is_new or reason != status.no_rollback)
    if is_news:
        status.no_rollback, status.no_rollback_at = reason, None if is_new else now
    if reason and (not before or before.status.no_rollback != reason):
        # The earlier Checkpoints are written after this one, so a stop in between is made up for here.
        if not is_ours or status.no_rollback_at:
            _raise(history, [Barrier(kind="NoRollback", release=name, text=reason)])
    elif (
        is_news and (set_at := before and before.status.no_rollback_at) and current.latest.since - set_at < _JUST_BEFORE
    ):
        note_migration(history, [f'{NO_ROLLBACK} was set just before it, perhaps for it: "{reason}"'])
    # A return to an earlier state can leave the later release's annotation on the workload.
    is_left_over = before and (is_ours or status.periods[1:]) and cause in (None, before.status.change_cause)
    if not is_left_over and (is_new or (cause and cause != status.change_cause)):
        status.change_cause = cause
        if before and not is_ours:
            templates = current.spec.state.template, before.spec.state.template
            note_migration(history, signs_in(*templates, cause, before.status.change_cause))


def note_migration(history: History, signs: Iterable[str]) -> None:
    name = _name_of(history.current.spec.state.template)
    _raise(history, [Barrier(kind="Migration", release=name, text=each) for each in signs])


def _raise(history: History, barriers: list[Barrier]) -> None:
    release = history.current.spec.release
    for status in (each.status for each in history.checkpoints if barriers and each.spec.release != release):
        status.barriers = _in_order([*barriers, *(status.barriers or ())])


def _in_order(barriers: Iterable[Barrier]) -> list[Barrier]:
    """Those that forbid come first, so that a full list does not lose them."""
    return sorted({(each.kind, each.text): each for each in barriers}.values(), key=lambda it: it.kind != "NoRollback")


def release_in_history(live: Live, template: Json) -> str:
    return (
        live.history.release_of(template) if live.history else release_digest(without_stamps(template, live.stamps), "")
    )


def revisions_since(live: Live, release: str) -> list[Revision]:
    """From this release's own, if the cluster still has one, through those that came after it. The oldest first."""
    own = next((each for each in live.revisions if release_in_history(live, each.template) == release), None)
    if own:
        later = (each for each in live.revisions if each.number > own.number and each.created >= own.created)
        return [own, *sorted(later, key=lambda each: (each.created, each.number))]
    states = (each for each in (live.history.checkpoints if live.history else ()) if each.spec.release == release)
    since = max((each.latest.since for each in states), default=None)
    return sorted((each for each in live.revisions if since and each.created > since), key=lambda each: each.created)


def barriers_before(live: Live, release: str, migration: Iterable[str] = ()) -> list[Barrier]:
    """What a return to this release would cross. `migration` has the signs just found for the release that runs."""
    if release == release_in_history(live, live.template):
        return []
    states = [each for each in (live.history.checkpoints if live.history else ()) if each.spec.release == release]
    return _in_order(
        [
            *(each for state in states for each in state.status.barriers or ()),
            *_in_revisions(live, release, next(filter(None, (each.status.no_rollback for each in states)), None)),
            *(Barrier(kind="Migration", release=_name_of(live.template), text=each) for each in migration),
        ]
    )


def _in_revisions(live: Live, release: str, own_reason: str | None) -> Iterator[Barrier]:
    """For releases that came before the first Checkpoint, or while the operator was down."""
    path = revisions_since(live, release)
    said = [(each.template, _note(NO_ROLLBACK, each.notes, each.template), change_cause_of(each)) for each in path]
    if live.revisions and live.revisions[0] in path[1:]:
        # A StatefulSet does not copy a later annotation to its revision.
        said.append((live.template, _running(NO_ROLLBACK, live), _running(CHANGE_CAUSE, live)))
    if said and release_in_history(live, said[0][0]) != release:
        said.insert(0, (said[0][0], own_reason, None))
    for (before, earlier_reason, earlier_cause), (template, reason, cause) in itertools.pairwise(said):
        if reason and reason not in (earlier_reason, own_reason) and release_in_history(live, template) != release:
            yield Barrier(kind="NoRollback", release=_name_of(template), text=reason)
        for sign in signs_in(template, before, cause, earlier_cause):
            yield Barrier(kind="Migration", release=_name_of(template), text=sign)


def why_forbidden(barriers: list[Barrier]) -> str | None:
    said = (
        f'{it.release} cannot be taken back: "{it.text}" ({NO_ROLLBACK})' for it in barriers if it.kind == "NoRollback"
    )
    return next(said, None)


def why_it_must_not_return(live: Live, *, is_release_replaced: bool) -> str | None:
    """Whether the state that runs is marked Bad, or lies behind a barrier itself, as after a rollback by hand."""
    if not (history := live.history):
        return None
    barriers = (history.current.status.barriers or []) if is_release_replaced else []
    return why_forbidden(barriers) or history.why_marked_bad(history.current)
