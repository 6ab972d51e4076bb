from twiceshy.actions.brought_values import values_brought_by
from twiceshy.actions.going_back import barriers_to, releases_since, require_no_barrier, warnings_for
from twiceshy.actions.kind import Kind, Remedy
from twiceshy.actions.plan import Context, Plan, RuledOutError, change, main_difference, require_lasting_pods
from twiceshy.api import annotations
from twiceshy.api.actions import Action
from twiceshy.api.remediation import Change
from twiceshy.state import fields
from twiceshy.state.barriers import release_in_history, why_forbidden
from twiceshy.state.diffs import masked_differences
from twiceshy.state.kept import what_is_kept
from twiceshy.state.releases import Releases
from twiceshy.state.revisions import Revision
from twiceshy.state.salted import release_in
from twiceshy.state.templates import config_map_references, content_hash
from twiceshy.state.writes import revision_for


def plan(_action: Action, context: Context) -> Plan:
    live = context.live
    require_lasting_pods(live)
    target, passed_over = _target(context)
    for reference in config_map_references(target.template["spec"]):
        if reference["name"] not in live.config_maps and not reference.get("optional"):
            raise RuledOutError(f"revision {target.number} needs ConfigMap {reference['name']}, which is gone")

    undo = change(live.workload, fields.TEMPLATE, content_hash(target.template))
    _describe(undo, context, target)
    release = release_in_history(live, target.template)
    releases = releases_since(live, release)
    mark = f"{release_in(live)}>{target.release}"
    because = f", because {passed_over}" if passed_over else ""
    return Plan(
        changes=[undo],
        marker=change(live.workload, ["metadata", "annotations", annotations.UNDONE], mark),
        effects=[],
        expected=f"The pods go back to revision {target.number}{because}; replicas and ConfigMaps stay as they are",
        rollback="The current template is put back only if things get worse, or if the earlier pods cannot start",
        warnings=list(warnings_for(barriers_to(context, release), releases, releases, live, target.template)),
    )


def _target(context: Context) -> tuple[Revision, str]:
    """The newest Good release, or else the newest that is not known to be bad, and why newer ones were passed over."""
    history, reasons, unproven = context.live.history, list[str](), None
    for revision, why_not in Releases(context.live, context.surroundings.warnings).earlier():
        if forbidden := _why_forbidden(context, revision):
            reasons = [forbidden, *(each for each in reasons if each != forbidden)]
            continue
        verdict = history.verdict_of(revision.template) if history else "Unknown"
        why_not = why_not or ("is marked Bad in its Checkpoint" if verdict == "Bad" else None)
        if not why_not and verdict != "Good" and history and history.had_the_breach(revision.template):
            why_not = "had this breach already"
        if not why_not and verdict == "Good":
            return revision, " and ".join(reasons[:3])
        if not why_not and not unproven:
            unproven = revision, " and ".join(reasons[:3])
        reasons.append(f"revision {revision.number} {why_not or 'never passed a trial'}")
    if unproven:
        return unproven
    if reasons:
        raise RuledOutError(f"no earlier release is safe to go back to: {' and '.join(reasons[:3])}")
    raise RuledOutError(
        "there is no earlier release to go back to; restarts, a chart's checksum and our own changes are not releases"
    )


def _why_forbidden(context: Context, revision: Revision) -> str | None:
    live, history = context.live, context.live.history
    if why := why_forbidden(barriers_to(context, release := release_in_history(live, revision.template))):
        return why
    if not history:
        return None
    last = max((it.period.since for it in history.runs if it.checkpoint.spec.release == release), default=None)
    kept = (each for each in history.kept if each in history.in_effect() and (not last or each.period.since > last))
    released = (run for run in kept if any(each.aspect == "Release" for each in history.changes_of(run)))
    return next((f"{what_is_kept(history, run)}, and an undo would take that back" for run in released), None)


def _describe(it: Change, context: Context, target: Revision) -> None:
    it.describe(masked_differences(context.live.template, target.template)).revision = target.number
    it.brings = values_brought_by(target.template, context.live)


def _take_back(changes: list[Change], context: Context) -> tuple[Change, str]:
    live, redo = context.live, changes[0]
    if not (revision := revision_for(live, redo, redo.to)):
        raise RuledOutError("the cluster no longer has the release that was undone; deploy it again instead")
    require_no_barrier(context, [redo])
    _describe(redo, context, revision)
    unmarked = change(live.workload, ["metadata", "annotations", annotations.UNDONE], None)
    return unmarked, "The release that was undone runs again"


KIND = Kind(
    plan,
    take_back=_take_back,
    in_words=lambda changes: f"roll back to revision {changes[0].revision}{main_difference(changes)}",
    lists=("Event",),
    needs_history=True,
    reverts_on_failure="IfWorse",
    helps={"BadRelease": Remedy(is_sure=True)},
    verbs=r"roll(?:ed|ing)?(?: it)? ?back|rollout undo|revert(?:ed|ing)?",
)
