"""Plan any action."""

import dataclasses
from collections.abc import Callable

from twiceshy.actions import config_patch, resources, restart, rollout_undo, scale
from twiceshy.actions.plan import Context, Plan
from twiceshy.model.actions import Action, ActionType
from twiceshy.model.base import digest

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
    if context.live.target.kind == "StatefulSet" and action.type != "Scale":
        note = ". A broken pod of another revision is deleted if it holds up the rollout"
        made = dataclasses.replace(made, expected=made.expected + note)
    if action.on_failure == "Keep":
        made = dataclasses.replace(made, rollback="None: the policy says onFailure: Keep")
    return made
