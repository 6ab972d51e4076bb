"""Hold one Suggestion against the policy, the API server, memory and the vetoes."""

import json

from twiceshy.actions.edits.edit import changes_for
from twiceshy.actions.edits.reach import as_it_would_be_stored, patched
from twiceshy.actions.edits.values import values_between
from twiceshy.actions.plan import RuledOutError, distrusting
from twiceshy.api.edits import Edit, FieldValue
from twiceshy.api.incident import IncidentStatus
from twiceshy.api.suggestion import MAX_PATCH_BYTES, Suggested, SuggestionSpec
from twiceshy.choose.options import Option
from twiceshy.choose.ranking import Ranking
from twiceshy.choose.rules import Allowed
from twiceshy.choose.similarity import written_by
from twiceshy.machine import attempts, baseline_watch, choosing, investigation
from twiceshy.machine.effects import DeniedError, Need, Observe, Observed, Routine, Step, TryOut
from twiceshy.machine.reasons import Reason, traits_of
from twiceshy.state.live import Live

# Not the rules of new alerts, which would make a waiting proposal stale.
_NEEDS = Need.FRESH | Need.HISTORY | Need.APPLICATIONS | Need.CHANGE_LOCKS


class RefusedError(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def vet(step: Step, seen: Observed, spec: SuggestionSpec, it: Suggested) -> Routine[Option]:
    """`it` stands in the Incident's status already, and gets its values here. Raises RefusedError."""
    status = step.incident.status
    yield from Observe(_NEEDS if status.evidence else investigation.NEEDS, known=seen)
    live = seen.live
    assert live
    _require_its_turn(step, live)
    allowed = _allowed(spec, seen, live)
    if obstacle := investigation.over_a_limit(step, allowed.action.name, seen):
        raise RefusedError(obstacle.reason, obstacle.message)
    it.values = yield from _values(spec, allowed, seen, live)
    if not status.evidence:
        yield from investigation.find_the_cause(step, seen, live)
    recalled = yield from investigation.recall(step, seen.rules.settings.verification, live.salt)
    ranking = (yield from choosing.choose_now(step, seen, live, recalled)).ranking
    for option, why in (each for each in ranking.ruled_out if each[0].name == it.option):
        has_failed = option.name in ranking.failed or attempts.already_tried(status, option.fix)
        raise RefusedError("TriedBefore" if has_failed and not option.ruled_out else "RuledOut", why)
    if found := next((each.option for each in ranking.ranked if each.option.name == it.option), None):
        _require_nothing_new_in_name_only(status, found, ranking)
        return found
    raise RefusedError("RuledOut", "The same values are suggested already, for another of the policy's Edits")


def vet_for_another(step: Step, seen: Observed, spec: SuggestionSpec) -> Routine[None]:
    """As much as can be checked before an Incident is opened for its target. Raises RefusedError."""
    assert seen.live
    _require_its_turn(step, seen.live)
    theirs = yield from Observe(Need.WORKLOAD | Need.RULES | Need.HISTORY, spec.target)
    if theirs.live:
        yield from _values(spec, _allowed(spec, theirs, theirs.live), theirs, theirs.live)


def _allowed(spec: SuggestionSpec, seen: Observed, live: Live) -> Allowed:
    if not (allowed := seen.rules.allowed.get(str(spec.action))):
        names = ", ".join(seen.rules.allowed) or "none"
        raise RefusedError(Reason.NOT_IN_POLICY, f"No policy of {live.target} has that action. Allowed are: {names}")
    if bool(allowed.action.edit) != bool(spec.patches):
        why = "needs patches" if allowed.action.edit else f"is a {allowed.action.type}, and only an Edit takes patches"
        raise RefusedError("NotAllowed", f"{spec.action} {why}")
    if allowed.withheld:
        raise RefusedError(Reason.OBSERVE_MODE, f"Nothing is proposed, because {allowed.withheld}")
    return allowed


def _require_nothing_new_in_name_only(status: IncidentStatus, edit: Option, ranking: Ranking) -> None:
    """An Edit can pad what was rejected, or spell out the very amounts of an action that has had its turn."""
    if not (values := written_by(edit.fix.values)):
        return
    for attempt in (each for each in status.attempts if each.outcome == "Rejected" and each.fix.values):
        if written_by(attempt.fix.values) <= values:
            raise RefusedError("TriedBefore", f"It has all of attempt {attempt.number}, rejected: {attempt.message}")
    for other, why in (each for each in ranking.ruled_out if each[0].fix.type in ("Scale", "Resources")):
        has_failed = other.name in ranking.failed or attempts.already_tried(status, other.fix)
        if has_failed and _writes(edit) <= _writes(other):
            raise RefusedError("TriedBefore", f"It is what {other.name} does, and {why}")


def _writes(option: Option) -> set[object]:
    return {(it.kind, it.name, *it.path, it.to) for it in (option.plan.changes if option.plan else ())}


def _require_its_turn(step: Step, live: Live) -> None:
    status = step.incident.status
    if traits_of(status.reason).keeps_lock or status.reason in (Reason.EXPECTED, Reason.REVERT_ARRIVED):
        raise RefusedError(str(status.reason), f"Nothing is proposed now: {status.message}")
    if change := baseline_watch.someones_try(status, live):
        what = f"{change.by or 'someone'} made {change.fix.name}"
        raise RefusedError("Busy", f"Nothing is proposed while a change is verified: {what}. Wait for its outcome")


def _values(spec: SuggestionSpec, allowed: Allowed, seen: Observed, live: Live) -> Routine[list[FieldValue] | None]:
    try:
        return (yield from _as_stored(spec, allowed.action.edit, seen, live)) if allowed.action.edit else None
    except RuledOutError as error:
        raise RefusedError("NotAllowed", str(error)) from None


def _as_stored(spec: SuggestionSpec, edit: Edit, seen: Observed, live: Live) -> Routine[list[FieldValue]]:
    """As the API server would store them, with its defaults and whatever its webhooks add. Raises RuledOutError."""
    if sum(len(json.dumps(each.patch, ensure_ascii=False)) for each in spec.patches) > MAX_PATCH_BYTES:
        raise RuledOutError(f"the patches are larger than {MAX_PATCH_BYTES // 1024} KiB")
    with distrusting():
        pairs = patched(live, spec.patches)
        changes = changes_for(values_between(pairs, edit.allow, live.secrets()), live)
    try:
        stored = yield from TryOut(live, changes)
    except DeniedError as error:
        if "cannot patch" not in str(error) or seen.rules.settings_for(str(spec.action)).delivery == "Direct":
            raise RuledOutError(f"the API server refuses it: {error}") from None
        stored = None
    with distrusting():
        results = (
            (obj, stored.object(obj["kind"], obj["metadata"]["name"]) if stored else as_it_would_be_stored(obj, wanted))
            for obj, wanted in pairs
        )
        values = values_between(((obj, new or obj) for obj, new in results), edit.allow, live.secrets())
        changes_for(values, live)
    return values
