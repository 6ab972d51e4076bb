"""What a workload's Incidents know of its health, and the verdicts that this shows to have been wrong."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from twiceshy.api import annotations
from twiceshy.api.alert_stages import stages_in
from twiceshy.api.base import Json
from twiceshy.api.checkpoint import Checkpoint, Period
from twiceshy.api.incident import Expectation
from twiceshy.api.signals import READY, Reading, Signal, alert_name, tells_of_trouble
from twiceshy.machine.reasons import Reason
from twiceshy.state.history import SLACK, History

_WATCHED = (Reason.VERIFIED, Reason.FIXED, Reason.RECOVERED, Reason.RELAPSED)


@dataclass(frozen=True, slots=True)
class Breach:
    """The little of an Incident that is kept at hand for each reconcile of its workload."""

    source: str
    began: datetime
    # The names of what was breached.
    signals: frozenset[str]
    ended: datetime | None = None
    is_open: bool = True
    # The signals that it has besides the policy's, unless they were seen to recover.
    own: tuple[Signal, ...] = ()
    from_alerts: tuple[Signal, ...] = ()
    # True if `own` are a caller's.
    is_borrowed: bool = False
    # Those that its sender has not called resolved, with when each began. Prometheus does not know Grafana's.
    alerts: dict[str, datetime] = field(default_factory=dict)
    expected: Expectation | None = None

    @property
    def adds_to_health(self) -> bool:
        return bool(self.own or self.from_alerts or self.alerts)


def breach_of(incident: Json) -> Breach:
    meta, spec, status = incident["metadata"], incident["spec"], incident.get("status", {})
    is_open, has_ended = status.get("phase") != "Resolved", status.get("phase") in ("Watching", "Resolved")
    was_watched = status.get("attempts") and status.get("reason") in _WATCHED
    ended = (was_watched and status.get("progress", {}).get("startedAt")) or status.get("since")
    opened, stages = datetime.fromisoformat(meta["creationTimestamp"]), stages_in(meta.get("annotations", {}))
    firing = {
        alert_name(each.get("labels", {})): datetime.fromtimestamp(
            at if 0 < at < opened.timestamp() else opened.timestamp(), UTC
        )
        for each in spec.get("alerts", [])
        for at, is_resolved in [stages.get(each["id"], (0, True))]
        if not is_resolved and not has_ended and tells_of_trouble(each.get("labels", {}))
    }
    readings = status.get("situation", {}).get("signals", [])
    from_alerts = [each for rule in status.get("alertRules", []) for each in rule.get("signals", [])]
    is_unproven = is_open or status.get("reason") == Reason.CLOSED_BY_HAND
    return Breach(
        f"Incident {meta['name']}",
        datetime.fromisoformat(status.get("breachedAt", meta["creationTimestamp"])),
        frozenset(each["name"] for each in readings if each["state"] == "Unhealthy"),
        datetime.fromisoformat(ended) if has_ended and ended else None,
        is_open,
        tuple(Signal.model_validate(each | {"confined": True}) for each in spec.get("signals", []) if is_unproven),
        tuple(Signal.model_validate(each) for each in from_alerts if is_unproven),
        annotations.FROM_CALLER in meta.get("labels", {}),
        firing,
        Expectation.model_validate(status["expected"]) if "expected" in status else None,
    )


def breaches_in(readings: list[Reading]) -> list[Breach]:
    """For an investigation whose findings are not stored yet."""
    dated = (each for each in readings if each.state == "Unhealthy" and each.healthy_at)
    return [Breach("Prometheus", each.breached_at, frozenset([each.name])) for each in dated if each.breached_at]


def judge_again(history: History, breaches: Iterable[Breach], watch: timedelta, now: datetime) -> None:
    """A state cannot have been healthy while something that its trial did not read was breached."""
    for breach in breaches:
        history.breached_at |= {breach.began} if breach.signals and not breach.ended else set()
        for checkpoint, period in (each for each in history.runs if each.period.verdict == "Good"):
            if breach.ended and (period.until or now) > breach.ended + watch:
                continue  # it has proven itself since
            passed_at, seen = _how_it_passed(checkpoint, period, watch)
            unseen = dict.fromkeys(breach.signals - seen, breach.began) | breach.alerts
            missed = {name: at for name, at in unseen.items() if at <= passed_at <= (breach.ended or now)}
            if missed:
                _overturn(checkpoint, period, breach.source, missed)
        for each in history.checkpoints:
            if (usual := each.status.usual) and breach.began <= usual.at <= (breach.ended or now):
                was_blind = breach.signals - {READY, *(reading.name for reading in usual.signals)}
                each.status.usual = None if was_blind else usual


def _how_it_passed(checkpoint: Checkpoint, period: Period, watch: timedelta) -> tuple[datetime, set[str]]:
    """Earlier releases recorded neither when nor by which signals."""
    if period.passed_at:
        return period.passed_at, {READY, *(period.judged_by or ())}
    usual = checkpoint.status.usual
    noted_at = usual.at if usual and usual.at > period.since else None
    at = min(filter(None, ((period.rolled_out_at or period.since) + watch, period.until, noted_at)))
    return at, {READY, *(each.name for each in (usual.signals if usual else ()))}


def _overturn(checkpoint: Checkpoint, period: Period, source: str, missed: dict[str, datetime]) -> None:
    began, names = min(missed.values()), ", ".join(sorted(missed))
    said = f"{source} shows a breach of {names} from {began:%d %b %H:%M:%S} UTC, before it passed its trial"
    period.passed_at = period.judged_by = checkpoint.status.usual = None
    if began >= period.since - SLACK:
        period.broke_at = max(began, period.since)
        checkpoint.overturn(period, "Bad", "BrokeSignals", said)
    else:
        checkpoint.overturn(period, "Unknown" if period.until else "OnTrial", "Breached", said)
