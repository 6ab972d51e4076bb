"""Whether an action that the policy makes Automatic may really run with nobody's approval."""

from dataclasses import dataclass

from twiceshy.actions.planner import answers_a_change
from twiceshy.api.delivery import owners_among
from twiceshy.api.incident import IncidentStatus
from twiceshy.api.signals import named
from twiceshy.choose.advice import Advice
from twiceshy.choose.options import Option
from twiceshy.choose.precedents import Opinion
from twiceshy.choose.rules import Rules

_ENDED_BADLY = ("Failed", "Relapsed", "Rejected")


@dataclass(frozen=True)
class Case:
    status: IncidentStatus
    rules: Rules
    option: Option
    opinion: Opinion
    advice: Advice
    is_memory_down: bool
    is_guess: bool
    # Whether it has support with all left aside that an Incident's author can write: findings, and the summary by
    # which write-ups are found.
    stands_alone: bool


def why_a_person_is_needed(it: Case) -> str | None:
    status, option, action = it.status, it.option, it.option.action
    assert status.evidence and option.plan
    readings, added = status.evidence.signals, it.rules.incident_signals
    breached, earlier = set(named(readings, "Unhealthy")), status.attempts
    # Asking takes no right to approve.
    is_asked_for = status.requests.action == action.name and not (
        earlier and earlier[-1].instead and earlier[-1].instead.name == action.name
    )
    reasons = {
        "a person asked for it": is_asked_for,
        "it comes from a suggestion": bool(option.suggested or option.fix.values),
        "a suggestion reopened the Incident": status.requests.reopened_after == len(earlier),
        "a person asked to try again": bool(earlier) and status.requests.retried_after == len(earlier),
        "memory is down": it.is_memory_down,
        "it is only a stopgap": bool(it.opinion.stopgap),
        "it has failed or been rejected before": it.opinion.tainted
        or any(each.action == action.name and each.outcome in _ENDED_BADLY for each in earlier),
        "a write-up speaks against it": it.advice.against,
        "it pauses a GitOps tool": bool(option.route.holds),
        "another controller owns what it changes": bool(owners_among(option.route.managers)),
        "it has to come through Git": option.route.delivery == "Git",
        "it comes with a warning": bool(option.plan.warnings),
        "a signal cannot be read": bool(named(readings, "Unknown")),
        "none of the policy's own signals is breached": breached <= added,
        "it is a guess": it.is_guess,
        "only what the Incident itself says speaks for it": not it.stands_alone
        or bool(added & {*action.when_breached, *action.unless_breached})
        or bool(added & breached and answers_a_change(action.type)),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
