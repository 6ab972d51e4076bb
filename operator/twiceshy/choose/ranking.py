"""Put the possible actions in order, by the sum of their votes. Memory cannot add an action that is not allowed."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

from twiceshy.actions.edits.groups import GETS_ROUND, groups_of
from twiceshy.actions.planner import answers_a_change, kind_of
from twiceshy.api.evidence import CHANGES, Cause, Evidence
from twiceshy.api.remediation import Alternative, Confidence
from twiceshy.api.signals import named
from twiceshy.choose.advice import Advice
from twiceshy.choose.options import Option
from twiceshy.choose.precedents import Opinion
from twiceshy.choose.support import Support, Vote, killed_elsewhere, support
from twiceshy.diagnose.weights import WEIGHTS
from twiceshy.state.autoscalers import HPA

# What memory's votes must add up to: to be more than a guess, to go against the evidence, and to be sure.
_FIRM = 0.3
_OVERRULES = 0.8
_PROVEN = 1.2


class Standing(IntEnum):
    LAST_RESORT = 0
    GUESS = 1
    STOPGAP = 2
    SUGGESTED = 3
    SUPPORTED = 4
    REQUESTED = 5


@dataclass(frozen=True)
class Question:
    options: list[Option]
    causes: list[Cause]
    evidence: Evidence
    requested: str | None = None
    # Why no more guesses may be carried out, if none may.
    no_guess: str | None = None
    # False if the policy would rather be told "I do not know".
    wants_last_resorts: bool = True


@dataclass(frozen=True)
class Ballot:
    """All that speaks for and against one action."""

    option: Option
    support: Support
    opinion: Opinion = field(default_factory=Opinion)
    advice: Advice = field(default_factory=Advice)
    is_requested: bool = False

    @property
    def recalled(self) -> Vote:
        """Write-ups move only an action of which twiceshy has no record of its own."""
        if stopgap := self.opinion.stopgap:
            return Vote(0, stopgap.sentence)
        if (score := self.opinion.score) < 0:
            similar = "" if self.opinion.has_failed_here else "for a similar fault, "
            return Vote(score, similar + self.opinion.warning.sentence)
        weight = score or self.advice.strength
        said = (
            "past Incidents like this one speak for it"
            if score
            else f"a write-up speaks {'for' if weight > 0 else 'against'} it"
        )
        return Vote(weight, said, weight >= _FIRM)

    @property
    def votes(self) -> list[Vote]:
        """The weightiest comes first."""
        said = self.option.suggested
        outside = [Vote(WEIGHTS.suggested, f"{said.finder} suggests it", is_firm=False)] if said else []
        return sorted(
            (it for it in (*self.support.votes, self.recalled, *outside) if it.weight), key=lambda it: -it.weight
        )

    @property
    def score(self) -> float:
        return round(sum(each.weight for each in self.votes), 6)

    @property
    def standing(self) -> Standing:
        if self.is_requested:
            return Standing.REQUESTED
        if self.opinion.stopgap:
            return Standing.STOPGAP
        if self.opinion.has_failed_here:
            return Standing.LAST_RESORT
        if self._is_supported:
            return Standing.SUPPORTED
        return Standing.SUGGESTED if self.option.suggested else Standing.GUESS

    @property
    def _is_supported(self) -> bool:
        return self.score > 0 and any(each.weight > 0 and each.is_firm for each in self.votes)

    @property
    def confidence(self) -> Confidence:
        if self.opinion.stopgap or self.opinion.has_failed_here or not self._is_supported:
            return "Medium" if self.opinion.stopgap else "Guess"
        is_proven = self.opinion.score >= _PROVEN and all(each.weight > 0 for each in self.votes)
        is_in_doubt = self.opinion.tainted or self.advice.against
        return "High" if (self.support.is_sure or is_proven) and not is_in_doubt else "Medium"

    @property
    def reason(self) -> str:
        leads = {
            Standing.REQUESTED: "a person asked for it",
            Standing.STOPGAP: f"nothing is known to cure this for good, and {self.recalled.sentence}",
            Standing.LAST_RESORT: f"a last resort: {self.recalled.sentence}",
        }
        unswayed = "the evidence says nothing for or against it, so the order in the policy decides"
        return leads.get(self.standing) or "; ".join(each.sentence for each in self.votes) or unswayed


@dataclass(frozen=True)
class Ranking:
    ranked: list[Ballot]
    ruled_out: list[tuple[Option, str]]
    # The names of the options that memory knows to have failed, or been rejected, for this fault.
    failed: frozenset[str] = frozenset()

    @property
    def confidence(self) -> Confidence:
        """Of the first. Two actions that take back the same change cast no doubt on each other."""
        first, *rest = self.ranked
        rivals = (it for it in rest if not all(answers_a_change(each.option.fix.type) for each in (first, it)))
        return (
            "Medium"
            if first.confidence == "High" and any(it.confidence == "High" for it in rivals)
            else first.confidence
        )

    def alternatives(self, *, skip: int) -> list[Alternative]:
        placed = [
            Alternative(action=each.option.name, rank=rank, reason=each.reason)
            for rank, each in enumerate(self.ranked, 1)
        ]
        return placed[skip:] + [Alternative(action=each.name, reason=why) for each, why in self.ruled_out]


def _is_futile(it: Ballot, _question: Question) -> str | None:
    return it.option.futile


def _takes_no_suspect_back(it: Ballot, _question: Question) -> str | None:
    plan, cause = it.option.plan, it.support.cause
    # Timing alone is no ground for deleting what someone has added.
    deletes = plan and any(each.is_whole and each.to is None for each in plan.changes)
    is_blind = kind_of(it.option.fix.type).takes_changes_back and (not cause or (deletes and cause.weak))
    return "no recent change that it would take back can be the cause" if is_blind else None


def _leaves_the_obstacle(it: Ballot, question: Question) -> str | None:
    """Only taking back the change that brought it gets round what the cluster refuses or lacks."""
    obstacle, cause = next((each for each in question.causes if each.outside), None), it.support.cause
    if not obstacle or (cause and cause.cause in CHANGES and not cause.weak):
        return None
    if groups_of(it.option.fix.values) & {*GETS_ROUND.get(obstacle.cause, ())}:
        return None
    return f"it would not put this right: {obstacle.evidence[0]}"


def _feeds_another_container(it: Ballot, question: Question) -> str | None:
    fix = it.option.fix
    killed = killed_elsewhere(fix, question.evidence)
    if killed and kind_of(fix.type).is_step and [effect.key for effect in fix.effects] == ["memory"]:
        return f"it gives container {fix.container} more memory, but it is {', '.join(killed)} that runs out"
    return None


def _covers_up_the_autoscaler(it: Ballot, question: Question) -> str | None:
    """More replicas would hide a mistake in the autoscaler, which goes on working against them."""
    blamed = (each for each in question.causes if each.cause == "ObjectChange" and not each.weak and each.object)
    name = next((each.object.name for each in blamed if each.object and each.object.kind == HPA), None)
    if name and any(effect.key == "replicas" for effect in it.option.fix.effects):
        return f"{HPA} {name} was changed just before the trouble, so that change should be taken back first"
    return None


def _has_failed_before(it: Ballot, question: Question) -> str | None:
    is_wanted = question.wants_last_resorts and not (it.option.suggested or it.option.fix.values)
    return it.recalled.sentence if it.standing == Standing.LAST_RESORT and not is_wanted else None


def _has_values_that_nobody_vouches_for(it: Ballot, _question: Question) -> str | None:
    is_a_guess = it.option.fix.values and it.standing == Standing.GUESS
    return "too little speaks for these remembered values now" if is_a_guess else None


def _cannot_cure_it(it: Ballot, _question: Question) -> str | None:
    cause = it.support.against
    is_overruled = it.recalled.weight >= _OVERRULES or it.opinion.stopgap
    return f"the evidence speaks against it: {cause.summary}" if cause and not is_overruled else None


def _has_nothing_to_cure(it: Ballot, question: Question) -> str | None:
    if (
        named(question.evidence.signals, "Unhealthy")
        or it.opinion.score > 0
        or (it.support.is_firm and not it.opinion.score)
    ):
        return None
    return "no signal is breached, and neither diagnosis nor memory points at it"


def _is_one_guess_too_many(it: Ballot, question: Question) -> str | None:
    return question.no_guess if it.confidence == "Guess" and not it.option.suggested else None


# A person's request overrides each of these.
_VETOES = (
    _is_futile,
    _leaves_the_obstacle,
    _takes_no_suspect_back,
    _feeds_another_container,
    _covers_up_the_autoscaler,
    _has_failed_before,
    _has_values_that_nobody_vouches_for,
    _cannot_cure_it,
    _has_nothing_to_cure,
    _is_one_guess_too_many,
)


def rank(question: Question, opinions: dict[str, Opinion], advice: dict[str, Advice]) -> Ranking:
    ballots = [
        Ballot(
            option,
            support(option, question.causes, question.evidence),
            opinions.get(name, Opinion()),
            advice.get(name, Advice()),
            name == question.requested,
        )
        for option in question.options
        for name in [option.name]
    ]
    # What has gone wrong before must not come first only because the evidence rules out the rest.
    if any(it.support.against and not (it.option.ruled_out or it.option.futile) for it in ballots):
        question = replace(question, wants_last_resorts=False)
    ranked, ruled_out = [], []
    for it in ballots:
        vetoes = (veto(it, question) for veto in _VETOES if not it.is_requested)
        if why := it.option.ruled_out or next(filter(None, vetoes), None):
            ruled_out.append((it.option, why))
        else:
            ranked.append(it)
    # Where the sums are equal, the plan with fewer warnings comes first, and then the policy's order holds.
    ranked.sort(key=lambda it: (-it.standing, -it.score, len(it.option.plan.warnings) if it.option.plan else 0))
    return Ranking(ranked, ruled_out, frozenset(it.option.name for it in ballots if it.opinion.has_failed_here))
