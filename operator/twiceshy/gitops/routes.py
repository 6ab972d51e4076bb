"""Say what a GitOps tool or an owner will do to a plan's live change, and which holds would stop it."""

from dataclasses import dataclass, field
from datetime import datetime

from twiceshy.actions.plan import Plan
from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.api.delivery import Delivery, Hold, Manager, owners_among
from twiceshy.api.policy import PolicySpec
from twiceshy.api.remediation import Change, RemediationSpec
from twiceshy.gitops.trackers import Source, application_set_of, lists, source_of
from twiceshy.state.fields import TEMPLATE
from twiceshy.state.live import Live
from twiceshy.state.ownership import applier_of, owner_of


@dataclass(frozen=True)
class Application:
    stored: Json
    # The ApplicationSet that made it, if one did and the operator may read it.
    maker: Json | None = None


Applications = dict[Source, Application]

_PAUSES = {
    "Application": ("argocd.argoproj.io/skip-reconcile", "true"),
    "Kustomization": ("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
    "HelmRelease": ("helm.toolkit.fluxcd.io/driftDetection", "disabled"),
}
_UNDOES = {
    "Application": "within seconds if self-heal is on, and else at the next sync",
    "Kustomization": "at the next reconciliation",
    "HelmRelease": "at the next upgrade, and sooner if drift detection is on",
    "release": "at the next upgrade or rollback",
}
_WHILE_HELD = {
    "Application": "Nothing of this Application is synced until the hold is lifted",
    "Kustomization": "Nothing from Git reaches this object, not even the fix, until the hold is lifted",
    "HelmRelease": "The next upgrade of the release still undoes the change",
}


@dataclass(frozen=True)
class Route:
    delivery: Delivery = "Direct"
    managers: list[Manager] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)


def route(changes: list[Change], live: Live, policy: PolicySpec, applications: Applications) -> Route:
    managers = _owners(changes, live)
    holds: list[Hold] = []
    for kind, name in dict.fromkeys((change.kind, change.name) for change in changes):
        obj = live.object(kind, name)
        if not obj or not (source := source_of(obj)):
            continue
        # An owner passes its own labels on, and with them the marks of the tool that manages the owner.
        if owner_of(obj, live.workload) and not applier_of(obj):
            continue
        application = applications.get(source)
        own = [each for each in changes if (each.kind, each.name) == (kind, name)]
        obstacle = _why_no_hold(application, obj) if source.tool == "Argo CD" else None
        pausable = obj if source.tool == "Flux" else application.stored if application and not obstacle else None
        hold = _hold(source, pausable) if pausable else None
        undoes = None
        paused = bool(hold and pausable and lasts(hold, pausable))
        if policy.delivery == "Git":
            fate = "twiceshy does not change it in the cluster, so the fix has to come through Git"
        elif not any(_is_declared(each) for each in own):
            fate = f"The change stays, because {source.tool} does not set this field"
        elif hold and pausable and paused and not (policy.hold and signers(hold, pausable)):
            fate = f"The change stays while {hold}, as it already is"
        elif hold and policy.hold:
            fate = f"The change stays, because {hold} first. {_WHILE_HELD[source.kind]}"
            holds += [hold] if hold not in holds else []
        else:
            fate = _undone(source, application, obstacle if policy.hold else None)
            undoes = source.tool != "Helm" or None
        if policy.delivery == "Direct" and any(each.path == TEMPLATE for each in own) and not applier_of(obj):
            fate += (
                f". Whatever the undo adds to the pod template stays even then, because {source.tool} does not apply "
                "this object server-side; remove that by hand"
            )
        if hold and paused and policy.delivery == "Git" and source.kind != "HelmRelease":
            fate += f", and cannot while {hold}. To lift that: {hold.lift_command}"
        managed = Manager(object=f"{kind} {name}", tool=source.tool, source=str(source), live_change=fate)
        managed.paused, managed.undoes = paused or hold in holds, undoes
        managers.append(managed)
    return Route(policy.delivery, managers, holds)


def _owners(changes: list[Change], live: Live) -> list[Manager]:
    written: list[tuple[str, str]] = [(change.kind, change.name) for change in changes]
    if any(kind == "ConfigMap" for kind, _ in written):
        # The workload is written too, to replace its pods.
        written.append((live.target.kind, live.target.name))
    fate = "Its controller may undo the change at any time, so make a lasting change in the owner"
    return [
        Manager(object=f"{kind} {name}", tool="Controller", source=owner, live_change=fate)
        for kind, name in dict.fromkeys(written)
        if (obj := live.object(kind, name)) and (owner := owner_of(obj, live.workload))
    ]


def owner_warning(spec: RemediationSpec) -> str:
    """To go before the way to approve, in a message that has little room. Empty if nothing undoes the change."""
    owners = (f"{each.source} owns {each.object} and may undo the change; " for each in owners_among(spec.managed_by))
    tools = {each.tool for each in spec.managed_by if each.undoes}
    return "".join([*list(owners)[:2], *(f"{each} will undo the change; " for each in sorted(tools))])


def rollback_of(plan: Plan, way: Route) -> str:
    if way.delivery == "Git":
        return f"{plan.rollback}. That, too, has to come through Git"
    return f"{plan.rollback}. A revert lifts the hold" if way.holds else plan.rollback


def pinning_warning(spec: RemediationSpec) -> str | None:
    """Gives the warning to show wherever an exported patch is offered."""
    if not any(each.path == TEMPLATE for each in spec.changes):
        return None
    return (
        "The patch pins the old pod template, image and all, over every later release. Remove it before the next one."
    )


def lasts(hold: Hold, obj: Json) -> bool:
    return bool(obj["metadata"].get("annotations", {}).get(hold.annotation) == hold.value)


def signature(namespace: str, remediation: str) -> str:
    return f"{namespace}/{remediation}"


def signers(hold: Hold, obj: Json) -> list[str]:
    """The Remediations that rely on the pause. None if it is a person's, or lifted."""
    names = obj["metadata"].get("annotations", {}).get(annotations.HELD_BY, "").split(",")
    return [name for name in names if name and lasts(hold, obj)]


def _is_declared(change: Change) -> bool:
    """A field that was not set cannot be in Git."""
    return change.from_ is not None and change.path[-1] != annotations.RESTART


def _hold(source: Source, obj: Json) -> Hold:
    meta, (annotation, value) = obj["metadata"], _PAUSES[source.kind]
    where = {"kind": obj["kind"], "namespace": meta["namespace"], "name": meta["name"]}
    return Hold(tool=source.tool, annotation=annotation, value=value, **where)


def _why_no_hold(application: Application | None, obj: Json) -> str | None:
    if not application:
        return "the operator cannot read that Application"
    if not lists(application.stored, obj):
        return "that Application does not list this object"
    if not (maker := application_set_of(application.stored)):
        return None
    spec = (application.maker or {}).get("spec", {})
    needed = [_PAUSES["Application"][0], annotations.HELD_BY]
    if set(needed) <= set(spec.get("preservedFields", {}).get("annotations", [])):
        return None
    unread = "" if application.maker else ", and let the operator read it"
    return (
        f"ApplicationSet {maker} would remove the pause at once; "
        f"add {' and '.join(needed)} to its preservedFields.annotations{unread}"
    )


def _undone(source: Source, application: Application | None, why_no_hold: str | None) -> str:
    when = _UNDOES[source.kind]
    if application:
        automated = application.stored.get("spec", {}).get("syncPolicy", {}).get("automated") or {}
        heals = automated.get("selfHeal") and automated.get("enabled") is not False
        when = "within seconds, because self-heal is on" if heals else "at the next sync"
    if source.tool == "Helm":
        advice = "Put it in the chart's values as well"
    elif why_no_hold:
        advice = f"It cannot be held, because {why_no_hold}"
    else:
        advice = "To keep it, set `delivery: Git` or `hold: true` in the policy"
    return f"{source.tool} undoes the change {when}. {advice}"


def way_of(change: Change, managers: list[Manager]) -> str:
    """Names a field together with how it is written."""
    paused = any(each.paused for each in managers if each.object == f"{change.kind} {change.name}")
    return f"{change.kind}/{change.name}/{'.'.join(change.path)}{' held' if paused else ''}"


def futility(changes: list[Change], way: Route, undone: dict[str, datetime]) -> str | None:
    """Why not to write a field as it was written when something set it back."""
    for change in changes if way.delivery == "Direct" else ():
        if at := undone.get(way_of(change, way.managers)):
            owned = (each for each in owners_among(way.managers) if each.object == f"{change.kind} {change.name}")
            lasting = f"set `delivery: Git`{'' if way.holds else ' or `hold: true`'} in the policy"
            advice = next((f"make it in its owner, {each.source}" for each in owned), lasting)
            return (
                f"a live change of {change.path[-1]} in {change.kind} {change.name} was undone on {at:%d %b}; "
                f"{advice}, or have it proposed anyway with the annotation {annotations.PROPOSE}"
            )
    return None
