"""The changes that twiceshy made and that are still in place."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from twiceshy.actions.mitigations import still_applied, why_not_a_mitigation
from twiceshy.cluster.api import Cluster
from twiceshy.evidence.objects import read_live, read_remediations
from twiceshy.model.base import Json, format_time
from twiceshy.model.remediation import Change, Remediation


@dataclass(frozen=True)
class Mitigation:
    plan: Remediation
    changes: list[Change]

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
        }


async def read_mitigations(cluster: Cluster, namespace: str | None, workload: str | None = None) -> list[Mitigation]:
    """`workload` is as `Deployment web`."""
    ran = [each for each in await read_remediations(cluster, namespace) if workload in (None, str(each.spec.target))]
    places = {
        (each.metadata.namespace, each.spec.target.kind, each.spec.target.name)
        for each in ran
        if not why_not_a_mitigation(each)
    }
    found = []
    for live in filter(None, await asyncio.gather(*(read_live(cluster, *place) for place in sorted(places)))):
        plans = {each.metadata.name: each for each in ran if each.metadata.namespace == live.namespace}
        found += [Mitigation(plans[name], changes) for name, changes in still_applied(plans.values(), live).items()]
    return found
