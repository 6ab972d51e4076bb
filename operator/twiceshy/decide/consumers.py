"""The other consumers of a ConfigMap that a plan changes: what the plan says of them, and whether they are harmed."""

from datetime import datetime

from twiceshy.model.base import Json
from twiceshy.model.policy import Verification
from twiceshy.model.remediation import Consumer, RemediationSpec, Verdict, WatchedConsumer
from twiceshy.model.signals import READY, Reading, describe, named
from twiceshy.workload.history import created_at
from twiceshy.workload.live import Live
from twiceshy.workload.pods import container_statuses, is_ready
from twiceshy.workload.templates import content_hash

_NAMED = 8


def sharing(consumers: list[Consumer]) -> str:
    """To follow a plan's expected outcome."""
    if not consumers:
        return ""
    more = f" and {len(consumers) - _NAMED} more" if len(consumers) > _NAMED else ""
    watched = ". If that harms a workload among them, the fix fails" if consumers[0].is_workload else ""
    return (
        f". The ConfigMap is also consumed by {', '.join(map(str, consumers[:_NAMED]))}{more}. Their pods are not "
        f"replaced: they see a mounted file change soon, and a variable when they next start{watched}"
    )


def unlisted(approved: RemediationSpec, consumers: list[Consumer]) -> Consumer | None:
    """A workload that the approver was not told of. The first release's plans told of none."""
    known = approved.shared_with
    return next((each for each in consumers if each.is_workload and known is not None and each not in known), None)


def before_the_change(live: Live, readings: list[Reading]) -> WatchedConsumer:
    return WatchedConsumer(
        kind=live.target.kind,
        name=live.target.name,
        template=content_hash(live.template),
        healthy=named(readings, "Healthy"),
    )


def harm_to(
    consumer: WatchedConsumer,
    live: Live,
    readings: list[Reading],
    began: datetime,
    settings: Verification,
    now: datetime,
) -> list[Reading]:
    """Its signals that were healthy and are not. One that was released or scaled to zero since has its own troubles."""
    if content_hash(live.template) != consumer.template or not live.wanted_pods:
        return []

    def is_only_starting(pod: Json) -> bool:
        is_young = created_at(pod) >= began.replace(microsecond=0) and now - created_at(pod) < settings.rollout_timeout
        return is_young and not any(each.get("restartCount") for each in container_statuses(pod))

    unready = [pod for pod in live.pods if not is_ready(pod)]
    # Reloader or an autoscaler brings new pods, which need their time.
    excused = [READY] if unready and all(map(is_only_starting, unready)) else []
    broken = (each for each in readings if each.state == "Unhealthy" and each.name in consumer.healthy)
    return [each for each in broken if each.name not in excused]


def count_harm(consumer: WatchedConsumer, harm: list[Reading], samples: int) -> Verdict | None:
    consumer.harmed = consumer.harmed + 1 if harm else 0
    if consumer.harmed < samples:
        return None
    message = f"it harmed {consumer}, which consumes the same ConfigMap: {describe(harm, 'Unhealthy')}"
    return Verdict(outcome="Failed", reason="HarmedOthers", message=message, worse=True)
