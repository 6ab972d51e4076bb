"""Start the operator, and run it until it is told to stop."""

import asyncio
import contextlib
import signal

import structlog
from aiohttp import web

from twiceshy.cluster.api import Cluster
from twiceshy.cluster.credentials import Credentials
from twiceshy.controllers.dispatch import Dispatcher
from twiceshy.controllers.server import check, serving
from twiceshy.controllers.services import Services, Settings
from twiceshy.controllers.watches import Watches
from twiceshy.intake.filing import Filer
from twiceshy.intake.webhook import Webhook
from twiceshy.memory.bank import Bank
from twiceshy.memory.courier import Courier
from twiceshy.memory.library import Library
from twiceshy.memory.store import Store
from twiceshy.prometheus.reader import Prometheus
from twiceshy.report.notifier import Notifier

_FLUSH_SECONDS = 5


async def run(settings: Settings) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for ending in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(ending, stop.set)

    notifier = Notifier(settings.notify_urls)
    async with contextlib.AsyncExitStack() as stack:
        cluster = Cluster(await Credentials.load(settings.kubeconfig))
        stack.push_async_callback(cluster.close)
        bank = Bank(settings.hindsight_url, settings.bank, settings.hindsight_api_key)
        stack.push_async_callback(bank.close)
        library = Library(bank, settings.match_threshold)
        stack.callback(library.start_refreshing().cancel)
        courier = Courier(Store(bank), lambda: dispatcher.memory_has_news(), share=settings.share_memory)
        prometheus = Prometheus(settings.prometheus, settings.confining_labels)
        dispatcher = Dispatcher(Services(settings, cluster, prometheus, courier, library, notifier))
        telling = asyncio.create_task(notifier.run(lambda topic: dispatcher.look_at((topic.namespace, topic.name))))
        stack.callback(telling.cancel)
        carrying = asyncio.create_task(courier.run())
        stack.callback(carrying.cancel)
        stack.push_async_callback(courier.flush, _FLUSH_SECONDS)
        stack.push_async_callback(dispatcher.close)
        watches = Watches(settings, lambda *event: loop.call_soon_threadsafe(dispatcher.see, *event))

        # Neither depends on Prometheus or Hindsight: the operator has work to do without them.
        def liveness() -> str | None:
            return (
                None if watches.is_alive() and not (carrying.done() or telling.done()) else "a background task has died"
            )

        webhook = Webhook(Filer(cluster, settings.namespaces, settings.alert_namespace), settings.alert_token)
        routes = [
            web.get("/healthz", check(liveness)),
            web.get("/readyz", check(lambda: liveness() or watches.problem)),
            web.post("/alerts", webhook.answer),
        ]
        await stack.enter_async_context(serving(settings.listen, routes))
        watches.start()
        structlog.get_logger().info(
            "started", server=cluster.credentials.server, namespaces=settings.namespaces or "all"
        )
        await stop.wait()
        watches.stopping.set()
        await asyncio.to_thread(watches.join, 10)
