"""All of the kopf wiring. kopf runs in a thread of its own, because it takes over the loop that it runs in."""

import asyncio
import logging
import threading
from collections.abc import Callable
from typing import Any, cast

import kopf
import structlog

from twiceshy.cluster.api import ApiError, Cluster
from twiceshy.cluster.credentials import Credentials
from twiceshy.controllers.cancelling import cancel_until_ended
from twiceshy.controllers.services import Settings
from twiceshy.model.base import GROUP, VERSION, Json

PLURALS = {"Incident": "incidents", "Remediation": "remediations", "RemediationPolicy": "remediationpolicies"}
_MAX_PAUSE_SECONDS = 10
_STOP_CHECK_SECONDS = 0.1
_STOP_PATIENCE_SECONDS = 3


async def allowed_namespaces(cluster: Cluster, namespaces: tuple[str, ...]) -> tuple[str, ...]:
    """Those that may be watched. kopf would give up on all for one that is forbidden, and miss a missing CRD."""
    allowed, refusal = [], None
    for namespace in namespaces or (None,):
        try:
            for kind in PLURALS:
                await cluster.find(kind, namespace, limit="1")
            allowed.append(namespace)
        except ApiError as error:
            if error.status == 404:
                raise ApiError(404, f"the CRD of {kind} is missing; run kubectl apply -f crds/") from error
            if not error.denied:
                raise
            refusal = error
    if refusal and not allowed:
        raise refusal
    return tuple(filter(None, allowed))


class Watches(threading.Thread):
    def __init__(self, settings: Settings, see: Callable[[str, Json, bool], object]) -> None:
        super().__init__(name="watches", daemon=True)
        self._settings = settings
        self._see = see
        self._started_up = threading.Event()
        self.stopping = threading.Event()
        self.restarting = threading.Event()
        self._problem = "the watches have not started yet"
        # Empty for all.
        self.namespaces = settings.namespaces

    @property
    def problem(self) -> str | None:
        return None if self._started_up.is_set() else self._problem

    def run(self) -> None:
        # kopf warns that it takes no signals in this thread, which is the point of the thread.
        logging.getLogger(kopf.operator.__module__).addFilter(lambda line: "OS signals" not in line.getMessage())
        pause = 0.25
        while not self.stopping.is_set():
            self.restarting.clear()
            try:
                asyncio.run(self._watch())
                self._problem = "the watches are starting again"
            except Exception as error:  # kopf gives up on a lasting 503, 403 or 401, and we must not
                self._problem = f"cannot watch the resources: {error or type(error).__name__}"
                structlog.get_logger().warning(self._problem)
            pause = 0.5 if self._started_up.is_set() else min(pause * 2, _MAX_PAUSE_SECONDS)
            self._started_up.clear()
            self.stopping.wait(pause)

    async def _watch(self) -> None:
        cluster = Cluster(await Credentials.load(self._settings.kubeconfig))
        # Given the thread's own event, kopf would wait for it in an executor, and the loop could then never close.
        stop, own = asyncio.Event(), asyncio.current_task()
        try:
            self.namespaces = await allowed_namespaces(cluster, self._settings.namespaces)
            if forbidden := sorted(set(self._settings.namespaces) - set(self.namespaces)):
                structlog.get_logger().warning("some namespaces are forbidden, and not served", namespaces=forbidden)
            operator = kopf.operator(
                registry=self._registry(cluster.credentials),
                settings=_kopf_settings(),
                standalone=True,
                # Or kopf asks for the user's name, and a pod's user has none.
                identity=cast(Any, "twiceshy"),
                clusterwide=not self.namespaces,
                namespaces=self.namespaces,
                stop_flag=stop,
                ready_flag=self._started_up,
            )
            await self._supervise(asyncio.create_task(operator), stop)
        finally:
            await cancel_until_ended(lambda: (each for each in asyncio.all_tasks() if each is not own))
            await cluster.close()

    async def _supervise(self, operator: asyncio.Task[None], stop: asyncio.Event) -> None:
        """kopf can hang for ever as it stops, when one of its watches begins to log in again just then."""
        while not (operator.done() or self.stopping.is_set() or self.restarting.is_set()):
            await asyncio.wait([operator], timeout=_STOP_CHECK_SECONDS)
        stop.set()
        await asyncio.wait([operator], timeout=_STOP_PATIENCE_SECONDS)
        if operator.done():
            operator.result()

    def _registry(self, credentials: Credentials) -> kopf.OperatorRegistry:
        registry = kopf.OperatorRegistry()

        @kopf.on.login(registry=registry)
        async def login(**_: Any) -> kopf.AiohttpSession:
            return kopf.AiohttpSession(server=credentials.server, aiohttp_session=credentials.session())

        def forward(kind: str) -> None:
            @kopf.on.event(GROUP, VERSION, PLURALS[kind], id=kind, registry=registry)
            async def on_event(event: Any, **_: Any) -> None:
                self._see(kind, event["object"], event["type"] == "DELETED")

        for kind in PLURALS:
            forward(kind)
        return registry


class _NoDiffs(kopf.AnnotationsDiffBaseStorage):
    """kopf would copy each object that it hears of, for handlers of changes, and we have none."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}


def _kopf_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.persistence.diffbase_storage = _NoDiffs()
    settings.scanning.disabled = True
    settings.posting.enabled = False
    settings.networking.request_timeout = 30
    settings.networking.connect_timeout = 10
    # Giving up soon means that we start afresh, and that /readyz tells the truth meanwhile.
    settings.networking.error_backoffs = (0.5, 1, 2)
    settings.watching.server_timeout = 300
    settings.watching.client_timeout = 330
    settings.watching.chunk_size = 200
    return settings
