"""Keep conditions in step with a phase, as kstatus expects."""

from datetime import datetime
from typing import Literal

from twiceshy.api.resource import Condition, Status


def find(status: Status, name: str) -> Condition | None:
    return next((condition for condition in status.conditions if condition.type == name), None)


def set_condition(status: Status, name: str, is_met: bool, reason: str, message: str, now: datetime) -> None:
    state: Literal["True", "False"] = "True" if is_met else "False"
    old = find(status, name)
    if old and (old.status, old.reason, old.message) == (state, reason, message):
        return
    new = Condition(
        type=name,
        status=state,
        reason=reason,
        message=message,
        last_transition_time=old.last_transition_time if old and old.status == state else now,
    )
    status.conditions = [new if each is old else each for each in status.conditions] + ([] if old else [new])


def set_kstatus(
    status: Status, state: Literal["Ready", "Reconciling", "Stalled"], reason: str, message: str, now: datetime
) -> None:
    for name in ("Ready", "Reconciling", "Stalled"):
        set_condition(status, name, name == state, reason, message if name in ("Ready", state) else "", now)


def remove_condition(status: Status, name: str) -> None:
    if find(status, name):
        status.conditions = [each for each in status.conditions if each.type != name]


def is_true(status: Status, name: str) -> bool:
    return any((each.type, each.status) == (name, "True") for each in status.conditions)
