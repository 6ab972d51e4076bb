"""What rules an Edit out although its fields are open, and what its approver must be told."""

import json
from collections.abc import Callable, Iterable, Iterator

from twiceshy.actions import side_effects
from twiceshy.actions.edits.groups import group_of, references_in
from twiceshy.actions.edits.reach import was_ever_its_own
from twiceshy.actions.going_back import barriers_to, warnings_for, why_barred
from twiceshy.actions.plan import Context, RuledOutError
from twiceshy.actions.resources import require_no_autoscaler
from twiceshy.actions.scale import autoscaler_of
from twiceshy.api.checkpoint import Barrier
from twiceshy.api.edits import Group
from twiceshy.api.remediation import Change
from twiceshy.api.resource import Ref
from twiceshy.state.barriers import release_in_history, why_forbidden
from twiceshy.state.kept import what_is_kept
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.kinds.service import selects
from twiceshy.state.live import Live
from twiceshy.state.outlines import declared_ports
from twiceshy.state.ownership import owner_of
from twiceshy.state.state_changes import changes_between, fields_of
from twiceshy.state.states import state_of
from twiceshy.state.templates import containers, literal_env, pod_labels

# More than this many times today's replicas is worth a second look.
_MANY_TIMES = 3


def warnings_of(changes: list[Change], result: Live, context: Context) -> list[str]:
    """`result` has the objects as the changes leave them. Raises RuledOutError."""
    _require_no_mark_against(changes, result, context.live)
    checks: dict[Group | None, Callable[[Change, Live, Context], Iterable[str]]] = {
        "Env": _of_a_variable,
        "Probes": _of_a_probe,
        "Resources": _of_an_amount,
        "Scheduling": _of_scheduling,
        "Replicas": _of_replicas,
        "ImageTag": _of_an_image,
        "Service": _of_a_service,
        "Autoscaler": _of_bounds,
    }
    found = list[str]()
    for it in changes:
        if it.kind in AROUND:
            _require_writable(it, context)
        if check := checks.get(group_of(it.kind, it.path)):
            found += check(it, result, context)
    return list(dict.fromkeys([*side_effects.warnings_of(changes, context), *found]))


def _require_no_mark_against(changes: list[Change], result: Live, live: Live) -> None:
    if why := why_barred(live, changes):
        raise RuledOutError(why)
    if not (history := live.history) or not (kept := [it for it in history.kept if it in history.in_effect()]):
        return
    edits = changes_between(history.current.spec.state, state_of(result, history.salt, history), live.stamps)
    edited = {field for each in edits for field in fields_of(each)}
    for run in kept:
        if any(fields_of(each) & edited for each in history.changes_of(run)):
            raise RuledOutError(f"{what_is_kept(history, run)}, and this would change that")


def _require_writable(it: Change, context: Context) -> None:
    if it.kind in context.surroundings.unwritable:
        raise RuledOutError(f"the operator may not write {it.kind}s; `twiceshy doctor` says which role it lacks")
    if owner := owner_of(context.live.objects[it.ref], context.live.workload):
        raise RuledOutError(f"{owner} owns {it.kind} {it.name} and would undo a change; make it there")


def _of_a_variable(it: Change, _result: Live, context: Context) -> list[str]:
    # A revert would put it back after the variables that take it in.
    if it.to is None and any(it.path[-1] in references_in(value) for _, value in literal_env(context.live.template)):
        raise RuledOutError(f"{it.path[-1]} cannot be removed, because another variable takes it in")
    return []


def _of_an_amount(it: Change, _result: Live, context: Context) -> list[str]:
    require_no_autoscaler(context, it.path[4], {it.path[-1]})
    is_unbounded = it.to is None and it.path[-2] == "limits"
    return [f"It takes the {it.path[-1]} limit off container {it.path[4]}"] if is_unbounded else []


def _of_replicas(it: Change, result: Live, context: Context) -> list[str]:
    if autoscaler := autoscaler_of(context):
        name = autoscaler["metadata"]["name"]
        raise RuledOutError(f"HorizontalPodAutoscaler {name} sets its replicas; edit the bounds of that")
    return _of_bounds(it, result, context)


def _of_bounds(it: Change, _result: Live, context: Context) -> list[str]:
    now = max(context.live.wanted_pods, 1)
    is_many = it.path[-1] in ("replicas", "minReplicas") and int(it.to or 1) > _MANY_TIMES * now
    return [f"It asks for {it.to} replicas, which is over {_MANY_TIMES} times as many as now"] if is_many else []


def _of_scheduling(it: Change, _result: Live, _context: Context) -> list[str]:
    is_more = it.path[-1] == "tolerations" and any(
        each not in json.loads(it.from_ or "[]") for each in json.loads(it.to or "[]")
    )
    return ["It lets the pods onto nodes that a taint keeps them off"] if is_more else []


def _of_a_probe(it: Change, _result: Live, _context: Context) -> list[str]:
    is_removed = it.to is None and not it.path[6:]
    return [f"It removes the {it.path[5]} of {it.path[4]}, so pods may only look healthy"] if is_removed else []


def _of_an_image(it: Change, _result: Live, context: Context) -> list[str]:
    """An earlier tag is a way back, whatever else differs."""
    live = context.live
    checkpoints = live.history.checkpoints if live.history else []
    known = [(each.spec.state.template, each.spec.release) for each in checkpoints]
    known += [(each.template, release_in_history(live, each.template)) for each in live.revisions]
    earlier = {release for old, release in known if any(each["image"] == it.to for each in containers(old["spec"]))}
    barriers: list[Barrier] = [each for release in sorted(earlier) for each in barriers_to(context, release)]
    marks = (live.history.why_marked_bad(each) for each in checkpoints if each.spec.release in earlier if live.history)
    if why := why_forbidden(barriers) or next(filter(None, marks), None):
        raise RuledOutError(why)
    if earlier:
        return list(warnings_for(barriers, 1, 1, live, live.template))
    forbidden = why_forbidden([each for release in {it for _, it in known} for each in barriers_to(context, release)])
    return [f"twiceshy has never seen {it.to} run", *([f"It must not be older, for {forbidden}"] if forbidden else [])]


def _of_a_service(it: Change, result: Live, context: Context) -> Iterator[str]:
    live, place = context.live, f"Service {it.name}"
    before, wanted = live.objects[it.ref], result.objects[it.ref]
    if not selects(wanted, pod_labels(live.workload)):
        labels = json.dumps(pod_labels(live.workload))
        raise RuledOutError(f"{place} would not select the pods of {live.target}, whose labels are {labels}")
    others = (each for each in context.surroundings.workloads if selects(before, pod_labels(each)))
    if not was_ever_its_own(live, it.ref) and (other := next(others, None)):
        raise RuledOutError(f"{place} belongs to {other['kind']} {other['metadata']['name']}")
    old, new = (each["spec"].get("ports", []) for each in (before, wanted))
    is_exposed = before["spec"].get("type") in ("NodePort", "LoadBalancer") or before["spec"].get("externalIPs")
    if is_exposed and {(each["port"], each.get("protocol", "TCP")) for each in new} - {
        (each["port"], each.get("protocol", "TCP")) for each in old
    }:
        raise RuledOutError(f"{place} can be reached from outside, so a further port would expose more")
    more = (it for it in context.surroundings.workloads if selects(wanted, pod_labels(it)))
    newly = (it for it in more if not selects(before, pod_labels(it)) and Ref.of(it) != Ref.of(live.workload))
    if is_exposed and (other := next(newly, None)):
        raise RuledOutError(f"{place} can be reached from outside, and would expose {other['metadata']['name']} too")
    declared = {key for name, number, _ in declared_ports(result.template["spec"]) for key in (name, number)}
    for port in (each.get("targetPort", each["port"]) for each in new if each not in old):
        if port not in declared and isinstance(port, str):
            raise RuledOutError(f"no container of {live.target} has a port with the name that {place} would send to")
        if declared and port not in declared:
            yield f"No container declares port {port}, to which {place} would send"
