"""The very workload that a Remediation was made for."""

from datetime import datetime

import structlog

from twiceshy.cluster.api import ApiError
from twiceshy.cluster.events import announce
from twiceshy.controllers.services import Services, clock
from twiceshy.evidence.objects import read_live
from twiceshy.model.policy import Verification
from twiceshy.model.remediation import Remediation, Verdict
from twiceshy.workload.live import Live
from twiceshy.workload.snapshots import migrate
from twiceshy.workload.stuck_pods import stuck_pod


def target_gone(remediation: Remediation) -> Verdict:
    message = f"someone deleted or replaced {remediation.spec.target}"
    return Verdict(outcome="Overwritten", reason="TargetGone", message=message)


async def read_target(services: Services, remediation: Remediation) -> Live | None:
    target = remediation.spec.target
    live = await read_live(services.cluster, remediation.metadata.namespace, target.kind, target.name)
    if not live or live.target != target:
        return None
    status = remediation.status
    if status.intent:
        progress = status.progress
        migrate(
            status.intent.expected, live, (progress.read_at or progress.started_at) if progress else status.intent.at
        )
    if status.origin:
        migrate(status.origin.found, live, remediation.metadata.creation_timestamp)
    return live


async def free_rollout(services: Services, live: Live, began: datetime, settings: Verification) -> str | None:
    """Delete the one pod that a StatefulSet's rollout is stuck on. Says why if that is refused."""
    if not (pod := stuck_pod(live, began, settings, clock())):
        return None
    name = pod["metadata"]["name"]
    try:
        await services.cluster.delete(pod)
    except ApiError as error:
        if not error.denied:
            raise
        return f"pod {name} blocks the rollout and could not be deleted: {error}"
    said = f"Deleted pod {name}, which stayed broken and blocked the rollout"
    structlog.get_logger().info(said)
    announce(services.cluster, live.workload, "DeletedStuckPod", said)
    return None
