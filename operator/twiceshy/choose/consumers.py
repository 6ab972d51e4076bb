"""The other consumers of a ConfigMap that a plan changes: what the plan says of them, and whether they are harmed."""

from datetime import datetime

from twiceshy.actions.plan import Plan
from twiceshy.api.digests import salted
from twiceshy.api.policy import Verification
from twiceshy.api.remediation import Consumer, RemediationSpec, WatchedConsumer
from twiceshy.api.resource import CONFIG_MAP
from twiceshy.api.signals import READY, Health, Reading, named
from twiceshy.state.live import Live
from twiceshy.state.pods import are_only_starting
from twiceshy.state.revisions import created_at
from twiceshy.state.templates import content_hash

_NAMED = 8


def sharing(plan: Plan) -> str:
    """To follow a plan's expected outcome."""
    if not (consumers := plan.shared_with):
        return ""
    more = f" and {len(consumers) - _NAMED} more" if len(consumers) > _NAMED else ""
    watched = ". If that harms a workload among them, the fix fails" if consumers[0].is_workload else ""
    names = ", ".join(map(str, consumers[:_NAMED])) + more
    if not any(each.kind == CONFIG_MAP for each in plan.changes):
        return f". What it changes also belongs to {names}{watched}"
    rest = "The pods of those that it does not restart" if plan.restarts else "Their pods are not replaced: they"
    return (
        f". The ConfigMap is also consumed by {names}. "
        f"{rest} see a mounted file change soon, and a variable when they next start{watched}"
    )


def unlisted(approved: RemediationSpec, consumers: list[Consumer]) -> Consumer | None:
    """A workload that the approver was not told of. The first release's plans told of none."""
    known = approved.shared_with
    return next((each for each in consumers if each.is_workload and known is not None and each not in known), None)


def before_the_change(live: Live, health: Health) -> WatchedConsumer:
    return WatchedConsumer(
        kind=live.target.kind,
        name=live.target.name,
        healthy=named(health.readings, "Healthy"),
        alerts=[each.name for each in health.alerts] if health.are_alerts_known else None,
        template=salted(content_hash(live.template), live.salt),
    )


def harm_to(
    consumer: WatchedConsumer,
    live: Live,
    health: Health,
    began: datetime,
    settings: Verification,
    now: datetime,
) -> list[Reading]:
    """What was healthy and is not. One that was released or scaled to zero since has its own troubles."""
    salt = live.salt
    if salted(content_hash(live.template), salt) != salted(consumer.template, salt) or not live.wanted_pods:
        return []

    # Reloader or an autoscaler brings new pods.
    excused = (
        [READY]
        if are_only_starting(live, min(now - began.replace(microsecond=0), settings.rollout_timeout), now)
        else []
    )
    broken = (each for each in health.readings if each.state == "Unhealthy" and each.name in consumer.healthy)
    # Whatever replaces its pods makes stock alerts pending.
    has_new_pods = any(created_at(pod) >= began.replace(microsecond=0) for pod in live.pods)
    alerts = (each for each in health.alerts if consumer.alerts is not None and each.name not in consumer.alerts)
    return [
        *(each for each in broken if each.name not in excused),
        *(each for each in alerts if each.alert == "Firing" or not has_new_pods),
    ]
