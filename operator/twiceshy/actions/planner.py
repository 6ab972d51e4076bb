"""Plan any action."""

import dataclasses
from collections.abc import Callable

from twiceshy.actions import admission, config_patch, resources, restart, rollout_undo, scale
from twiceshy.actions.plan import Context, Plan, RuledOutError
from twiceshy.model.actions import Action, ActionType
from twiceshy.model.base import digest
from twiceshy.workload.changes import after
from twiceshy.workload.stuck_pods import awaited_pod, rolls_in_order

_PLANNERS: dict[ActionType, Callable[[Action, Context], Plan]] = {
    "Restart": restart.plan,
    "RolloutUndo": rollout_undo.plan,
    "Scale": scale.plan,
    "ConfigPatch": config_patch.plan,
    "Resources": resources.plan,
}


def fresh_value(incident_uid: str, attempt: int) -> str:
    """Digits only, so that it suits a setting that is read as a number too."""
    return str(10**8 + int(digest([incident_uid, attempt]), 16) % (9 * 10**8))


def plan(action: Action, context: Context) -> Plan:
    """Raises RuledOutError if the action is not possible now."""
    made = _PLANNERS[action.type](action, context)
    made = with_its_effect_on_pods(made, context)
    if action.on_failure == "Keep":
        made = dataclasses.replace(made, rollback="None: the policy says onFailure: Keep")
    return made


def with_its_effect_on_pods(made: Plan, context: Context) -> Plan:
    """Raises RuledOutError if its new pods would be refused."""
    live, notes = context.live, [made.expected]
    # A ConfigMap's values decide nothing here.
    changed = after(live, [each for each in (*made.changes, made.marker) if each and each.kind != "ConfigMap"])
    if why := admission.refusal(live, changed, context.surroundings):
        raise RuledOutError(f"its new pods would be refused: {why}")
    if context.surroundings.limit_ranges is None:
        notes.append("The operator may not list LimitRanges, so it has not checked that they admit the new pods")
    if changed.template != live.template and rolls_in_order(live.workload):
        pod = awaited_pod(live)
        now = f". Pod {pod['metadata']['name']} is not ready now, and would be the first" if pod else ""
        notes.append(f"If an old pod stays broken and blocks the rollout, twiceshy deletes it, one pod at a time{now}")
    return dataclasses.replace(made, expected=". ".join(notes))
