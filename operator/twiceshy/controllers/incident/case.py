"""One look at an Incident's workload."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide.rules import Rules, merge
from twiceshy.decide.verification import calm
from twiceshy.evidence.objects import read_live, read_policies
from twiceshy.evidence.signals import read_signals
from twiceshy.model.evidence import MAX_SETTINGS
from twiceshy.model.incident import Baseline, Incident, IncidentStatus
from twiceshy.model.remediation import Proof, Remediation
from twiceshy.model.signals import Reading
from twiceshy.workload.live import Live
from twiceshy.workload.snapshots import migrate, settings_of, snapshot
from twiceshy.workload.templates import release_of


@dataclass(frozen=True)
class Case:
    services: Services
    stored: Stored[Incident]
    # The Remediation that the Incident names.
    current: Stored[Remediation] | None
    live: Live
    rules: Rules
    now: datetime

    @property
    def incident(self) -> Incident:
        return self.stored.model

    @property
    def status(self) -> IncidentStatus:
        return self.stored.model.status

    @property
    def proof(self) -> Proof:
        return Proof(signals=self.rules.signals, settings=self.rules.settings.verification)

    async def read(self, proof: Proof | None = None) -> list[Reading]:
        proof = proof or self.proof
        assert proof.settings
        return await read_signals(self.services.prometheus, self.live, proof.signals, calm(proof.settings), self.now)

    def baseline(self, readings: list[Reading]) -> Baseline:
        return Baseline(
            at=self.now,
            snapshot=snapshot(self.live),
            release=release_of(self.live.template),
            settings=settings_of(self.live)[:MAX_SETTINGS],
            signals=readings,
        )


async def open_case(services: Services, stored: Stored[Incident], current: Stored[Remediation] | None) -> Case | None:
    """None if the target does not exist."""
    incident, now = stored.model, clock()
    namespace, target = incident.metadata.namespace, incident.spec.target
    assert target
    live, policies = await asyncio.gather(
        read_live(services.cluster, namespace, target.kind, target.name), read_policies(services.cluster, namespace)
    )
    if not live:
        return None
    rules = merge(policies, live.labels, incident.spec.signals)
    incident.status.target, incident.status.policies = live.target, rules.policies
    migrate_fingerprints(incident, live)
    return Case(services, stored, current, live, rules, now)


def migrate_fingerprints(incident: Incident, live: Live) -> None:
    """Bring the fingerprints that the first release stored up to date, or they would all look like changes."""
    status = incident.status
    migrate(status.found, live, incident.metadata.creation_timestamp)
    for attempt in status.attempts:
        migrate(attempt.left, live, attempt.ended_at or attempt.at)
    if baseline := status.baseline:
        migrate(baseline.seen, live, status.progress.started_at if status.progress else baseline.at)
        if renewed := migrate(baseline.snapshot, live, baseline.at):
            others = [each for each in baseline.settings if each.config_map not in renewed]
            baseline.settings = [*others, *(each for each in settings_of(live) if each.config_map in renewed)][
                :MAX_SETTINGS
            ]
