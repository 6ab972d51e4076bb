from twiceshy.state.targets.controller_revisions import CONTROLLER_REVISION, held_by_update_strategy
from twiceshy.state.targets.target_kind import TargetKind

KIND = TargetKind(
    "StatefulSet",
    "apps/v1",
    "statefulsets",
    short_names=("sts",),
    revisions=CONTROLLER_REVISION,
    pod_names="Numbered",
    refusals_in="Events",
    why_it_cannot_roll=held_by_update_strategy,
    is_ordered=lambda workload: workload["spec"].get("podManagementPolicy") != "Parallel",
    has_members=True,
)
