from twiceshy.api.base import Json
from twiceshy.state.targets.target_kind import RevisionKind, TargetKind


def numbers_of(replica_set: Json, prefix: str) -> tuple[int, int]:
    notes = replica_set["metadata"].get("annotations", {})
    number = int(notes.get(f"{prefix}/revision", 0))
    earliest = notes.get(f"{prefix}/revision-history", "").partition(",")[0]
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
        numbers=lambda replica_set, _: numbers_of(replica_set, "deployment.kubernetes.io"),
    ),
    pod_names="Hashed",
    refusals_in="Condition",
    why_it_cannot_roll=_why_it_cannot_roll,
)
