"""The suspects that are no change: what the cluster says, and what pods, error lines, signals and findings show."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twiceshy.api.evidence import FROM_OUTSIDE, CauseKind, Evidence, LogPattern, Measure
from twiceshy.api.resource import Ref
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
        elif problem.reason == "OOMKilled":
            yield _Sign("OutOfMemory", Point(WEIGHTS.certain, problem, True))
        elif problem.reason == "Crashed":
            yield _Sign("CrashLoop", Point(WEIGHTS.hint, problem, True))
            yield from (_Sign("CrashLoop", Point(0, line)) for line in evidence.logs[:3])
    if not evidence.replicas:
        scale = next((each for each in evidence.changes if each.aspect == "Replicas"), "no pods are wanted")
        yield _Sign("ScaledToZero", Point(WEIGHTS.cluster_says, scale, True))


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
            found.append(it)
    return sorted(found, key=lambda each: -each.score)
