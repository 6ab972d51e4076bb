"""Approve, reject and ask for a revert, as the caller and only on the very object that they saw."""

import secrets
from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import tenacity

from twiceshy.api import annotations
from twiceshy.api.annotations import EXPECTED, RESTORE_TO, author
from twiceshy.api.base import Json, digest
from twiceshy.api.incident import Incident
from twiceshy.api.remediation import Remediation
from twiceshy.clients.cluster.access import APPROVE, may, own_name
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.machine.pull_request_needs import how_to_deliver
from twiceshy.oncall.error_lines import CannotError
from twiceshy.oncall.story import rules_of, waiting_request, why_closed

_ANSWER_SECONDS = 20
MAX_REASON = 1024
_LONGEST_EXPECTED = timedelta(days=30)
_Found = TypeVar("_Found")


def approval(stored: Json) -> dict[str, str]:
    """The annotations that approve it."""
    plan = _undecided(stored, "approval")
    if plan.spec.delivery == "Git":
        raise CannotError(f"it is delivered through Git, where the merge is the approval: {how_to_deliver(plan)}")
    return {annotations.APPROVED: "true"}


def rejection(
    stored: Json, reason: str, instead: str | None, *, stop: bool = False, suggested: Collection[str] = ()
) -> dict[str, str]:
    """The annotations that reject it. `suggested` are the alternatives that have come since it was proposed."""
    plan, reason = _undecided(stored, "rejection"), reason.strip()
    if not 0 < len(reason) <= MAX_REASON:
        raise CannotError(f"give a reason of up to {MAX_REASON} characters: the next responder will read it")
    others = list(dict.fromkeys([*(each.action for each in plan.spec.alternatives), *suggested]))
    if instead and instead not in others:
        # A decision is final, so a slip could not be put right.
        raise CannotError(
            f"{instead!r} is not among the policy's other actions, which are: {', '.join(others) or 'none'}"
        )
    notes = {annotations.REJECTED: reason, annotations.INSTEAD: instead, annotations.STOP: "true" if stop else None}
    return {key: value for key, value in notes.items() if value}


def _undecided(stored: Json, decision: str) -> Remediation:
    plan = Remediation.model_validate(stored)
    if why := why_closed(plan):
        look = f"twiceshy show -n {plan.metadata.namespace} {plan.spec.incident}"
        raise CannotError(
            f"your {decision} of {plan.metadata.name} was not used, because {why}", f"`{look}` shows more"
        )
    return plan


async def decide(cluster: Cluster, stored: Json, notes: dict[str, str], *, dry_run: bool = False) -> Json:
    return await annotate(cluster, stored, {**notes, annotations.DECIDED_BY: await own_name(cluster)}, dry_run)


async def annotate(cluster: Cluster, stored: Json, notes: Mapping[str, str | None], dry_run: bool = False) -> Json:
    meta = stored["metadata"]
    try:
        return await cluster.merge(stored, {"metadata": {"uid": meta["uid"], "annotations": notes}}, dry_run=dry_run)
    except ApiError as error:
        if error.status in (404, 409) or "metadata.uid" in str(error):
            raise CannotError(f"{meta['name']} was deleted or replaced since it was shown; look again") from error
        raise


async def retry(cluster: Cluster, stored: Json, action: str | None = None, to: int | None = None) -> Json:
    """Have the Incident investigated again, or have this action proposed. `to` is the number of a state to restore."""
    incident = _open(stored)
    if not incident.spec.target:
        raise CannotError("it names no workload, so there is nothing to try; close it, or open one with a target")
    if incident.status.phase in ("Remediating", "Watching"):
        raise CannotError("a fix is under way or being watched; wait for its outcome, or close the Incident")
    state: dict[str, str | None] = {}
    if to:
        action = await _restore_action(cluster, incident, action)
        state = {RESTORE_TO: str(to), author(RESTORE_TO): await own_name(cluster)}
    elif earlier := incident.metadata.annotations.get(RESTORE_TO):
        # It would else steer this request too.
        state = dict.fromkeys([RESTORE_TO, author(RESTORE_TO)])
        if not await may(cluster, APPROVE, incident.metadata.namespace):
            who = incident.metadata.annotations.get(author(RESTORE_TO), "someone")
            raise CannotError(f"{who} asked for state {earlier}, and replacing that request takes the verb approve")
    state[annotations.ASKED_BY] = f"{await own_name(cluster)}#{secrets.token_hex(4)}"
    if not action:
        return await annotate(cluster, stored, {annotations.RETRY: secrets.token_hex(4), **state})
    request = {annotations.PROPOSE: action, **state}
    if incident.metadata.annotations.get(annotations.PROPOSE) == action:
        # Only a value that has changed is a new request. The earlier one must not go if this one would be refused.
        await annotate(cluster, stored, request, dry_run=True)
        cleared = await answered(cluster, await annotate(cluster, stored, {annotations.PROPOSE: None}), _ANSWER_SECONDS)
        if not cleared:
            raise CannotError("the operator is not answering, so ask again once it runs", "run `twiceshy doctor`")
        stored = cleared
    return await annotate(cluster, stored, request)


async def _restore_action(cluster: Cluster, incident: Incident, asked: str | None) -> str:
    allowed = (await rules_of(cluster, incident)).allowed
    names = [name for name, each in allowed.items() if each.action.type == "Restore"]
    if not names:
        raise CannotError("only an action of the type Restore can go to a state, and its policy has none")
    if asked not in names and (asked or names[1:]):
        raise CannotError(f"only a Restore can go to a state; name the action {' or '.join(names)}")
    return asked or names[0]


def _note(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_REASON:
        raise CannotError(f"give a note of up to {MAX_REASON} characters: it goes into the postmortem")
    return text.strip()


async def close(cluster: Cluster, stored: Json, note: str, fixed_with: str | None = None) -> Json:
    incident, note = _open(stored), _note(note)
    if fixed_with:
        tried = (each.action for each in incident.status.attempts if each.remediation)
        if fixed_with not in (known := dict.fromkeys([*(await rules_of(cluster, incident)).allowed, *tried])):
            raise CannotError(f"its policy has no action {fixed_with}; it has {', '.join(known) or 'none'}")
    credit = {annotations.FIXED_WITH: fixed_with} if fixed_with else {}
    closing = {annotations.RESOLVED: note, annotations.RESOLVED_BY: await own_name(cluster)}
    return await annotate(cluster, stored, closing | credit)


async def expect(cluster: Cluster, stored: Json, note: str, span: timedelta) -> Json:
    """Close it if it is open, and say that its breach is expected for this long."""
    _refuse_a_follower(Incident.model_validate(stored))
    if not timedelta(seconds=1) <= span <= _LONGEST_EXPECTED:
        raise CannotError(f"errors can be expected for 1s to {_LONGEST_EXPECTED.days}d")
    until = f"{datetime.now(UTC) + span:%Y-%m-%dT%H:%M:%SZ}"
    notes = {annotations.RESOLVED: _note(note), EXPECTED: until}
    notes |= dict.fromkeys([annotations.RESOLVED_BY, author(EXPECTED)], await own_name(cluster))
    return await annotate(cluster, stored, notes)


async def stop_expecting(cluster: Cluster, stored: Json) -> Json:
    incident = Incident.model_validate(stored)
    if EXPECTED not in incident.metadata.annotations:
        source = incident.status.excused_by
        step = f"; that was said of {source.namespace}/{source.incident}, so take it back there" if source else ""
        raise CannotError(f"{incident.metadata.name} was not closed as expected{step}")
    return await annotate(cluster, stored, dict.fromkeys([EXPECTED, author(EXPECTED)]))


def _refuse_a_follower(incident: Incident) -> None:
    if leader := incident.status.attached_to:
        raise CannotError(f"{incident.metadata.name} only follows {leader}; act on that one")


def _open(stored: Json) -> Incident:
    incident = Incident.model_validate(stored)
    if incident.status.phase == "Resolved" or annotations.RESOLVED in incident.metadata.annotations:
        raise CannotError(f"{incident.metadata.name} is closed already; open a new Incident if the fault is back")
    _refuse_a_follower(incident)
    return incident


async def answered(cluster: Cluster, asked: Json, seconds: float) -> Json | None:
    """The Incident once the operator has taken up a request. None if it has not in time."""
    meta = asked["metadata"]

    async def look() -> Json | None:
        now = await cluster.get("Incident", meta["namespace"], meta["name"])
        return now if now and not waiting_request(Incident.model_validate(now)) else None

    return await soon(look, seconds)


async def ask_for_revert(cluster: Cluster, incident: Json, remediation: str) -> Json:
    """Returns the Remediation that the operator proposes."""
    meta, value = incident["metadata"], f"{remediation}@{secrets.token_hex(3)}"
    await annotate(cluster, incident, {annotations.REVERT: value})

    async def answer() -> Incident | None:
        stored = await cluster.get("Incident", meta["namespace"], meta["name"])
        asked = stored.get("status", {}).get("reversal", {}) if stored else {}
        return Incident.model_validate(stored) if asked.get("request") == digest(value) else None

    found = await soon(answer)
    if not found or not (asked := found.status.reversal):
        raise CannotError(
            f"the operator has not answered in {_ANSWER_SECONDS}s, and still may", "run `twiceshy doctor`"
        )
    if not asked.remediation or not (plan := await cluster.get("Remediation", meta["namespace"], asked.remediation)):
        raise CannotError(f"{remediation} cannot be reverted: {asked.message}")
    return plan


async def taken_up(cluster: Cluster, decided: Json, seconds: float) -> Json | None:
    """The Remediation once the operator has acted on the decision. None if it has not in time."""
    meta = decided["metadata"]

    async def look() -> Json | None:
        now = await cluster.get("Remediation", meta["namespace"], meta["name"])
        return now if now and (now["status"].get("decision") or now["status"].get("phase") != "Proposed") else None

    return await soon(look, seconds)


async def soon(
    look: Callable[[], Awaitable[_Found | None]], seconds: float = _ANSWER_SECONDS, every: float = 0.2
) -> _Found | None:
    found: _Found | None = await tenacity.AsyncRetrying(
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_fixed(every),
        retry=tenacity.retry_if_result(lambda result: result is None),
        retry_error_callback=lambda _: None,
    )(look)
    return found
