"""The kinds of target. A new one also needs its name in `WorkloadKind`, from which the CRDs are generated."""

from twiceshy.api.base import Json
from twiceshy.state.targets import daemon_set, deployment, stateful_set
from twiceshy.state.targets.target_kind import RevisionKind, TargetKind

_KINDS = (
    deployment.KIND,
    stateful_set.KIND,
    daemon_set.KIND,
)

TARGETS = {kind.name: kind for kind in _KINDS}
REVISIONS = {kind.revisions.name: kind.revisions for kind in _KINDS}
POD_OWNERS = {kind.pod_owner.name: kind.pod_owner for kind in _KINDS}


def kind_of(workload: Json) -> TargetKind:
    return TARGETS[workload["kind"]]


def revision_kind_of(revision: Json) -> RevisionKind:
    """Its owner decides, because two controllers can number the same kind of object in different ways."""
    owners = (each.get("kind") for each in revision["metadata"].get("ownerReferences", []))
    return next((TARGETS[each].revisions for each in owners if each in TARGETS), REVISIONS[revision["kind"]])
