"""A person's own change, as the values with which an Edit could make it again."""

from collections.abc import Iterator
from typing import get_args

from twiceshy.actions.edits.edit import changes_for
from twiceshy.actions.edits.values import values_between
from twiceshy.actions.plan import AlreadyAppliedError, RuledOutError, distrusting
from twiceshy.api.base import Json
from twiceshy.api.checkpoint import Part
from twiceshy.api.edits import MAX_VALUES, FieldValue, Group
from twiceshy.api.incident import Attempt, Baseline
from twiceshy.api.resource import Ref
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.kinds.strategy import STRATEGY
from twiceshy.state.live import Live
from twiceshy.state.snapshots import as_seen_by, revision_of, snapshot
from twiceshy.state.stamps import unstamped
from twiceshy.state.templates import without_stamps


def values_since(baseline: Baseline, live: Live) -> list[FieldValue]:
    """Empty unless all of the change is known, and lies in fields that an Edit can write. A part would mislead."""
    try:
        with distrusting():
            return values_between(_pairs(baseline, live), get_args(Group), live.secrets())
    except RuledOutError:
        return []


def with_earlier_steps(values: list[FieldValue], attempts: list[Attempt], live: Live) -> list[FieldValue]:
    """A fix may take several steps, and those that did not heal it alone are still part of it."""
    for earlier in reversed([it for each in attempts if not each.remediation for it in each.fix.values or ()]):
        same = [it for it in values if (it.ref, it.path) == (earlier.ref, earlier.path)]
        if not same:
            values = [earlier, *values] if _is_in_place(earlier, live) else values
        elif earlier.is_passage:
            return []
        elif same[0].from_ == earlier.to:
            values = [it.model_copy(update={"from_": earlier.from_}) if it is same[0] else it for it in values]
    values = [each for each in values if each.from_ != each.to]
    return values if len(values) <= MAX_VALUES else []


def _is_in_place(value: FieldValue, live: Live) -> bool:
    try:
        with distrusting():
            changes_for([value], live)
    except RuledOutError as error:
        return isinstance(error, AlreadyAppliedError)
    return False


def _pairs(baseline: Baseline, live: Live) -> Iterator[tuple[Json, Json]]:
    earlier, revision = baseline.snapshot, revision_of(baseline.snapshot, live)
    if not revision or live.target.uid != earlier.uid:
        raise RuledOutError("its earlier pod template is gone")
    before: Json = {"template": without_stamps(revision.template, live.stamps)}
    now: Json = {"template": without_stamps(live.template, live.stamps)}
    if not live.autoscalers and earlier.replicas is not None:
        before["replicas"], now["replicas"] = earlier.replicas, live.wanted_pods
    for old, new in _edited_objects(baseline, live):
        if old["kind"] == STRATEGY:
            before, now = before | old["spec"], now | new["spec"]
        else:
            yield old, new
    workload = {"kind": live.target.kind, "metadata": {"name": live.target.name}}
    yield workload | {"spec": before}, workload | {"spec": now}


def _edited_objects(baseline: Baseline, live: Live) -> Iterator[tuple[Json, Json]]:
    """A baseline has only their fingerprints, so the values come from the Checkpoints."""
    earlier, later = baseline.snapshot, snapshot(as_seen_by(baseline.snapshot, live))
    edited = {ref for ref in earlier.parts | later.parts if earlier.parts.get(ref) != later.parts.get(ref)}
    edited |= {Ref.of(each) for each in live.autoscalers if earlier.bounds != later.bounds}
    if not edited:
        return
    runs = [each for each in (live.history.runs[:-1] if live.history else ()) if each.period.since <= baseline.at]
    # A write is dated to the second, so one from the baseline's own second may be either the fault or the fix.
    if not live.history or not runs or (runs[1:] and runs[-1].period.since >= baseline.at.replace(microsecond=0)):
        raise RuledOutError("no Checkpoint is known to have the earlier values")
    old, new = (unstamped(each.spec.state, live.stamps).parts for each in (runs[-1].checkpoint, live.history.current))
    for ref in sorted(edited):
        if ref not in old or ref not in new or old[ref].rest != new[ref].rest:
            raise RuledOutError("an object came or went")
        sides = _object(old[ref]), _object(new[ref])
        if sides[0]["metadata"] != sides[1]["metadata"]:
            raise RuledOutError("labels or annotations were changed")
        yield sides


def _object(part: Part) -> Json:
    kind = OBJECTS[part.ref.kind]
    return kind.manifest(part.name, {key: kind.from_text(text) for key, text in part.data.items()})
