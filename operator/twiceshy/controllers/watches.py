"""All of the kopf wiring. kopf runs in a thread of its own, because it takes over the loop that it runs in."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from typing import Any, cast

import aiohttp
import kopf
import structlog

from twiceshy.api.base import API_VERSION, GROUP, VERSION, Json
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.cluster.credentials import Credentials
from twiceshy.controllers.cancelling import cancel_until_ended
from twiceshy.controllers.services import Settings

PLURALS = {"Incident": "incidents", "Remediation": "remediations", "RemediationPolicy": "remediationpolicies"}
_LEAST_PAUSE_SECONDS = 0.1
_MAX_PAUSE_SECONDS = 10
_POLL_SECONDS = 0.5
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


async def _what_is_wrong(response: aiohttp.ClientResponse) -> str | None:
    """kopf asks once which resources there are, and a server that has just started may leave ours out."""
    path = response.url.path
    # kopf lists again after a 410, and waits after a 429.
    if response.status >= 400 and response.status not in (410, 429):
        return f"the API server answered {response.status} for {path}"
    for ending, field, wanted in (
        ("/apis", "groups", {GROUP}),
        (f"/apis/{API_VERSION}", "resources", set(PLURALS.values())),
    ):
        if response.ok and path.endswith(ending):
            listed = {each["name"] for each in (await response.json()).get(field, [])}
            return f"the API server does not list {min(wanted - listed)} yet" if wanted - listed else None
    return None


class Watches(threading.Thread):
    def __init__(self, settings: Settings, see: Callable[[str, Json, bool], object]) -> None:
        super().__init__(name="watches", daemon=True)
        self._settings = settings
        self._see = see
        self._started_up = threading.Event()
        self.stopping = threading.Event()
        self.restarting = threading.Event()
        self._problem = "the watches have not started yet"
        self._broken: str | None = None
        self.starts = 0
        # Empty for all.
        self.namespaces = settings.namespaces

    @property
    def problem(self) -> str | None:
        return None if self._started_up.is_set() else self._problem

    def run(self) -> None:
        # kopf warns that it takes no signals in this thread, which is the point of the thread.
        logging.getLogger(kopf.operator.__module__).addFilter(lambda line: "OS signals" not in line.getMessage())
        pause = _LEAST_PAUSE_SECONDS
        while not self.stopping.is_set():
            self.restarting.clear()
            began = time.monotonic()
            try:
                asyncio.run(self._watch())
            except Exception as error:  # kopf gives up on a lasting 503, 403 or 401, and we must not
                self._report(str(error) or type(error).__name__)
            self._started_up.clear()
            has_lasted = time.monotonic() > began + _MAX_PAUSE_SECONDS
            pause = _LEAST_PAUSE_SECONDS if has_lasted else min(pause * 2, _MAX_PAUSE_SECONDS)
            self.stopping.wait(pause)

    def _report(self, why: str) -> None:
        if self._problem != (problem := f"cannot watch the resources: {why}"):
            structlog.get_logger().warning(problem)
        self._problem = problem

    async def _watch(self) -> None:
        cluster = Cluster(await Credentials.load(self._settings.kubeconfig))
        # Given the thread's own event, kopf would wait for it in an executor, and the loop could then never close.
        stop, own = asyncio.Event(), asyncio.current_task()
        try:
            self.namespaces = await self._await_server(cluster)
            if forbidden := sorted(set(self._settings.namespaces) - set(self.namespaces)):
                structlog.get_logger().warning("some namespaces are forbidden, and not served", namespaces=forbidden)
            self._problem, self._broken = "the watches are starting again", None
            self.starts += 1
            operator = kopf.operator(
                registry=self._registry(cluster.credentials),
                settings=_kopf_settings(),
                standalone=True,
                # Without an identity, kopf asks for the user's name, and a pod's user has none.
                identity=cast(Any, "twiceshy"),
                clusterwide=not self.namespaces,
                namespaces=self.namespaces,
                stop_flag=stop,
                ready_flag=self._started_up,
            )
            await self._supervise(asyncio.create_task(operator), stop)
        finally:
            self._started_up.clear()
            await cancel_until_ended(lambda: (each for each in asyncio.all_tasks() if each is not own))
            await cluster.close()

    async def _await_server(self, cluster: Cluster) -> tuple[str, ...]:
        """With no backoff, because a server that is away takes no load, and the watches are needed at once."""
        while True:
            try:
                return await allowed_namespaces(cluster, self._settings.namespaces)
            except ApiError as error:
                if self.stopping.is_set() or 0 < error.status < 500:
                    raise
                self._report(str(error))
            await asyncio.sleep(_POLL_SECONDS)

    async def _notice_breaks(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """While an API server stops or starts, kopf can lose a watch for good or never begin it, and say nothing."""
        try:
            response = await send(request)
            self._broken = self._broken or await _what_is_wrong(response)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            self._broken = self._broken or f"no answer from the API server: {str(error) or 'timed out'}"
        if self._broken:
            # kopf would only retry and fill the log. It is about to be cancelled.
            await asyncio.Event().wait()
        return response

    async def _supervise(self, operator: asyncio.Task[None], stop: asyncio.Event) -> None:
        """kopf can hang for ever as it stops, when one of its watches begins to log in again just then."""
        while not (operator.done() or self.stopping.is_set() or self.restarting.is_set() or self._broken):
            await asyncio.wait([operator], timeout=_STOP_CHECK_SECONDS)
        self._started_up.clear()
        if self._broken:
            self._report(self._broken)
        stop.set()
        await asyncio.wait([operator], timeout=_POLL_SECONDS if self._broken else _STOP_PATIENCE_SECONDS)
        if operator.done():
            operator.result()

    def _registry(self, credentials: Credentials) -> kopf.OperatorRegistry:
        registry = kopf.OperatorRegistry()

        @kopf.on.login(registry=registry)
        async def login(**_: Any) -> kopf.AiohttpSession:
            return kopf.AiohttpSession(
                server=credentials.server, aiohttp_session=credentials.session(self._notice_breaks)
            )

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
    # Only a 429 gets this far.
    settings.networking.error_backoffs = (0.5, 1, 2)
    settings.watching.server_timeout = 300
    settings.watching.client_timeout = 330
    settings.watching.chunk_size = 200
    return settings
