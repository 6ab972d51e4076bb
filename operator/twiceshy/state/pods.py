"""What a workload's pods say about its health."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta

from twiceshy.api.base import Json
from twiceshy.api.evidence import Problem
from twiceshy.api.policy import Verification
from twiceshy.api.signals import READY, Reading
from twiceshy.state.job_runs import failed_run
from twiceshy.state.live import Live
from twiceshy.state.revisions import created_at
from twiceshy.state.targets.target_registry import kind_of

CANNOT_START = ("ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError")
BROKEN_SHARE = 0.25
# The kubelet, too, forgets a crash after this long.
_FORGIVEN_AFTER = timedelta(minutes=10)
_STARTING = timedelta(minutes=2)
# A scheduler that works has at least said by then why a pod fits nowhere.
_UNSEEN = timedelta(minutes=1)


def container_statuses(pod: Json) -> list[Json]:
    status = pod.get("status", {})
    return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]


def condition(obj: Json, name: str) -> Json:
    return next((each for each in obj.get("status", {}).get("conditions", []) if each["type"] == name), {})


def is_ready(pod: Json) -> bool:
    return condition(pod, "Ready").get("status") == "True"


def readiness_changed_at(pod: Json) -> datetime:
    at = condition(pod, "Ready").get("lastTransitionTime")
    return datetime.fromisoformat(at) if at else created_at(pod)


def last_seen(event: Json) -> datetime:
    series = event.get("series", {}).get("lastObservedTime")
    return datetime.fromisoformat(series or event.get("lastTimestamp") or event["metadata"]["creationTimestamp"])


def recent_crash(container: Json, now: datetime, calm: timedelta) -> Json | None:
    """Its last ending, until it has been up for `calm` and for twice as long as it lasted then.

    A slow leak leaves a container ready between kills. That is no recovery.
    """
    ending: Json | None = container.get("lastState", {}).get("terminated") or container.get("state", {}).get(
        "terminated"
    )
    if not ending or container.get("state", {}).get("terminated", {}).get("exitCode") == 0:
        return None
    running = container.get("state", {}).get("running")
    if not running:
        return ending
    began, ended = (
        datetime.fromisoformat(ending.get(key) or running["startedAt"]) for key in ("startedAt", "finishedAt")
    )
    proof = max(calm, min(2 * (ended - began), _FORGIVEN_AFTER))
    return ending if now - datetime.fromisoformat(running["startedAt"]) < proof else None


def ready_reading(live: Live, now: datetime, settings: Verification) -> Reading:
    if kind_of(live.workload).runs_jobs:
        return _reading_of_runs(live, now)
    wanted = max(live.wanted_pods, len(live.pods))
    available = min(live.available_pods, sum(map(is_ready, live.pods)))
    restarting = sum(
        any(recent_crash(each, now, settings.calm) for each in container_statuses(pod)) for pod in live.pods
    )
    is_enough = available >= wanted or (available > 0 and _is_being_autoscaled(live, settings.rollout_timeout, now))
    healthy = live.wanted_pods > 0 and is_enough and not restarting
    missing_share = max(wanted - available, 1) / max(wanted, 1)
    # The extra pods of a rollout must not make a crash loop look as if it were ending.
    restarting_share = min(restarting / max(live.wanted_pods, 1), 1)
    return Reading(
        name=READY,
        state="Healthy" if healthy else "Unhealthy",
        value=f"{available} of {wanted} available" + (f", {restarting} restarting" if restarting else ""),
        healthy="with at least one, all available, none restarting",
        direction=None if healthy else "Low",
        gap=None if healthy else max(missing_share, restarting_share),
    )


def _cannot_start(pod: Json, now: datetime) -> bool:
    return not {"Unschedulable", *CANNOT_START}.isdisjoint(_problems_of(pod, now, _STARTING))


def lacks_pods_that_cannot_start(live: Live, now: datetime) -> bool:
    """However young they are, the cluster has said that time alone will not bring them."""
    return live.available_pods < live.wanted_pods and any(_cannot_start(pod, now) for pod in live.pods)


def _reading_of_runs(live: Live, now: datetime) -> Reading:
    """A Job tries again after a crash, so only a pod that cannot start fails a run before it has ended."""
    is_stuck = any(_cannot_start(pod, now) for pod in live.pods if now - created_at(pod) > _UNSEEN)
    is_healthy = not is_stuck and not failed_run(live) and not (live.refusals and not live.pods)
    return Reading(
        name=READY,
        state="Healthy" if is_healthy else "Unhealthy",
        value="without a failed run" if is_healthy else "failing",
        healthy="while its last run has succeeded",
        direction=None if is_healthy else "Low",
        gap=None if is_healthy else 1,
    )


def _is_being_autoscaled(live: Live, patience: timedelta, now: datetime) -> bool:
    """Pods that come and go under an autoscaler are no fault. Those of an unfinished rollout may be."""
    if not live.autoscalers or live.is_rolling or live.refusals or condition(live.workload, "ReplicaFailure"):
        return False
    return all(map(is_ready, live.pods)) or are_only_starting(live, patience, now)


def are_only_starting(live: Live, patience: timedelta, now: datetime) -> bool:
    """Whether all that keeps it from being ready is new pods that need their time, as an autoscaler brings them."""

    def is_starting(pod: Json) -> bool:
        is_young = now - created_at(pod) <= patience
        return is_young and not any(each.get("restartCount") for each in container_statuses(pod))

    if live.runs:
        return False
    if unready := [pod for pod in live.pods if not is_ready(pod)]:
        return all(map(is_starting, unready))
    # The workload counts a pod as available only a moment after it got ready, or after `minReadySeconds`.
    uncounted = len(live.pods) - live.available_pods
    has_crashed = any(recent_crash(each, now, patience) for pod in live.pods for each in container_statuses(pod))
    return len(live.pods) >= live.wanted_pods and 0 < uncounted <= sum(map(is_starting, live.pods)) and not has_crashed


def is_broken(ready: Reading, live: Live, settings: Verification, now: datetime) -> bool:
    """As against a rollout that takes its time, or the trouble of one node among many."""
    if ready.state != "Unhealthy" or (ready.gap or 0) < BROKEN_SHARE:
        return False
    return not any(map(is_ready, live.pods)) or not are_only_starting(live, settings.rollout_timeout, now)


def is_failing(pod: Json, now: datetime) -> bool:
    """As against a pod that may only be starting."""
    found = _problems_of(pod, now, _STARTING).keys() - {"ContainerCreating", "PodInitializing", "Waiting"}
    return bool(found - {"NotReady"} or (found and now - readiness_changed_at(pod) > _STARTING))


def problems(live: Live, now: datetime, calm: timedelta) -> list[Problem]:
    found = [_problems_of(pod, now, calm) for pod in live.pods]
    counts = Counter(reason for each in found for reason in each)
    messages = {reason: message for each in found for reason, message in each.items()}
    endings = [
        (each["name"], recent_crash(each, now, calm) or {}) for pod in live.pods for each in container_statuses(pod)
    ]
    killed = {name for name, ending in endings if ending.get("reason") == "OOMKilled"}
    codes = [ending.get("exitCode") for _, ending in endings if ending and ending.get("reason") != "OOMKilled"]
    return [Problem(reason="JobFailed", message=said) for said in [failed_run(live)] if said] + [
        Problem(
            reason=reason,
            count=count,
            message=messages[reason],
            containers=sorted(killed) if reason == "OOMKilled" else None,
            exit_code=codes[-1] if reason == "Crashed" else None,
        )
        for reason, count in counts.most_common()
    ]


def note_nodes(found: list[Problem], live: Live, troubles: Mapping[str, str]) -> None:
    """`troubles` says of each node that is not ready what is wrong with it."""
    stranded = [pod["spec"].get("nodeName") for pod in live.pods if not is_ready(pod)]
    down = next((each for each in stranded if each in troubles), None)
    for each in found:
        if each.reason == "NodeNotReady":
            each.node = down or next(filter(None, stranded), None)
        elif re.search(r"node\.kubernetes\.io/(unreachable|not-ready)", each.message):
            each.node = min(troubles, default=None)


def on_failed_nodes(live: Live, troubles: Mapping[str, str]) -> list[Problem]:
    counts = Counter(
        node for pod in live.pods if not is_ready(pod) and (node := pod["spec"].get("nodeName")) in troubles
    )
    return [
        Problem(reason="NodeNotReady", count=count, message=f"node {node} is not ready: {troubles[node]}", node=node)
        for node, count in counts.most_common(1)
    ]


def _problems_of(pod: Json, now: datetime, calm: timedelta) -> dict[str, str]:
    found: dict[str, str] = {}
    if (scheduling := condition(pod, "PodScheduled")).get("status") == "False":
        found["Unschedulable"] = scheduling.get("message", "")
    elif not scheduling and not pod["spec"].get("nodeName") and now - created_at(pod) > _UNSEEN:
        found["Unschedulable"] = (
            f"{pod['spec'].get('schedulerName', 'the scheduler')} has not looked at the pod; is it running?"
        )
    for container in container_statuses(pod):
        state = container.get("state", {})
        if ending := recent_crash(container, now, calm):
            # Named by the ending and not by CrashLoopBackOff, which comes and goes between two readings.
            reason = "OOMKilled" if ending.get("reason") == "OOMKilled" else "Crashed"
            found[reason] = (
                f"container {container['name']} ended with {ending.get('reason', 'Error')}, "
                f"exit code {ending.get('exitCode')}, after {container.get('restartCount', 0)} restarts"
            )
        elif waiting := state.get("waiting"):
            reason = waiting.get("reason", "Waiting")
            found["ImagePullBackOff" if reason == "ErrImagePull" else reason] = waiting.get("message", "")
        elif "running" in state and not container.get("ready"):
            found["NotReady"] = f"container {container['name']} runs but is not ready"
    return found
