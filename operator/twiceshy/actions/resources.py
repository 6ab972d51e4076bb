from decimal import Decimal
from typing import get_args

from twiceshy.actions.kind import Declared, Kind, Remedy
from twiceshy.actions.plan import (
    AlreadyAppliedError,
    Context,
    Plan,
    RuledOutError,
    change,
    container_named,
    patch_marker,
    require_rolling,
)
from twiceshy.actions.steps import before_our_steps, step_and_cap
from twiceshy.api.actions import Action, Raise
from twiceshy.api.base import Json
from twiceshy.api.evidence import CHANGES, CauseKind
from twiceshy.api.memory import Effect
from twiceshy.api.quantities import format_quantity, parse_quantity
from twiceshy.api.remediation import Change
from twiceshy.state import fields
from twiceshy.state.autoscalers import VPA, sized_by

_UNITS = {"memory": Decimal(2**20), "cpu": Decimal("0.001")}


def plan(action: Action, context: Context) -> Plan:
    assert action.resources
    live = context.live
    require_rolling(live)
    container = container_named(live, action.resources.container)
    require_no_autoscaler(context, container["name"], {it for it in _UNITS if getattr(action.resources, it)})
    wanted = {"memory": action.resources.memory, "cpu": action.resources.cpu}
    changes = [each for name, step in wanted.items() if step for each in _raise(context, container, name, step)]
    if not changes:
        raise AlreadyAppliedError(f"container {container['name']} is at its max")
    unless = ", unless it still runs out of memory" if any(each.path[-1] == "memory" for each in changes) else ""
    return Plan(
        changes=changes,
        marker=patch_marker(live, changes),
        effects=[Effect(key=name, direction="Up") for name in sorted({each.path[-1] for each in changes})],
        expected=f"Every pod is replaced by one whose container {container['name']} has more room",
        rollback=f"The old amounts are restored, and the pods are replaced again{unless}",
        container=container["name"],
    )


def require_no_autoscaler(context: Context, container: str, resources: set[str]) -> None:
    for scaler in context.surroundings.vertical_autoscalers:
        if sized := sorted(resources & sized_by(scaler, context.live.workload, container)):
            raise RuledOutError(
                f"VerticalPodAutoscaler {scaler['metadata']['name']} sets the {' and '.join(sized)} of container "
                f"{container}, whatever the template says; raise its minAllowed"
            )


def _raise(context: Context, container: Json, resource: str, step: Raise) -> list[Change]:
    live, sections = context.live, container.get("resources", {})
    amounts = {name: sections[name][resource] for name in ("limits", "requests") if resource in sections.get(name, {})}
    if not amounts:
        raise RuledOutError(f"container {container['name']} has no {resource} limit or request to raise")
    spec = live.template["spec"]
    paths = {each: fields.container_path(spec, container["name"], "resources", each, resource) for each in amounts}
    first = change(live.workload, next(iter(paths.values())), None)
    now, base = (parse_quantity(str(each)) for each in (first.from_, before_our_steps(context, first)))
    by, cap = step_and_cap(step, now, base, _UNITS[resource])
    wanted = min(now + by, cap)
    to = format_quantity(wanted, binary=resource == "memory")
    return [
        change(live.workload, paths[each], to)
        for each, amount in amounts.items()
        if parse_quantity(amount) == now < wanted
    ]


def _declared(action: Action) -> Declared:
    assert action.resources
    raised = [Effect(key=name, direction="Up") for name in ("cpu", "memory") if getattr(action.resources, name)]
    return Declared(raised, action.resources.container)


def _in_words(changes: list[Change]) -> str:
    first = {each.path[-1]: each for each in reversed(changes)}
    return " and ".join(
        f"change the {name} {it.path[-2][:-1]} from {it.from_} to {it.to}" for name, it in first.items()
    )


KIND = Kind(
    plan,
    declared=_declared,
    take_back=lambda changes, context: (patch_marker(context.live, changes), "Every pod gets the earlier amounts"),
    in_words=_in_words,
    lists=(VPA,),
    is_step=True,
    can_be_misconfigured=True,
    helps={"OutOfMemory": Remedy(0, "memory"), "Throttled": Remedy(0, "cpu"), "Saturation": Remedy(1, "cpu")},
    cannot_help=tuple(each for each in get_args(CauseKind) if each not in ("Unknown", *CHANGES)),
)
