"""Answer each Suggestion, and keep track of what becomes of it."""

import contextlib

from twiceshy.actions.edits.edit import effects_of
from twiceshy.api.annotations import SUGGESTED_BY
from twiceshy.api.edits import name_of_edit
from twiceshy.api.incident import Attempt, IncidentStatus
from twiceshy.api.memory import Finder, Fix
from twiceshy.api.resource import Place
from twiceshy.api.suggestion import (
    MAX_SUGGESTIONS,
    MAX_SUGGESTIONS_EACH,
    SUGGESTIONS_POLICY,
    Suggested,
    Suggestion,
    SuggestionStatus,
)
from twiceshy.choose.answers import symptoms_in
from twiceshy.choose.options import Option
from twiceshy.choose.similarity import same_fix
from twiceshy.machine import tracing
from twiceshy.machine.effects import (
    AnswerSuggestion,
    DeniedError,
    Inspect,
    IsSigned,
    Observed,
    ReadIncident,
    ReadSuggestions,
    ReadWorkload,
    Routine,
    Step,
)
from twiceshy.machine.reasons import Reason
from twiceshy.machine.timeline import note
from twiceshy.machine.vetting import RefusedError, vet, vet_for_another
from twiceshy.masking import mask_known

_UNSIGNED = (
    f"The admission policy {SUGGESTIONS_POLICY} is not in force, so anyone could have put any name on this; "
    "run kubectl apply -f manifests/admission.yaml"
)
_CANNOT_BE_JUDGED = (Reason.TARGET_MISSING, Reason.FORBIDDEN, Reason.TOO_MANY_SIGNALS)


def refusal(reason: str, message: str) -> SuggestionStatus:
    return SuggestionStatus(phase="Refused", reason=reason, message=message)


def _accepted(reason: str, message: str, remediation: str | None = None) -> SuggestionStatus:
    return SuggestionStatus(phase="Accepted", reason=reason, message=message, remediation=remediation)


def take(step: Step, seen: Observed) -> Routine[str | None]:
    """For an Incident that could propose something. Gives why to investigate again, if a suggestion should lead."""
    why = None
    for suggestion in (yield from _unanswered(step)):
        if not (it := (yield from _record(step, suggestion, seen.live.secrets() if seen.live else []))):
            continue
        try:
            if _is_for_another(step, suggestion):
                yield from _pass_to_its_target(step, seen, suggestion, it)
            elif it.action:
                it.status = _accepted("Waiting", "It is ranked at the next investigation")
                option = yield from vet(step, seen, suggestion.spec, it)
                why = _place(step, it, option) or why
        except RefusedError as error:
            it.status, it.values = refusal(error.reason, str(error)), None
        _tell(step, it)
    return why


def turn_away(step: Step) -> Routine[None]:
    """For an Incident that can propose nothing now. An opinion is still heard."""
    status = step.incident.status
    if not step.has_suggestions or not (status.attached_to or _why_not_now(status)):
        return
    for suggestion in (yield from _unanswered(step)):
        if status.phase == "Resolved":
            yield from AnswerSuggestion(suggestion, refusal("Closed", f"The Incident is over: {status.message}"))
        elif status.attached_to:
            yield from AnswerSuggestion(suggestion, _passed_on(status.attached_to))
        elif it := (yield from _record(step, suggestion, (yield from _secrets(step)))):
            it.status = (it.action and _why_not_now(status)) or it.status
            _tell(step, it)


def _why_not_now(status: IncidentStatus) -> SuggestionStatus | None:
    if status.phase in ("Remediating", "Watching", "Resolved"):
        return refusal("Busy", f"{status.action or 'A fix'} is under way or being watched. Wait for its outcome")
    if status.reason == Reason.NO_TARGET:
        return refusal(Reason.NO_TARGET, "The Incident names no workload. Open one that does, and suggest it there")
    return refusal(str(status.reason), str(status.message)) if status.reason in _CANNOT_BE_JUDGED else None


def _secrets(step: Step) -> Routine[list[str]]:
    with contextlib.suppress(DeniedError):
        if (target := step.incident.status.target) and (live := (yield from ReadWorkload(target))):
            return live.secrets()
    return []


def _unanswered(step: Step) -> Routine[list[Suggestion]]:
    """One that the status has already only lacks a copy of its answer."""
    known = {each.uid for each in step.incident.status.suggestions or ()}
    return [each for each in (yield from ReadSuggestions()) if each.metadata.uid not in known]


def _record(step: Step, suggestion: Suggestion, secrets: list[str]) -> Routine[Suggested | None]:
    """None if it is refused without a place in the status."""
    meta, spec, status = suggestion.metadata, suggestion.spec, step.incident.status
    by, known = meta.annotations.get(SUGGESTED_BY), status.suggestions or []
    if not by or not (yield from IsSigned(suggestion)):
        yield from AnswerSuggestion(suggestion, refusal("Unsigned", _UNSIGNED))
        return None
    finder = Finder(by=by, model=spec.model, at=meta.creation_timestamp, incident=step.incident.metadata.name)
    if len(known) >= MAX_SUGGESTIONS or sum(it.finder.by == finder.by for it in known) >= MAX_SUGGESTIONS_EACH:
        limit = f"An Incident takes {MAX_SUGGESTIONS} suggestions, and {MAX_SUGGESTIONS_EACH} from one user"
        yield from AnswerSuggestion(suggestion, refusal("TooMany", limit))
        return None
    if spec.target and spec.incident != finder.incident and (first := (yield from ReadIncident(spec.incident))):
        finder.caller = first.spec.target if str(first.spec.target) != str(spec.target) else None
        finder.caller_showed = symptoms_in(first.status.situation) if finder.caller and first.status.situation else None
    said = mask_known(spec.reason, secrets)
    heard = _accepted("Noted", "It is shown with the Incident, as an opinion")
    it = Suggested(name=meta.name, uid=meta.uid, finder=finder, action=spec.action, said=said, status=heard)
    status.suggestions = [*known, it]
    return it


def _tell(step: Step, it: Suggested) -> None:
    if it.status.phase == "Refused":
        said = "SuggestionRefused", f"{it.action}, as {it.finder} suggested it, is refused: {it.status.message}"
    else:
        said = "Suggested" if it.action else "Opinion", str(it)
    note(step.incident.status, *said, step.now)


def _is_for_another(step: Step, suggestion: Suggestion) -> bool:
    spec = suggestion.spec
    return bool(spec.action and spec.target and str(spec.target) != str(step.incident.spec.target))


def _passed_on(incident: str) -> SuggestionStatus:
    return SuggestionStatus(reason="PassedOn", message=f"It is passed on to the Incident {incident}", incident=incident)


def _pass_to_its_target(step: Step, seen: Observed, suggestion: Suggestion, it: Suggested) -> Routine[None]:
    target = suggestion.spec.target
    assert target
    place = Place(kind=target.kind, namespace=step.incident.metadata.namespace, name=target.name)
    if not (found := (yield from Inspect([place], seen.readings))):
        raise RefusedError(Reason.TARGET_MISSING, f"{target} does not exist in this namespace")
    if found[0].has_policy:
        yield from vet_for_another(step, seen, suggestion.spec)
    if not (theirs := (yield from tracing.incident_of(found[0], seen))):
        raise RefusedError(Reason.NO_POLICY, f"No RemediationPolicy selects {target}")
    it.status = _passed_on(theirs.metadata.name)
    yield from AnswerSuggestion(suggestion, it.status)


def _place(step: Step, it: Suggested, option: Option) -> str | None:
    """Gives why to investigate again, unless a proposal that waits is to stay."""
    status = step.incident.status
    earlier = [each for each in status.standing if each is not it and each.finder.by == it.finder.by]
    waiting = next((each for each in status.attempts if not each.outcome), None)
    is_replaced = waiting and any(each.status.remediation == waiting.remediation for each in earlier)
    for each in earlier:
        each.status, each.values = _accepted("Replaced", f"Its author has suggested {it.name} since"), None
    if waiting and same_fix(waiting.fix, option.fix):
        it.status = _accepted("Proposed", "The same is proposed already, and waits for approval", waiting.remediation)
    elif not waiting or waiting.confidence == "Guess" or (is_replaced and waiting.suggested):
        return f"{it.finder} suggested {it.action}"
    return None


def settle(step: Step) -> None:
    """Bring the answer to each standing suggestion up to date with the Incident's attempts."""
    meta, status = step.incident.metadata, step.incident.status
    waiting = next((each for each in status.attempts if not each.outcome), None)
    for it in status.standing:
        own = [each for each in status.attempts if each.remediation and _proposes(each, it)]
        if own and (own[-1].outcome == "Rejected" or (own[-1].ran and own[-1].outcome)):
            it.status = _accepted("Tried", f"It ended {own[-1].outcome}: {own[-1].message}", own[-1].remediation)
            it.values = None
        elif waiting and waiting in own:
            said = f"It is proposed as {waiting.remediation}: {'; '.join(waiting.changes)}"
            it.status = _accepted("Proposed", said, waiting.remediation)
        elif waiting:
            pick = f"twiceshy retry -n {meta.namespace} {meta.name} --action {it.option}"
            it.status = _accepted("Alternative", f"{waiting.action} is proposed. To have this instead, run: {pick}")
        elif status.phase in ("Escalated", "Resolved", "Watching"):
            ruled_out = (each.reason for each in status.alternatives if each.action == it.option and not each.rank)
            it.status = _accepted("Waiting", f"It is not proposed now: {next(ruled_out, status.in_short)}")


def _proposes(attempt: Attempt, it: Suggested) -> bool:
    values = attempt.fix.values
    is_same = (name_of_edit(attempt.action, values) if values else attempt.action) == it.option
    if it.values and not values:
        is_same = same_fix(attempt.fix, Fix(name="", type="Edit", effects=effects_of(it.values), values=it.values))
    return is_same and (not attempt.ended_at or attempt.ended_at >= it.finder.at)
