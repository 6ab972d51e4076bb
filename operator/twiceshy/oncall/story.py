"""An Incident together with its Remediations."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from twiceshy.actions.planner import in_words
from twiceshy.api import annotations
from twiceshy.api.base import Json, digest
from twiceshy.api.conditions import find
from twiceshy.api.incident import VERIFYING, Incident, Moment
from twiceshy.api.memory import Precedent
from twiceshy.api.remediation import APPROVAL_USED, OPEN, Remediation
from twiceshy.api.signals import Reading
from twiceshy.choose.rules import Rules, merge_selecting
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.prometheus.namespace_labels import NAMESPACE_LABELS
from twiceshy.clients.prometheus.reader import Prometheus, QueryError
from twiceshy.evidence.objects import read_live, read_policies
from twiceshy.evidence.passed_on import own_signals
from twiceshy.evidence.series import read_signals
from twiceshy.machine.feedback import has_requests
from twiceshy.machine.reasons import Reason
from twiceshy.report.text import tone

_WAITS = "is recorded, and waits for the operator. If this stays so, the operator is not running"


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
    def is_closed(self) -> bool:
        """Also if the operator has yet to see that."""
        return self.incident.status.phase == "Resolved" or annotations.RESOLVED in self.incident.metadata.annotations

    @property
    def in_focus(self) -> list[Remediation]:
        """Those that wait or run, or else the last. One that quotes what was forgotten is not shown."""
        last = [each for each in self.plans[-1:] if each.status.reason != Reason.FORGOTTEN]
        return [each for each in self.plans if each.status.phase in OPEN] or last

    @property
    def comparisons(self) -> list[list[Precedent]]:
        """The precedents of each past Incident. Those with a fix that counts come first, and then the weightiest."""
        groups = defaultdict(list)
        for each in self.incident.status.precedents:
            groups[each.incident].append(each)
        return sorted(groups.values(), key=lambda group: not any(each.weight > 0 for each in group))

    @property
    def unused_approval(self) -> str | None:
        """Until something else has run."""
        for plan in reversed(self.plans):
            if plan.status.intent:
                break
            if find(plan.status, APPROVAL_USED) and self.incident.status.phase != "Resolved":
                return f"{plan.spec.action} was approved, but {plan.status.message}"
        return None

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


async def rules_of(cluster: Cluster, incident: Incident) -> Rules:
    """By the policies' names in status, which takes no right to read the workload."""
    policies, status = await read_policies(cluster, incident.metadata.namespace), incident.status
    from_alerts = [signal for each in status.alert_rules or () for signal in each.signals]
    own = await own_signals(cluster, incident, policies, NAMESPACE_LABELS)
    return merge_selecting([it for it in policies if it.metadata.name in status.policies], own, from_alerts)


async def read_now(cluster: Cluster, prometheus: Prometheus, incident: Incident) -> list[Reading]:
    """Empty if this machine cannot read them."""
    if not (target := incident.spec.target) or not prometheus.is_configured or incident.status.phase == "Resolved":
        return []
    try:
        rules, live = (
            await rules_of(cluster, incident),
            await read_live(cluster, incident.metadata.namespace, target.kind, target.name),
        )
        await prometheus.ping()
    except (ApiError, QueryError):
        return []
    return (
        await read_signals(prometheus, live, rules.signals, rules.settings.verification, datetime.now(UTC))
        if live
        else []
    )


def why_closed(plan: Remediation) -> str | None:
    """Why nobody can decide on it, if nobody can."""
    meta, spec, status = plan.metadata, plan.spec, plan.status
    by = f" by {meta.annotations[annotations.DECIDED_BY]}" if annotations.DECIDED_BY in meta.annotations else ""
    reasons = {
        f"it was rejected{by}": annotations.REJECTED in meta.annotations,
        f"it was approved{by}": annotations.APPROVED in meta.annotations,
        f"it was withdrawn: {status.message}": status.phase == "Withdrawn",
        f"it is {status.phase or 'not proposed by the operator'}": status.phase != "Proposed",
        "it has expired": spec.expires_at and spec.expires_at <= datetime.now(UTC),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def waiting_decision(plan: Remediation) -> str | None:
    """Says so if someone has decided, and the operator has not seen that yet."""
    notes, decision = plan.metadata.annotations, plan.status.decision
    made = "approval" if annotations.APPROVED in notes else "rejection" if annotations.REJECTED in notes else None
    if not made or plan.status.phase != "Proposed" or (decision and not decision.automatic):
        return None
    return f"The {made} by {notes.get(annotations.DECIDED_BY, 'an approver')} {_WAITS}"


def waiting_request(incident: Incident) -> str | None:
    status = incident.status
    if status.phase != "Resolved" and annotations.RESOLVED in incident.metadata.annotations:
        return f"The request to close it {_WAITS}"
    asked = incident.metadata.annotations.get(annotations.EXPECTED)
    if digest(asked) != status.requests.expected if asked else status.expected:
        return f"The request {'to' if asked else 'no longer to'} expect its errors {_WAITS}"
    is_heard = status.phase in (None, "Remediating", "Watching", "Resolved") or not incident.spec.target
    return f"The request to try again {_WAITS}" if not is_heard and has_requests(incident) else None


def expected_until(incident: Incident) -> datetime | None:
    """Gives None unless the Incident's errors are still expected."""
    expected = incident.status.expected
    return expected.until if expected and expected.until > datetime.now(UTC) else None


def refusal_among(moments: list[Moment]) -> str | None:
    return next((each.message for each in reversed(moments) if each.reason == "RequestRefused"), None)


def lead_of(plan: Remediation) -> list[str]:
    """One sentence of what is wrong, and one of what the plan does."""
    wrong, does = plan.spec.what_is_wrong, in_words(plan.spec)
    proposes = "proposes" if plan.status.phase == "Proposed" else "proposed"
    source = f"As {plan.spec.suggested_by} suggests, " if plan.spec.suggested_by else ""
    return [*([f"What is wrong: {wrong}."] if wrong else []), f"{source}twiceshy {proposes} to {does}."]


def reasons_of(plan: Remediation) -> list[str]:
    """Without its warnings, which are shown first and apart."""
    return [each for each in plan.spec.why if each not in (plan.spec.warnings or ())]


def tone_of(incident: Incident) -> str:
    status = incident.status
    return "bad" if status.reason == Reason.RELAPSED else tone(phase_of(incident))


def phase_of(incident: Incident) -> str:
    """An escalated Incident needs nobody while someone's fix is being verified."""
    return VERIFYING if incident.status.verifying else incident.status.phase or "New"


def memory_verdict(plan: Remediation) -> str:
    """What memory did to this proposal."""
    spec = plan.spec
    if spec.without_memory == spec.action:
        return f"Without memory, it would also propose {spec.action}"
    return f"With memory: {spec.action}. Without memory: {spec.without_memory or 'nothing'}"


def weight_of(it: Precedent) -> str:
    how = "strongly " if abs(it.weight) >= 1 else "a little " if abs(it.weight) < 0.5 else ""
    counts = f"this counts {how}{'for' if it.weight > 0 else 'against'} it" if it.weight else "this does not count"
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
    is_unmet = annotations.EXPECTED in incident.metadata.annotations and not status.expected
    # A refusal is shown only while it is among the last entries of the timeline.
    refusal = refusal_among(status.timeline[-2:]) if status.phase != "Resolved" or is_unmet else None
    if status.expected and (until := expected_until(incident)):
        breached, by = ", ".join(status.expected.breached), status.expected.by or "a person"
        said.append(f"Expected until {until:%d %b %H:%M} UTC, as {by} said: {breached}")
    said += filter(None, [waiting_request(incident), refusal])
    return said + ([f"{asked.of} was not reverted: {asked.message}"] if asked and failed else [])


def decided_by(plan: Remediation) -> str | None:
    if not (decision := plan.status.decision):
        return None
    return "the policy" if decision.automatic else decision.by or "an approver"
