"""Build a postmortem from recorded facts. A part with none says so."""

from twiceshy.actions.planner import kind_of
from twiceshy.model.account import Postmortem
from twiceshy.model.base import format_duration
from twiceshy.model.incident import Attempt, Incident, IncidentStatus
from twiceshy.model.signals import named

NOTHING = "Nothing was recorded."

_PREVENTION = {
    "BadRelease": "Catch such a release before it takes all traffic, with a canary or a readiness probe that fails",
    "ConfigChange": "Review and stage changes of configuration as you do releases",
    "OutOfMemory": "Find out whether memory grows without bound; a higher limit only delays a leak",
    "ConnectionExhaustion": "Keep replicas times pool size below what the server accepts",
    "Saturation": "Scale on load, for example with a HorizontalPodAutoscaler",
    "ScaledToZero": "Find out why the workload was scaled to zero",
    "Stuck": "Add a liveness probe that fails when no work gets done",
    "FailingDependency": "Give calls to the dependency a timeout and a fallback",
    "RateLimited": "Stay within the other service's rate limit, with back-off and a cache",
    "Credentials": "Rotate credentials so that the old and the new ones overlap",
    "Certificate": "Renew certificates automatically, and alert well before one expires",
    "DiskFull": "Alert on disk use before it is full",
    "Throttled": "Set the CPU limit from the peak of use, and alert on throttling",
    "Quota": "Alert on quota use before it is full",
    "MissingDependency": "Deploy Secrets, ConfigMaps and volumes together with the workload",
    "NodeDown": "Spread replicas over nodes",
}


def successes(status: IncidentStatus) -> list[Attempt]:
    return [attempt for attempt in status.attempts if attempt.held and not attempt.teaches_nothing]


def step(attempt: Attempt) -> str:
    who = "" if attempt.remediation else f" by {attempt.by or 'someone else'}"
    return f"{attempt.action}{who} ({'; '.join(attempt.changes)})"


def build(incident: Incident) -> Postmortem:
    status = incident.status
    attempts, evidence = status.attempts, status.evidence
    facts = [*evidence.signals, *evidence.pods, *evidence.events, *evidence.logs, *evidence.changes] if evidence else []
    worked = [step(attempt) for attempt in successes(status)]
    if status.credit and status.credit.fix:
        worked.append(f"{status.credit.action}, as credited by a person")
    parts = {
        "impact": _impact(incident),
        "timeline": [f"{moment.at:%Y-%m-%d %H:%M:%S} {moment.reason}: {moment.message}" for moment in status.timeline],
        "root_cause": _root_cause(status),
        "evidence": [*incident.spec.findings[:16], *map(str, facts)],
        "failed_actions": [_failure(each) for each in attempts if each.outcome in ("Failed", "Relapsed")],
        "corrections": [_correction(each) for each in attempts if each.outcome == "Rejected"],
        "successful_remediation": worked,
        "verification": [
            f"{each.action}{_approver(each)}: {'healthy through the watch' if each.held else each.outcome}: "
            f"{each.message}"
            for each in attempts
            if each.outcome in ("Verified", "Inconclusive")
        ],
        "prevention": _prevention(status),
        "lessons": _lessons(status),
    }
    summary = (
        f"{status.phase or 'New'}: {status.message or 'no operator has seen it'}. Reported as: {incident.spec.summary}"
    )
    return Postmortem.model_validate({"summary": summary, **{name: part or [NOTHING] for name, part in parts.items()}})


def _impact(incident: Incident) -> list[str]:
    status = incident.status
    if not status.situation or not named(status.situation.signals, "Unhealthy") or not status.since:
        return []
    lasted = format_duration(status.since - incident.metadata.creation_timestamp)
    breaches = [str(reading) for reading in status.situation.signals if reading.state == "Unhealthy"]
    return [f"{status.target} was {str(status.phase).lower()} {lasted} after the Incident was opened", *breaches]


def _root_cause(status: IncidentStatus) -> list[str]:
    known = [cause for cause in status.diagnosis if cause.cause != "Unknown"]
    lines = [
        f"{'Also possible' if place else 'Likely'}: {each.summary}. {each.evidence[0]}"
        for place, each in enumerate(known)
    ]
    if status.diagnosis and not known:
        lines.append("Unknown: the evidence points at no known cause")
    return lines + [f"What ended it: {step(attempt)}" for attempt in successes(status)]


def _approver(attempt: Attempt) -> str:
    return f", approved by {attempt.by}" if attempt.remediation and attempt.by else ""


def _failure(attempt: Attempt) -> str:
    return f"{step(attempt)} {str(attempt.outcome).lower()}: {attempt.message}"


def _correction(attempt: Attempt) -> str:
    instead = f" and named {attempt.instead.name} instead" if attempt.instead else ""
    return f"{attempt.by or 'An approver'} rejected {attempt.action}{instead}: {attempt.message}"


def _prevention(status: IncidentStatus) -> list[str]:
    lines = []
    for attempt in successes(status):
        if attempt.suggestion:
            lines.append(f"No allowed action makes the change that fixed this. Add to the policy: {attempt.suggestion}")
        if kind_of(attempt.fix.type).only_rolls:
            lines.append("A restart cleared the symptom and removed no cause; expect it back")
        elif attempt.fix.type and not attempt.reverted:
            lines.append(
                f"Put this in the source manifests, or the next deploy takes it back: {'; '.join(attempt.changes)}"
            )
    if status.diagnosis and (advice := _PREVENTION.get(status.diagnosis[0].cause)):
        lines.append(advice)
    return lines


def _lessons(status: IncidentStatus) -> list[str]:
    against = [
        attempt.action
        for attempt in status.attempts
        if attempt.outcome in ("Failed", "Relapsed", "Rejected") and attempt.fix.type and not attempt.teaches_nothing
    ]
    favoured = [attempt.action for attempt in successes(status) if attempt.fix.type]
    favoured += [status.credit.action] if status.credit and status.credit.fix else []
    lines = [f"In this situation, {action} counts as a fix" for action in dict.fromkeys(favoured)]
    lines += [f"In this situation, {action} counts as a mistake" for action in dict.fromkeys(against)]
    return lines + [f"An earlier success did not last: {record.sentences[0]}" for record in status.overturned]
