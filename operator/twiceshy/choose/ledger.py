"""What was done to a workload lately. It is kept on the workload's lock, to outlive restarts and deleted Incidents."""

import functools
import json
from datetime import datetime, timedelta

from twiceshy.actions.planner import kind_of
from twiceshy.actions.steps import Steps, with_step
from twiceshy.api.base import Json, format_time
from twiceshy.api.remediation import RemediationSpec

# Each is an annotation that holds times by key, and how long an entry counts.
_ACTIONS = ("twiceshy.io/actions", timedelta(hours=1))
_UNDONE = ("twiceshy.io/undone-writes", timedelta(days=7))
# Its entries never expire, because a raised value stays raised.
_STEPS = "twiceshy.io/steps"


def _read(lease: Json | None, page: tuple[str, timedelta], now: datetime) -> dict[str, datetime]:
    entries = json.loads(lease["metadata"].get("annotations", {}).get(page[0], "{}")) if lease else {}
    times = {key: datetime.fromisoformat(at) for key, at in entries.items()}
    return {key: at for key, at in times.items() if now - at < page[1]}


def _entered(lease: Json | None, page: tuple[str, timedelta], keys: list[str], now: datetime) -> dict[str, str]:
    times = _read(lease, page, now) | dict.fromkeys(keys, now)
    return {page[0]: json.dumps({key: format_time(at) for key, at in times.items()})}


def hourly_limit(lease: Json | None, limit: int, now: datetime, remediation_uid: str = "") -> str | None:
    """Why no action may run now, if none may. A Remediation that was entered before a crash does not count twice."""
    times = sorted(at for uid, at in _read(lease, _ACTIONS, now).items() if uid != remediation_uid)
    if len(times) < limit:
        return None
    free = times[-limit] + _ACTIONS[1]
    return f"limits.actionsPerHour allows {limit} on this workload; the next may run at {free:%H:%M:%S} UTC"


def with_action(lease: Json | None, remediation_uid: str, now: datetime) -> dict[str, str]:
    """The annotations to write."""
    return _entered(lease, _ACTIONS, [remediation_uid], now)


def steps(lease: Json | None) -> Steps:
    return dict(json.loads(lease["metadata"].get("annotations", {}).get(_STEPS, "{}"))) if lease else {}


def with_steps(lease: Json | None, spec: RemediationSpec) -> dict[str, str]:
    """The annotations to write."""
    if spec.reverts or not kind_of(spec.type).is_step:
        return {}
    return {_STEPS: json.dumps(functools.reduce(with_step, spec.changes, steps(lease)))}


def undone_writes(lease: Json | None, now: datetime) -> dict[str, datetime]:
    return _read(lease, _UNDONE, now)


def with_undone(lease: Json | None, writes: list[str], now: datetime) -> dict[str, str]:
    return _entered(lease, _UNDONE, writes, now)
