"""Enter the state that runs into a workload's history: as a new Checkpoint, or as a new period of an old one."""

import itertools
from datetime import datetime, timedelta

from twiceshy.api.base import FEW, FIELD_MANAGER
from twiceshy.api.checkpoint import MAX_PARTS, MAX_PERIODS, Checkpoint, CheckpointSpec, CheckpointStatus, Period, State
from twiceshy.api.evidence import RecentChange
from twiceshy.api.resource import Ref, Target
from twiceshy.state import managers, stamps
from twiceshy.state.barriers import note_release
from twiceshy.state.history import History
from twiceshy.state.kinds.object_registry import AROUND, OBJECTS
from twiceshy.state.live import Live
from twiceshy.state.state_changes import changes_between, key_in, summary_of
from twiceshy.state.states import part_of, parts_around, state_digest, state_of, with_objects

_TICK = timedelta(milliseconds=1)


def enter(history: History, live: Live, now: datetime, unchanged_at: datetime | None = None) -> bool:
    """True if a period has begun. `unchanged_at` is when the state before was last seen, if that is known."""
    _cover(history, live)
    before, digest = history.current if history.checkpoints else None, state_digest(live, history.salt, history)
    if before:
        before.status.stamps = _stamps(history, live, now) or None
    learned, known = history.stamps, _known(history, live, digest)
    if known and known is before and not known.latest.until:
        _close_others(history)
        note_release(history, live, now, is_new=False)
        return False
    state = known.spec.state if known else state_of(live, history.salt, history)
    changes = _changes(before, state, live, history) if before else []
    period = _period(before, state, changes, live, now, unchanged_at)
    if known:
        if known.verdict == "Bad" and known is not before and period.by != FIELD_MANAGER:
            period.warning = _last_time(known)
        known.status.periods = [period, *known.status.periods][:MAX_PERIODS]
    else:
        history.checkpoints.append(known := _checkpoint(history, live, digest, state, period))
    known.status.stamps = sorted(learned) or None
    if known is not before:
        known.status.changes = [each.model_copy(update={"at": period.since, "by": period.by}) for each in changes]
        known.status.summary = summary_of(changes) if before else "the first state seen"
    known.judge("OnTrial", "RollingOut", "its rollout has not ended")
    _close_others(history)
    note_release(history, live, now, is_new=True)
    return True


def _cover(history: History, live: Live) -> None:
    """A kind that can be read for the first time is no change, so every state is taken to have had it as it is now."""
    for spec, status in ((each.spec, each.status) for each in history.checkpoints):
        if new := live.covered - {*(spec.kinds or ())}:
            if status.usual:
                status.usual.breaks = None
            adopted = [each for each in parts_around(live, history.salt, history) if each.kind in new]
            around = sorted([*(spec.state.objects or ()), *adopted], key=lambda each: each.ref)[:MAX_PARTS]
            spec.state = State.of(spec.state.template, [*spec.state.config_maps, *around])
            spec.digest, spec.kinds = with_objects(spec.digest, around), sorted({*(spec.kinds or ()), *new})


def _changes(before: Checkpoint, state: State, live: Live, history: History) -> list[RecentChange]:
    """An object that no longer belongs to the workload, or only now does, need not have been deleted or added."""
    old, new = before.spec.state.parts, state.parts
    for ref in (each for each in old.keys() ^ new.keys() if each.kind in AROUND):
        if not (obj := live.objects.get(ref)):
            continue
        if ref in old:
            new[ref] = part_of(obj, live, history.salt)
        elif managers.last_written(obj).at < before.latest.since.replace(microsecond=0):
            old[ref] = new[ref]
    sides = State.of(before.spec.state.template, old.values()), State.of(state.template, new.values())
    return changes_between(*sides, history.stamps)


def _stamps(history: History, live: Live, now: datetime) -> list[str]:
    states = [(period.since, checkpoint.spec.state) for checkpoint, period in history.runs]
    deploys = {
        each.spec.release: (each.status.periods[-1].since, each.spec.state.template) for each in history.checkpoints
    }
    found = {*stamps.in_deploys(sorted(deploys.values(), key=lambda each: each[0])), *stamps.in_objects(states, now)}
    return sorted(found | {each for each in history.stamps | live.stamps if not _has_stopped(each, live, now)})[:FEW]


def _has_stopped(stamp: str, live: Live, now: datetime) -> bool:
    """Whether a key that was taken for a counter no longer behaves as one."""
    kind, name, key = stamp.split("/", 2)
    if kind == "template":
        return False
    if not (obj := live.parts.get(Ref(kind, name))):
        return True
    section = OBJECTS[kind].section
    is_moving = any(each.at and now - each.at < stamps.STILL for each in managers.writes_to(obj, section, key))
    return not is_moving and not stamps.as_a_time(str(obj.get(section, {}).get(key)))


def _known(history: History, live: Live, digest: str) -> Checkpoint | None:
    """The Checkpoint of the state that runs. Several may be, if they were made before a stamp was known."""
    same = [each for each in history.checkpoints if each.spec.digest == digest]
    if learned := history.stamps:
        state = stamps.unstamped(state_of(live, history.salt, history), learned)
        same += [each for each in history.newest_first if stamps.unstamped(each.spec.state, learned) == state]
    return min(same, key=lambda each: (each is not history.current, each.verdict != "Good"), default=None)


def close(checkpoint: Checkpoint, at: datetime, what_happened: str) -> None:
    if checkpoint.latest.until:
        return
    checkpoint.latest.until = at
    if checkpoint.latest.verdict == "OnTrial":
        checkpoint.judge("Unknown", "Replaced", f"{what_happened} before its trial had ended")


def _close_others(history: History) -> None:
    """Also after a stop between the two writes."""
    for later, each in itertools.pairwise(history.newest_first):
        close(each, later.latest.since, "it was replaced")


def _checkpoint(history: History, live: Live, digest: str, state: State, period: Period) -> Checkpoint:
    target = Target(kind=live.target.kind, name=live.target.name)
    number = max((each.spec.number for each in history.checkpoints), default=0) + 1
    release = history.release_of(live.template)
    is_release = bool(history.checkpoints) and all(each.spec.release != release for each in history.checkpoints)
    kinds = {*live.covered, *(kind for each in history.checkpoints for kind in each.spec.kinds or ())}
    return Checkpoint.model_validate(
        {
            # So that kubectl lists them in order.
            "metadata": {
                "name": f"{target.name[:230].rstrip('.-')}-{number:04}-{digest[:6]}",
                "namespace": live.namespace,
            },
            "spec": CheckpointSpec(
                target=target, number=number, digest=digest, release=release, state=state, kinds=sorted(kinds) or None
            ),
            "status": CheckpointStatus(periods=[period], is_release=is_release),
        }
    )


def _period(
    before: Checkpoint | None,
    state: State,
    changes: list[RecentChange],
    live: Live,
    now: datetime,
    unchanged_at: datetime | None,
) -> Period:
    if not before:
        return Period(since=now)
    earlier = before.latest
    write = _last_write(changes, live, max(unchanged_at or earlier.since, earlier.until or earlier.since))
    since = max(write.at if write and write.at else now, earlier.since + _TICK)
    # With no time for the change, nobody can say which pods began before it.
    is_dated = bool(write or unchanged_at)
    is_pending = earlier.needs_new_pods and not earlier.rolled_out_at
    needs_new_pods = is_dated and (is_pending or _changes_what_is_read_at_start(before.spec.state, state, changes))
    return Period(since=since, by=write and write.manager, after=before.name, needs_new_pods=needs_new_pods or None)


def _last_write(changes: list[RecentChange], live: Live, not_before: datetime) -> managers.Write | None:
    """Only the owner of a changed field is named. Whoever only removes a field leaves no trace."""
    writes = []
    for change in changes:
        fields = [each.field for each in change.differences or ()]
        if not change.ref:
            writes += managers.owners_in_template(live.workload, fields)
        elif obj := live.object(*change.ref):
            paths = map(OBJECTS[change.ref.kind].path_of, map(key_in, fields))
            writes += [it for path in paths for it in managers.writes_to(obj, *path)]
    return managers.latest(each for each in writes if each.at and each.at >= not_before.replace(microsecond=0))


def _changes_what_is_read_at_start(old: State, new: State, changes: list[RecentChange]) -> bool:
    edits = ((each.ref, key_in(it.field)) for each in changes if each.ref for it in each.differences or ())
    spec = new.template["spec"]
    return any(ref in old.parts and OBJECTS[ref.kind].is_read_at_start(spec, ref.name, key) for ref, key in edits)


def _last_time(known: Checkpoint) -> str:
    if known.mark:
        return f"It is marked Bad by {known.mark}"
    last = next((each for each in known.status.periods if each.verdict == "Bad"), known.latest)
    incident = f" (Incident {last.incident})" if last.incident else ""
    return f"When it was applied on {last.since:%d %b at %H:%M} UTC, {known.status.message}{incident}"
