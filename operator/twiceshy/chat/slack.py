"""The calls to Slack. Each has a timeout, and fails with SlackError."""

import asyncio
import contextlib
import html
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse
from slack_sdk.web.async_client import AsyncWebClient

from twiceshy.api.base import Json, cut

_CALL_SECONDS = 10
# With the waits that a rate limit asks for.
_PATIENCE_SECONDS = 70
_LONGEST_TEXT = 3000
_ADVICE = {
    "invalid_auth": "check the token",
    "not_authed": "check the token",
    "not_allowed_token_type": "the bot token starts with xoxb-, and the app token with xapp-",
    "missing_scope": "the bot token needs chat:write, and the app token connections:write",
    "not_in_channel": "invite the app to the channel",
    "channel_not_found": "check the channel's ID, and invite the app to it",
}


class SlackError(Exception):
    def __init__(self, code: str, method: str) -> None:
        super().__init__("; ".join(filter(None, (f"Slack's {method} failed: {code}", _ADVICE.get(code)))))
        self.code = code


class Slack:
    def __init__(self, url: str, bot_token: str, channel: str) -> None:
        self.channel = channel
        # The SDK would else send a message again after a broken connection, which can post it twice.
        retries = [AsyncRateLimitErrorRetryHandler(max_retry_count=1)]
        self._web = AsyncWebClient(bot_token, f"{url}/", _CALL_SECONDS, retry_handlers=[*retries])

    async def post(self, text: str, blocks: list[Json], thread: str | None = None, *, loud: bool = False) -> str:
        """Gives the message's id. A loud reply shows in the channel too."""
        place = {"thread_ts": thread, "reply_broadcast": loud} if thread else {}
        quiet = {"unfurl_links": False, "unfurl_media": False, "mrkdwn": False}
        return str((await self._send("chat.postMessage", text, blocks, **place, **quiet))["ts"])

    async def update(self, message: str, text: str, blocks: list[Json]) -> None:
        await self._send("chat.update", text, blocks, ts=message)

    async def whisper(self, user: str, text: str, blocks: list[Json]) -> None:
        await self._send("chat.postEphemeral", text, blocks, user=user)

    async def open_form(self, trigger: str, view: Json) -> None:
        await _answer("views.open", self._web.views_open(trigger_id=trigger, view=view))

    async def _send(self, method: str, text: str, blocks: list[Json], **more: Any) -> Any:
        """`text` is what a phone's notification shows. Slack reads mentions and links in it unless it is escaped."""
        escaped = html.escape(cut(text, _LONGEST_TEXT), quote=False)
        body = {"channel": self.channel, "text": escaped, "blocks": blocks, "parse": "none", **more}
        return await _answer(method, self._web.api_call(method, json=body))

    @contextlib.asynccontextmanager
    async def listening(self, app_token: str, take: Callable[[Json], Awaitable[None]]) -> AsyncIterator[None]:
        """`take` gets each click and each form. The SDK connects again whenever the socket breaks."""

        async def acknowledge(client: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
            # Slack waits only three seconds for this.
            await client.send_socket_mode_response(SocketModeResponse(request.envelope_id))
            if request.type == "interactive":
                await take(request.payload)

        await _answer("auth.test", self._web.auth_test())
        # The SDK would try a wrong token for ever, and say so only in its log.
        opened = await _answer("apps.connections.open", self._web.apps_connections_open(app_token=app_token))
        socket = SocketModeClient(app_token, web_client=self._web)
        socket.wss_uri = opened["url"]
        socket.socket_mode_request_listeners.append(acknowledge)
        try:
            await _answer("socket", socket.connect())
            yield
        finally:
            await socket.close()


async def _answer(method: str, call: Awaitable[Any]) -> Any:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            return await call
    except SlackApiError as error:
        said = getattr(error.response, "data", None)
        raise SlackError(str(said.get("error")) if isinstance(said, dict) else "no usable answer", method) from error
    except (SlackClientError, aiohttp.ClientError, OSError) as error:
        raise SlackError(f"no answer ({str(error) or 'timed out'})", method) from error
