"""The suspects that are no change: what the cluster says, and what pods, error lines, signals and findings show."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twiceshy.api.evidence import FROM_OUTSIDE, CauseKind, Evidence, LogPattern, Measure, Problem
from twiceshy.api.resource import ObjectRef, Ref
from twiceshy.diagnose.logs.features import marks_of
from twiceshy.diagnose.logs.symptoms import is_a_backlog, measured_by, symptom_of
from twiceshy.diagnose.suspect import Point, Suspect, problems_in, telling_lines
from twiceshy.diagnose.weights import WEIGHTS

# These are the words of Kubernetes itself. A problem counts for the first that fits.
_OUTSIDE: dict[CauseKind, str] = {
    "NodeDown": r"^Node(NotReady|Lost):|had (untolerated )?taint \{node\.kubernetes\.io/(unreach|not-r)",
    "Quota": r"exceeded quota",
    "MissingDependency": r"(secret|configmap|persistentvolumeclaim|serviceaccount) \S+ not found|couldn't find key"
    r"|unbound \w* ?PersistentVolumeClaim|^Failed(Mount|AttachVolume):",
    "PodsRefused": r"^FailedCreate:",
    "ImagePull": r"^(ImagePullBackOff|InvalidImageName|ErrImageNeverPull):|^Failed: Failed to pull",
    "Unschedulable": r"^(Unschedulable|FailedScheduling):",
}
_OBJECTS = {
    "ResourceQuota": r"exceeded quota: ([\w.-]+)",
    **{
        kind: rf'{kind} "([\w.-]+)" not found'
        for kind in ("Secret", "ConfigMap", "PersistentVolumeClaim", "ServiceAccount")
    },
}
_SUMMARIES: dict[CauseKind, str] = {
    "NodeDown": "A node is down; repair or replace it",
    "Quota": "A ResourceQuota refuses new pods; raise it or free some of it",
    "MissingDependency": "Something that the pods need is missing (a Secret, ConfigMap or volume); restore it",
    "PodsRefused": "The API server refuses new pods",
    "ImagePull": "The image cannot be pulled",
    "Unschedulable": "New pods fit on no node",
    "ProbeFailing": "The probes of its containers fail",
    "ScaledToZero": "The workload is scaled to zero",
    "OutOfMemory": "Containers run out of memory",
    "CrashLoop": "Containers keep crashing",
    "ConnectionExhaustion": "Connections are used up",
    "Stuck": "The process runs but has stopped working",
    "Saturation": "There is more work than the pods can do",
    "Throttled": "The pods are held back by their CPU limit",
    "FailingDependency": "Calls to {} fail",
    "RateLimited": "Calls to {} are rate-limited",
    "Credentials": "Calls to {} are not authorized",
    "Certificate": "A TLS certificate has expired or is not trusted",
    "DiskFull": "A disk is full",
}
_EITHER: dict[CauseKind, str] = {
    "Saturation": "Work piles up, perhaps because more comes in than the pods can do",
    "Stuck": "Work piles up, perhaps because the process has stopped working",
}
# A cause with a smaller share of the error lines is outvoted. With most of them, certain lines corroborate it.
_LEAST_SHARE = 0.1
_MOST = 0.5
_SURGE = 1.5
_KILLED = (None, 0, 137, 143)
_BREAKS_RANKED = 4
_IDLE = 0.2
_THROTTLED = 0.25
_NEARLY_FULL = 0.9


class _Sign(NamedTuple):
    cause: CauseKind
    point: Point
    is_vague: bool = False


def has_surged(evidence: Evidence) -> bool:
    return any(_shows(each) == "Saturation" for each in evidence.measures or ())


def hosts_that_refuse(evidence: Evidence) -> set[str]:
    """The hosts outside the cluster that answer, in most of the error lines, that they are down or limit the calls."""
    if any(each.in_logs for each in evidence.dependencies or ()):
        return set()
    lines = _shares(evidence)
    answers = [
        (marks_of(it.pattern).hosts, share)
        for it, share in lines
        if (said := symptom_of(it.pattern)) and said.is_an_answer
    ]
    is_most = sum(share for hosts, share in answers if hosts) > _MOST
    return {host for hosts, _ in answers for host in hosts if is_most and "." in host and ".svc" not in host}


def _shares(evidence: Evidence) -> list[tuple[LogPattern, float]]:
    """A warning counts as half an error."""
    counts = [(each, each.count / (2 if each.weight else 1)) for each in telling_lines(evidence.logs)]
    return [(line, count / sum(each for _, each in counts)) for line, count in counts]


def _in_logs(evidence: Evidence) -> Iterator[_Sign]:
    read = [(line, share, symptom) for line, share in _shares(evidence) if (symptom := symptom_of(line.pattern))]
    for line, share, symptom in read:
        alike = [(its, part) for _, part, its in read if its.cause == symptom.cause]
        if sum(part for _, part in alike) < _LEAST_SHARE:
            continue
        # Under a surge, a workload's own connections fail too.
        blames_nobody = symptom.cause == "FailingDependency" and not marks_of(line.pattern).hosts
        is_vague = symptom.is_vague or (blames_nobody and has_surged(evidence))
        is_certain = symptom.is_certain and not is_vague
        weight = WEIGHTS.certain if is_certain else WEIGHTS.worded * (WEIGHTS.weak_cause if is_vague else 1)
        is_most = sum(part for its, part in alike if its.is_certain) >= _MOST
        yield _Sign(symptom.cause, Point(share * weight, line, is_certain and is_most), is_vague)


def _in_the_cluster(evidence: Evidence) -> Iterator[_Sign]:
    for problem in problems_in(evidence):
        said = f"{problem.reason}: {problem.message}"
        if cause := next((kind for kind, pattern in _OUTSIDE.items() if re.search(pattern, said, re.IGNORECASE)), None):
            yield _Sign(cause, Point(WEIGHTS.cluster_says, problem, True))
        elif problem.reason == "OOMKilled" or "OOM-killed" in problem.message:
            yield _Sign("OutOfMemory", Point(WEIGHTS.certain, problem, True))
        elif problem.reason == "Unhealthy":
            yield from _of_a_probe(problem, evidence)
        elif problem.reason in ("Crashed", "JobFailed"):
            yield _Sign("CrashLoop", Point(WEIGHTS.hint, problem, True))
            yield from (_Sign("CrashLoop", Point(0, line)) for line in evidence.logs[:3])
    if not evidence.replicas:
        scale = next((each for each in evidence.changes if each.aspect == "Replicas"), "no pods are wanted")
        yield _Sign("ScaledToZero", Point(WEIGHTS.cluster_says, scale, True))


def _of_a_probe(event: Problem, evidence: Evidence) -> Iterator[_Sign]:
    """A container that crashes fails its probes too. One that a probe kills ends by a signal, or in good order."""
    endings = [each for each in evidence.pods if each.reason in ("Crashed", "OOMKilled")]
    if any(each.reason == "OOMKilled" or each.exit_code not in _KILLED for each in endings):
        return
    is_killed = bool(endings) and not event.message.startswith("Readiness")
    yield _Sign("ProbeFailing", Point(WEIGHTS.certain if is_killed else WEIGHTS.hint, event, is_killed))


def _shows(measure: Measure) -> CauseKind | None:
    """Many containers are always somewhat throttled, and many always fill their memory."""
    now, before = measure.now, measure.before or 0
    found: dict[str, tuple[CauseKind, bool]] = {
        "Load": ("Saturation", now >= _SURGE * before > 0),
        "CPU": ("Stuck", now < _IDLE * before),
        "Throttling": ("Throttled", now >= max(_THROTTLED, 2 * before)),
        "Memory": ("OutOfMemory", now >= _NEARLY_FULL > before + 0.05),
    }
    cause, is_remarkable = found[measure.name]
    return cause if is_remarkable else None


def _signs(evidence: Evidence, findings: Sequence[str]) -> Iterator[_Sign]:
    yield from _in_the_cluster(evidence)
    yield from _in_logs(evidence)
    for reading in (each for each in evidence.signals if each.state == "Unhealthy" and each.direction == "High"):
        if cause := measured_by(reading.name, reading.metrics or []):
            yield _Sign(cause, Point(WEIGHTS.measured, reading, True))
    for measure in evidence.measures or ():
        # Idle pods are no fault unless work waits for them.
        if (cause := _shows(measure)) and (cause != "Stuck" or _backlog(evidence)):
            yield _Sign(cause, Point(WEIGHTS.measured, measure, True))
    # However many alerts say the same, they are one sign.
    reported = {said.cause: text for text in findings if (said := symptom_of(text[:500])) and not said.is_vague}
    yield from (_Sign(cause, Point(WEIGHTS.hint, f"reported: {text}")) for cause, text in reported.items())


def _backlog(evidence: Evidence) -> str | None:
    high = (each for each in evidence.signals if each.state == "Unhealthy" and each.direction == "High")
    waiting = (
        it
        for it in high
        if is_a_backlog(it.name, it.metrics or []) or (it.piling_up and not measured_by(it.name, it.metrics or []))
    )
    return next((f"{each}, and keeps growing" if each.piling_up else str(each) for each in waiting), None)


def _called(points: list[Point], evidence: Evidence) -> str:
    hosts = [
        host for it in points if isinstance(it.fact, LogPattern) for host in sorted(marks_of(it.fact.pattern).hosts)
    ]
    named = [each.name for each in evidence.dependencies or () if each.in_logs]
    return " and ".join(list(dict.fromkeys(named or hosts))[:2]) or "another service"


def _object_in(point: Point) -> Ref | None:
    found = ((kind, re.search(pattern, str(point.fact), re.IGNORECASE)) for kind, pattern in _OBJECTS.items())
    return next((Ref(kind, name[1]) for kind, name in found if name), None)


def faults_in(evidence: Evidence, findings: Sequence[str] = ()) -> list[Suspect]:
    signs: dict[CauseKind, list[_Sign]] = defaultdict(list)
    for sign in _signs(evidence, findings):
        signs[sign.cause].append(sign)
    clear = {cause for cause, own in signs.items() if not all(each.is_vague for each in own)}
    # Work also piles up behind a process that has stopped, or behind a call that fails.
    if clear & {"Stuck", *FROM_OUTSIDE} and not has_surged(evidence):
        signs["Saturation"] = [each for each in signs["Saturation"] if isinstance(each.point.fact, LogPattern)]
    backlog, is_either = _backlog(evidence), not clear & {*_EITHER, *FROM_OUTSIDE}
    for cause in (each for each in _EITHER if backlog and (is_either or signs[each])):
        signs[cause].append(_Sign(cause, Point(WEIGHTS.hint, backlog)))
    found = []
    for cause, own in signs.items():
        if points := sorted((each.point for each in own), key=lambda each: -each.weight):
            summary = (is_either and backlog and _EITHER.get(cause)) or _SUMMARIES[cause].format(
                _called(points, evidence)
            )
            it = Suspect(
                cause, summary, points, is_outside=cause in _OUTSIDE, is_weak=all(each.is_vague for each in own)
            )
            if it.is_outside:
                # The pods and the Events tell of one and the same thing.
                it.points, it.ref = (
                    [points[0], *(each._replace(weight=0) for each in points[1:])],
                    _object_in(points[0]),
                )
                node = next((it.fact.node for it in points if isinstance(it.fact, Problem) and it.fact.node), None)
                it.object = ObjectRef(kind="Node", namespace="", name=node) if node else None
            found.append(it)
    return sorted([*_in_the_paths(evidence, found), *found], key=lambda each: -each.score)


def _in_the_paths(evidence: Evidence, others: list[Suspect]) -> list[Suspect]:
    """A break may lie in a call that is never made, so it must not rule out what else is known."""
    names_others = any(marks_of(each.pattern).hosts for each in telling_lines(evidence.logs))
    is_explained = any(
        not it.is_weak
        and it.cause not in ("CrashLoop", "ProbeFailing")
        and (it.cause != "FailingDependency" or names_others)
        for it in others
    )
    found: dict[object, Suspect] = {}
    for each in evidence.breaks or ():
        is_sure = bool(each.in_logs or (each.certain and not is_explained))
        point = Point(WEIGHTS.cluster_says if is_sure else WEIGHTS.measured, each, is_sure)
        named = [Point(0, f"the error lines name {each.address}", True)] if each.in_logs else []
        it = Suspect(each.cause, each.message, [point, *named], object=each.object, is_outside=is_sure)
        found.setdefault((each.cause, each.object.kind, each.object.name), it)
    return list(found.values())[:_BREAKS_RANKED]
