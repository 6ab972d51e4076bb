"""Read what a state needs to see, side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from twiceshy import clock
from twiceshy.actions.planner import fresh_value, kinds_for, kinds_for_values
from twiceshy.api.base import Json
from twiceshy.api.incident import Incident
from twiceshy.api.remediation import Consumer
from twiceshy.api.resource import PinnedTarget, Ref
from twiceshy.api.signals import Health, Reading
from twiceshy.choose import ledger
from twiceshy.choose.options import options, routed
from twiceshy.choose.rules import MAX_SIGNALS, merge, with_their_rules
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.cluster.pauses import read_pauses
from twiceshy.controllers.alert_signals import read_alert_rules
from twiceshy.controllers.health import read_health, with_incidents_signals
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import Stored
from twiceshy.evidence.applications import read_applications
from twiceshy.evidence.gather import gather
from twiceshy.evidence.neighbours import read_surroundings, with_sharers
from twiceshy.evidence.objects import read_policies, read_remediations, with_its_namesake
from twiceshy.evidence.passed_on import own_signals
from twiceshy.evidence.salted_reading import read_salted
from twiceshy.evidence.series import read_series, settle_time
from twiceshy.evidence.sharing import together
from twiceshy.evidence.stored_checkpoints import checkpoints_if_any, with_history
from twiceshy.execute import locks
from twiceshy.execute.automatic_slots import SuspendedError
from twiceshy.execute.guard import decisions_are_guarded
from twiceshy.machine.breaches import breach_of, judge_again
from twiceshy.machine.credit import span_to_read
from twiceshy.machine.effects import Need, Observe, Observed
from twiceshy.machine.gate import is_automatic
from twiceshy.machine.reasons import Reason
from twiceshy.state.autoscalers import HPA
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import Live
from twiceshy.state.upgrades import upgrade_incident, upgrade_remediation

# Each write is conditional on what was read. After slow readings, that is too old.
_FRESH = timedelta(seconds=0.5)
_Read = Callable[[], Coroutine[Any, Any, None]]


class Observer:
    def __init__(self, services: Services, wanted: Observe, incident: Stored[Incident] | None, subject: Json) -> None:
        """`subject` is the Remediation that asks, or else the Incident."""
        self._services, self._cluster, self._wanted, self._incident = services, services.cluster, wanted, incident
        self._subject, self._namespace = subject, subject["metadata"]["namespace"]
        self._seen = wanted.known or Observed()
        self._needs = wanted.needs & ~self._seen.has

    def _needed(self, reads: dict[Need, _Read]) -> Iterator[Awaitable[None]]:
        return (read() for need, read in reads.items() if need in self._needs)

    async def observe(self) -> Observed:
        began, seen = clock.now(), self._seen
        about_to_write = {Need.SURROUNDINGS: self._surroundings, Need.PAUSES: self._pauses}
        others = {
            Need.TO_WRITE: self._check_incident,
            Need.GUARD: self._guard,
            Need.SLOT: self._slot,
            Need.REMEDIATIONS: self._remediations,
            **({Need.CONSUMERS: self._consumers} if self._wanted.consumers else {}),
        }
        await together(self._of_the_workload(), *self._needed(about_to_write | others))
        if Need.TO_WRITE in self._needs and seen.live and clock.now() - began > _FRESH:
            await together(self._workload(), *self._needed(about_to_write))
        if Need.SURROUNDINGS in self._needs and seen.policies:
            seen.surroundings = with_their_rules(seen.surroundings, seen.policies, seen.rules)
        seen.has |= self._needs
        return seen

    async def _of_the_workload(self) -> None:
        seen, reads_policies = self._seen, Need.FRESH in self._needs
        first = {Need.WORKLOAD: self._workload} if Need.WORKLOAD in self._needs else {Need.HISTORY: self._history}
        await together(*self._needed(first | {Need.FRESH: self._policies}))
        if reads_policies or Need.RULES in self._needs:
            await self._rules(has_policies=reads_policies)
        if not seen.live or len(seen.rules.signals) > MAX_SIGNALS:
            return
        if Need.HISTORY in self._needs and any(each.action.edit for each in seen.rules.allowed.values()):
            seen.live = await with_its_namesake(self._cluster, self._services.index, seen.live)
        if Need.HISTORY in self._needs and seen.live.history:
            breaches = self._services.watched.breaches_of(self._namespace, seen.live.target)
            # The watch may not have brought what this Incident has just found.
            breaches += [breach_of(self._incident.raw)] if self._incident else []
            judge_again(seen.live.history, breaches, seen.rules.settings.verification.watch, clock.now())
        reads = {
            Need.EVIDENCE if Need.EVIDENCE in self._needs else Need.READINGS: self._signals_and_evidence,
            Need.SERIES: self._series,
            Need.INCIDENT_LOCK: self._incident_lock,
            Need.CHANGE_LOCKS: self._change_locks,
            Need.FOR_OPTIONS: self._shared_surroundings,
            Need.APPLICATIONS: self._applications,
        }
        await together(*self._needed(reads))
        if Need.OPTIONS in self._needs:
            # The evidence may have overturned a verdict, and with it what a Restore would change.
            await self._shared_surroundings()
            await self._options()

    @property
    def _live(self) -> Live:
        assert self._seen.live
        return self._seen.live

    @property
    def _is_first_plan(self) -> bool:
        """Caches serve then: nothing of ours can be missing from them, and a plan is checked again before it runs."""
        return Need.FOR_OPTIONS in self._wanted.needs | self._seen.has and bool(
            self._incident and not self._incident.model.status.attempts
        )

    async def _read_live(self, kind: str, name: str, also: Iterable[Ref] = ()) -> Live | None:
        services, is_first_look = self._services, bool(self._incident and not self._incident.model.status.target)
        salting = partial(services.salts.of, self._cluster, self._namespace, services.chance, afresh=is_first_look)
        return await read_salted(
            self._cluster,
            self._namespace,
            kind,
            name,
            also,
            salting,
            index=services.index,
            is_cached=self._is_first_plan,
        )

    async def _workload(self) -> None:
        target = self._wanted.target
        assert target
        plan = self._wanted.remediation
        also = plan.spec.written if plan else ()
        reads: list[Awaitable[Any]] = [self._read_live(target.kind, target.name, also)]
        if Need.HISTORY in self._needs:
            reads.append(checkpoints_if_any(self._cluster, self._namespace, target, is_cached=self._is_first_plan))
        live, *stored = await together(*reads)
        self._seen.live = None if live and isinstance(target, PinnedTarget) and live.target != target else live
        if not self._seen.live:
            return
        incident = self._incident.model if self._incident else None
        if stored:
            await self._history(stored[0])
        elif incident and incident.status.evidence:
            self._seen.live = self._live.with_stamps({*self._live.stamps, *(incident.status.evidence.stamps or ())})
        if incident:
            upgrade_incident(incident, self._live)
        if plan:
            upgrade_remediation(plan, self._live)

    async def _history(self, stored: list[Json] | None = None) -> None:
        services, live = self._services, self._live
        if (
            stored := await checkpoints_if_any(self._cluster, self._namespace, live.target)
            if stored is None
            else stored
        ):
            salt = await services.salts.of(self._cluster, self._namespace, services.chance)
            self._seen.live = await with_history(self._cluster, live, stored, salt, clock.now())

    async def _policies(self) -> None:
        self._seen.policies = await read_policies(self._cluster, self._namespace)

    async def _rules(self, *, has_policies: bool) -> None:
        seen, incident = self._seen, self._incident.model if self._incident else None
        seen.policies = seen.policies if has_policies else self._services.watched.policies(self._namespace)
        labels = seen.live.labels if seen.live else {}
        confining = self._services.prometheus.namespace_labels
        own = await own_signals(self._cluster, incident, seen.policies, confining) if incident else []
        seen.rules = merge(seen.policies, labels, own)
        # At a start, the watch may bring an Incident before its policies.
        if not has_policies and incident and seen.rules.policies != incident.status.policies:
            await self._policies()
            await self._rules(has_policies=True)
        elif incident and seen.live and seen.rules.settings.signals_from_alerts:
            seen.alert_rules = incident.status.alert_rules or []
            if Need.ALERT_RULES in self._needs:
                seen.alert_rules = await read_alert_rules(self._services, incident, seen.live)
            from_alerts = [signal for each in seen.alert_rules for signal in each.signals]
            seen.rules = merge(seen.policies, labels, own, from_alerts)

    async def _readings(self) -> list[Reading]:
        seen, proof = self._seen, self._wanted.proof
        if Need.READINGS in self._needs:
            signals = proof.signals if proof else seen.rules.signals
            settings = (proof and proof.settings) or seen.rules.settings.verification
            health = await read_health(self._services, self._live, signals, settings)
            seen.readings, seen.alerts = health.readings, health.alerts if health.are_alerts_known else None
            seen.settle = settle_time(signals)
            seen.warming_up = frozenset(each.name for each in signals if each.settle is not None)
        return seen.readings

    async def _signals_and_evidence(self) -> None:
        services, seen = self._services, self._seen
        if Need.EVIDENCE not in self._needs:
            await self._readings()
            return
        earlier, with_past = self._incident.model.status.evidence if self._incident else None, Need.PAST in self._needs
        breaches = services.watched.breaches_of(self._namespace, self._live.target)
        seen.evidence = await gather(
            services.sources,
            self._live,
            seen.rules,
            self._readings(),
            clock.now(),
            earlier,
            breaches=breaches,
            with_past=with_past,
        )

    async def _series(self) -> None:
        seen, proof, since, now = (
            self._seen,
            self._wanted.proof or self._seen.rules.proof,
            self._wanted.since,
            clock.now(),
        )
        assert since and proof.settings
        start, seen.step = span_to_read(since, seen.settle, proof.settings, now)
        seen.series = await read_series(self._services.prometheus, self._live, proof.signals, start, now, seen.step)

    async def _surroundings(self) -> None:
        found = await read_surroundings(self._cluster, self._namespace, self._wanted.kinds)
        spec = self._wanted.remediation.spec if self._wanted.remediation else None
        if spec and (spec.left_in_place or any(each.kind in AROUND for each in spec.changes)):
            found = await with_sharers(
                found, self._services.directory, self._namespace, writes=spec.delivery == "Direct"
            )
        self._seen.surroundings = found

    async def _shared_surroundings(self) -> None:
        state = self._incident.model.status.requests.state if self._incident else None
        kinds = kinds_for((each.action for each in self._seen.rules.allowed.values()), self._live, state)
        values = [each for edit in self._wanted.edits for each in edit.values]
        kinds |= kinds_for_values(values)
        directory, live = self._services.directory, self._live
        # A plan may have gone stale over a consumer that the index does not know.
        has_gone_stale = self._incident and any(
            it.reason == Reason.STALE for it in self._incident.model.status.attempts
        )
        found = await directory.share(
            (live.target.uid, kinds, frozenset(live.config_maps)),
            lambda: read_surroundings(
                self._cluster, self._namespace, kinds, None if has_gone_stale else (directory, live)
            ),
        )
        states = [each.spec.state.objects for each in live.history.checkpoints] if live.history else []
        if any(each != states[0] for each in states) or any(each.kind in AROUND for each in values):
            rules = self._seen.rules
            writes = rules.writes_directly and not rules.only_observes
            found = await with_sharers(found, directory, self._namespace, writes=writes)
        self._seen.surroundings = found

    async def _applications(self) -> None:
        argocd = self._services.settings.argocd_namespace
        self._seen.applications = await read_applications(self._cluster, self._live, argocd)

    async def _options(self) -> None:
        assert self._incident
        seen, live, incident = self._seen, self._live, self._incident.model
        fresh = fresh_value(incident.metadata.uid, len(incident.status.attempts) + 1)
        undone = ledger.undone_writes(seen.change_locks[0].lease, clock.now())
        migration = (seen.evidence.migration if seen.evidence else None) or []
        around = replace(seen.surroundings, steps=ledger.steps(seen.change_locks[0].lease), migration=migration)
        around, asked_for = with_their_rules(around, seen.policies, seen.rules), incident.status.requests.state
        # Off the event loop, because a plan may parse a large file.
        possible = await asyncio.to_thread(
            options,
            seen.rules,
            live,
            around,
            seen.readings,
            fresh,
            asked_for,
            self._wanted.suspects,
            self._wanted.edits,
        )
        seen.options = [routed(each, live, seen.rules, seen.applications, undone) for each in possible]

    async def _incident_lock(self) -> None:
        assert self._incident
        metadata = self._incident.model.metadata
        self._seen.incident_lock = await locks.read(self._cluster, self._live.workload, "Incident", metadata)

    async def _change_locks(self) -> None:
        live, it = self._live, self._wanted.remediation
        # A lock is owned by its object, and so would go with one that the plan deletes.
        whole = {each.ref for each in it.spec.changes if each.is_whole} if it else set()
        changed = (ref for ref in sorted(it.spec.written - whole if it else ()) if ref.kind != HPA)
        objects = [live.workload, *filter(None, map(live.objects.get, changed))]
        reads = (locks.read(self._cluster, each, "Remediation", it.metadata if it else None) for each in objects)
        self._seen.change_locks = await together(*reads)

    async def _check_incident(self) -> None:
        """Nothing is written to a workload on the word of a copy."""
        assert self._incident
        if not await self._incident.is_current():
            raise ApiError(409, "the Incident has changed")

    async def _guard(self) -> None:
        self._seen.is_guarded = await decisions_are_guarded(self._cluster, self._subject)

    async def _pauses(self) -> None:
        self._seen.pauses = await read_pauses(self._cluster, self._namespace, clock.now())

    async def _slot(self) -> None:
        it, slots = self._wanted.remediation, self._services.automatic_slots
        if not it or is_automatic(it):
            await note_slot(self._seen, slots.is_free(it.metadata.uid if it else "", clock.now()), slots.limits.at_once)

    async def _remediations(self) -> None:
        self._seen.remediations = await read_remediations(self._cluster, self._namespace)

    async def _consumers(self) -> None:
        policies = await read_policies(self._cluster, self._namespace)

        async def read(consumer: Consumer) -> tuple[Live, Health] | None:
            if not (live := await self._read_live(consumer.kind, consumer.name)):
                return None
            # What anyone can write in that workload's Incident must not fail a fix.
            breaches = [replace(it, own=()) for it in self._services.watched.breaches_of(self._namespace, live.target)]
            rules = with_incidents_signals(merge(policies, live.labels, []), breaches)
            return live, await read_health(self._services, live, rules.signals, rules.settings.verification)

        self._seen.consumers = await together(*map(read, self._wanted.consumers))


async def note_slot(seen: Observed, asking: Awaitable[bool], at_once: int) -> Observed:
    seen.max_automatic = at_once
    try:
        seen.has_slot = await asking
    except SuspendedError as why:
        seen.suspension = str(why)
    return seen
