"""Incidents as rows of a list, in the order in which they need a person."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.api.incident import VERIFYING


@dataclass(frozen=True)
class Row:
    namespace: str
    name: str
    uid: str
    kind: str | None
    workload: str | None
    severity: str
    summary: str
    opened_at: datetime
    phase: str
    reason: str
    action: str | None
    # The Remediation that waits for a decision.
    waiting: str | None
    follows: str | None
    # True while it has a GitOps tool paused.
    is_held: bool = False
    # The namespace and name of the Incident of the workload that causes this one.
    cause: tuple[str, str] | None = None

    @classmethod
    def of(cls, stored: Json) -> "Row":
        """From the object as it is stored, because validating a thousand whole ones takes seconds."""
        meta, spec, status = stored["metadata"], stored["spec"], stored.get("status", {})
        follows, asked = status.get("attachedTo"), status.get("reversal", {})
        proposal = status.get("remediation") if status.get("phase") == "AwaitingApproval" and not follows else None
        is_verifying = any(each["type"] == VERIFYING for each in status.get("conditions", ()))
        cause = status.get("causedBy", {})
        return cls(
            namespace=meta["namespace"],
            name=meta["name"],
            uid=meta["uid"],
            kind=spec.get("target", {}).get("kind"),
            workload=spec.get("target", {}).get("name"),
            severity=spec.get("severity", ""),
            summary=spec["summary"],
            opened_at=datetime.fromisoformat(meta["creationTimestamp"]),
            phase=VERIFYING if is_verifying else status.get("phase", "New"),
            reason=status.get("reason", ""),
            action=None if status.get("reason") == "Recovered" else status.get("action"),
            waiting=proposal or (asked.get("remediation") if asked.get("phase") == "Proposed" else None),
            follows=follows,
            cause=(cause["namespace"], cause["incident"]) if cause.get("incident") else None,
            is_held=bool(status.get("holds")),
        )

    @property
    def state(self) -> str:
        has_reason = self.follows or self.phase in ("Escalated", "Resolved")
        return self.phase + f" ({self.reason})" * bool(has_reason) + ", GitOps paused" * self.is_held

    @property
    def needs_a_person(self) -> bool:
        return bool(self.waiting) or (self.phase == "Escalated" and not self.follows)


def in_order(rows: Iterable[Row]) -> list[Row]:
    def place(row: Row) -> tuple[float, ...]:
        is_over = row.phase == "Resolved" and not row.waiting and not row.is_held
        is_critical = row.severity.lower() == "critical" and not is_over
        return is_over, not row.needs_a_person, not is_critical, not row.waiting, -row.opened_at.timestamp()

    return sorted(rows, key=place)
