"""Choose what to propose, and say why."""

import itertools
from dataclasses import dataclass, field, replace
from datetime import datetime

from twiceshy.api.evidence import FROM_OUTSIDE, Evidence
from twiceshy.api.incident import Attempt, Incident, IncidentStatus
from twiceshy.api.memory import Precedent, Record
from twiceshy.api.remediation import RemediationSpec
from twiceshy.api.signals import Reading, describe
from twiceshy.api.write_up import Match
from twiceshy.choose.advice import Advice, advise
from twiceshy.choose.autonomy import Case, why_a_person_is_needed
from twiceshy.choose.consumers import sharing
from twiceshy.choose.options import Option
from twiceshy.choose.precedents import Opinion, Present, weigh
from twiceshy.choose.ranking import Ballot, Question, Ranking, rank
from twiceshy.choose.rules import Rules
from twiceshy.diagnose.diagnosis import diagnose
from twiceshy.diagnose.situations import with_first_logs
from twiceshy.gitops.routes import rollback_of

_CITED_PER_ACTION = 3
_QUOTES = 12
_ONLY_SUGGESTED = "Too little that twiceshy has seen or remembers bears this suggestion out, so check it yourself"
_GUESS = "This is a guess: too little that twiceshy has seen or remembers speaks for this action"


@dataclass(frozen=True)
class Recalled:
    records: list[Record]
    # Why memory could not be asked.
    problem: str | None = None
    write_ups: list[Match] = field(default_factory=list)
    write_ups_problem: str | None = None


@dataclass(frozen=True)
class Proposal:
    option: Option
    spec: RemediationSpec
    automatic: bool
    swayed_by: list[str]
    rests_on: list[str]


@dataclass(frozen=True)
class Choice:
    proposal: Proposal | None
    ranking: Ranking
    precedents: list[Precedent]


def choose(incident: Incident, rules: Rules, options: list[Option], recalled: Recalled, present: Present) -> Choice:
    """Needs the Incident's evidence and diagnosis to be in its status."""
    status = incident.status
    assert status.evidence
    readings = status.evidence.signals
    evidence = with_first_logs(status.evidence, present.situation)
    question = Question(
        options,
        status.diagnosis,
        evidence,
        status.requests.action,
        no_guess=guesses_used(status.attempts, rules),
        wants_last_resorts=rules.settings.limits.guesses is None,
    )
    others = [record for record in recalled.records if record.incident_uid != incident.metadata.uid]
    fixes = [option.fix.model_copy(update={"name": option.name}) for option in options]
    opinions, own_precedents = weigh(others, fixes, present)
    advice, imported = advise(recalled.write_ups, fixes, present, status.diagnosis)
    precedents = sorted(own_precedents + imported, key=lambda each: not each.weight)
    ranking = rank(question, opinions, advice)
    if not ranking.ranked:
        return Choice(None, ranking, precedents)

    first = ranking.ranked[0]
    option = _with_its_finder(first)
    name = option.name
    unaided = rank(question, {}, {}).ranked
    without_memory = unaided[0].option.action.name if unaided else None
    # What has just failed casts doubt on the diagnosis.
    has_failed = any(each.ran and each.outcome in ("Failed", "Relapsed") for each in status.attempts)
    warnings = option.plan.warnings if option.plan else []
    confidence = "Medium" if ranking.confidence == "High" and (has_failed or warnings) else ranking.confidence
    is_own_guess = confidence == "Guess" and name != status.requests.action and not option.suggested
    source = _source(option, is_alone=confidence == "Guess")
    why = [*warnings, *source, *([_GUESS] if is_own_guess else []), *_facts(incident, readings)]
    why.append(f"{option.action.name} comes first: {first.reason}")
    refusals = (reason for each, reason in ranking.ruled_out if each.name == status.requests.action)
    why += [f"{status.requests.action} was asked for, but is ruled out: {each}" for each in refusals]
    why += [each for each in _memories(opinions, first=[name, without_memory]) if each not in first.reason]
    why += [quote for it in sorted(advice, key=lambda each: each != name) for quote in advice[it].quotes][:_QUOTES]
    if recalled.problem:
        why.append(f"This is decided from evidence alone: {recalled.problem}")
    elif not rules.settings.memory.enabled:
        why.append("This is decided from evidence alone: the policy turns memory off")
    elif recalled.write_ups_problem:
        why.append(f"This is decided without the imported write-ups: {recalled.write_ups_problem}")

    automatic = option.action.approval == "Automatic"
    if automatic:
        # An approver who names an action with a rejection vouches for it.
        is_named = name == status.requests.action
        case = Case(
            status,
            rules,
            option,
            opinions[name],
            advice.get(name, Advice()),
            is_memory_down=bool(recalled.problem or recalled.write_ups_problem),
            is_guess=is_own_guess,
            stands_alone=is_named or _stands_alone(option, status, evidence, opinions[name]),
        )
        if caution := why_a_person_is_needed(case):
            automatic = False
            why.append(f"{name} is Automatic in the policy, but needs approval because {caution}")
    spec = _spec(incident, option, rules, present.now)
    spec.confidence, spec.what_is_wrong = confidence, incident.what_is_wrong
    spec.strongest_reason = str(option.suggested or _strongest(first))
    spec.suggested_by = option.suggested.finder.by if option.suggested else None
    spec.why, spec.without_memory, spec.alternatives = why, without_memory, ranking.alternatives(skip=1)
    swayed_by = _swayed_by(name, [each.option.name for each in unaided], opinions, advice)
    voters = [vote.record.id for each in opinions.values() for vote in each.votes[:_CITED_PER_ACTION]]
    voters += [id_ for each in advice.values() for id_, _ in each.votes]
    return Choice(
        Proposal(option, spec, automatic, swayed_by, list(dict.fromkeys([*swayed_by, *voters]))), ranking, precedents
    )


def _with_its_finder(first: Ballot) -> Option:
    """Whoever supplied a fix keeps the credit each time that it is proposed again."""
    option, own = first.option, (it.lesson for it in first.opinion.counted if it.is_own)
    known = (it.fix.finder for it in own if it.outcome == "Worked" or it.lasted is not None)
    finder = next(filter(None, known), option.suggested.finder if option.suggested else None)
    return replace(option, fix=option.fix.model_copy(update={"finder": finder}))


def _source(option: Option, *, is_alone: bool) -> list[str]:
    if option.suggested:
        return [str(option.suggested), *([_ONLY_SUGGESTED] if is_alone else [])]
    if not (finder := option.fix.finder):
        return []
    return [f"{finder} found this fix on {finder.at.day} {finder.at:%b %Y}, in the Incident {finder.incident}"]


def _strongest(first: Ballot) -> str:
    """What worked on this workload says most, then what was seen here, and only then what worked on another."""
    successes = sorted(
        (it for it in first.opinion.counted if it.weight > 0), key=lambda it: (not it.is_own, -it.weight)
    )
    cause = first.support.cause if first.support.is_firm and not first.opinion.stopgap else None
    own = [each.sentence for each in successes if each.is_own]
    return next(iter([*own, *(cause.evidence if cause else ()), *(each.sentence for each in successes)]), first.reason)


def guesses_used(made: list[Attempt], rules: Rules) -> str | None:
    limit = rules.settings.limits.guesses
    if limit is None or sum(each.ran and each.confidence == "Guess" for each in made) < limit:
        return None
    return f"it would be a guess, and limits.guesses allows {limit or 'none'} in an Incident"


def _swayed_by(chosen: str, unaided: list[str], opinions: dict[str, Opinion], advice: dict[str, Advice]) -> list[str]:
    """What spoke for the chosen action, or against one that would have come before it."""
    if unaided[:1] == [chosen]:
        return []
    sides = {chosen: 1} | dict.fromkeys(itertools.takewhile(lambda name: name != chosen, unaided), -1)
    ids = []
    for name, side in sides.items():
        # Write-ups move only an action that has no record of ours.
        votes = [(vote.record.id, vote.weight) for vote in opinions[name].counted]
        ids += [id_ for id_, weight in votes or advice.get(name, Advice()).votes if weight * side > 0]
    return list(dict.fromkeys(ids))


def _facts(incident: Incident, readings: list[Reading]) -> list[str]:
    breach = describe(readings, "Unhealthy") or "No signal is breached, so nothing can prove this fix"
    facts = [breach]
    if unknown := describe(readings, "Unknown"):
        facts.append(f"If this stays so, the fix cannot be verified: {unknown}")
    facts += unused_rules(incident.status)
    causes = [each for each in incident.status.diagnosis if each.cause != "Unknown"]
    facts += [each.told for each in causes[:2]]
    if causes and causes[0].tied:
        facts.append("The evidence does not tell these causes apart")
    for attempt in incident.status.attempts[-8:]:
        if attempt.outcome == "Rejected":
            facts.append(f"{attempt.by or 'an approver'} rejected {attempt.action} in this Incident: {attempt.message}")
        elif attempt.outcome in ("Failed", "Relapsed"):
            facts.append(f"{attempt.action} {attempt.outcome.lower()} in this Incident: {attempt.message}")
    return facts


def unused_rules(status: IncidentStatus) -> list[str]:
    unused = (each for each in status.alert_rules or () if each.problem)
    return list(dict.fromkeys(f"The rule of alert {it.name} is not used as a signal: {it.problem}" for it in unused))[
        :3
    ]


def _memories(opinions: dict[str, Opinion], first: list[str | None]) -> list[str]:
    names = sorted(opinions, key=lambda name: first.index(name) if name in first else len(first))
    cited = (vote.sentence for name in names for vote in opinions[name].votes[:_CITED_PER_ACTION])
    return list(dict.fromkeys(cited))[:16]


def _stands_alone(option: Option, status: IncidentStatus, evidence: Evidence, opinion: Opinion) -> bool:
    found = {each.cause for each in diagnose(evidence)}
    causes = [each for each in status.diagnosis if each.cause in found or each.cause in FROM_OUTSIDE]
    name = option.name
    ranked = rank(Question([option], causes, evidence), {name: opinion}, {}).ranked
    return bool(ranked) and ranked[0].confidence != "Guess"


def _spec(incident: Incident, option: Option, rules: Rules, now: datetime) -> RemediationSpec:
    action, plan = option.action, option.plan
    assert plan and incident.status.target
    described = f"{action.description.rstrip('.')}. " if action.description else ""
    settings = rules.settings
    proven = f"every signal is healthy for {settings.verification.samples} readings in a row"
    return RemediationSpec(
        incident=incident.metadata.name,
        action=action.name,
        type=action.type,
        target=incident.status.target,
        changes=plan.changes,
        marker=plan.marker,
        restarts=plan.restarts or None,
        not_restarted=plan.not_restarted or None,
        delivery=option.route.delivery,
        managed_by=option.route.managers,
        holds=option.route.holds,
        shared_with=plan.shared_with,
        warnings=plan.warnings or None,
        left_in_place=plan.left_in_place or None,
        expected_outcome=f"{described}{plan.expected}. Then {proven}{sharing(plan)}",
        verification=rules.proof,
        rollback=rollback_of(plan, option.route),
        expires_at=now + settings.limits.approval_timeout,
    )
