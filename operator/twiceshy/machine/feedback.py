"""What people tell an Incident through its annotations: to try again, to try something else, and what to learn."""

from twiceshy.actions.planner import kinds_for
from twiceshy.api import annotations
from twiceshy.api.base import digest
from twiceshy.api.commands import UNGUARDED
from twiceshy.api.incident import Credit, Incident
from twiceshy.choose.options import fix_of, option
from twiceshy.choose.recurrence import OVERTURNED
from twiceshy.machine.effects import IsGuarded, Need, Observe, Observed, Routine, Step
from twiceshy.machine.timeline import note
from twiceshy.state.live import Live


def _mark(incident: Incident, annotation: str) -> str | None:
    value = incident.metadata.annotations.get(annotation)
    return None if value is None else digest(value)


def _marks(incident: Incident) -> tuple[str | None, ...]:
    return tuple(_mark(incident, each) for each in (annotations.RETRY, annotations.PROPOSE, annotations.RESTORE_TO))


def has_requests(incident: Incident) -> bool:
    requests = incident.status.requests
    return _marks(incident) != (requests.retry, requests.propose, requests.restore_to)


def dismiss_requests(incident: Incident) -> None:
    requests = incident.status.requests
    requests.retry, requests.propose, requests.restore_to = _marks(incident)
    requests.asked_by = _mark(incident, annotations.ASKED_BY)


def _vouched_for(incident: Incident, annotation: str) -> Routine[str | None]:
    value = incident.metadata.annotations.get(annotation)
    return value if value and (yield from IsGuarded(annotation)) else None


def closer(incident: Incident) -> Routine[str | None]:
    return (yield from _vouched_for(incident, annotations.RESOLVED_BY))


def _asker(incident: Incident) -> Routine[str]:
    is_new = _mark(incident, annotations.ASKED_BY) != incident.status.requests.asked_by
    value = (yield from _vouched_for(incident, annotations.ASKED_BY)) if is_new else None
    return (value or "").rpartition("#")[0] or "a person"


def take_requests(step: Step, seen: Observed, live: Live) -> Routine[str | None]:
    """Gives why to investigate again, if a person has asked for that."""
    incident, status, requests = step.incident, step.incident.status, step.incident.status.requests
    (retry, propose, restore_to), why, who = _marks(incident), None, (yield from _asker(incident))
    if retry not in (None, requests.retry):
        why, requests.retried_after = f"{who} asked to investigate again", len(status.attempts)
    origin = step.current.status.origin if step.current and step.current.status.phase == "Proposed" else None
    if not restore_to and requests.restore_to and origin and origin.state:
        why = f"a person no longer asks for state {origin.state}"
    if propose not in (None, requests.propose) or restore_to not in (None, requests.restore_to):
        is_for_a_state = restore_to != requests.restore_to
        why = (yield from _take_proposal(step, seen, live, who, is_for_a_state=is_for_a_state)) or why
    dismiss_requests(incident)
    return why


def _take_proposal(step: Step, seen: Observed, live: Live, who: str, *, is_for_a_state: bool) -> Routine[str | None]:
    status, notes = step.incident.status, step.incident.metadata.annotations
    number, name = notes.get(annotations.RESTORE_TO, ""), notes.get(annotations.PROPOSE, "")
    restores = [it for it, each in seen.rules.allowed.items() if each.action.type == "Restore"]
    if number and is_for_a_state and name not in restores:
        name = next(iter(restores), "a Restore")
    state = int(number) if name in restores and number.isascii() and number.isdecimal() and len(number) < 10 else None
    refusal: str | None = f"no policy allows it; allowed are {', '.join(seen.rules.allowed) or 'none'}"
    others = [*status.alternatives, *(step.current.spec.alternatives if step.current else ())]
    known = {*(each.option for each in status.standing), *(each.action for each in others)}
    suggested = sorted({each.option for each in status.standing if each.action == name})
    if len(suggested) == 1:
        name = suggested[0]
    if suggested[1:]:
        refusal = f"several suggestions stand for it, so name one of {', '.join(suggested)}"
    elif name in known - {*seen.rules.allowed}:
        refusal = None  # it names one Edit, which only an investigation can plan
    elif allowed := seen.rules.allowed.get(name):
        around = yield from Observe(Need.SURROUNDINGS, kinds=kinds_for([allowed.action], live, state))
        refusal = option(allowed, live, around.surroundings, seen.readings, "1", state=state).ruled_out
    if refusal:
        # The open proposal stays: a slip of the keyboard should not cost it.
        note(status, "RequestRefused", f"{name} cannot be proposed: {refusal}", step.now)
        return None
    status.requests.action, status.requests.state = name, state
    if not state:
        return f"{who} asked for {name}"
    return f"{notes.get(annotations.author(annotations.RESTORE_TO), 'a person')} asked for {name} to state {state}"


def take_credit(step: Step) -> Routine[None]:
    status, name = step.incident.status, step.incident.metadata.annotations.get(annotations.FIXED_WITH, "")
    if not name and not status.credit:
        return
    credit = Credit(action=name, at=step.now, revision=status.credit.revision + 1 if status.credit else 0)
    if status.credit and credit.action == status.credit.action:
        return
    if name:
        seen = yield from Observe(Need.RULES | Need.FRESH | Need.GUARD)
        in_order = (each for wanted in status.policies for each in seen.policies if each.metadata.name == wanted)
        fixes = [attempt.fix for attempt in reversed(status.attempts) if attempt.remediation]
        fixes += [fix_of(action) for policy in in_order for action in policy.spec.actions]
        if not seen.is_guarded:
            credit.problem = UNGUARDED
        elif not status.situation:
            credit.problem = "no evidence was gathered, so twiceshy could not recognize this fault again"
        elif fix := next((each for each in fixes if each.name == name), None):
            credit.fix = fix
        else:
            names = ", ".join(sorted({each.name for each in fixes}))
            credit.problem = f"no policy of the workload has it; they have {names}"
    status.credit = credit
    if credit.problem:
        note(status, "RequestRefused", f"{name} is not credited: {credit.problem}", credit.at)
    else:
        note(status, "Credited", f"A person credited {name or 'no action'} with the fix", credit.at)


def take_coincidence(step: Step) -> Routine[None]:
    """Take back what the named attempts taught. Removing the annotation restores it."""
    status, mark = step.incident.status, _mark(step.incident, annotations.COINCIDENCE)
    if not mark and not status.requests.coincidence:
        return
    value = step.incident.metadata.annotations.get(annotations.COINCIDENCE, "")
    names = {each.strip() for each in value.split(",")} - {""}
    changes = [each for each in status.attempts if each.changed_workload]
    if mark != status.requests.coincidence:
        if not (yield from IsGuarded(annotations.COINCIDENCE)):
            if not status.requests.coincidence_refused:
                note(status, "RequestRefused", f"{annotations.COINCIDENCE} is not honoured: {UNGUARDED}", step.now)
            status.requests.coincidence, status.requests.coincidence_refused = mark, True
            return
        status.requests.coincidence, status.requests.coincidence_refused = mark, None
        for name in sorted(names - {each.action for each in changes}):
            ran = ", ".join(dict.fromkeys(each.action for each in changes)) or "nothing"
            note(status, "RequestRefused", f"{name} was not carried out in this Incident; {ran} was", step.now)
    # This runs at each reconcile, because an attempt that is still being verified has no outcome to take back yet.
    for attempt in (each for each in changes if each.outcome and not status.requests.coincidence_refused):
        if bool(attempt.coincidence) != (attempt.action in names):
            attempt.coincidence = attempt.action in names or None
            # Above the record of a later Incident that overturned it, too.
            attempt.revision += OVERTURNED + 1
            said = "was a coincidence, so it teaches nothing" if attempt.coincidence else "counts after all"
            note(status, "Coincidence", f"A person said that the outcome of {attempt.action} {said}", step.now)
