"""An OrderedReady StatefulSet waits for ever on a pod that is not ready, also on one that it wants to replace."""

from datetime import datetime, timedelta

from twiceshy.api.base import Json
from twiceshy.api.policy import Verification
from twiceshy.state.live import Live
from twiceshy.state.pods import CANNOT_START, condition, container_statuses, is_ready, readiness_changed_at
from twiceshy.state.revisions import created_at
from twiceshy.state.rollouts import CRASH_LOOP_RESTARTS, is_observed, why_it_cannot_roll
from twiceshy.state.targets.target_registry import kind_of


def rolls_in_order(workload: Json) -> bool:
    return kind_of(workload).is_ordered(workload) and not why_it_cannot_roll(workload)


def _in_order(live: Live) -> list[Json | None]:
    """None for a pod that is missing or being deleted."""
    start = live.workload["spec"].get("ordinals", {}).get("start", 0)
    by_name = {pod["metadata"]["name"]: pod for pod in live.pods}
    return [
        by_name.get(f"{live.target.name}-{start + place}") for place in range(min(live.wanted_pods, len(by_name) + 1))
    ]


def awaited_pod(live: Live) -> Json | None:
    """The controller looks no further than the first pod that is missing or not ready."""
    return next((pod for pod in _in_order(live) if not pod or not is_ready(pod)), None)


def blocking_pod(live: Live) -> Json | None:
    if not rolls_in_order(live.workload) or not is_observed(live) or not (pod := awaited_pod(live)):
        return None
    wanted = live.workload["status"].get("updateRevision")
    return pod if pod["metadata"]["labels"].get(kind_of(live.workload).revisions.pod_label) != wanted else None


def stuck_pod(live: Live, began: datetime, settings: Verification, now: datetime) -> Json | None:
    """The blocking pod, once it is clear that it will not get ready by itself. `began` is when the rollout did."""
    if not (pod := blocking_pod(live)) or now < began + settings.interval:
        return None
    # The one that was replaced before it must have proven itself first.
    proven = now - timedelta(seconds=live.workload["spec"].get("minReadySeconds", 0))
    pods = _in_order(live)
    if any(each and readiness_changed_at(each) > proven for each in pods[: pods.index(pod)]):
        return None
    if _is_broken(pod):
        return pod if now - created_at(pod) >= settings.interval * settings.samples else None
    # It may only be slow, as a database is that replays its log.
    return pod if now - readiness_changed_at(pod) >= settings.rollout_timeout / 2 else None


def _is_broken(pod: Json) -> bool:
    def cannot_run(container: Json) -> bool:
        state = container.get("state", {})
        keeps_ending = container.get("restartCount", 0) >= CRASH_LOOP_RESTARTS and "running" not in state
        finished = state.get("terminated", {}).get("exitCode") == 0
        return (keeps_ending and not finished) or state.get("waiting", {}).get("reason") in CANNOT_START

    return condition(pod, "PodScheduled").get("status") == "False" or any(map(cannot_run, container_statuses(pod)))
