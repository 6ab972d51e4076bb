"""Build a postmortem from recorded facts. A part with none says so."""

from datetime import timedelta

from twiceshy.actions.planner import kind_of
from twiceshy.api.account import Postmortem
from twiceshy.api.base import cut, format_duration
from twiceshy.api.incident import Attempt, Incident, IncidentStatus
from twiceshy.choose.similarity import same_fix
from twiceshy.machine.attempts import is_credited, likely_fix, recovered_at, unproven_fix
from twiceshy.machine.reasons import Reason
from twiceshy.report.chronology import story_of
from twiceshy.report.root_cause import borne_out, root_cause, step, successes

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
    "ObjectChange": "Review and stage changes of Services, policies and autoscalers as you do releases",
    "ImagePull": "Check in the pipeline that an image can be pulled before it is released",
    "Unschedulable": "Alert on pods that stay Pending",
    "ProbeFailing": "Try the probes against the real container before they are released",
    "NoEndpoints": "Alert on a Service that has no ready endpoint",
    "WrongPort": "Give the container's port a name, and let the Service refer to that",
    "WrongAddress": "Check the addresses in the settings against the Services before a release",
    "Blocked": "Try a NetworkPolicy against the calls that it must allow before it is enforced",
    "NodeDown": "Spread replicas over nodes",
}


def build(incident: Incident) -> Postmortem:
    status = incident.status
    attempts, evidence = status.attempts, status.evidence
    seen = status.situation or evidence
    facts = [
        *(seen.signals if seen else ()),
        *(evidence.pods + evidence.events if evidence else ()),
        *(seen.logs if seen else ()),
        *((*(evidence.breaks or ()), *evidence.changes, *(evidence.nearby or ())) if evidence else ()),
        *(f"After {it.action}, {each}" for it in attempts for each in it.new_errors or ()),
    ]
    worked = [step(attempt) for attempt in successes(status)]
    if status.credit and status.credit.fix:
        worked.append(f"{status.credit.action}, as credited by a person")
    if last := _likely_fix(status):
        worked.append(f"Probably {step(last)}. The signals recovered, but it was closed before that was proven")
    parts = {
        "impact": _impact(incident),
        "timeline": story_of(incident),
        "root_cause": root_cause(incident),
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
    filled = {name: part or [NOTHING] for name, part in parts.items()}
    return Postmortem.model_validate({"summary": _summary(incident), **filled})


def _likely_fix(status: IncidentStatus) -> Attempt | None:
    """One that a person has credited is told as a fix already."""
    return last if (last := likely_fix(status)) and not is_credited(status, last) else None


def _summary(incident: Incident) -> str:
    status, fixes = incident.status, successes(incident.status)
    if fixes:
        ending = f"It was fixed by {step(fixes[-1])}."
    elif status.credit and status.credit.fix:
        ending = f"It was fixed by {status.credit.action}, as a person has said."
    elif last := unproven_fix(status):
        ending = f"The last change was {cut(step(last), 300)}, and was not proven to be the fix. {status.in_short}"
    elif status.reason == Reason.RECOVERED and status.caused_by and status.caused_by.incident and not status.attempts:
        cause = status.caused_by
        ending = (
            f"The cause was {cause}. The postmortem of {cause.namespace}/{cause.incident} tells what was done there."
        )
    elif status.reason == Reason.RECOVERED and status.phase == "Resolved":
        ending = "It recovered, and no action can be credited with that."
    else:
        lead = "It needs a person. " if status.needs_a_person else ""
        ending = lead + (status.in_short or "No operator has seen it")
    target = str(incident.spec.target or "")
    where = "" if target in incident.spec.summary else f"{target} had this trouble: "
    return " ".join(
        filter(None, (f"{where}{cut(incident.spec.summary, 300).rstrip('.')}.", _how_long(incident), ending))
    )


def _how_long(incident: Incident) -> str | None:
    status = incident.status
    if not status.was_breached or not status.since:
        return None
    began, ended = status.onset or incident.metadata.creation_timestamp, recovered_at(status)
    lasted = format_duration(max((ended or status.since) - began, timedelta(0)))
    if ended:
        roughly = "about" if status.onset else "at least"
        return f"It lasted {roughly} {lasted}, from {began:%H:%M:%S} to {ended:%H:%M:%S} UTC."
    state = {"Resolved": "was closed", "Escalated": "was handed to a person"}.get(str(status.phase), "last moved on")
    return f"It had lasted {lasted} when the Incident {state}."


def _impact(incident: Incident) -> list[str]:
    situation, measured = incident.status.situation, incident.status.impact
    if not situation or not (how_long := _how_long(incident)):
        return []
    worst = {each.name: each for each in (measured.worst if measured else ())}
    breached = (each for each in situation.signals if each.state == "Unhealthy" and each.name not in worst)
    return [how_long, *(f"At its worst, {it}" for it in worst.values()), *(f"At first, {it}" for it in breached)]


def _approver(attempt: Attempt) -> str:
    return f", approved by {attempt.by}" if attempt.remediation and attempt.by else ""


def _failure(attempt: Attempt) -> str:
    return f"{step(attempt)} {str(attempt.outcome).lower()}: {attempt.message}"


def _correction(attempt: Attempt) -> str:
    instead = f" and named {attempt.instead.name} instead" if attempt.instead else ""
    return f"{attempt.by or 'An approver'} rejected {attempt.action}{instead}: {attempt.message}"


def _prevention(status: IncidentStatus) -> list[str]:
    lines = []
    for attempt in filter(None, (*successes(status), _likely_fix(status))):
        if attempt.suggestion:
            lines.append(f"No allowed action makes the change that fixed this. Add to the policy: {attempt.suggestion}")
        if kind_of(attempt.fix.type).only_rolls:
            lines.append("A restart cleared the symptom and removed no cause; expect it back")
        elif attempt.pull_request and not attempt.in_git:
            lines.append(f"The pull request that puts this into the source is {attempt.pull_request}")
        elif attempt.fix.type and not (attempt.reverted or attempt.in_git):
            lines.append(
                f"Make sure that the source has this, or the next deploy takes it back: {'; '.join(attempt.changes)}"
            )
    if status.caused_by and status.caused_by.is_caller:
        lines.append(f"Try changes to {status.caused_by} against this service, since they can break it")
    elif (causes := borne_out(status)) and (advice := _PREVENTION.get(causes[0].cause)):
        lines.append(advice)
    return lines


def _lessons(status: IncidentStatus) -> list[str]:
    """Gives the latest lesson about each action."""
    signs = [each.name for each in status.situation.signals if each.state == "Unhealthy"] if status.situation else []
    when = (
        f"When {' and '.join(signs[:3])} of {status.target} {'break' if signs[1:] else 'breaks'} like this"
        if signs
        else "Next time"
    )
    said: dict[str, str] = {}
    for it in (each for each in status.attempts if each.fix.type and not each.teaches_nothing):
        if it.held:
            said.pop(it.action, None)
            said[it.action] = f"{when}, try {it.action} first. It worked, and held."
        elif it.outcome == "Rejected":
            said[it.action] = f"Think twice before {it.action}. {it.by or 'An approver'} rejected it: {it.message}"
        elif it.reason in (Reason.MADE_IT_WORSE, Reason.HARMED_OTHERS):
            said[it.action] = f"Avoid {it.action} for this. It did harm: {it.message}"
        elif it.reason == Reason.RECURRED:
            said[it.action] = f"{when}, {it.action} is only a stopgap: {it.message}"
        elif it.outcome in ("Failed", "Relapsed"):
            how = "It did not help" if it.outcome == "Failed" else "It helped only for a while"
            said[it.action] = f"Do not count on {it.action} for this. {how}: {it.message}"
    if last := _likely_fix(status):
        # An earlier try at the same change must not stand as a warning against it.
        for it in (each for each in status.attempts if each.action == last.action or same_fix(each.fix, last.fix)):
            said.pop(it.action, None)
        said[last.action] = f"{when}, consider {last.action} first. The signals recovered after it, but it is unproven."
    if status.credit and status.credit.fix:
        said[status.credit.action] = f"{when}, try {status.credit.action} first. A person credited it with the fix."
    earlier = [f"The fix of {it.incident_id} did not last: {it.headline}" for it in status.overturned]
    return [*reversed(said.values()), *earlier]
