"""Watch the other workloads that consume a ConfigMap which a Remediation changes."""

import asyncio
from collections.abc import Iterable

from twiceshy.controllers.services import Services, clock
from twiceshy.decide import consumers
from twiceshy.decide.rules import merge
from twiceshy.decide.verification import calm
from twiceshy.evidence.objects import read_live, read_policies
from twiceshy.evidence.signals import read_signals
from twiceshy.model.remediation import Consumer, Remediation, RemediationSpec, Verdict, WatchedConsumer
from twiceshy.model.signals import Reading
from twiceshy.workload.live import Live

_Seen = tuple[Live, list[Reading]] | None


async def _read(services: Services, namespace: str, listed: Iterable[Consumer]) -> list[_Seen]:
    """Each with the signals of its own policies. None for one that is gone."""
    if not (workloads := [each for each in listed if each.is_workload]):
        return []
    policies = await read_policies(services.cluster, namespace)

    async def read(consumer: Consumer) -> _Seen:
        if not (live := await read_live(services.cluster, namespace, consumer.kind, consumer.name)):
            return None
        rules = merge(policies, live.labels, [])
        patience = calm(rules.settings.verification)
        return live, await read_signals(services.prometheus, live, rules.signals, patience, clock())

    return list(await asyncio.gather(*map(read, workloads)))


async def read_before(services: Services, namespace: str, spec: RemediationSpec) -> list[WatchedConsumer] | None:
    seen = await _read(services, namespace, spec.shared_with or [])
    return [consumers.before_the_change(*each) for each in seen if each] or None


async def look_for_harm(services: Services, remediation: Remediation) -> Verdict | None:
    """Counts in the Remediation's status, which the caller saves."""
    intent, verdicts = remediation.status.intent, []
    assert intent
    watched, settings = intent.consumers or [], intent.verification
    for consumer, seen in zip(watched, await _read(services, remediation.metadata.namespace, watched), strict=True):
        harm = consumers.harm_to(consumer, *seen, intent.at, settings, clock()) if seen else []
        verdicts.append(consumers.count_harm(consumer, harm, settings.samples))
    return next(filter(None, verdicts), None)


def is_harm_suspected(remediation: Remediation) -> bool:
    intent = remediation.status.intent
    return bool(intent and any(each.harmed for each in intent.consumers or ()))
