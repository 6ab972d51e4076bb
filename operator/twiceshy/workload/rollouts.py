"""How far a rollout has come."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from twiceshy.model.base import Json
from twiceshy.workload.autoscalers import bounds
from twiceshy.workload.live import Live
from twiceshy.workload.pods import CANNOT_START, condition, container_statuses, is_ready

_CRASH_LOOP_RESTARTS = 2


@dataclass(frozen=True)
class Rollout:
    state: Literal["Complete", "Unseen", "Progressing", "CannotStart", "CrashLooping", "Refused"]
    detail: str = ""


def why_it_cannot_roll(workload: Json) -> str | None:
    spec = workload["spec"]
    strategy = spec.get("updateStrategy", {})
    if spec.get("paused"):
        return "the Deployment is paused, so no pod would be replaced"
    if strategy.get("type") == "OnDelete":
        return "its update strategy is OnDelete, so no pod would be replaced"
    if strategy.get("rollingUpdate", {}).get("partition"):
        return "its rolling update is partitioned, so not every pod would be replaced"
    return None


def _is_current(pod: Json, live: Live) -> bool:
    labels = pod["metadata"].get("labels", {})
    revision = labels.get("pod-template-hash") or labels.get("controller-revision-hash", "")
    return bool(live.revisions) and live.revisions[0].name.endswith(revision)


def _is_observed(live: Live) -> bool:
    observed: int = live.workload.get("status", {}).get("observedGeneration", 0)
    return observed >= int(live.workload["metadata"]["generation"])


def rollout(live: Live, began: datetime) -> Rollout:
    if not _is_observed(live):
        return Rollout("Unseen", "its controller has not seen the change yet")
    # Creation times are in whole seconds.
    since = began.replace(microsecond=0)
    current = [pod for pod in live.pods if _is_current(pod, live)]
    new = [pod for pod in current if datetime.fromisoformat(pod["metadata"]["creationTimestamp"]) >= since]
    containers = [container for pod in new for container in container_statuses(pod)]
    for container in containers:
        if container.get("restartCount", 0) >= _CRASH_LOOP_RESTARTS and not container.get("ready"):
            ending = container.get("lastState", {}).get("terminated", {}).get("reason", "Error")
            return Rollout("CrashLooping", f"container {container['name']} of a new pod keeps ending with {ending}")
    for container in containers:
        if (reason := container.get("state", {}).get("waiting", {}).get("reason")) in CANNOT_START:
            return Rollout("CannotStart", f"container {container['name']} of a new pod is in {reason}")

    status = live.workload["status"]
    available = status.get("availableReplicas", status.get("numberAvailable", 0))
    wanted = live.wanted_pods
    if wanted and len(live.autoscalers) == 1 and wanted < (least := bounds(live.autoscalers[0])[0]):
        return Rollout("Progressing", f"the autoscaler has not yet raised replicas from {wanted} to {least}")
    # A workload that does not roll keeps its old pods, and a Scale does not need it to.
    done = live.pods if why_it_cannot_roll(live.workload) else current
    ready = sum(map(is_ready, done))
    if ready == len(live.pods) == wanted <= available:
        return Rollout("Complete")
    failure = condition(live.workload, "ReplicaFailure")
    if failure.get("status") == "True" and failure.get("reason") == "FailedCreate":
        return Rollout("Refused", failure.get("message", ""))
    return Rollout("Progressing", f"{ready} of {wanted} pods are up to date and ready")


def stuck_pods(live: Live) -> list[Json]:
    """An OrderedReady StatefulSet waits for ever on a broken pod of a revision that it no longer wants."""
    spec = live.workload["spec"]
    ordered = live.workload["kind"] == "StatefulSet" and spec.get("podManagementPolicy") != "Parallel"
    if not ordered or not _is_observed(live) or why_it_cannot_roll(live.workload):
        return []
    wanted = live.workload["status"].get("updateRevision")
    outdated = (pod for pod in live.pods if pod["metadata"]["labels"].get("controller-revision-hash") != wanted)
    return [pod for pod in outdated if not is_ready(pod)]
