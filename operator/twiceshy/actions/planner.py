"""Plan any action."""

import contextlib
import dataclasses
from collections.abc import Iterable

from twiceshy.actions import admission, config_patch, resources, restart, restore, rollout_undo, scale
from twiceshy.actions.edits import edit
from twiceshy.actions.going_back import what_it_undoes, why_barred
from twiceshy.actions.kind import Kind
from twiceshy.actions.plan import Context, Plan, RuledOutError, distrusting, main_difference
from twiceshy.api.actions import Action, ActionType
from twiceshy.api.base import digest
from twiceshy.api.edits import FieldValue
from twiceshy.api.remediation import Change, RemediationSpec
from twiceshy.api.resource import CONFIG_MAP
from twiceshy.state.barriers import why_it_must_not_return
from twiceshy.state.fields import TEMPLATE
from twiceshy.state.live import Live, kinds_to_list
from twiceshy.state.stuck_pods import awaited_pod, rolls_in_order
from twiceshy.state.targets.target_registry import TARGETS
from twiceshy.state.writes import after, storable

_KINDS: dict[ActionType, Kind] = {
    "Restart": restart.KIND,
    "RolloutUndo": rollout_undo.KIND,
    "Scale": scale.KIND,
    "ConfigPatch": config_patch.KIND,
    "Resources": resources.KIND,
    "Restore": restore.KIND,
    "Edit": edit.KIND,
}


def _no_plan(_action: Action, _context: Context) -> Plan:
    raise RuledOutError("no type of action makes this change")


_NO_KIND = Kind(_no_plan)


def kind_of(action_type: ActionType | None) -> Kind:
    """None stands for a person's change that no type of action can make."""
    return _KINDS[action_type] if action_type else _NO_KIND


def answers_a_change(*types: ActionType | None) -> bool:
    """Whether one of these takes a release or an edit back."""
    return any("BadRelease" in kind_of(each).helps for each in types)


def described(spec: RemediationSpec) -> list[str]:
    return [said] if (said := kind_of(spec.type).only_rolls) else [str(each) for each in spec.changes]


def in_words(spec: RemediationSpec) -> str:
    if spec.reverts:
        return f"take back {spec.reverts}{main_difference(spec.changes)}"
    return kind_of(spec.type).in_words(spec.changes)


def fresh_value(incident_uid: str, attempt: int) -> str:
    """Digits only, so that it suits a setting that is read as a number too."""
    return str(10**8 + int(digest([incident_uid, attempt]), 16) % (9 * 10**8))


def plan(action: Action, context: Context) -> Plan:
    """Raises RuledOutError if the action is not possible now."""
    if action.kinds and context.live.target.kind not in action.kinds:
        raise RuledOutError(f"the policy allows it only for a {' or '.join(action.kinds)}")
    with distrusting() if context.values else contextlib.nullcontext():
        made = with_its_effect_on_pods(kind_of(action.type).plan(action, context), context)
    if answers_a_change(action.type, made.amounts_to):
        if why := why_barred(context.live, made.changes):
            raise RuledOutError(why)
        made = dataclasses.replace(made, undoes=what_it_undoes(context.live, made.changes))
    if action.on_failure == "Keep":
        made = dataclasses.replace(made, rollback="The change stays, because the policy says onFailure: Keep")
    elif why := why_it_stays(action.type, made.changes, context.live):
        made = dataclasses.replace(made, rollback=f"The change stays, because {why}")
    return made


def why_it_stays(action_type: ActionType, changes: list[Change], live: Live) -> str | None:
    """Why not even the failure of a way back may return to the state that runs now."""
    is_release_replaced = any(each.path == TEMPLATE for each in changes)
    return (
        why_it_must_not_return(live, is_release_replaced=is_release_replaced) if answers_a_change(action_type) else None
    )


def with_its_effect_on_pods(made: Plan, context: Context) -> Plan:
    """Every plan passes here, and gets its digests salted. Raises RuledOutError if its new pods would be refused."""
    live, notes = context.live, [made.expected]
    # A ConfigMap's values decide nothing here.
    changed = after(live, [each for each in (*made.changes, made.marker) if each and each.kind != "ConfigMap"])
    if why := admission.refusal(live, changed, context.surroundings):
        raise RuledOutError(f"its new pods would be refused: {why}")
    if context.surroundings.limit_ranges is None:
        notes.append("The operator may not list LimitRanges, so it has not checked that they admit the new pods")
    if changed.template != live.template:
        notes += filter(None, [TARGETS[live.workload["kind"]].how_it_rolls(live.workload, changed.workload)])
    if changed.template != live.template and rolls_in_order(live.workload):
        pod = awaited_pod(live)
        now = f". Pod {pod['metadata']['name']} is not ready now, and would be the first" if pod else ""
        notes.append(f"If an old pod stays broken and blocks the rollout, twiceshy deletes it, one pod at a time{now}")
    changes, marker = [storable(live, each) for each in made.changes], made.marker and storable(live, made.marker)
    return dataclasses.replace(made, changes=changes, marker=marker, expected=". ".join(notes))


def kinds_for(actions: Iterable[Action], live: Live | None = None, state: int | None = None) -> frozenset[str]:
    """Only what these actions' plans depend on is listed. `state` is one that a person has asked to go to."""
    kinds = ((kind, each) for each in actions if not (kind := kind_of(each.type)).takes_values)
    return frozenset().union(
        *(
            kinds_to_list(
                (*kind.lists, *(("Remediation",) if it.is_relative else ())),
                shared=bool(kind.declared(it).config_map or state or (live and kind.may_edit_config(live))),
            )
            for kind, it in kinds
        )
    )


def kinds_for_values(values: Iterable[FieldValue]) -> frozenset[str]:
    """What the plans of these Edits depend on."""
    kinds = {each.kind for each in values}
    return kinds_to_list(edit.KIND.lists, shared=CONFIG_MAP in kinds) if kinds else frozenset()
