"""The cause that a postmortem gives. It must agree with what ended the trouble."""

import re

from twiceshy.actions.planner import answers_a_change, kind_of
from twiceshy.api import annotations
from twiceshy.api.evidence import Cause, RecentChange
from twiceshy.api.incident import Attempt, Incident, IncidentStatus
from twiceshy.api.memory import Fix
from twiceshy.machine.reasons import Reason

# The name of the change that each of these causes blames.
_CHANGES = {"BadRelease": "release", "ConfigChange": "change of configuration", "ObjectChange": "change of an object"}


def successes(status: IncidentStatus) -> list[Attempt]:
    return [attempt for attempt in status.attempts if attempt.held and not attempt.teaches_nothing]


def step(attempt: Attempt) -> str:
    found = f", found by {attempt.fix.finder}" if attempt.fix.finder else ""
    who = found if attempt.remediation else f" by {attempt.by or 'someone else'}"
    return f"{attempt.action}{who} ({'; '.join(attempt.changes)})"


def _fixes(status: IncidentStatus) -> list[tuple[Fix, str]]:
    """With each in words. A person's credit counts where nothing held."""
    credit = status.credit
    credited = [(credit.fix, f"{credit.action}, as a person has said")] if credit and credit.fix else []
    return [(each.fix, step(each)) for each in successes(status)] or credited


def _helps(fix: Fix, cause: Cause) -> bool:
    return any(cause.cause in kind_of(each).helps for each in (fix.type, fix.amounts_to))


def _sets_a_value_of(fix: Fix, change: RecentChange) -> bool:
    fields = [each.field for each in change.differences] if change.differences else change.details
    return any(re.search(rf"(?<![\w-]){re.escape(it.key)}(?![\w-])", each) for it in fix.effects for each in fields)


def _may_take_back(fix: Fix, cause: Cause, status: IncidentStatus) -> bool:
    """Of a fix that no action type can make, we do not know."""
    changes = [it for it in (status.evidence.changes if status.evidence else ()) if not it.after_onset]
    blamed = (it for it in changes if it.cause == cause.cause)
    return fix.type in (None, "Edit") or _helps(fix, cause) or any(_sets_a_value_of(fix, it) for it in blamed)


def _left_in_place(status: IncidentStatus) -> list[Cause]:
    """The changes that were blamed, though the trouble ended without their being taken back."""
    fixes = _fixes(status)
    return [
        each
        for each in status.diagnosis
        if fixes and each.cause in _CHANGES and not any(_may_take_back(fix, each, status) for fix, _ in fixes)
    ]


def borne_out(status: IncidentStatus) -> list[Cause]:
    """The causes that agree with what fixed it. With no fix, all that were suspected."""
    left = _left_in_place(status)
    known = [each for each in status.diagnosis if each.cause != "Unknown" and each not in left]
    fixes = [fix for fix, _ in _fixes(status) if fix.type]
    agreeing = [each for each in known if any(each.cause in _CHANGES or _helps(fix, each) for fix in fixes)]
    return agreeing or known


def _with_its_fact(cause: Cause) -> str:
    return ". ".join(dict.fromkeys((cause.summary, cause.evidence[0])))


def root_cause(incident: Incident) -> list[str]:
    """What a person wrote comes first, because they had the last look."""
    status = incident.status
    # Earlier releases kept the note only in the annotation.
    note = status.closing_note or incident.metadata.annotations.get(annotations.RESOLVED, "").strip()
    lines, other = _diagnosed(status), status.caused_by
    if other and not _fixes(status) and not any(each.object == other.object for each in borne_out(status)):
        blamed = f"{it.kind} {it.name} of " if (it := other.blamed) and it != other.object else ""
        lines.insert(0, f"It was traced to {blamed}{other}")
    if note and status.reason == Reason.CLOSED_BY_HAND:
        lines.insert(0, f"{status.closed_by or 'Whoever closed it'} wrote: {note}")
    return lines or (["The cause is not known"] if status.diagnosis else [])


def _diagnosed(status: IncidentStatus) -> list[str]:
    causes, fixes = borne_out(status), _fixes(status)
    lines = [
        f"{'Also possible: ' if place else '' if fixes else 'Likely: '}{_with_its_fact(each)}"
        for place, each in enumerate(causes)
        if each.cause not in (other.cause for other in causes[:place])
    ]
    if not fixes:
        return lines
    last, words = fixes[-1]
    went_back = [said for fix, said in fixes if answers_a_change(fix.type, fix.amounts_to)]
    if went_back and not any(each.cause in _CHANGES for each in causes):
        return [f"A change caused it, since going back ended it: {went_back[-1]}", *lines]
    if not causes:
        lines.append(f"The evidence does not show why it began. It ended with {words}")
    else:
        lines.append(
            f"That agrees with what ended it: {words}" if _helps(last, causes[0]) else f"It ended with {words}"
        )
    left = dict.fromkeys(_CHANGES[each.cause] for each in _left_in_place(status) if not went_back)
    return [*lines, *(f"The {each} before it stayed in place, and the trouble ended all the same" for each in left)]
