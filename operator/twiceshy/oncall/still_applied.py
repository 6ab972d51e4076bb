"""The changes that twiceshy made and that are still in place."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from twiceshy.actions.mitigations import still_applied, why_not_a_mitigation
from twiceshy.api.base import Json, format_time
from twiceshy.api.remediation import Change, Remediation
from twiceshy.api.resource import Ref
from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.objects import read_remediations
from twiceshy.evidence.salted_reading import read_salted
from twiceshy.evidence.stored_checkpoints import checkpoints_if_any, history_in
from twiceshy.state.bad_returns import warning_of
from twiceshy.state.live import Live


@dataclass(frozen=True)
class Mitigation:
    plan: Remediation
    changes: list[Change]
    # If a revert would bring back a Bad state.
    warning: str | None

    @property
    def applied_at(self) -> datetime:
        assert self.plan.status.intent
        return self.plan.status.intent.at

    def to_json(self) -> Json:
        meta, spec, status = self.plan.metadata, self.plan.spec, self.plan.status
        return {
            "namespace": meta.namespace,
            "remediation": meta.name,
            "incident": spec.incident,
            "target": spec.target.to_json(),
            "action": spec.action,
            "outcome": status.phase,
            "appliedAt": format_time(self.applied_at),
            "changes": [each.to_json() for each in self.changes],
            **({"revertWarning": self.warning} if self.warning else {}),
        }


async def read_mitigations(cluster: Cluster, namespace: str | None, workload: str | None = None) -> list[Mitigation]:
    """`workload` is as `Deployment web`."""
    ran = [each for each in await read_remediations(cluster, namespace) if workload in (None, str(each.spec.target))]
    written: dict[tuple[str, str, str], set[Ref]] = defaultdict(set)
    for each in (each for each in ran if not why_not_a_mitigation(each)):
        written[each.metadata.namespace, each.spec.target.kind, each.spec.target.name] |= each.spec.written
    lives = filter(None, await asyncio.gather(*(read_salted(cluster, *it, written[it]) for it in sorted(written))))
    return [it for found in await asyncio.gather(*(_applied_to(cluster, live, ran) for live in lives)) for it in found]


async def _applied_to(cluster: Cluster, live: Live, ran: list[Remediation]) -> list[Mitigation]:
    plans = {each.metadata.name: each for each in ran if each.metadata.namespace == live.namespace}
    if not (applied := still_applied(plans.values(), live)):
        return []
    history = history_in(await checkpoints_if_any(cluster, live.namespace, live.target))
    return [
        Mitigation(plans[name], changes, warning_of(changes, intent.at, live, history))
        for name, changes in applied.items()
        if (intent := plans[name].status.intent)
    ]
