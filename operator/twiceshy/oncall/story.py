"""An Incident together with its Remediations."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from twiceshy.cluster.api import Cluster
from twiceshy.model import annotations
from twiceshy.model.base import Json
from twiceshy.model.incident import Incident
from twiceshy.model.memory import Precedent
from twiceshy.model.remediation import OPEN, Remediation
from twiceshy.model.signals import Reading


@dataclass(frozen=True)
class Story:
    stored: Json
    # Those that still exist, the oldest first.
    stored_plans: list[Json]

    @cached_property
    def incident(self) -> Incident:
        return Incident.model_validate(self.stored)

    @cached_property
    def plans(self) -> list[Remediation]:
        return [Remediation.model_validate(each) for each in self.stored_plans]

    @property
    def in_focus(self) -> list[Remediation]:
        """Those that wait or run, or else the last."""
        return [each for each in self.plans if each.status.phase in OPEN] or self.plans[-1:]

    @property
    def comparisons(self) -> list[list[Precedent]]:
        """The precedents, the weightiest first, with those together that met the same situation."""
        groups = defaultdict(list)
        for each in self.incident.status.precedents:
            groups[each.incident, each.past].append(each)
        return list(groups.values())

    @property
    def readings(self) -> tuple[datetime | None, list[Reading]]:
        """The newest that the operator has stored, and when it took them."""
        status = self.incident.status
        # Those of a change that was taken back again tell of a state that is gone.
        standing = (plan.status.progress for plan in self.plans if not plan.status.verdict)
        taken = [each for each in (status.progress, *standing) if each]
        known = [(each.read_at, each.readings) for each in taken if each.read_at and each.readings]
        known += [(status.evidence.at, status.evidence.signals)] if status.evidence else []
        return max(known, key=lambda each: each[0]) if known else (None, [])


async def read_story(cluster: Cluster, stored: Json) -> Story:
    meta, status = stored["metadata"], stored.get("status", {})
    names = [each.get("remediation") for each in (*status.get("attempts", []), status.get("reversal", {}))]
    found = await asyncio.gather(*(cluster.get("Remediation", meta["namespace"], name) for name in names if name))
    own = [
        each for each in found if each and each.get("status", {}).get("origin", {}).get("incidentUid") == meta["uid"]
    ]
    return Story(stored, sorted(own, key=lambda each: str(each["metadata"]["creationTimestamp"])))


def why_closed(plan: Remediation) -> str | None:
    """Why nobody can decide on it, if nobody can."""
    meta, spec, status = plan.metadata, plan.spec, plan.status
    by = f" by {meta.annotations[annotations.DECIDED_BY]}" if annotations.DECIDED_BY in meta.annotations else ""
    reasons = {
        f"it was rejected{by}": annotations.REJECTED in meta.annotations,
        f"it was approved{by}": annotations.APPROVED in meta.annotations,
        f"it is {status.phase or 'not proposed by the operator'}": status.phase != "Proposed",
        "it has expired": spec.expires_at and spec.expires_at <= datetime.now(UTC),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def memory_verdict(plan: Remediation) -> str:
    """What memory did to this proposal."""
    spec = plan.spec
    if spec.without_memory == spec.action:
        return f"The same without memory: {spec.action}"
    return f"With memory: {spec.action}. Without memory: {spec.without_memory or 'nothing'}"


def weight_of(it: Precedent) -> str:
    counts = f"counts {it.weight:+g}" if it.weight else "does not count"
    return f"{counts}: {it.note}" if it.note else counts


def alerts(incident: Incident) -> list[str]:
    """What the conditions say that the phase does not."""
    status = incident.status
    said = [
        f"Memory: {each.message}" if each.reason == "Unavailable" else each.message
        for each in status.conditions
        if each.reason in ("Unavailable", "Paused", "Undelivered")
    ]
    asked = status.reversal
    failed = asked and (not asked.remediation or asked.phase == "Failed")
    return said + ([f"{asked.of} was not reverted: {asked.message}"] if asked and failed else [])
