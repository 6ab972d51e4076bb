"""Name likely causes from evidence alone. Changes are ranked by their timing, and the rest by their signs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from twiceshy.api.evidence import FROM_OUTSIDE, Aspect, Cause, CauseKind, Difference, Evidence, Problem, RecentChange
from twiceshy.api.memory import Situation
from twiceshy.api.signals import READY, Reading, named
from twiceshy.diagnose.signs import causes_by_their_signs, vendors_down
from twiceshy.state.history import ONSET_MARGIN

_MISSING = (
    r"(secret|configmap|persistentvolumeclaim|serviceaccount) \S+ not found|couldn't find key"
    r"|unbound \w* ?PersistentVolumeClaim|^Failed(Mount|AttachVolume):"
)
# One change may be dated by when it was noticed, and so differently at two looks.
_SAME_MOMENT = timedelta(seconds=5)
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


def was_breached_by(evidence: Evidence, when: datetime | None) -> bool:
    """Whether every breached signal was already seen to be breached then."""
    onsets = [reading.healthy_at for reading in _breached(evidence) if reading.name != READY]
    return bool(onsets) and all(at and when and at + ONSET_MARGIN < when for at in onsets)


def suspects(evidence: Evidence, aspect: Aspect) -> list[RecentChange]:
    """Recent changes that are in effect, and that came before the fault."""
    changes = (each for each in evidence.changes if each.aspect == aspect and not was_breached_by(evidence, each.at))
    return [it for it in changes if not (it.rollback or it.remedy or it.taken_back or it.unread or it.after_onset)]


def has_suspect_change(evidence: Evidence) -> bool:
    return bool(suspects(evidence, "Release") or suspects(evidence, "Config"))


def distance(change: RecentChange) -> tuple[bool, timedelta, float, bool]:
    """The least for the change that the onset follows most closely."""
    # A release that only names another ConfigMap is a change of configuration.
    only_renames = {bool(re.search(r"configMap\w*\.name$", each.field)) for each in change.differences or ()} == {True}
    later = -change.at.timestamp() if change.at else 0
    return (
        bool(change.passed_trial),
        change.ran_well or timedelta(0),
        later,
        change.aspect == "Release" and only_renames,
    )


def _troubles(evidence: Evidence, pattern: str) -> list[Problem]:
    """Events outlive their cause, so they count only while the workload is not ready."""
    unready = any(reading.name == READY for reading in _breached(evidence))
    problems = [*evidence.pods, *(evidence.events if unready else [])]
    return [each for each in problems if re.search(pattern, f"{each.reason}: {each.message}", re.IGNORECASE)]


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

    facts = [problem for problem in _troubles(evidence, _MISSING) if not brought_by_release(problem)]
    summary = "Something that the pods need is missing (a Secret, ConfigMap or volume); restore it"
    return _cause("MissingDependency", summary, facts, outside=True)


def _scaled_to_zero(evidence: Evidence) -> Cause | None:
    facts = [*map(str, suspects(evidence, "Replicas"))] or ["no pods are wanted"]
    return None if evidence.replicas else _cause("ScaledToZero", "The workload is scaled to zero", facts)


def _bad_release(evidence: Evidence) -> Cause | None:
    diff = _release_diff(evidence)
    parts = [part for part, pattern in _RELEASE_PARTS.items() if any(re.search(pattern, each.field) for each in diff)]
    summary = f"The trouble follows a rollout that changed the {', '.join(parts) or 'pod template'}"
    releases = sorted(suspects(evidence, "Release"), key=distance)
    return _cause("BadRelease", summary, [*releases, *evidence.pods] if releases else [])


def _config_change(evidence: Evidence) -> Cause | None:
    edits = sorted(suspects(evidence, "Config"), key=distance)
    return _cause("ConfigChange", "The trouble follows a change of configuration", edits)


_Check = Callable[[Evidence], Cause | None]
# These leave no doubt, whatever was changed.
_CERTAIN: tuple[_Check, ...] = (_node_down, _quota, _missing_dependency, _scaled_to_zero)
# These come about with no change at all.
_NEED_NO_CHANGE = ("Saturation", *FROM_OUTSIDE)
_OF_CHANGES: dict[Aspect, _Check] = {"Release": _bad_release, "Config": _config_change}


def _found(checks: Iterable[_Check], evidence: Evidence) -> list[Cause]:
    return [cause for check in checks if (cause := check(evidence))]


def _ran_well_until_a_vendor_failed(change: RecentChange, evidence: Evidence) -> bool:
    hosts = vendors_down(evidence)
    names_one = any(host in each.to for host in hosts for each in change.differences or ())
    return bool(hosts and change.ran_well) and not names_one


def _changes(evidence: Evidence, others: list[Cause]) -> Iterator[Cause]:
    """The closest first. One that ran well for a while is weak if something else explains the trouble."""
    closest = (min(found, key=distance) for aspect in _OF_CHANGES if (found := suspects(evidence, aspect)))
    for change in sorted(closest, key=distance):
        cause = _OF_CHANGES[change.aspect](evidence)
        assert cause
        is_distant = change.is_distant and any(each.cause in _NEED_NO_CHANGE for each in others)
        if change.passed_trial or is_distant or _ran_well_until_a_vendor_failed(change, evidence):
            cause.weak, cause.summary = True, f"{cause.summary}, but not closely"
        yield cause


def _took_it_away(evidence: Evidence, cause: Cause) -> bool:
    """Whether a change of configuration removed the key or the ConfigMap that is missing."""
    removed = {
        name
        for change in suspects(evidence, "Config")
        for each in change.differences or ()
        if each.to == "unset"
        for name in (each.field, change.name)
    }
    said = (problem.message for problem in _troubles(evidence, _MISSING))
    return cause.cause == "MissingDependency" and any(removed & {*re.findall(r"[\w.-]+", each)} for each in said)


def diagnose(evidence: Evidence, findings: Sequence[str] = ()) -> list[Cause]:
    """`findings` are what an alert or a person reported."""
    certain, others = _found(_CERTAIN, evidence), causes_by_their_signs(evidence, findings)
    explained = [each for each in certain if _took_it_away(evidence, each)]
    changes = list(_changes(evidence, others))
    causes = [
        *(each for each in certain if each not in explained),
        *(each for each in changes if explained or not each.weak),
        *explained,
        *others,
        *(each for each in changes if each.weak and not explained),
    ]
    seen = [str(fact) for fact in (*_breached(evidence), *evidence.pods, *evidence.logs[:3])]
    return causes or [Cause(cause="Unknown", summary="The evidence points at no known cause", evidence=seen)]


def situation_of(evidence: Evidence) -> Situation:
    strong = {each.cause for each in _changes(evidence, causes_by_their_signs(evidence, ())) if not each.weak}
    changed: dict[Aspect, object] = {
        "Release": "BadRelease" in strong,
        "Config": "ConfigChange" in strong,
        "Replicas": suspects(evidence, "Replicas"),
    }
    return Situation(
        signals=[
            reading.model_copy(update=dict.fromkeys(("before", "healthy_at", "breached_at", "closing", "piling_up")))
            for reading in evidence.signals
            if reading.state != "Unknown"
        ],
        pod_reasons=sorted(problem.reason for problem in evidence.pods if problem.reason != "ContainerCreating"),
        logs=evidence.logs[:8],
        logs_unread=evidence.logs_unread,
        changed=[aspect for aspect, has_changed in changed.items() if has_changed],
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
    changes = []
    for change in evidence.changes:
        before = next((each for each in earlier.changes if _is_same(each, change)), None)
        is_later = before.after_onset if before else bool(change.at and change.at >= earlier.at.replace(microsecond=0))
        changes.append(change.model_copy(update={"after_onset": is_later or None}))
    # The cluster tells only of the latest change of each kind, so a later one hides the suspect.
    hidden = {each.aspect for each in changes if each.after_onset and not each.rollback}
    kept = (each for each in earlier.changes if each.aspect in hidden and not each.after_onset)
    lost = [each for each in kept if not any(_is_same(each, change) for change in changes)]
    return evidence.model_copy(update={"changes": [*changes, *lost]})


def _is_same(one: RecentChange, other: RecentChange) -> bool:
    if (one.what, one.details) != (other.what, other.details):
        return False
    return one.aspect != "Config" or not (one.at and other.at) or abs(one.at - other.at) <= _SAME_MOMENT


def with_first_logs(evidence: Evidence, situation: Situation) -> Evidence:
    """Pods that we have just replaced have logged nothing yet."""
    return evidence.model_copy(update={"logs": evidence.logs or situation.logs})
