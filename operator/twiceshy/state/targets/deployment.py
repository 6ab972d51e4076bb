from twiceshy.api.base import Json
from twiceshy.state.targets.target_kind import RevisionKind, TargetKind


def _numbers(replica_set: Json, _is_rewritten: bool) -> tuple[int, int]:
    notes = replica_set["metadata"].get("annotations", {})
    number = int(notes.get("deployment.kubernetes.io/revision", 0))
    earliest = notes.get("deployment.kubernetes.io/revision-history", "").partition(",")[0]
    return number, int(earliest) if earliest.isdecimal() else number


def _why_it_cannot_roll(workload: Json) -> str | None:
    return "the Deployment is paused, so no pod would be replaced" if workload["spec"].get("paused") else None


KIND = TargetKind(
    "Deployment",
    "apps/v1",
    "deployments",
    short_names=("deploy",),
    revisions=RevisionKind(
        "ReplicaSet",
        "apps/v1",
        "replicasets",
        pod_label="pod-template-hash",
        owns_pods=True,
        rolled_field="spec",
        numbers=_numbers,
    ),
    pod_names="Hashed",
    refusals_in="Condition",
    why_it_cannot_roll=_why_it_cannot_roll,
)
