"""Note what the deletion of an object would leave undone, before its status says so.

A finalizer would do the same, but would make each deletion wait for the operator, and so hang after an uninstall.
"""

import contextlib
from collections.abc import Callable
from typing import Literal

from twiceshy.api.conditions import is_true
from twiceshy.api.delivery import HELD
from twiceshy.api.incident import Incident
from twiceshy.api.loose_ends import HeldFix, LooseEnds
from twiceshy.api.memory import Record
from twiceshy.api.remediation import IN_FLIGHT, OPEN, Remediation
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import Stored, is_made_for
from twiceshy.machine.attempts import attempt_of
from twiceshy.report.notices import Notice
from twiceshy.report.notifier import Topic
from twiceshy.report.records import Source, attempt_records


def parsed(text: str | None) -> LooseEnds | None:
    with contextlib.suppress(ValueError):
        return LooseEnds.model_validate_json(text) if text else None
    return None


async def amend(services: Services, of: LooseEnds, change: Callable[[LooseEnds], object]) -> None:
    """`of` only says whose they are. `change` gets them as they are now, and may be called more than once."""
    blank = LooseEnds(kind=of.kind, namespace=of.namespace, name=of.name, uid=of.uid)

    def changed(text: str | None) -> str | None:
        change(ends := parsed(text) or blank.model_copy())
        return None if ends.is_empty else ends.model_dump_json(by_alias=True, exclude_none=True)

    await services.watched.shelf.change(services.cluster, blank.key, changed)


async def note_owed(
    services: Services, topic: Topic, records: list[Record], notices: list[Notice] | None, receipts: list[str]
) -> None:
    """These replace what was noted before. Without `notices`, the pages stay as they are."""

    def change(ends: LooseEnds) -> None:
        ends.keep_records(records if services.outbox.has_bank else [])
        ends.gone_at = None
        if notices is not None:
            ends.pages = services.notifier.open_pages(notices, receipts)

    kind: Literal["Incident", "Checkpoint"] = "Checkpoint" if topic.workload else "Incident"
    await amend(services, LooseEnds(kind=kind, namespace=topic.namespace, name=topic.name, uid=topic.uid), change)


async def note_phase(services: Services, it: Remediation, was: str | None) -> None:
    """Its Incident may be gone before it has heard of this phase."""
    status, meta = it.status, it.metadata
    if status.phase == was or not status.origin:
        return
    if it.spec.holds and status.phase == "Executing":
        await _note_hold(services, it, lasts=True)
    if status.phase in OPEN or it.spec.reverts or not services.outbox.has_bank:
        return
    source = Source(meta.namespace, it.spec.incident, status.origin.incident_uid, it.spec.target)
    # The end of a watch revises the record of the fix being verified.
    new = attempt_records(source, attempt_of(it, revision=int(was == "Verified")))

    def add(ends: LooseEnds) -> None:
        every = sorted([*records_in(ends), *new], key=lambda each: each.revision)
        ends.keep_records(list({each.id: each for each in every}.values()))

    await amend(services, _of_its_incident(it), add)


def records_in(ends: LooseEnds) -> list[Record]:
    with contextlib.suppress(ValueError):
        return ends.records()
    return []


async def follow_hold(services: Services, incident: Incident, stored: Stored[Remediation]) -> None:
    """While a Remediation holds a GitOps tool it has no owner, so that it outlasts its Incident.

    It is what shows the hold, what can be exported to Git, and what lifts the hold once its pull request is merged.
    """
    it = stored.model
    if not (it.spec.holds and it.status.intent and is_made_for(it, incident.metadata.uid)):
        return
    lasts = it.status.phase in IN_FLIGHT or is_true(it.status, HELD)
    if lasts:
        await _note_hold(services, it, lasts=True)
    if not it.metadata.deletion_timestamp:
        await stored.set_owner(None if lasts else incident)
    if not lasts:
        await _note_hold(services, it, lasts=False)


async def _note_hold(services: Services, it: Remediation, *, lasts: bool) -> None:
    fix = HeldFix(remediation=it.metadata.name, uid=it.metadata.uid, target=it.spec.target, holds=it.spec.holds)

    def change(ends: LooseEnds) -> None:
        if not lasts:
            ends.replace_fix(fix.uid, None)
        elif all(each.uid != fix.uid for each in ends.fixes):
            ends.fixes = [*ends.fixes, fix]

    await amend(services, _of_its_incident(it), change)


def _of_its_incident(it: Remediation) -> LooseEnds:
    assert it.status.origin
    uid = it.status.origin.incident_uid
    return LooseEnds(kind="Incident", namespace=it.metadata.namespace, name=it.spec.incident, uid=uid)
