from twiceshy.actions.plan import Context, Plan, RuledOutError, change, require_rolling
from twiceshy.model import annotations
from twiceshy.model.actions import Action
from twiceshy.workload import fields
from twiceshy.workload.diffs import masked_diff
from twiceshy.workload.history import Revision
from twiceshy.workload.releases import Releases
from twiceshy.workload.templates import config_map_references, content_hash, release_of


def plan(_action: Action, context: Context) -> Plan:
    live = context.live
    require_rolling(live)
    target, passed_over = _target(context)
    for reference in config_map_references(target.template["spec"]):
        if reference["name"] not in live.config_maps and not reference.get("optional"):
            raise RuledOutError(f"revision {target.number} needs ConfigMap {reference['name']}, which is gone")

    undo = change(live.workload, fields.TEMPLATE, content_hash(target.template))
    undo.revision = target.number
    undo.diff = masked_diff(live.template, target.template)
    mark = f"{release_of(live.template)}>{target.release}"
    because = f", because {passed_over}" if passed_over else ""
    return Plan(
        changes=[undo],
        marker=change(live.workload, ["metadata", "annotations", annotations.UNDONE], mark),
        effects=[],
        expected=f"The pods go back to revision {target.number}{because}; replicas and ConfigMaps stay as they are",
        rollback="Today's template is restored only if a signal that is healthy now gets worse",
    )


def _target(context: Context) -> tuple[Revision, str]:
    """The newest earlier release that is not known to be bad, and why any newer ones were passed over."""
    reasons: list[str] = []
    for revision, why_not in Releases(context.live, context.surroundings.warnings).earlier():
        if not why_not:
            return revision, " and ".join(reasons[:3])
        reasons.append(f"revision {revision.number} {why_not}")
    if reasons:
        raise RuledOutError(f"no earlier release is safe to go back to: {' and '.join(reasons[:3])}")
    raise RuledOutError(
        "there is no earlier release to go back to; restarts, a chart's checksum and our own changes are not releases"
    )
