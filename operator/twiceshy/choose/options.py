"""Which of the policy's actions are possible now. Memory has no say here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from twiceshy.actions import planner
from twiceshy.actions.plan import Context, Plan, RuledOutError
from twiceshy.api.actions import Action
from twiceshy.api.edits import FieldValue, name_of_edit
from twiceshy.api.memory import Fix
from twiceshy.api.signals import Reading
from twiceshy.api.suggestion import Suggested
from twiceshy.choose.rules import Allowed, Rules
from twiceshy.gitops.routes import Applications, Route, futility, route
from twiceshy.state.live import Live, Surroundings


@dataclass(frozen=True)
class Candidate:
    """The values for one of the policy's Edits."""

    action: str
    values: list[FieldValue]


@dataclass(frozen=True)
class Option:
    action: Action
    fix: Fix
    plan: Plan | None = None
    ruled_out: str | None = None
    route: Route = field(default_factory=Route)
    # Why it would be of no use, or only be undone again. A person may still ask for it.
    futile: str | None = None
    suggested: Suggested | None = None

    @property
    def name(self) -> str:
        return name_of_edit(self.action.name, self.fix.values) if self.fix.values else self.action.name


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
    values: Sequence[FieldValue] = (),
) -> Option:
    action, given = allowed.action, list(values) or None
    context = Context(
        live, surroundings, allowed.selector, fresh, proposed_at_replicas, state, (*suspects,), (*values,)
    )
    try:
        plan = planner.plan(action, context)
    except RuledOutError as reason:
        return Option(action, fix_of(action).model_copy(update={"values": given}), ruled_out=str(reason))
    fix = Fix(
        name=action.name,
        type=action.type,
        effects=plan.effects,
        container=plan.container,
        amounts_to=plan.amounts_to,
        undoes=plan.undoes,
        values=given,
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
    edits: Sequence[Candidate] = (),
) -> list[Option]:
    """One for each action, and for an Edit one for each set of values."""
    return [
        option(allowed, live, surroundings, readings, fresh, state=state, suspects=suspects, values=values)
        for name, allowed in rules.allowed.items()
        for values in [each.values for each in edits if each.action == name] or [[]]
    ]


def routed(it: Option, live: Live, rules: Rules, applications: Applications, undone: dict[str, datetime]) -> Option:
    if not it.plan:
        return it
    way = route(it.plan.changes, live, rules.settings_for(it.action.name), applications)
    return replace(it, route=way, futile=futility(it.plan.changes, way, undone))
