"""What the kinds share that Kubernetes rolls out through ControllerRevisions."""

from twiceshy.api.base import Json
from twiceshy.state.targets.target_kind import RevisionKind

CONTROLLER_REVISION = RevisionKind(
    "ControllerRevision",
    "apps/v1",
    "controllerrevisions",
    pod_label="controller-revision-hash",
    owns_pods=False,
    rolled_field="revision",
    numbers=lambda obj, is_rewritten: (obj["revision"], None if is_rewritten else obj["revision"]),
)


def held_by_update_strategy(workload: Json) -> str | None:
    strategy = workload["spec"].get("updateStrategy", {})
    if strategy.get("type") == "OnDelete":
        return "its update strategy is OnDelete, so no pod would be replaced"
    if strategy.get("rollingUpdate", {}).get("partition"):
        return "its rolling update is partitioned, so not every pod would be replaced"
    return None
