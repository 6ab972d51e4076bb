"""Merge alerts into an Incident's findings: one finding for each alert, in its latest state."""

from collections import Counter
from datetime import datetime, timedelta

from twiceshy.api import annotations
from twiceshy.api.alert_stages import Stages, as_annotation, stages_in
from twiceshy.api.base import Json
from twiceshy.api.incident import MAX_ALERTS, MAX_FINDINGS
from twiceshy.intake.alerts import Alert, mark

OVERFLOW = f"More alerts came than fit in {MAX_FINDINGS} findings; the sender has them all"
# This limit makes the alerts of many pods leave room in `spec.alerts` for those of another rule.
_ENTRIES_OF_ONE_NAME = 3
# A resolved Incident goes on answering for its alerts this long: they lag behind a fix, and are sent more than once.
_ECHO = timedelta(hours=1)


def _stages(incident: Json) -> Stages:
    return stages_in(incident["metadata"].get("annotations", {}))


def is_open(incident: Json) -> bool:
    meta = incident["metadata"]
    closed = meta.get("deletionTimestamp") or annotations.RESOLVED in meta.get("annotations", {})
    return not closed and incident.get("status", {}).get("phase") != "Resolved"


def is_echo(alert: Alert, closed: Json, now: datetime) -> bool:
    status, known = closed.get("status", {}), _stages(closed)
    ended = datetime.fromisoformat(status["since"]) if status.get("phase") == "Resolved" else now
    overflowed = OVERFLOW in closed["spec"].get("findings", []) and alert.stage[0] <= ended.timestamp()
    return now - ended < _ECHO and (alert.stage <= known[alert.id] if alert.id in known else overflowed)


def merged(incident: Json, alerts: list[Alert]) -> Json | None:
    """The parts of the Incident that change, or None if the alerts bring no news."""
    before = incident["spec"].get("findings", [])
    findings, stages = list(before), _stages(incident)
    for alert in alerts:
        own = mark(alert.id)
        place = next((index for index, text in enumerate(findings) if text.startswith(own)), None)
        # With no finding it is news again: Git has set the list back.
        if place is not None and alert.id in stages and alert.stage <= stages[alert.id]:
            continue
        if place is not None:
            findings[place] = alert.finding
        elif _make_room(findings, stages):
            findings.append(alert.finding)
        stages[alert.id] = alert.stage
    if findings == before:
        return None
    kept = {key: stage for key, stage in stages.items() if any(text.startswith(mark(key)) for text in findings)}
    entries = [each for each in incident["spec"].get("alerts", []) if each["id"] in kept]
    known = {each["id"] for each in entries}
    new = {each.id: each for each in alerts if each.id in kept and each.id not in known}
    names = Counter(each["labels"].get("alertname") for each in entries)
    for alert in new.values():
        names[alert.labels.get("alertname")] += 1
        if len(entries) < MAX_ALERTS and names[alert.labels.get("alertname")] <= _ENTRIES_OF_ONE_NAME:
            entries.append(alert.entry.to_json())
    return {
        "metadata": {"annotations": as_annotation(kept)},
        "spec": {"findings": findings, "alerts": entries},
    }


def _make_room(findings: list[str], stages: Stages) -> bool:
    """Only a resolved alert gives way, and the last place is for saying that it is full."""
    if sum(text != OVERFLOW for text in findings) < MAX_FINDINGS - 1:
        return True
    over = tuple(mark(key) for key, (_, resolved) in stages.items() if resolved)
    if oldest := next((text for text in findings if text.startswith(over)), None):
        findings.remove(oldest)
        return True
    if len(findings) < MAX_FINDINGS and OVERFLOW not in findings:
        findings.append(OVERFLOW)
    return False
