"""Which mitigations are still in place, and the plan that takes one back."""

from collections.abc import Iterable

from twiceshy.actions import side_effects
from twiceshy.actions.config_patch import other_consumers
from twiceshy.actions.plan import Context, Plan, RuledOutError, require_rolling
from twiceshy.actions.planner import kind_of, with_its_effect_on_pods
from twiceshy.api.memory import Fix
from twiceshy.api.remediation import OPEN, Change, Remediation, RemediationSpec
from twiceshy.state import fields
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import Live
from twiceshy.state.templates import config_map_names, containers
from twiceshy.state.writes import has_value, reverse


def why_not_a_mitigation(remediation: Remediation) -> str | None:
    """From the Remediation alone. Whether its change is still there, only the live objects say."""
    spec, status = remediation.spec, remediation.status
    merged = status.pull_request if status.pull_request and status.pull_request.state == "Merged" else None
    reasons = {
        "it is itself a revert; open an Incident to have its mitigation proposed again": spec.reverts,
        "it has not ended; reject it, or wait for its outcome": status.phase in OPEN,
        "it never ran": not status.intent,
        "it was taken back already": status.reverted,
        "a restart or a fresh value leaves nothing to take back": not lasting(remediation),
        f"it is part of the source now; revert {merged and merged.url}": merged,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def lasting(remediation: Remediation) -> list[Change]:
    origin = remediation.status.origin
    return lasting_of(remediation.spec, origin.fix) if origin else []


def lasting_of(spec: RemediationSpec, fix: Fix) -> list[Change]:
    """Not a bumped key: its old value would bring back the very cache that it was to clear."""
    kind = kind_of(spec.type)
    bumped = {effect.key for effect in fix.effects if kind.sets_named_keys and effect.to is None}
    return [each for each in spec.changes if kind.take_back and each.path[-1] not in bumped and not each.creates]


def _is_pinned(it: Change, live: Live) -> bool:
    """A patch that rolled back keeps its image, whatever else later releases change."""
    images = {each["image"] for each in containers(live.template["spec"])}
    return any(each.field.endswith(".image") and each.to in images for each in it.differences or ())


def _is_in_effect(it: Change, spec: RemediationSpec, live: Live) -> bool:
    if spec.delivery == "Git" and _is_pinned(it, live):
        return True
    if it.kind == "ConfigMap" and it.name not in config_map_names(live.template["spec"]):
        return False
    return has_value(live, it, it.to) and not (it.path == fields.REPLICAS and live.autoscalers)


def _newest_first(remediations: Iterable[Remediation], live: Live) -> list[Remediation]:
    ours = [each for each in remediations if each.spec.target == live.target and each.status.intent]
    ours = [each for each in ours if not each.status.reverted and not each.spec.reverts]
    return sorted(ours, key=lambda it: it.status.intent.at.timestamp() if it.status.intent else 0, reverse=True)


def still_applied(remediations: Iterable[Remediation], live: Live) -> dict[str, list[Change]]:
    """By the Remediation's name. A value that several wrote is the last one's."""
    found: dict[str, list[Change]] = {}
    claimed: list[tuple[str, str, list[str]]] = []
    for each in _newest_first(remediations, live):
        held = [
            it
            for it in lasting(each)
            if _is_in_effect(it, each.spec, live) and (it.kind, it.name, it.path) not in claimed
        ]
        claimed += [(it.kind, it.name, it.path) for it in held]
        if held and not why_not_a_mitigation(each):
            found[each.metadata.name] = held
    return found


def applied_or_beneath(remediations: list[Remediation], live: Live) -> set[str]:
    """Also those that would be applied again once later ones were taken back, as when replicas were added twice."""
    names = set()
    restored: dict[tuple[str, ...], str | None] = {}
    for each in _newest_first(remediations, live):
        for it in lasting(each):
            field = (it.kind, it.name, *it.path)
            if restored[field] == it.to if field in restored else _is_in_effect(it, each.spec, live):
                restored[field] = it.from_
                names.add(each.metadata.name)
    return names


def plan(original: Remediation, applied: list[Change], context: Context) -> Plan:
    live, changes = context.live, reverse(applied)
    if not changes:
        raise RuledOutError("its values are no longer in place, or a later Remediation wrote the same ones")
    kind = kind_of(original.spec.type)
    assert kind.take_back
    if kind.rolls_pods and any(each.kind not in AROUND for each in changes):
        require_rolling(live)
    marker, expected = kind.take_back(changes, context)
    rollback = "The mitigation is put back if a signal that is healthy now breaks"
    shared = {each.name for each in changes if each.kind == "ConfigMap"}
    others, warnings = other_consumers(shared, context), list(side_effects.warnings_of(changes, context))
    others[:0] = (each for each in side_effects.sharers(changes, context) if each not in others)
    made = Plan(changes, marker, [], expected, rollback, shared_with=others, warnings=warnings)
    return with_its_effect_on_pods(made, context)
