"""What an approver must know before a Restore or an undo."""

from collections.abc import Iterator

from twiceshy.actions.plan import Context, RuledOutError
from twiceshy.api.base import Json, digest
from twiceshy.api.checkpoint import Barrier
from twiceshy.api.remediation import Change
from twiceshy.state.barriers import barriers_before, release_in_history, revisions_since, why_forbidden
from twiceshy.state.diffs import masked_differences
from twiceshy.state.fields import GoneError
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.kinds.object_registry import part_written
from twiceshy.state.live import Live
from twiceshy.state.missing import secret_names
from twiceshy.state.states import state_digest
from twiceshy.state.templates import without_stamps
from twiceshy.state.writes import after

_SIGNS_SHOWN = 3


def barriers_to(context: Context, release: str) -> list[Barrier]:
    return barriers_before(context.live, release, context.surroundings.migration)


def require_no_barrier(context: Context, changes: list[Change]) -> None:
    """For a revert that a person asks for. Raises RuledOutError."""
    if why := _why_forbidden(context.live, changes):
        raise RuledOutError(why)


def _result(live: Live, changes: list[Change]) -> Live:
    try:
        return after(live, changes)
    except GoneError:
        return live  # it is refused when it is tried


def _why_forbidden(live: Live, changes: list[Change]) -> str | None:
    return why_forbidden(barriers_before(live, release_in_history(live, _result(live, changes).template)))


def why_barred(live: Live, changes: list[Change]) -> str | None:
    """Whether these changes would cross a no-rollback, or end in a state that is marked Bad."""
    if (why := _why_forbidden(live, changes)) or not (history := live.history):
        return why
    result = state_digest(_result(live, changes), history.salt)
    return next((history.why_marked_bad(each) for each in history.checkpoints if each.spec.digest == result), None)


def what_it_undoes(live: Live, changes: list[Change]) -> str:
    """The same for any two plans that take the same masked values out of the same objects."""
    templates = (without_stamps(each.template, live.stamps) for each in (live, _result(live, changes)))
    values = [(str(live.target), each.field, each.from_) for each in masked_differences(*templates)]
    for it in (each for each in changes if part_written(each) and not each.creates):
        own = [(each.field, each.from_) for each in it.differences or ()] or [(it.path[-1], str(it.from_))]
        values += [(source_name(it.name), *each) for each in own]
    return digest(sorted(values), 16)


def releases_since(live: Live, release: str) -> int:
    """As far as the cluster's revisions tell. One that was taken back already does not count."""
    later = (each for each in revisions_since(live, release) if each.created <= live.revisions[0].created)
    return len({release_in_history(live, each.template) for each in later} - {release})


def warnings_for(barriers: list[Barrier], changes: int, releases: int, live: Live, template: Json) -> Iterator[str]:
    if signs := [each for each in barriers if each.kind == "Migration"][:_SIGNS_SHOWN]:
        told = "; ".join(f"{each.release}: {each.text}" for each in signs)
        yield f"It goes back across what looks like a migration, and the older code may fail on the new data ({told})"
    if changes > 1:
        which = "releases" if releases >= changes else f"changes ({releases or 'none'} of them in the pod template)"
        yield f"It takes back {changes} {which} at once, and not all of them need be at fault"
    running = secret_names(live.template)
    replaced = (it for it in sorted(secret_names(template) - running) if source_name(it) in map(source_name, running))
    for name in replaced:
        yield f"It needs the Secret {name}, which may have been pruned. twiceshy cannot see Secrets, so check it"
