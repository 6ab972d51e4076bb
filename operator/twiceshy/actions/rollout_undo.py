from twiceshy.actions.plan import Context, Plan, RuledOutError, change, require_rolling
from twiceshy.model import annotations
from twiceshy.model.actions import Action
from twiceshy.workload import fields
from twiceshy.workload.diffs import masked_diff
from twiceshy.workload.history import undo_target
from twiceshy.workload.templates import config_map_references, content_hash, release_of


def plan(_action: Action, context: Context) -> Plan:
    live = context.live
    require_rolling(live)
    target = undo_target(live.workload, live.revisions)
    if target is None:
        raise RuledOutError("there is no earlier release to go back to; restarts and our own changes are not releases")
    for reference in config_map_references(target.template["spec"]):
        if reference["name"] not in live.config_maps and not reference.get("optional"):
            raise RuledOutError(f"revision {target.number} needs ConfigMap {reference['name']}, which is gone")

    undo = change(live.workload, fields.TEMPLATE, content_hash(target.template))
    undo.revision = target.number
    undo.diff = masked_diff(live.template, target.template)
    mark = f"{release_of(live.template)}>{target.release}"
    return Plan(
        changes=[undo],
        marker=change(live.workload, ["metadata", "annotations", annotations.UNDONE], mark),
        effects=[],
        expected=f"The pods go back to revision {target.number}; replicas and ConfigMaps stay as they are",
        rollback="Today's template is restored only if a signal that is healthy now gets worse",
    )
