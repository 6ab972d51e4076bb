"""One operator process: everything that `twiceshy run` starts, but for kopf and the HTTP port."""

import asyncio
import contextvars
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from benchmarks.simulation.api_server import ApiServer, Change
from benchmarks.simulation.loop import JumpingLoop
from benchmarks.simulation.servers import Link, Series, SimulatedBank, SimulatedCluster, SimulatedPrometheus, Weather
from twiceshy import clock
from twiceshy.clients.cluster.election import Election, Leadership
from twiceshy.clients.cluster.shelf import Shelf
from twiceshy.clients.memory.bank import Bank, Document
from twiceshy.clients.memory.library import Library
from twiceshy.clients.memory.outbox import Outbox
from twiceshy.controllers.dispatch import Dispatcher
from twiceshy.controllers.services import Services
from twiceshy.controllers.watched import Watched
from twiceshy.execute.automatic_slots import AutomaticSlots
from twiceshy.intake.labels import AlertLabels
from twiceshy.machine.automatic import AutomaticLimits
from twiceshy.report.notifier import Notifier

_WATCHED = ("Incident", "Remediation", "RemediationPolicy")
_HOME = "twiceshy-system"
# Longer than the default, because renewals would else be most of what is simulated.
LEASE_SECONDS = 120
MAX_AUTOMATIC = 3


@dataclass(frozen=True)
class Servers:
    loop: JumpingLoop
    api: ApiServer
    series: dict[str, Series]
    documents: dict[str, Document]
    weather: Weather
    # False for a cluster that lacks their CRD.
    has_checkpoints: bool = True
    # False for an operator that was given no Hindsight.
    has_hindsight: bool = True
    # Whoever names one must also stand in for `Receiver.send`.
    notify_urls: tuple[str, ...] = ()
    alerts: dict[str, Series] = field(default_factory=dict)


@dataclass(frozen=True)
class _Settings:
    keep_finished: timedelta = timedelta(days=7)
    argocd_namespace: str = "argocd"
    namespaces: tuple[str, ...] = ()
    watch_kinds: tuple[str, ...] = ()
    watch_secrets: bool = False
    alert_labels: AlertLabels = field(default_factory=AlertLabels)


class Replica:
    def __init__(self, servers: Servers, name: str, *, elected: bool) -> None:
        self._servers, self.name, self.link = servers, name, Link()
        self.leadership = Leadership(elected=elected)
        # How late its watches are.
        self.lag = 0.01
        self._events: asyncio.Queue[tuple[float, Change]] = asyncio.Queue()
        context = contextvars.copy_context()
        context.run(clock.unix_time.set, servers.loop.unix_time)
        self._running = servers.loop.create_task(self._run(elected), context=context)

    def kill(self) -> None:
        self.link.is_dead = True
        self.link.thawed.set()
        self._running.cancel()

    async def _run(self, elected: bool) -> None:
        servers, leadership = self._servers, self.leadership
        cluster = SimulatedCluster(servers.api, servers.weather, self.link, leadership.is_leader)
        bank = SimulatedBank(servers.documents, servers.weather, self.link) if servers.has_hindsight else Bank(None, "")
        outbox = Outbox(bank, lambda: dispatcher.memory_has_news(), share=False)
        slots = AutomaticSlots(cluster, (_HOME, "automatic"), AutomaticLimits(MAX_AUTOMATIC, timedelta(hours=1)))
        prometheus = SimulatedPrometheus(servers.series, servers.alerts, servers.weather)
        notifier = Notifier(servers.notify_urls, leadership.is_leader)
        watched = Watched(Shelf((_HOME, "owed"), lambda: leadership.term))
        settings: Any = _Settings()
        services = Services(
            settings,
            cluster,
            prometheus,
            outbox,
            Library(bank, 1),
            notifier,
            slots,
            watched=watched,
            chance=servers.weather.chance,
        )
        dispatcher = Dispatcher(services, leadership)
        electing = SimulatedCluster(servers.api, servers.weather, self.link, lambda: True)
        election = Election(electing, (_HOME, "leader"), self.name, timedelta(seconds=LEASE_SECONDS))
        for kind in _WATCHED:
            servers.api.watchers[kind].append(self._hear)
            for obj in servers.api.find(kind, None):
                self._hear(Change(None, obj, ""))
        try:
            await asyncio.gather(
                self._watch(dispatcher),
                outbox.run(),
                notifier.run(dispatcher.notifier_has_news),
                dispatcher.deletions.run(),
                *([election.run(leadership)] if elected else []),
                dispatcher.indexer.run(),
                dispatcher.watch_suggestions(),
                *([dispatcher.tracker.run(())] if servers.has_checkpoints else []),
            )
        finally:
            for kind in _WATCHED:
                servers.api.watchers[kind].remove(self._hear)
            await dispatcher.close()

    def _hear(self, change: Change) -> None:
        self._events.put_nowait((self._servers.loop.time() + self.lag, change))

    async def _watch(self, dispatcher: Dispatcher) -> None:
        while True:
            due, change = await self._events.get()
            if (early := due - self._servers.loop.time()) > 0:
                await asyncio.sleep(early)
            await self.link.wait()
            dispatcher.see(change.obj["kind"], change.obj, change.new is None)
