"""Plan the options with all that is remembered and suggested, and choose among them."""

from dataclasses import replace

from twiceshy.actions.edits.edit import changes_for
from twiceshy.actions.plan import RuledOutError, distrusting
from twiceshy.actions.planner import answers_a_change
from twiceshy.api.edits import FieldValue
from twiceshy.api.evidence import CHANGES
from twiceshy.api.incident import IncidentStatus
from twiceshy.api.memory import Fix
from twiceshy.api.resource import Place
from twiceshy.choose import answers
from twiceshy.choose.options import Option
from twiceshy.choose.precedents import Present
from twiceshy.choose.proposal import Choice, Recalled, choose
from twiceshy.choose.shortage import shortages, sparing
from twiceshy.diagnose.blamed_changes import in_question
from twiceshy.diagnose.weights import CLOSE
from twiceshy.machine import attempts
from twiceshy.machine.effects import Need, Observe, Observed, ReadWorkload, Routine, Step
from twiceshy.state.live import Live
from twiceshy.state.salted import release_in


def _present(step: Step, live: Live) -> Present:
    situation, evidence = step.incident.status.situation, step.incident.status.evidence
    assert situation and evidence
    usual, changes = evidence.usual_logs or [], in_question(evidence)
    return Present(live.namespace, live.target, release_in(live), situation, step.now, usual, changes)


def _usable(recalled: Recalled, seen: Observed) -> Recalled:
    return recalled if seen.rules.settings.memory.enabled else Recalled([])


def remembered_edits(step: Step, seen: Observed, live: Live, recalled: Recalled) -> list[Fix]:
    return answers.remembered(_usable(recalled, seen).records, _present(step, live))


def choose_now(step: Step, seen: Observed, live: Live, recalled: Recalled) -> Routine[Choice]:
    """Takes the Incident's evidence, diagnosis and suggestions from its status."""
    status, fixes = step.incident.status, remembered_edits(step, seen, live, recalled)
    assert status.evidence
    edits = answers.candidates(status.standing, fixes, seen.rules)
    # On a copy, because one step may plan more than once.
    planned = yield from Observe(Need.OPTIONS, known=replace(seen), suspects=suspect_states(status), edits=edits)
    options = answers.with_their_sources(planned.options, status.standing, fixes)
    options = [replace(each, futile=each.futile or attempts.already_tried(status, each.fix)) for each in options]
    short = shortages(status.evidence, live)
    options = [sparing(each, live, planned.surroundings, short) for each in options]
    return _choose(step, seen, options, _usable(recalled, seen), _present(step, live))


def suspect_states(status: IncidentStatus) -> list[int]:
    """The likeliest change, and any that it cannot be told from. None once taking a change back has not been enough."""
    # An object that is only watched is in no state.
    changes = [it for it in status.diagnosis if it.cause in CHANGES and (it.state or it.cause != "ObjectChange")]
    close = {each.state for each in changes if changes[0].score - each.score < CLOSE}
    has_failed = any(each.ran and answers_a_change(each.fix.type) for each in status.attempts)
    return [] if has_failed or None in close else sorted(filter(None, close))


def _choose(step: Step, seen: Observed, options: list[Option], recalled: Recalled, present: Present) -> Choice:
    """An action that is only observed makes way for one that may run, unless that would be a guess."""
    best, allowed = choose(step.incident, seen.rules, options, recalled, present), seen.rules.allowed
    if not best.proposal or seen.rules.only_observes or not any(each.withheld for each in allowed.values()):
        return best
    permitted = [replace(each, ruled_out=each.ruled_out or allowed[each.action.name].withheld) for each in options]
    other = choose(step.incident, seen.rules, permitted, recalled, present)
    if not other.proposal or (other.proposal.spec.confidence == "Guess" != best.proposal.spec.confidence):
        return best
    return other


def known_culprit(step: Step, seen: Observed, live: Live, recalled: Recalled) -> Routine[Place | None]:
    """Another workload whose Edit once fixed this one, and which has the faulty values again."""
    for target, values in answers.found_elsewhere(_usable(recalled, seen).records, _present(step, live)):
        if (other := (yield from ReadWorkload(target))) and _fit(values, other):
            return Place(kind=target.kind, namespace=live.namespace, name=target.name)
    return None


def _fit(values: list[FieldValue], live: Live) -> bool:
    try:
        with distrusting():
            return bool(changes_for(values, live))
    except RuledOutError:
        return False
