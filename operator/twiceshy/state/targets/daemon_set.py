from twiceshy.state.targets.controller_revisions import CONTROLLER_REVISION, held_by_update_strategy
from twiceshy.state.targets.target_kind import TargetKind

KIND = TargetKind(
    "DaemonSet",
    "apps/v1",
    "daemonsets",
    short_names=("ds",),
    revisions=CONTROLLER_REVISION,
    pod_names="Suffixed",
    refusals_in="Events",
    why_it_cannot_roll=held_by_update_strategy,
    wanted_pods=lambda workload: int(workload.get("status", {}).get("desiredNumberScheduled", 0)),
    available_pods=lambda workload: int(workload.get("status", {}).get("numberAvailable", 0)),
    scales=False,
)
