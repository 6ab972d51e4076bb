"""Bring what others have found into the ranking: this Incident's suggestions, and the Edits that memory holds."""

from collections.abc import Iterator
from dataclasses import replace

from twiceshy.actions.edits.groups import groups_of
from twiceshy.api.edits import FieldValue
from twiceshy.api.memory import Fix, Lesson, Record, Situation
from twiceshy.api.resource import PinnedTarget
from twiceshy.api.signals import named
from twiceshy.api.suggestion import Suggested
from twiceshy.choose.options import Candidate, Option
from twiceshy.choose.precedents import Present, is_of_this_workload, match_of
from twiceshy.choose.rules import Rules
from twiceshy.choose.similarity import MATCH, same_fix, written_by

_REMEMBERED_AT_MOST = 4
_MAX_SYMPTOMS = 8


def edit_allowing(rules: Rules, values: list[FieldValue]) -> str | None:
    """The first of the policy's Edits that opens all of these fields."""
    edits = ((name, each.action.edit) for name, each in rules.allowed.items())
    return next((name for name, edit in edits if edit and groups_of(values) <= {*edit.allow}), None)


def _fixes_with_values(records: list[Record]) -> Iterator[tuple[Record, Lesson]]:
    """Those that held through their watch, the newest first."""
    found = [(each, lesson) for each in records if (lesson := each.lesson) and lesson.fix.values]
    for record, lesson in sorted(found, key=lambda each: each[0].at, reverse=True):
        if lesson.outcome == "Worked" or lesson.lasted is not None:
            yield record, lesson


def remembered(records: list[Record], present: Present) -> list[Fix]:
    """Values belong to one workload, so only its own lessons give any."""
    fixes: dict[object, Fix] = {}
    for record, lesson in _fixes_with_values(records):
        if is_of_this_workload(record, present) and match_of(lesson, present) >= MATCH:
            fixes.setdefault(written_by(lesson.fix.values), lesson.fix)
    return list(fixes.values())[:_REMEMBERED_AT_MOST]


def symptoms_in(situation: Situation) -> list[str]:
    return sorted({*named(situation.signals, "Unhealthy"), *situation.pod_reasons})[:_MAX_SYMPTOMS]


def found_elsewhere(records: list[Record], present: Present) -> list[tuple[PinnedTarget, list[FieldValue]]]:
    """The Edits of other workloads that were suggested for such a fault of this one, and worked when last tried."""
    own, now = (present.target.kind, present.target.name), {*symptoms_in(present.situation)}
    found = []
    for record, lesson in _fixes_with_values(records):
        finder = lesson.fix.finder
        if not (finder and finder.caller and record.workload) or record.namespace != present.namespace:
            continue
        then = {*(finder.caller_showed or now)}
        is_alike = (finder.caller.kind, finder.caller.name) == own and 2 * len(then & now) >= len(then | now)
        later = (it.lesson for it in records if it.lesson and it.at > record.at and it.namespace == record.namespace)
        if is_alike and not any(it.outcome != "Worked" and same_fix(it.fix, lesson.fix) for it in later):
            found.append((record.workload, lesson.fix.values or []))
    return found[:_REMEMBERED_AT_MOST]


def candidates(standing: list[Suggested], fixes: list[Fix], rules: Rules) -> list[Candidate]:
    """A remembered fix that the present policy does not allow is planned all the same, so that it says why not."""
    edits = [name for name, each in rules.allowed.items() if each.action.edit]
    found = {written_by(it.values): Candidate(it.action, it.values) for it in standing if it.values and it.action}
    for values in (each.values for each in fixes if each.values and edits):
        found.setdefault(written_by(values), Candidate(edit_allowing(rules, values) or edits[0], values))
    return list(found.values())


def with_their_sources(options: list[Option], standing: list[Suggested], fixes: list[Fix]) -> list[Option]:
    """A remembered Edit gives way to an action of the policy that is the same fix."""
    suggested = {each.option: each for each in reversed(standing)}
    plain = [each.fix for each in options if each.plan and not each.fix.values]
    covered = {written_by(fix.values) for fix in fixes if any(same_fix(fix, each) for each in plain)}
    return [
        replace(each, suggested=suggested.get(each.name))
        for each in options
        if each.name in suggested or written_by(each.fix.values) not in covered
    ]
