"""The votes that the diagnosis and the policy give one action."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from twiceshy.actions.planner import answers_a_change, kind_of
from twiceshy.api.evidence import BREAKS, CHANGES, FROM_OUTSIDE, Cause, Evidence
from twiceshy.api.memory import Fix
from twiceshy.api.remediation import Change
from twiceshy.api.resource import CONFIG_MAP
from twiceshy.choose.options import Option
from twiceshy.diagnose.blamed_changes import in_question
from twiceshy.diagnose.logs.words import words
from twiceshy.diagnose.suspect import telling_lines
from twiceshy.diagnose.weights import WEIGHTS
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.kinds.object_registry import part_written
from twiceshy.state.state_changes import key_in


class Vote(NamedTuple):
    weight: float
    sentence: str
    # False for a vote that is too faint to make its action more than a guess.
    is_firm: bool = True


@dataclass(frozen=True)
class Support:
    votes: list[Vote] = field(default_factory=list)
    # The cause that points at the action.
    cause: Cause | None = None
    # True if that cause is corroborated and has no close rival, and the action seldom fails against it.
    is_sure: bool = False
    # A corroborated cause, or a break, that the action cannot cure.
    against: Cause | None = None

    @property
    def is_firm(self) -> bool:
        return any(each.weight > 0 and each.is_firm for each in self.votes)


def support(option: Option, causes: list[Cause], evidence: Evidence) -> Support:
    kind, strong = kind_of(option.fix.type), [each for each in causes if not each.weak]
    vote, cause = max(_pointers(option, causes, evidence), key=lambda each: each[0].weight, default=(None, None))
    # A named key, or the policy's own word, may be meant for this very outage of another service.
    is_meant = kind.sets_named_keys and (option.action.when_breached or (vote and not cause))
    is_firm = bool(vote and vote.is_firm)
    takes_it_back = is_firm and cause and cause.cause in CHANGES
    likelier = [] if is_meant or takes_it_back else strong[: strong.index(cause)] if cause in strong else strong
    incurable = [it for it in likelier if it.cause in kind.cannot_help and (not is_firm or it.cause in FROM_OUTSIDE)]
    votes = [vote] if vote else []
    if incurable:
        votes.append(Vote(WEIGHTS.cannot_help, f"the evidence speaks against it: {incurable[0].summary}"))
    if option.action.when_breached and not is_firm:
        breach = " and ".join(option.action.when_breached)
        votes.append(Vote(WEIGHTS.when_breached, f"the policy lists it for a breach of {breach}"))
    remedy = kind.helps.get(cause.cause) if cause else None
    is_first = cause and (cause is causes[0] or (cause.state is not None and cause.state == causes[0].state))
    is_sure = bool(is_firm and remedy and remedy.is_sure and is_first and causes[0].corroborated and not causes[0].tied)
    against = next((each for each in incurable if each.corroborated or each.cause in BREAKS), None)
    return Support(votes, cause, is_sure, against)


def _pointers(option: Option, causes: list[Cause], evidence: Evidence) -> Iterator[tuple[Vote, Cause | None]]:
    fix, kind = option.fix, kind_of(option.fix.type)
    keys = " ".join(effect.key for effect in fix.effects)
    named = next(
        (it for it in telling_lines(evidence.logs) if kind.sets_named_keys and words(keys) & words(it.pattern)), None
    )
    if named:
        yield Vote(WEIGHTS.key_in_logs, f"it changes what the logs name: {named}"), None
    best = max((each.score for each in causes if not each.weak), default=0)
    for cause in causes:
        likelihood = WEIGHTS.weak_cause if cause.weak or not best else cause.score / best
        remedy = kind.helps.get(cause.cause)
        if remedy and remedy.blamed:
            remedy = remedy if cause.object and cause.object.kind == remedy.blamed else None
        elif cause.cause in CHANGES and not _writes_what_changed(option, cause, evidence):
            continue
        if (
            remedy
            and re.search(remedy.keys, keys, re.IGNORECASE)
            and not (cause.cause == "OutOfMemory" and killed_elsewhere(fix, evidence))
        ):
            weight = likelihood * (WEIGHTS.second_remedy if remedy.place else 1)
            how = "it would answer an unlikely cause" if cause.weak else "the diagnosis points at it"
            yield Vote(weight, f"{how}: {cause.summary}", not cause.weak), cause
        elif cause.cause == "ConfigChange" and kind.sets_named_keys:
            weight = likelihood * (1 if named else WEIGHTS.key_just_changed)
            yield (
                Vote(
                    weight,
                    f"it sets {keys.replace(' ', ' and ')}, and that configuration was just changed",
                    not cause.weak,
                ),
                cause,
            )


def _writes_what_changed(option: Option, cause: Cause, evidence: Evidence) -> bool:
    """An action that leaves a change in place gets no vote from it."""
    changes = option.plan.changes if option.plan else []
    if cause.cause == "BadRelease":
        written = {each.field for it in changes if not part_written(it) for each in it.differences or ()}
        return answers_a_change(option.fix.type) and (not cause.fields or bool(written & {*cause.fields}))
    # Without a Checkpoint, only the keys that a writer owns are known.
    owned = [key for each in in_question(evidence) if each.ref and each.differences is None for key in each.details]
    blamed = (cause.object.kind, source_name(cause.object.name)) if cause.object else None
    on_it = (
        it
        for it in changes
        if (ref := part_written(it)) and (ref.kind != CONFIG_MAP) == (cause.cause == "ObjectChange")
        if blamed in (None, (it.kind, source_name(it.name)))
    )
    return any(_touches(each, cause.fields or owned) for each in on_it)


def _touches(change: Change, fields: list[str]) -> bool:
    return (
        change.creates
        or change.is_whole
        or any(
            change.path[1] == key_in(it) and (not change.path[2:] or it in (change.path[1], "/".join(change.path[1:])))
            for it in fields
        )
    )


def killed_elsewhere(fix: Fix, evidence: Evidence) -> list[str]:
    killed = [name for problem in evidence.pods for name in problem.containers or ()]
    return killed if fix.container and fix.container not in killed else []
