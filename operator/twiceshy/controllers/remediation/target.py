"""The very workload that a Remediation was made for."""

import structlog

from twiceshy.cluster.api import ApiError
from twiceshy.controllers.services import Services
from twiceshy.evidence.objects import read_live
from twiceshy.model.remediation import Remediation, Verdict
from twiceshy.workload.live import Live
from twiceshy.workload.rollouts import stuck_pods


def target_gone(remediation: Remediation) -> Verdict:
    message = f"someone deleted or replaced {remediation.spec.target}"
    return Verdict(outcome="Overwritten", reason="TargetGone", message=message)


async def read_target(services: Services, remediation: Remediation) -> Live | None:
    target = remediation.spec.target
    live = await read_live(services.cluster, remediation.metadata.namespace, target.kind, target.name)
    return live if live and live.target == target else None


async def free_rollout(services: Services, live: Live) -> str | None:
    """Delete the pods that hold up a StatefulSet's rollout. Says why if that is refused."""
    for pod in stuck_pods(live):
        name = pod["metadata"]["name"]
        try:
            await services.cluster.delete(pod)
        except ApiError as error:
            if not error.denied:
                raise
            return f"pod {name} holds up the rollout and could not be deleted: {error}"
        structlog.get_logger().info("deleted a pod that held up the rollout", pod=name)
    return None
