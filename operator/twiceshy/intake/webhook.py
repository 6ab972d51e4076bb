"""`POST /alerts`. Senders retry a 5xx at once and a 4xx only much later, so whatever may pass is a 503."""

import asyncio
import dataclasses
import hmac
from collections.abc import Callable

import structlog
from aiohttp import web

from twiceshy import metrics
from twiceshy.clients.cluster.api import ApiError
from twiceshy.intake.alerts import BadBodyError, parse
from twiceshy.intake.filing import Filer

MAX_BODY_BYTES = 2 * 2**20
MAX_REQUESTS_AT_ONCE = 32
_DEADLINE_SECONDS = 25


def _refusal(status: int, why: str, **headers: str) -> web.Response:
    return web.json_response({"error": why}, status=status, headers=headers)


class Webhook:
    def __init__(self, filer: Filer, token: str | None, on_alerts: Callable[[], None]) -> None:
        self._filer, self._on_alerts = filer, on_alerts
        self._token = (token or "").strip().encode()
        self._busy = asyncio.Semaphore(MAX_REQUESTS_AT_ONCE)

    async def answer(self, request: web.Request) -> web.Response:
        response = await self._take(request)
        metrics.ALERT_REQUESTS.labels(response.status).inc()
        return response

    async def _take(self, request: web.Request) -> web.Response:
        if not self._token:
            return _refusal(404, "alerts are off; set TWICESHY_ALERT_TOKEN")
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(errors="replace").strip(), self._token):
            return _refusal(401, "send TWICESHY_ALERT_TOKEN as a bearer token", **{"WWW-Authenticate": "Bearer"})
        if self._busy.locked():
            return _refusal(
                503, f"{MAX_REQUESTS_AT_ONCE} requests are under way; send it again", **{"Retry-After": "1"}
            )
        try:
            async with self._busy, asyncio.timeout(_DEADLINE_SECONDS):
                receipt = await self._filer.file(parse(await _body(request)))
        except web.HTTPRequestEntityTooLarge:
            return _refusal(413, f"the limit is {MAX_BODY_BYTES // 2**20} MiB; set max_alerts on the receiver")
        except BadBodyError as error:
            return _refusal(400, str(error))
        except (ApiError, TimeoutError) as error:
            why = f"the alerts are not stored, or not all: {str(error) or 'it took too long'}"
            structlog.get_logger().warning(why)
            return _refusal(503, why, **{"Retry-After": "1"})
        self._on_alerts()
        return web.json_response(dataclasses.asdict(receipt))


async def _body(request: web.Request) -> bytes:
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
    try:
        return await request.clone(client_max_size=MAX_BODY_BYTES).read()
    except (web.RequestPayloadError, ConnectionError) as error:
        raise BadBodyError(f"the body cannot be read: {error}") from error
