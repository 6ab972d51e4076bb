"""The changes near a workload that are no part of its state: which concern it, and which are suspects."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from twiceshy.api.base import FIELD_MANAGER, format_duration
from twiceshy.api.evidence import Evidence, NearbyChange, RecentChange
from twiceshy.api.resource import CONFIG_MAP, ObjectRef
from twiceshy.diagnose.suspect import Point, Suspect, problems_in, telling_lines
from twiceshy.diagnose.weights import WEIGHTS, timing
from twiceshy.state.history import SLACK, History
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import Live
from twiceshy.state.missing import secret_names
from twiceshy.state.revisions import created_at

JUST_BEFORE = timedelta(minutes=2)
# What is applied with a workload is no change to it.
_SET_UP = timedelta(seconds=30)
_DISTINCT_LENGTH = 6
_REFUSED = r"^FailedCreate.*"
# For each kind, how the cluster or a client reports the fault that a change of it causes.
_SHOWN_BY = {
    "ResourceQuota": f"{_REFUSED}quota",
    "LimitRange": f"{_REFUSED}(usage per|limit to request ratio)",
    "Namespace": f"{_REFUSED}PodSecurity",
    **{f"{each}WebhookConfiguration": f"{_REFUSED}webhook" for each in ("Validating", "Mutating")},
    **dict.fromkeys(("Role", "RoleBinding"), r"forbidden.*system:serviceaccount"),
    "Node": r"^(Unschedulable|NodeNotReady)",
    "Secret": r"(?i)secret \S+ not found|couldn't find key",
    # The only ConfigMaps that are watched as such are those of the cluster's DNS.
    CONFIG_MAP: r"no such host|ENOTFOUND|EAI_AGAIN|UnknownHost|not known|name resolution"
    r"|not be resolved|NXDOMAIN|SERVFAIL",
}


def latest_changes(history: History) -> list[NearbyChange]:
    """Of one workload, for those that call it."""
    current, period = history.current, history.current.latest
    target, namespace = current.spec.target, current.metadata.namespace
    return [
        NearbyChange(
            kind=(each.ref or target).kind,
            namespace=namespace,
            name=(each.ref or target).name,
            verb="changed",
            at=period.since,
            by=period.by,
            link=f"it calls {target.name}",
            of_callee=True,
        )
        for each in (current.status.changes if period.by != FIELD_MANAGER else ())
    ]


def ran_just_before(changes: Iterable[NearbyChange], at: datetime) -> list[NearbyChange]:
    """The Jobs that may have made a write."""
    return [each for each in changes if each.kind == "Job" and -SLACK <= at - each.at <= JUST_BEFORE]


def concerning(live: Live, found: list[NearbyChange], own: list[RecentChange]) -> Iterator[NearbyChange]:
    """Nodes, Secrets and scheduled runs change all day, so each of them needs a link to the workload."""
    spec = live.template["spec"]
    secrets = secret_names(live.template) | {each.get("name") for each in spec.get("imagePullSecrets", [])}
    nodes = {pod["spec"].get("nodeName") for pod in live.pods}
    later = (it for it in found if it.at >= created_at(live.workload) + _SET_UP * (it.verb == "created"))
    for it in (each for each in later if each.kind not in AROUND):
        followed = next((each for each in own if each.at and ran_just_before([it], each.at)), None)
        if followed:
            link = ", and ".join(filter(None, (it.link, f"it began just before the change of {followed.what}")))
        elif it.kind == "Secret" and it.name in secrets:
            link = "its pods use it"
        elif it.kind == "Node" and (it.name in nodes or None in nodes):
            link = "it runs pods of it" if it.name in nodes else "a pod of it has no node"
        elif it.kind in ("Secret", "Node") or it.link:
            continue
        else:
            link = None
        yield it.model_copy(update={"link": link})


def timed(changes: Iterable[NearbyChange], onset: datetime | None, namespace: str) -> list[NearbyChange]:
    """The latest first. Of another namespace's objects, only names and times are passed on."""
    result = [each.model_copy() for each in sorted(changes, key=lambda each: each.at, reverse=True)]
    for each in result:
        each.by = each.by if each.namespace in (None, namespace) else None
        each.ran_well = max(onset - each.at, timedelta(0)) if onset and each.at <= onset + SLACK else None
    return result


def _shows_it(change: NearbyChange, evidence: Evidence, faults: list[Suspect]) -> object:
    """The fact that speaks for it, if there is one."""
    if change.kind == "Secret" and (
        fault := next((it for it in faults if it.cause in ("Credentials", "Certificate")), None)
    ):
        return fault.points[0].fact
    if change.of_callee:
        return None
    pattern = _SHOWN_BY.get(change.kind)
    name = rf"(?<![\w-]){re.escape(change.name)}(?![\w-])"
    is_distinct = len(change.name) >= _DISTINCT_LENGTH and change.kind not in ("Namespace", "Job")
    for fact in (*problems_in(evidence), *telling_lines(evidence.logs)):
        if (pattern and re.search(pattern, str(fact))) or (is_distinct and re.search(name, str(fact))):
            return fact
    return None


def with_nearby_changes(evidence: Evidence, faults: list[Suspect]) -> list[Suspect]:
    """One that the cluster's own complaint bears out is added to that fault. Timing alone makes only a weak suspect."""
    found = []
    for change in evidence.nearby or ():
        if evidence.onset and change.ran_well is None:
            continue
        fact, said = _shows_it(change, evidence, faults), Point(WEIGHTS.recent, change)
        if fault := next((it for it in faults if it.is_outside and any(each.fact is fact for each in it.points)), None):
            fault.points.append(said._replace(weight=0))
            fault.object = fault.object or _object_of(change)
        elif fact or (change.ran_well is not None and change.ran_well <= JUST_BEFORE and change.kind != "Job"):
            it = Suspect("ObjectChange", f"The trouble follows a change of {change.kind} {change.name}", [said])
            if change.ran_well is not None:
                it.points.append(
                    Point(timing(change.ran_well), f"that was {format_duration(change.ran_well)} before the onset")
                )
            it.points += [Point(WEIGHTS.named, f"it fits {fact}", True)] if fact else []
            it.object, it.is_weak = _object_of(change), not fact
            found.append(it)
    return [*faults, *found]


def _object_of(change: NearbyChange) -> ObjectRef:
    return ObjectRef(kind=change.kind, namespace=change.namespace or "", name=change.name)
