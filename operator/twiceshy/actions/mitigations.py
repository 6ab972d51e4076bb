"""Which mitigations are still in place, and the plan that takes one back."""

from collections.abc import Iterable

from twiceshy.actions.config_patch import other_consumers
from twiceshy.actions.plan import Context, Plan, RuledOutError, change, patch_marker, require_rolling, restart_marker
from twiceshy.actions.planner import with_its_effect_on_pods
from twiceshy.model import annotations
from twiceshy.model.commands import export_command
from twiceshy.model.remediation import OPEN, Change, Remediation
from twiceshy.workload import fields
from twiceshy.workload.changes import has_value, reverse
from twiceshy.workload.diffs import masked_diff
from twiceshy.workload.live import Live
from twiceshy.workload.templates import config_map_names, content_hash


def why_not_a_mitigation(remediation: Remediation) -> str | None:
    """From the Remediation alone. Whether its change is still there, only the live objects say."""
    meta, spec, status = remediation.metadata, remediation.spec, remediation.status
    reverse_patch = export_command(meta.namespace, meta.name, "reverse-patch")
    reasons = {
        "it is itself a revert; open an Incident to have its mitigation proposed again": spec.reverts,
        "it has not ended; reject it, or wait for its outcome": status.phase in OPEN,
        "it never ran": not status.intent,
        "it was taken back already": status.reverted,
        "a restart or a fresh value leaves nothing to take back": not _lasting(remediation),
        f"it came through Git; merge: {reverse_patch}": spec.delivery == "Git",
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _lasting(remediation: Remediation) -> list[Change]:
    """Not a bumped key: its old value would bring back the very cache that it was to clear."""
    spec, origin = remediation.spec, remediation.status.origin
    if not origin or spec.type == "Restart":
        return []
    bumped = {effect.key for effect in origin.fix.effects if spec.type == "ConfigPatch" and effect.to is None}
    return [each for each in spec.changes if each.path[-1] not in bumped]


def _is_in_effect(it: Change, live: Live) -> bool:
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
        held = [it for it in _lasting(each) if _is_in_effect(it, live) and (it.kind, it.name, it.path) not in claimed]
        claimed += [(it.kind, it.name, it.path) for it in held]
        if held and not why_not_a_mitigation(each):
            found[each.metadata.name] = held
    return found


def applied_or_beneath(remediations: list[Remediation], live: Live) -> set[str]:
    """Also those that would be applied again once later ones were taken back, as when replicas were added twice."""
    names = set()
    restored: dict[tuple[str, ...], str | None] = {}
    for each in _newest_first(remediations, live):
        for it in _lasting(each):
            field = (it.kind, it.name, *it.path)
            if restored[field] == it.to if field in restored else _is_in_effect(it, live):
                restored[field] = it.from_
                names.add(each.metadata.name)
    return names


def plan(original: Remediation, applied: list[Change], context: Context) -> Plan:
    live, changes = context.live, reverse(applied)
    if not changes:
        raise RuledOutError("no field holds what it wrote any more, or a later Remediation wrote the same")
    marker, expected = None, "The replicas or the autoscaler's bounds are as before"
    if original.spec.type != "Scale":
        require_rolling(live)
        expected = "Every pod is replaced by one with the earlier values"
    if original.spec.type == "RolloutUndo":
        _describe_redo(changes[0], live)
        marker = change(live.workload, ["metadata", "annotations", annotations.UNDONE], None)
        expected = "The release that was undone runs again"
    elif changes[0].kind == "ConfigMap":
        marker = restart_marker(context)
    elif original.spec.type != "Scale":
        marker = patch_marker(live, changes)
    rollback = "The mitigation is put back if a signal that is healthy now breaks"
    shared = {each.name for each in changes if each.kind == "ConfigMap"}
    made = Plan(changes, marker, [], expected, rollback, shared_with=other_consumers(shared, context))
    return with_its_effect_on_pods(made, context)


def _describe_redo(redo: Change, live: Live) -> None:
    revision = next((each for each in live.revisions if content_hash(each.template) == redo.to), None)
    if not revision:
        raise RuledOutError("the cluster no longer has the release that was undone; deploy it again instead")
    redo.revision, redo.diff = revision.number, masked_diff(live.template, revision.template)
