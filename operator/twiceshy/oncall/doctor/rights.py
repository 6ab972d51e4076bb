"""What the user and the operator may do."""

import asyncio
from collections.abc import AsyncIterator, Iterable

from twiceshy.api.policy import RemediationPolicy
from twiceshy.clients.cluster.access import APPROVE, Right, may, own_name
from twiceshy.clients.cluster.api import RESOURCES, Cluster
from twiceshy.evidence.watched_kinds import WATCHED
from twiceshy.oncall.doctor.check import Result
from twiceshy.state.autoscalers import VPA
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.targets.target_registry import TARGETS


def _rights(group: str, resources: str, verbs: str) -> list[Right]:
    return [Right(verb, resource, group) for resource in resources.split() for verb in verbs.split()]


def _on_targets(verbs: str, *, optional: bool = False) -> list[Right]:
    kinds = (it for it in TARGETS.values() if it.is_optional == optional and (it.has_history or verbs != "patch"))
    return [each for kind in kinds for each in _rights(kind.group, kind.plural, verbs)]


def on_kinds(kinds: Iterable[str], verbs: str) -> list[Right]:
    places = (RESOURCES[kind] for kind in kinds)
    return [each for version, plural in places for each in _rights(version.rpartition("/")[0], plural, verbs)]


OPERATOR = [
    *_rights("twiceshy.io", "remediationpolicies", "get list watch"),
    *_rights("twiceshy.io", "pauses clusterpauses", "list"),
    *_rights("twiceshy.io", "incidents remediations", "get list watch create patch delete"),
    *_rights("twiceshy.io", "incidents/status remediations/status remediationpolicies/status", "patch"),
    *_rights("twiceshy.io", "checkpoints", "get list create patch delete record"),
    *_rights("twiceshy.io", "suggestions", "get list watch patch delete"),
    *_rights("twiceshy.io", "suggestions/status", "patch"),
    *_on_targets("get list watch"),
    *_rights("apps", "replicasets", "get list"),
    *_rights("apps", "controllerrevisions", "list"),
    *_rights("autoscaling", "horizontalpodautoscalers", "get list"),
    *_rights("keda.sh", "scaledobjects", "list"),
    *_rights("batch", "cronjobs", "list"),
    *_rights("", "pods", "get list"),
    *_rights("", "resourcequotas limitranges services", "list"),
    *_rights("", "configmaps", "get list watch"),
    *_rights("", "pods/log", "get"),
    *_rights("", "events", "list create"),
    *_rights("coordination.k8s.io", "leases", "get create patch"),
]
REMEDIATOR = [
    *_on_targets("patch"),
    *_rights("", "configmaps", "patch create"),
    *_rights("autoscaling", "horizontalpodautoscalers", "patch"),
    *_rights("", "pods", "delete"),
]
SURROUNDINGS_READER = [
    *on_kinds(AROUND, "get list watch"),
    *_on_targets("get list watch", optional=True),
    *on_kinds([VPA], "list"),
    *on_kinds(("Event", *(each.name for each in WATCHED if not each.home)), "list watch"),
]
SURROUNDINGS_WRITER = [
    *on_kinds(AROUND, "create patch delete"),
    *_on_targets("patch", optional=True),
    *_rights("argoproj.io", "rollouts/status", "patch"),
]
# For each role that is off by default: the chart's value that turns it on, and what it would add.
_OPTIONAL = {
    "surroundings-reader": (
        "surroundings.read",
        "notice their changes, check NetworkPolicies and routes, and take CronJobs and Argo Rollouts as targets",
    ),
    "surroundings-writer": ("surroundings.write", "restore those objects, and act on CronJobs and Argo Rollouts"),
}
_TOO_MUCH = [APPROVE, Right("get", "secrets", "")]
_SHOWN = 4


async def own_rights(cluster: Cluster, namespace: str | None) -> AsyncIterator[Result]:
    me, where = await own_name(cluster), f"in {namespace or 'all namespaces'}"
    bind = f"kubectl -n {namespace or 'NAMESPACE'} create rolebinding NAME --user=YOU --clusterrole="
    if not await may(cluster, Right("list", "incidents"), namespace):
        message = f"{me} may not list Incidents {where}"
        yield Result(check="Your rights", state="error", message=message, fix=f"{bind}twiceshy-viewer")
    elif not await may(cluster, APPROVE, namespace):
        message = f"{me} may look, but not approve, {where}"
        yield Result(check="Your rights", state="warning", message=message, fix=f"{bind}twiceshy-approver")
    else:
        yield Result(check="Your rights", state="ok", message=f"{me} may approve {where}")


async def operator_rights(
    cluster: Cluster, namespace: str, account: str, policies: list[RemediationPolicy]
) -> AsyncIterator[Result]:
    """`account` is NAMESPACE:NAME."""
    check = "Operator's rights"
    if not await may(cluster, Right("create", "subjectaccessreviews", "authorization.k8s.io"), None):
        yield Result(check=check, state="unknown", message="you may not ask what others may do; an administrator can")
        return
    if not await cluster.get("ServiceAccount", *account.split(":")):
        message = f"there is no service account {account}"
        yield Result(check=check, state="warning", message=message, fix="name the operator's with --service-account")
        return

    async def held(rights: list[Right]) -> list[Right]:
        answers = await asyncio.gather(*(may(cluster, each, namespace, account) for each in rights))
        return [right for right, allowed in zip(rights, answers, strict=True) if allowed]

    roles = {"twiceshy-operator": OPERATOR}
    if any(each.spec.mode == "Remediate" and each.spec.writes_directly for each in policies):
        roles["twiceshy-remediator"] = REMEDIATOR
    for role, needed in roles.items():
        granted = await held(needed)
        if lacking := [str(each) for each in needed if each not in granted]:
            more = f" and {len(lacking) - _SHOWN} more" if len(lacking) > _SHOWN else ""
            message = f"{account} may not {', '.join(lacking[:_SHOWN])}{more} in {namespace}"
            value = "namespaces" if role == "twiceshy-operator" else "remediate.namespaces"
            bind = f"kubectl -n {namespace} create rolebinding {role} --clusterrole={role} --serviceaccount={account}"
            fix = f"add it to the chart's {value}, or: {bind}"
            if len(lacking) < len(needed) / 2:
                fix = "its role is from an earlier version; upgrade the chart, or apply manifests/rbac again"
            yield Result(check=check, state="error", message=message, fix=fix)
        else:
            yield Result(check=check, state="ok", message=f"{account} has those of {role} in {namespace}")
    optional = {"surroundings-reader": SURROUNDINGS_READER}
    if "twiceshy-remediator" in roles:
        optional["surroundings-writer"] = SURROUNDINGS_WRITER
    for role, needed in optional.items():
        granted, (value, gain) = await held(needed), _OPTIONAL[role]
        if kinds := ", ".join(dict.fromkeys(each.resource for each in needed if each not in granted)):
            verb = "write" if needed is SURROUNDINGS_WRITER else "watch"
            message = f"{account} may not {verb} {kinds}. With that, it could {gain}"
            fix = f"set {value}=true in the chart, or apply manifests/optional/{role}.yaml"
            yield Result(check="Surroundings", state="warning", message=message, fix=fix)
        else:
            yield Result(
                check="Surroundings", state="ok", message=f"{account} has those of twiceshy-{role} in {namespace}"
            )
    if extra := await held(_TOO_MUCH):
        message = f"{account} may {' and '.join(map(str, extra))} in {namespace}, which it must never need"
        yield Result(check=check, state="warning", message=message, fix="remove the binding that grants it")
