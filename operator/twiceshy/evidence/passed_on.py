"""Know the signals that twiceshy itself has passed on from a caller's Incident to that of the workload it calls."""

from twiceshy.api.incident import Incident
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.signals import Signal
from twiceshy.choose.rules import merge
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.prometheus.confinement import escape
from twiceshy.clients.prometheus.queries import fill
from twiceshy.evidence.series import scope_over_time

_CALLERS_TRIED = 16


async def own_signals(
    cluster: Cluster, incident: Incident, policies: list[RemediationPolicy], namespace_labels: tuple[str, ...]
) -> list[Signal]:
    """An Incident's own signals. All are confined but those that a policy or an alert rule gives to a caller.

    Those are named CALLER.SIGNAL. Anyone can choose such a name, so the proof is that the query is the same.
    """
    meta, signals = incident.metadata, incident.spec.signals
    passed_on = [each for each in signals if "." in each.name and "$namespace" not in each.query]
    if not (loose := [each for each in passed_on if escape(each.query, meta.namespace, namespace_labels)]):
        return signals
    callers = [
        Incident.model_validate(each)
        async for each in cluster.each("Incident", meta.namespace)
        if (target := each["spec"].get("target")) and any(it.name.startswith(target["name"][:30]) for it in loose)
    ]
    callers.sort(key=lambda each: each.status.phase == "Resolved")
    vouched = set[str]()
    for caller in callers[:_CALLERS_TRIED]:
        if (it := caller.spec.target) and (workload := await cluster.get(it.kind, meta.namespace, it.name)):
            from_alerts = [signal for each in caller.status.alert_rules or () for signal in each.signals]
            given = merge(policies, workload["metadata"].get("labels", {}), [], from_alerts).signals
            scope = scope_over_time(meta.namespace, it.kind, it.name)
            vouched |= {fill(each.query, scope) for each in given if not each.confined}
    return [
        each.model_copy(update={"confined": False}) if each in loose and each.query in vouched else each
        for each in signals
    ]
