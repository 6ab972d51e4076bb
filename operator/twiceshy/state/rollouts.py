"""How far a rollout has come."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from twiceshy.api.base import Json
from twiceshy.api.signals import READY, Reading, named
from twiceshy.state.autoscalers import bounds
from twiceshy.state.job_runs import failed_run, has_succeeded
from twiceshy.state.live import Live
from twiceshy.state.pods import CANNOT_START, condition, container_statuses, is_ready, last_seen
from twiceshy.state.revisions import created_at
from twiceshy.state.targets.target_registry import kind_of

CRASH_LOOP_RESTARTS = 2
_LONGEST_SCHEDULE = timedelta(days=32)
_BREAKS_A_RULE = re.compile(
    r"is invalid|m(ax|in)imum \S+ usage per|limit to request ratio|must specify|violates PodSecurity"
)


@dataclass(frozen=True)
class Rollout:
    state: Literal["Complete", "Unseen", "Progressing", "CannotStart", "CrashLooping", "Refused", "Waiting"]
    detail: str = ""
    # True for a refusal that no waiting will end, unlike one by a quota that old pods are about to free.
    is_final: bool = False
    # Pods that are up to date and ready.
    ready: int = 0
    # How long it may wait for a schedule, a pause or a person, none of which is a stall.
    patience: timedelta = timedelta(days=1)


def why_it_cannot_roll(workload: Json) -> str | None:
    return kind_of(workload).why_it_cannot_roll(workload)


def is_observed(live: Live) -> bool:
    return kind_of(live.workload).is_observed(live.workload)


def rollout(live: Live, began: datetime) -> Rollout:
    if not is_observed(live):
        return Rollout("Unseen", "its controller has not seen the change yet")
    # Creation times are in whole seconds.
    since = began.replace(microsecond=0)
    current = live.current_pods
    new = [pod for pod in current if created_at(pod) >= since]
    containers = [container for pod in new for container in container_statuses(pod)]
    for container in containers:
        if container.get("restartCount", 0) >= CRASH_LOOP_RESTARTS and not container.get("ready"):
            ending = container.get("lastState", {}).get("terminated", {}).get("reason", "Error")
            return Rollout("CrashLooping", f"container {container['name']} of a new pod keeps ending with {ending}")
    for container in containers:
        if (reason := container.get("state", {}).get("waiting", {}).get("reason")) in CANNOT_START:
            return Rollout("CannotStart", f"container {container['name']} of a new pod is in {reason}")

    if kind_of(live.workload).runs_jobs:
        return _next_run(live, since)
    available, wanted = live.available_pods, live.wanted_pods
    if wanted and len(live.autoscalers) == 1 and wanted < (least := bounds(live.autoscalers[0])[0]):
        return Rollout("Progressing", f"the autoscaler has not yet raised replicas from {wanted} to {least}")
    # A workload that does not roll keeps its old pods, and a Scale does not need it to.
    done = live.pods if why_it_cannot_roll(live.workload) else current
    ready = sum(map(is_ready, done))
    if (awaited := kind_of(live.workload).awaits(live.workload)) and done and ready == len(done):
        return Rollout("Waiting", awaited, ready=ready)
    if ready == len(live.pods) == wanted <= available:
        return Rollout("Complete")
    waiting = _refusal(live, since) or Rollout("Progressing", f"{ready} of {wanted} pods are up to date and ready")
    return replace(waiting, ready=ready)


def _next_run(live: Live, since: datetime) -> Rollout:
    if has_succeeded(live, since):
        return Rollout("Complete")
    if failure := failed_run(live, since):
        return Rollout("CrashLooping", failure)
    return _refusal(live, since) or Rollout("Waiting", "its next run has not ended", patience=_LONGEST_SCHEDULE)


def edit_can_reach_old_pods(live: Live, before: list[Reading]) -> bool:
    """An edited ConfigMap does so as a mounted file, or when a container starts again."""
    return bool(live.template["spec"].get("volumes")) or READY not in named(before, "Healthy")


def is_untouched(live: Live, began: datetime, pods_before: int | None) -> bool:
    """Whether the pods that serve are still exactly those from before a change."""
    new = [pod for pod in live.pods if created_at(pod) >= began.replace(microsecond=0)]
    has_served = any(map(is_ready, new)) or bool(new and live.runs)
    return pods_before is not None and not has_served and len(live.pods) - len(new) >= pods_before


def _refusal(live: Live, since: datetime) -> Rollout | None:
    failure = condition(live.workload, "ReplicaFailure")
    if failure.get("status") == "True" and failure.get("reason") == "FailedCreate":
        message, at = (
            failure.get("message", ""),
            datetime.fromisoformat(failure.get("lastTransitionTime") or str(since)),
        )
    elif event := max(live.refusals, key=last_seen, default=None):
        message, at = event.get("message", ""), last_seen(event)
        # An Event outlives its cause.
        if at < since or any(created_at(pod) > at for pod in live.pods):
            return None
    else:
        return None
    return Rollout("Refused", message, is_final=at >= since and bool(_BREAKS_A_RULE.search(message)))
