"""Name likely causes from evidence alone. Each check is one small function; their order is the ranking."""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta

from twiceshy.model.evidence import Aspect, Cause, CauseKind, Difference, Evidence, Problem, RecentChange
from twiceshy.model.memory import Situation
from twiceshy.model.signals import READY, Reading, named

# The past is sampled coarsely, so a breach must be this much older than a change to clear it.
_ONSET_MARGIN = timedelta(minutes=2)
_RELEASE_PARTS = {
    "image": r"\.image$",
    "command": r"\.(command|args)$",
    "env": r"\.env(From)?\.",
    "probe": r"Probe\.",
    "resources": r"\.resources\.",
    "scheduling": r"^(nodeSelector|affinity|tolerations|topologySpread|nodeName|priorityClass|schedulerName)",
    "volumes": r"^volumes\.|\.volumeMounts\.",
}


def _breached(evidence: Evidence) -> list[Reading]:
    return [reading for reading in evidence.signals if reading.state == "Unhealthy"]


def suspects(evidence: Evidence, aspect: Aspect) -> list[RecentChange]:
    """Recent changes, less those made when every breached signal was already seen to be breached."""
    onsets = [reading.healthy_at for reading in _breached(evidence) if reading.name != READY]

    def came_after(change: RecentChange) -> bool:
        return bool(onsets) and all(at and change.at and at + _ONSET_MARGIN < change.at for at in onsets)

    changes = (each for each in evidence.changes if each.aspect == aspect)
    return [each for each in changes if not (each.rollback or each.after_onset or came_after(each))]


def _troubles(evidence: Evidence, pattern: str) -> list[Problem]:
    """Events outlive their cause, so they count only while the workload is not ready."""
    unready = any(reading.name == READY for reading in _breached(evidence))
    problems = [*evidence.pods, *(evidence.events if unready else [])]
    return [each for each in problems if re.search(pattern, f"{each.reason}: {each.message}", re.IGNORECASE)]


def _logged(evidence: Evidence, pattern: str) -> list[object]:
    return [line for line in evidence.logs if re.search(pattern, line.pattern, re.IGNORECASE)]


def _measured(evidence: Evidence, pattern: str) -> list[object]:
    high = (reading for reading in _breached(evidence) if reading.direction == "High")
    return [each for each in high if re.search(pattern, " ".join([each.name, *(each.metrics or [])]), re.IGNORECASE)]


def _cause(kind: CauseKind, summary: str, facts: Iterable[object], *, outside: bool = False) -> Cause | None:
    shown = [str(fact) for fact in facts]
    return Cause(cause=kind, summary=summary, evidence=shown, outside=outside) if shown else None


def _release_diff(evidence: Evidence) -> list[Difference]:
    return [each for change in suspects(evidence, "Release") for each in change.differences or ()]


def _node_down(evidence: Evidence) -> Cause | None:
    facts = _troubles(
        evidence, r"^Node(NotReady|Lost):|had (untolerated )?taint \{node\.kubernetes\.io/(unreach|not-r)"
    )
    return _cause("NodeDown", "A node is down; repair or replace it", facts, outside=True)


def _quota(evidence: Evidence) -> Cause | None:
    if any(".resources." in each.field for each in _release_diff(evidence)):
        return None
    facts = _troubles(evidence, r"exceeded quota")
    return _cause("Quota", "A ResourceQuota refuses new pods; raise it or free some of it", facts, outside=True)


def _missing_dependency(evidence: Evidence) -> Cause | None:
    def brought_by_release(problem: Problem) -> bool:
        names = re.findall(r'"([^"]+)"|find key (\S+)', problem.message)
        return any(each.to == (name or key) for name, key in names for each in _release_diff(evidence))

    missing = (
        r"(secret|configmap|persistentvolumeclaim|serviceaccount) \S+ not found|couldn't find key"
        r"|unbound \w* ?PersistentVolumeClaim|^Failed(Mount|AttachVolume):"
    )
    facts = [problem for problem in _troubles(evidence, missing) if not brought_by_release(problem)]
    summary = "Something that the pods need is missing (a Secret, ConfigMap or volume); restore it"
    return _cause("MissingDependency", summary, facts, outside=True)


def _scaled_to_zero(evidence: Evidence) -> Cause | None:
    facts = [*map(str, suspects(evidence, "Replicas"))] or ["no pods are wanted"]
    return None if evidence.replicas else _cause("ScaledToZero", "The workload is scaled to zero", facts)


def _bad_release(evidence: Evidence) -> Cause | None:
    diff = _release_diff(evidence)
    parts = [part for part, pattern in _RELEASE_PARTS.items() if any(re.search(pattern, each.field) for each in diff)]
    summary = f"The trouble follows a rollout that changed the {', '.join(parts) or 'pod template'}"
    releases = suspects(evidence, "Release")
    return _cause("BadRelease", summary, [*releases, *evidence.pods] if releases else [])


def _out_of_memory(evidence: Evidence) -> Cause | None:
    facts = [*_troubles(evidence, r"^OOMKilled:"), *_logged(evidence, r"out ?of ?memory|MemoryError|cannot allocate")]
    return _cause("OutOfMemory", "Containers run out of memory", facts)


def _config_change(evidence: Evidence) -> Cause | None:
    return _cause("ConfigChange", "The trouble follows a change of configuration", suspects(evidence, "Config"))


def _crash_loop(evidence: Evidence) -> Cause | None:
    crashes = _troubles(evidence, r"^Crashed:")
    return _cause("CrashLoop", "Containers keep crashing", [*crashes, *evidence.logs[:3]] if crashes else [])


def _connection_exhaustion(evidence: Evidence) -> Cause | None:
    said = r"too many (clients|connections|open)|connection (slots|limit)|pool\b.*(exhaust|time[d ]*out|full|limit)"
    facts = [*_logged(evidence, said), *_measured(evidence, r"(?<!dis)connections?(\b|_(?!err|fail|refus))|pool")]
    return _cause("ConnectionExhaustion", "Connections are used up", facts)


def _stuck(evidence: Evidence) -> Cause | None:
    said = r"\b(stuck|stalled|hung|deadlock\w*|wedged|no progress|not responding)\b|heartbeat"
    return _cause("Stuck", "The process runs but has stopped working", _logged(evidence, said))


def _saturation(evidence: Evidence) -> Cause | None:
    said = r"overload|too many requests|queue (is )?full|at capacity|shedding|throttl|workers? (are )?busy|saturat"
    measured = r"saturat|cpu|throttl|in.?flight|concurren|busy|queue|backlog|(\b|_)lag"
    facts = [*_logged(evidence, said), *_measured(evidence, measured)]
    return _cause("Saturation", "There is more work than the pods can do", facts)


def _failing_dependency(evidence: Evidence) -> Cause | None:
    said = (
        r"refused|reset by peer|unreachable|no such host|cannot connect|could not (connect|resolve)|failed to connect"
        r"|timed? ?out|deadline exceeded|upstream|unavailable|bad gateway|circuit"
    )
    return _cause("FailingDependency", "Calls to another service fail", _logged(evidence, said))


_CHECKS: tuple[Callable[[Evidence], Cause | None], ...] = (
    _node_down,
    _quota,
    _missing_dependency,
    _scaled_to_zero,
    _bad_release,
    _out_of_memory,
    _config_change,
    _crash_loop,
    _connection_exhaustion,
    _stuck,
    _saturation,
    _failing_dependency,
)


def _in_order(evidence: Evidence) -> list[Callable[[Evidence], Cause | None]]:
    """Of a release and a change of configuration, the later is the likelier."""
    checks = list(_CHECKS)
    released = [each.at for each in suspects(evidence, "Release") if each.at]
    if released and any(each.at and each.at > max(released) for each in suspects(evidence, "Config")):
        checks.remove(_config_change)
        checks.insert(checks.index(_bad_release), _config_change)
    return checks


def diagnose(evidence: Evidence) -> list[Cause]:
    causes = [cause for check in _in_order(evidence) if (cause := check(evidence))]
    seen = [str(fact) for fact in (*_breached(evidence), *evidence.pods, *evidence.logs[:3])]
    return causes or [Cause(cause="Unknown", summary="The evidence points at no known cause", evidence=seen)]


def situation_of(evidence: Evidence) -> Situation:
    aspects: tuple[Aspect, ...] = ("Release", "Config", "Replicas")
    return Situation(
        signals=[
            reading.model_copy(update={"before": None, "healthy_at": None, "closing": None})
            for reading in evidence.signals
            if reading.state != "Unknown"
        ],
        pod_reasons=sorted(problem.reason for problem in evidence.pods if problem.reason != "ContainerCreating"),
        logs=evidence.logs[:8],
        logs_unread=evidence.logs_unread,
        changed=[aspect for aspect in aspects if suspects(evidence, aspect)],
    )


def pin(earlier: Situation | None, evidence: Evidence, *, acted: bool) -> Situation:
    """The situation to compare and retain. Our own actions colour later evidence, and the next Incident will not."""
    latest = situation_of(evidence)
    if not earlier or not (before := set(named(earlier.signals, "Unhealthy"))):
        return latest
    breached = set(named(latest.signals, "Unhealthy"))
    another_fault = breached and not breached & before
    return latest if another_fault or (breached and not acted) else earlier


def since_onset(evidence: Evidence, earlier: Evidence | None) -> Evidence:
    """While one fault lasts, its suspects are the changes that were there when it was first seen."""
    if not earlier or not {each.name for each in _breached(earlier)} & {each.name for each in _breached(evidence)}:
        return evidence
    known = {(each.what, each.at if each.aspect == "Config" else None): each for each in earlier.changes}
    changes = []
    for change in evidence.changes:
        before = known.get((change.what, change.at if change.aspect == "Config" else None))
        is_later = before.after_onset if before else bool(change.at and change.at >= earlier.at.replace(microsecond=0))
        changes.append(change.model_copy(update={"after_onset": is_later or None}))
    # The cluster tells only of the latest change of each kind, so a later one hides the suspect.
    hidden = {each.aspect for each in changes if each.after_onset and not each.rollback}
    kept = (each for each in earlier.changes if each.aspect in hidden and not each.after_onset)
    return evidence.model_copy(update={"changes": [*changes, *(each for each in kept if each not in changes)]})


def with_first_logs(evidence: Evidence, situation: Situation) -> Evidence:
    """Pods that we have just replaced have logged nothing yet."""
    return evidence.model_copy(update={"logs": evidence.logs or situation.logs})
