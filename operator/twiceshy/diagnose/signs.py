"""Weigh the signs of each cause that is no change: in pods, error lines, signals, measures and findings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twiceshy.api.evidence import FROM_OUTSIDE, Cause, CauseKind, Evidence, LogPattern, Measure
from twiceshy.diagnose.logs.features import marks_of
from twiceshy.diagnose.logs.symptoms import measured_by, symptom_of

_SUMMARIES: dict[CauseKind, str] = {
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
# A cause outside makes the workload slow or busy in turn, so its lines count for more.
_OUTSIDE_WORTH = 3
# What a sign is worth. All error lines together are worth 1, by their shares.
_KILLED = 4
_CRASHED = 0.5
_MEASURED = 0.6
_REPORTED = 0.3
_PILING_UP = 0.25
_VAGUE = 0.4
_WARNING = 0.5
# A line with a smaller share is outvoted.
_LEAST_SHARE = 0.1
_SURGE = 1.5
_THROTTLED = 0.25
_NEARLY_FULL = 0.9
_DOWN = {"502", "503", "504"}


class Sign(NamedTuple):
    cause: CauseKind
    worth: float
    fact: object
    is_vague: bool = False


def telling_lines(logs: list[LogPattern]) -> list[LogPattern]:
    """An access log shows that requests fail, and not why."""
    return [each for each in logs if each.weight != "Answer"]


def has_surged(evidence: Evidence) -> bool:
    return any(
        each.name == "Load" and each.before and each.now >= _SURGE * each.before for each in evidence.measures or ()
    )


def vendors_down(evidence: Evidence) -> set[str]:
    """The hosts outside the cluster that say themselves that they are down, in most of the error lines."""
    if any(each.in_logs for each in evidence.dependencies or ()):
        return set()
    lines = [(marks_of(each.pattern), each.count) for each in telling_lines(evidence.logs)]
    down = [(marks.hosts, count) for marks, count in lines if marks.codes & _DOWN and marks.hosts]
    is_most = 2 * sum(count for _, count in down) > sum(count for _, count in lines)
    return {host for hosts, _ in down for host in hosts if is_most and "." in host and ".svc" not in host}


def _in_logs(evidence: Evidence) -> Iterator[Sign]:
    lines = [(each, each.count * (_WARNING if each.weight else 1)) for each in telling_lines(evidence.logs)]
    total, shares = sum(worth for _, worth in lines), defaultdict[CauseKind, float](float)
    read = [(line, worth / total, symptom) for line, worth in lines if (symptom := symptom_of(line.pattern))]
    for _, share, symptom in read:
        shares[symptom.cause] += share
    for line, share, symptom in (each for each in read if shares[each[2].cause] >= _LEAST_SHARE):
        # Under a surge, a workload's own connections fail too.
        blames_nobody = symptom.cause == "FailingDependency" and not marks_of(line.pattern).hosts
        is_vague = symptom.is_vague or (blames_nobody and has_surged(evidence))
        factor = _VAGUE if is_vague else _OUTSIDE_WORTH if symptom.cause in FROM_OUTSIDE else 1
        yield Sign(symptom.cause, share * factor, line, is_vague)


def _is_remarkable(measure: Measure) -> bool:
    """Many containers are always somewhat throttled, and many always fill their memory."""
    before = measure.before or 0
    if measure.name == "Throttling":
        return measure.now >= max(_THROTTLED, 2 * before)
    return measure.name == "Memory" and measure.now >= _NEARLY_FULL > before + 0.05


def _signs(evidence: Evidence, findings: Sequence[str]) -> Iterator[Sign]:
    for problem in evidence.pods:
        if problem.reason in ("OOMKilled", "Crashed"):
            yield (
                Sign("OutOfMemory", _KILLED, problem)
                if problem.reason == "OOMKilled"
                else Sign("CrashLoop", _CRASHED, problem)
            )
            yield from (Sign("CrashLoop", 0, line) for line in evidence.logs[:3] if problem.reason == "Crashed")
    yield from _in_logs(evidence)
    for reading in (each for each in evidence.signals if each.state == "Unhealthy" and each.direction == "High"):
        if cause := measured_by(reading.name, reading.metrics or []):
            yield Sign(cause, _MEASURED, reading)
        elif reading.piling_up:
            yield Sign("Saturation", _PILING_UP, f"{reading}, and keeps growing")
    for measure in evidence.measures or ():
        if measure.name == "Load" and has_surged(evidence):
            yield Sign("Saturation", _MEASURED + _REPORTED, measure)
        elif _is_remarkable(measure):
            yield Sign("Throttled" if measure.name == "Throttling" else "OutOfMemory", _MEASURED, measure)
    # However many alerts say the same, it is one sign.
    reported = {
        symptom.cause: text for text in findings if (symptom := symptom_of(text[:500])) and not symptom.is_vague
    }
    yield from (Sign(cause, _REPORTED, f"reported: {text}") for cause, text in reported.items())


def _called(facts: list[object], evidence: Evidence) -> str:
    hosts = [host for each in facts if isinstance(each, LogPattern) for host in sorted(marks_of(each.pattern).hosts)]
    named = [each.name for each in evidence.dependencies or () if each.in_logs]
    return " and ".join(list(dict.fromkeys(named or hosts))[:2]) or "another service"


def causes_by_their_signs(evidence: Evidence, findings: Sequence[str]) -> list[Cause]:
    """The one with the weightiest signs first."""
    signs: dict[CauseKind, list[Sign]] = defaultdict(list)
    for sign in _signs(evidence, findings):
        signs[sign.cause].append(sign)
    # A backlog behind a process that has stopped, or behind a failed call, is no surge.
    if {"Stuck", *FROM_OUTSIDE} & {cause for cause, own in signs.items() if sum(each.worth for each in own) > _VAGUE}:
        signs["Saturation"] = signs["Saturation"] if has_surged(evidence) else []
    causes = []
    for kind, own in sorted(signs.items(), key=lambda each: -sum(sign.worth for sign in each[1])):
        if facts := [each.fact for each in sorted(own, key=lambda each: -each.worth)]:
            weak = all(each.is_vague for each in own) or None
            summary = _SUMMARIES[kind].format(_called(facts, evidence))
            causes.append(Cause(cause=kind, summary=summary, evidence=[str(each) for each in facts], weak=weak))
    return causes
