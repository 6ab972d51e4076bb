"""Start the operator, and run it until it is told to stop."""

import asyncio
import contextlib
import gc
import signal
import sys
from collections.abc import Coroutine

import structlog
from aiohttp import web

from twiceshy import metrics
from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.cluster.credentials import Credentials
from twiceshy.clients.cluster.election import Election, Leadership, identity, lease_name
from twiceshy.clients.cluster.shelf import Shelf
from twiceshy.clients.git.hosts import Hosts
from twiceshy.clients.memory.bank import Bank
from twiceshy.clients.memory.library import Library
from twiceshy.clients.memory.outbox import Outbox
from twiceshy.clients.prometheus.reader import Prometheus
from twiceshy.controllers import server
from twiceshy.controllers.dispatch import Dispatcher
from twiceshy.controllers.services import Services, Settings
from twiceshy.controllers.watch_check import WatchCheck
from twiceshy.controllers.watched import Watched
from twiceshy.controllers.watches import Watches
from twiceshy.execute.automatic_slots import AutomaticSlots
from twiceshy.intake.filing import Filer
from twiceshy.intake.last_alert import LastAlert
from twiceshy.intake.webhook import Webhook
from twiceshy.machine.automatic import AutomaticLimits
from twiceshy.report.notifier import Notifier

_THREAD_TURN_SECONDS = 0.001
_FLUSH_SECONDS = 5


async def run(settings: Settings) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for ending in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(ending, stop.set)

    leadership = Leadership(elected=settings.leader_elect)
    notifier = Notifier(settings.notify_urls, leadership.is_leader)
    credentials = await Credentials.load(settings.kubeconfig)
    # Alerts and the election go their own way: every replica has them, and no flood of steps may hold them up.
    cluster, alerting, electing = Cluster(credentials, leadership.is_leader), Cluster(credentials), Cluster(credentials)
    bank = Bank(settings.hindsight_url, settings.bank, settings.hindsight_api_key)
    library = Library(bank, settings.match_threshold)
    outbox = Outbox(bank, lambda: dispatcher.memory_has_news(), share=settings.share_memory)
    prometheus = Prometheus(settings.prometheus, settings.confining_labels)
    # With no election it need have no rights in a namespace of its own.
    served = None if settings.leader_elect else min(settings.namespaces, default=None)
    home = settings.leader_namespace or served or credentials.namespace()
    name = settings.leader_lease or lease_name(settings.namespaces)
    limits = AutomaticLimits(settings.max_automatic, settings.automatic_cooldown)
    slots = AutomaticSlots(cluster, (home, f"{name}-automatic"), limits)
    hosts = Hosts(settings.repositories, leadership.is_leader)
    # Records quote logs, so those of one served namespace are never kept in another.
    private = home if len(settings.namespaces) == 1 else settings.leader_namespace or credentials.namespace()
    watched = Watched(Shelf((private, f"{name}-owed"), lambda: leadership.term))
    dispatcher = Dispatcher(
        Services(settings, cluster, prometheus, outbox, library, notifier, slots, hosts, watched), leadership
    )
    check = WatchCheck(electing, settings.namespaces, dispatcher.forget)
    election = Election(electing, (home, name), identity(settings.listen), settings.lease_duration)
    metrics.LEADER.set_function(leadership.is_leader)
    metrics.RECORDS_WAITING.set_function(outbox.waiting)
    tasks: list[asyncio.Task[None]] = []

    def see(kind: str, obj: Json, deleted: bool) -> None:
        check.see(kind, obj, deleted)
        dispatcher.see(kind, obj, deleted)

    watches = Watches(settings, lambda *event: loop.call_soon_threadsafe(see, *event))

    # Neither depends on Prometheus or Hindsight: the operator has work to do without them.
    def liveness() -> str | None:
        return check.stalled if watches.is_alive() and not any(each.done() for each in tasks) else "a task has died"

    def readiness() -> str | None:
        return liveness() or watches.problem or check.unreachable or election.problem

    filer = Filer(alerting, settings.namespaces, settings.alert_namespace, settings.alert_labels)
    last_alert = LastAlert(alerting, (home, f"{name}-alerts"))
    webhook = Webhook(filer, settings.alert_token, last_alert.note)
    routes = [
        web.get("/healthz", server.check(liveness)),
        web.get("/readyz", server.check(readiness)),
        web.get("/metrics", server.expose_metrics),
        web.post("/alerts", webhook.answer),
    ]
    async with contextlib.AsyncExitStack() as stack:

        def start(work: Coroutine[None, None, None]) -> None:
            tasks.append(asyncio.create_task(work))
            stack.callback(tasks[-1].cancel)

        stack.push_async_callback(cluster.close)
        stack.push_async_callback(bank.close)
        stack.push_async_callback(hosts.close)
        watches.start()
        # Before the election, because holding the address is what makes our identity ours alone.
        await stack.enter_async_context(server.serving(settings.listen, routes))
        if settings.leader_elect:
            stack.push_async_callback(election.resign, leadership)
            start(election.run(leadership))
        stack.callback(library.start_refreshing().cancel)
        start(last_alert.run())
        start(outbox.run())
        stack.push_async_callback(outbox.flush, _FLUSH_SECONDS)
        start(notifier.run(dispatcher.notifier_has_news))
        start(check.run(watches, settings.lease_duration))
        stack.push_async_callback(dispatcher.close)
        start(dispatcher.deletions.run())
        start(dispatcher.indexer.run())
        start(dispatcher.watch_suggestions())
        start(dispatcher.tracker.run(settings.namespaces))
        # What was imported lasts for ever, so the collector need not walk it in the middle of a step.
        gc.freeze()
        # Each time that the loop wakes, it waits this long for a thread that is reading a large ConfigMap or log.
        sys.setswitchinterval(_THREAD_TURN_SECONDS)
        structlog.get_logger().info("started", server=credentials.server, namespaces=settings.namespaces or "all")
        await stop.wait()
        watches.stopping.set()
        await asyncio.to_thread(watches.join, 10)
