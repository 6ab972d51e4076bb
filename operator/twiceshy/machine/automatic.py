"""How much may run with no person's approval: a few actions at once, and none for a while after several have failed."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import Field

from twiceshy.api.base import Model, Time
from twiceshy.api.remediation import IN_FLIGHT, RemediationStatus
from twiceshy.machine.reasons import Reason

FAILURES_IN_A_ROW = 3
# Besides those in flight. A success among them can still turn into a relapse.
_ENDED_KEPT = 12


@dataclass(frozen=True)
class AutomaticLimits:
    at_once: int
    cooldown: timedelta


class Run(Model):
    namespace: str
    name: str
    uid: str
    ended_at: Time | None = None
    failed: bool = False


class Runs(Model):
    """The latest automatic actions of one operator, in the order in which they began."""

    items: list[Run] = Field(default=[])
    suspended_until: Time | None = None


def updated(run: Run, status: RemediationStatus | None) -> Run | None:
    """None if it says nothing of how automatic actions fare. `status` is None once the Remediation is deleted."""
    if not status:
        return run if run.ended_at else None
    about_to_start = status.phase == "Proposed" and status.decision and status.decision.automatic
    if status.phase in IN_FLIGHT or about_to_start:
        return run.model_copy(update={"ended_at": None})
    if not status.intent or status.reason == Reason.CLOSED_BY_HAND:
        return None
    # Whatever did not prove to work counts: signals that vanish with each restart must stop the next one too.
    return run.model_copy(update={"ended_at": status.ended_at, "failed": status.phase != "Verified"})


def tallied(runs: Runs, cooldown: timedelta) -> Runs:
    """Suspended if the last to fail made three in a row. The count then starts again."""
    ended = [each for each in runs.items if each.ended_at]
    until, spent = runs.suspended_until, ended[:-_ENDED_KEPT]
    for start in range(len(ended) - FAILURES_IN_A_ROW + 1):
        row = ended[start : start + FAILURES_IN_A_ROW]
        if all(each.failed for each in row):
            until, spent = max(each.ended_at for each in row if each.ended_at) + cooldown, ended
    return Runs(items=[each for each in runs.items if each not in spent], suspended_until=until)


def suspension(runs: Runs, now: datetime) -> str | None:
    """Why Automatic needs approval now, if it does."""
    if not runs.suspended_until or now >= runs.suspended_until:
        return None
    until = f"{runs.suspended_until:%d %b %H:%M:%S} UTC"
    return f"{FAILURES_IN_A_ROW} automatic actions in a row have failed, so none runs by itself until {until}"


def has_room(runs: Runs, uid: str, at_once: int) -> bool:
    in_flight = [each.uid for each in runs.items if not each.ended_at]
    return uid in in_flight or len(in_flight) < at_once
