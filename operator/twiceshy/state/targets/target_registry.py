"""The kinds of target. A new one also needs its name in `WorkloadKind`, from which the CRDs are generated."""

from twiceshy.api.base import Json
from twiceshy.state.targets import argo_rollout, batch, daemon_set, deployment, stateful_set
from twiceshy.state.targets.target_kind import RevisionKind, TargetKind

_KINDS = (
    deployment.KIND,
    stateful_set.KIND,
    daemon_set.KIND,
    argo_rollout.KIND,
    batch.CRON_JOB,
    batch.JOB,
)

TARGETS = {kind.name: kind for kind in _KINDS}
REVISIONS = {kind.revisions.name: kind.revisions for kind in reversed(_KINDS)}
POD_OWNERS = {kind.pod_owner.name: kind.pod_owner for kind in _KINDS}


def kind_of(workload: Json) -> TargetKind:
    return TARGETS[workload["kind"]]


def views_of(stored: list[Json]) -> list[Json]:
    """Of workloads that were read without their revisions.

    A Deployment that only lends a Rollout its template is left out, and so is a Job, which cannot be changed.
    """
    lenders = {(it["metadata"]["namespace"], it["metadata"]["name"]): it for it in stored if it["kind"] == "Deployment"}
    lent = [lenders.get((it["metadata"]["namespace"], kind_of(it).refers_to(it))) for it in stored]
    left_out = {each["metadata"]["uid"] for each in lent if each}
    pairs = zip(stored, lent, strict=True)
    return [
        kind_of(it).view(it, its, ())
        for it, its in pairs
        if kind_of(it).has_history and it["metadata"]["uid"] not in left_out
    ]


def revision_kind_of(revision: Json) -> RevisionKind:
    """Its owner decides, because two controllers can number the same kind of object in different ways."""
    owners = (each.get("kind") for each in revision["metadata"].get("ownerReferences", []))
    return next((TARGETS[each].revisions for each in owners if each in TARGETS), REVISIONS[revision["kind"]])
