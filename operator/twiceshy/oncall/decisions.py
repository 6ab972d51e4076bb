"""Approve, reject and ask for a revert, as the caller and only on the very object that they saw."""

import secrets
from collections.abc import Awaitable, Callable
from typing import TypeVar

import tenacity

from twiceshy.cluster.access import own_name
from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.model import annotations
from twiceshy.model.base import Json, digest
from twiceshy.model.commands import export_command
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Remediation
from twiceshy.oncall.errors import CannotError
from twiceshy.oncall.story import why_closed

_ANSWER_SECONDS = 20
MAX_REASON = 1024
_Found = TypeVar("_Found")


def approval(stored: Json) -> dict[str, str]:
    """The annotations that approve it."""
    plan = _undecided(stored)
    if plan.spec.delivery == "Git":
        command = export_command(plan.metadata.namespace, plan.metadata.name)
        raise CannotError(f"it is delivered through Git, where the merge is the approval; run: {command}")
    return {annotations.APPROVED: "true"}


def rejection(stored: Json, reason: str, instead: str | None, *, stop: bool = False) -> dict[str, str]:
    """The annotations that reject it."""
    plan, reason = _undecided(stored), reason.strip()
    if not 0 < len(reason) <= MAX_REASON:
        raise CannotError(f"give a reason of up to {MAX_REASON} characters: the next responder will read it")
    others = [each.action for each in plan.spec.alternatives]
    if instead and instead not in others:
        # A decision is final, so a slip could not be put right.
        raise CannotError(f"{instead!r} is no other action of the policy; those are: {', '.join(others) or 'none'}")
    notes = {annotations.REJECTED: reason, annotations.INSTEAD: instead, annotations.STOP: "true" if stop else None}
    return {key: value for key, value in notes.items() if value}


def _undecided(stored: Json) -> Remediation:
    plan = Remediation.model_validate(stored)
    if why := why_closed(plan):
        look = f"twiceshy show -n {plan.metadata.namespace} {plan.spec.incident}"
        raise CannotError(f"{plan.metadata.name} is not waiting for a decision: {why}; `{look}` shows what is")
    return plan


async def decide(cluster: Cluster, stored: Json, notes: dict[str, str], *, dry_run: bool = False) -> Json:
    return await _annotate(cluster, stored, {**notes, annotations.DECIDED_BY: await own_name(cluster)}, dry_run)


async def _annotate(cluster: Cluster, stored: Json, notes: dict[str, str], dry_run: bool = False) -> Json:
    meta = stored["metadata"]
    try:
        return await cluster.merge(stored, {"metadata": {"uid": meta["uid"], "annotations": notes}}, dry_run=dry_run)
    except ApiError as error:
        if error.status in (404, 409) or "metadata.uid" in str(error):
            raise CannotError(f"{meta['name']} was deleted or replaced since it was shown; look again") from error
        raise


async def ask_for_revert(cluster: Cluster, incident: Json, remediation: str) -> Json:
    """Returns the Remediation that the operator proposes."""
    meta, value = incident["metadata"], f"{remediation}@{secrets.token_hex(3)}"
    await _annotate(cluster, incident, {annotations.REVERT: value})

    async def answer() -> Incident | None:
        stored = await cluster.get("Incident", meta["namespace"], meta["name"])
        asked = stored.get("status", {}).get("reversal", {}) if stored else {}
        return Incident.model_validate(stored) if asked.get("request") == digest(value) else None

    answered = await _soon(answer)
    if not answered or not (asked := answered.status.reversal):
        raise CannotError(f"the operator has not answered in {_ANSWER_SECONDS}s, and still may; run `twiceshy doctor`")
    if not asked.remediation or not (plan := await cluster.get("Remediation", meta["namespace"], asked.remediation)):
        raise CannotError(f"{remediation} cannot be reverted: {asked.message}")
    return plan


async def taken_up(cluster: Cluster, decided: Json, seconds: float) -> Json | None:
    """The Remediation once the operator has acted on the decision. None if it has not in time."""
    meta = decided["metadata"]

    async def look() -> Json | None:
        now = await cluster.get("Remediation", meta["namespace"], meta["name"])
        return now if now and (now["status"].get("decision") or now["status"].get("phase") != "Proposed") else None

    return await _soon(look, seconds)


async def _soon(look: Callable[[], Awaitable[_Found | None]], seconds: float = _ANSWER_SECONDS) -> _Found | None:
    found: _Found | None = await tenacity.AsyncRetrying(
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_fixed(0.2),
        retry=tenacity.retry_if_result(lambda result: result is None),
        retry_error_callback=lambda _: None,
    )(look)
    return found
