"""Which of the policy's actions are possible now. Memory has no say here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from twiceshy.actions import planner
from twiceshy.actions.plan import Context, Plan, RuledOutError
from twiceshy.api.actions import Action
from twiceshy.api.memory import Fix
from twiceshy.api.signals import Reading
from twiceshy.choose.rules import Allowed, Rules
from twiceshy.gitops.routes import Applications, Route, futility, route
from twiceshy.state.live import Live, Surroundings


@dataclass(frozen=True)
class Option:
    action: Action
    fix: Fix
    plan: Plan | None = None
    ruled_out: str | None = None
    route: Route = field(default_factory=Route)
    # Why it would be of no use, or only be undone again. A person may still ask for it.
    futile: str | None = None


def fix_of(action: Action) -> Fix:
    """An action as memory knows it, as far as the policy alone can say."""
    declared = planner.kind_of(action.type).declared(action)
    return Fix(name=action.name, type=action.type, effects=declared.effects, container=declared.container)


def _unmet_condition(action: Action, readings: list[Reading]) -> str | None:
    states = {reading.name: reading.state for reading in readings}
    words = {
        "Healthy": "is not breached",
        "Unhealthy": "is breached",
        "Unknown": "cannot be read",
        None: "is no signal",
    }
    for setting, names, needed in (
        ("whenBreached", action.when_breached, "Unhealthy"),
        ("unlessBreached", action.unless_breached, "Healthy"),
    ):
        for name in names:
            if states.get(name) != needed:
                return f"{setting} names {name}, which {words[states.get(name)]}"
    return None


def option(
    allowed: Allowed,
    live: Live,
    surroundings: Surroundings,
    readings: list[Reading],
    fresh: str,
    proposed_at_replicas: int | None = None,
    state: int | None = None,
    suspects: Sequence[int] = (),
) -> Option:
    action = allowed.action
    try:
        plan = planner.plan(
            action, Context(live, surroundings, allowed.selector, fresh, proposed_at_replicas, state, tuple(suspects))
        )
    except RuledOutError as reason:
        return Option(action, fix_of(action), ruled_out=str(reason))
    fix = Fix(
        name=action.name,
        type=action.type,
        effects=plan.effects,
        container=plan.container,
        amounts_to=plan.amounts_to,
        undoes=plan.undoes,
    )
    if unmet := _unmet_condition(action, readings):
        return Option(action, fix, ruled_out=unmet)
    return Option(action, fix, plan)


def options(
    rules: Rules,
    live: Live,
    surroundings: Surroundings,
    readings: list[Reading],
    fresh: str,
    state: int | None = None,
    suspects: Sequence[int] = (),
) -> list[Option]:
    return [
        option(allowed, live, surroundings, readings, fresh, state=state, suspects=suspects)
        for allowed in rules.allowed.values()
    ]


def routed(it: Option, live: Live, rules: Rules, applications: Applications, undone: dict[str, datetime]) -> Option:
    if not it.plan:
        return it
    way = route(it.plan.changes, live, rules.settings, applications)
    return replace(it, route=way, futile=futility(it.plan.changes, way, undone))
