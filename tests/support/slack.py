"""A stand-in for Slack on loopback: the Web API calls that the chat makes, and Socket Mode."""

import asyncio
import contextlib
import itertools
import json
import subprocess
import threading
from dataclasses import dataclass, field

from aiohttp import web
from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View

from support.commands import clean_environment
from support.programs import TWICESHY
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import LOOPBACK, free_port

BOT, APP, CHANNEL = "xoxb-test", "xapp-test", "C0TEST"
_MOST_BLOCKS, _LONGEST_MESSAGE = 50, 13_000


def nodes(node):
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from nodes(child)


def words_in(blocks):
    return "\n".join(each["text"] for each in nodes(blocks) if isinstance(each.get("text"), str))


@dataclass
class Message:
    sent: dict
    replies: list = field(default_factory=list)

    @property
    def words(self):
        return words_in(self.sent["blocks"])

    @property
    def buttons(self):
        return {each["action_id"]: each for each in nodes(self.sent["blocks"]) if each.get("type") == "button"}

    @property
    def thread(self):
        return "\n".join(each.words for each in self.replies)


class Slack:
    def __init__(self):
        self.messages, self.whispers, self.forms, self.acknowledged = {}, [], [], set()
        # The answers to the next calls that post, as (status, error).
        self.mishaps = []
        self.socket, self._numbers = None, itertools.count(1)
        self.port, self.loop = free_port(), asyncio.new_event_loop()
        self.url = f"http://{LOOPBACK}:{self.port}/api"

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(30)

    async def start(self):
        app = web.Application()
        app.add_routes([web.post("/api/{method}", self._call), web.get("/link", self._link)])
        self._runner = web.AppRunner(app, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, LOOPBACK, self.port).start()

    async def stop(self):
        await self._runner.cleanup()

    async def _link(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.socket = socket
        async for each in socket:
            self.acknowledged.add(each.json()["envelope_id"])
        return socket

    async def _call(self, request):
        method = request.match_info["method"]
        if request.headers.get("Authorization") != f"Bearer {APP if method.startswith('apps.') else BOT}":
            return web.json_response({"ok": False, "error": "invalid_auth"})
        if method == "chat.postMessage" and self.mishaps:
            status, error = self.mishaps.pop(0)
            return web.json_response({"ok": False, "error": error}, status=status, headers={"Retry-After": "1"})
        body = await request.json() if request.content_type == "application/json" and request.can_read_body else {}
        try:
            answer = self._answer(method, body)
        except Exception as error:  # Slack refuses what the SDK's own models do
            answer = {"error": f"invalid_blocks: {error!r}"}
        return web.json_response({"ok": "error" not in answer, **answer})

    def _answer(self, method, body):
        if method.startswith("chat."):
            assert body["channel"] == CHANNEL and body["text"]
            assert len(body["blocks"]) <= _MOST_BLOCKS and len(words_in(body["blocks"])) <= _LONGEST_MESSAGE
            assert all(each["text"] for each in nodes(body["blocks"]) if "text" in each)
            for block in Block.parse_all(body["blocks"]):
                block.to_dict()
        match method:
            case "apps.connections.open":
                return {"url": f"ws://{LOOPBACK}:{self.port}/link"}
            case "chat.postMessage":
                stamp = f"1700000000.{next(self._numbers):06}"
                if thread := body.get("thread_ts"):
                    self.messages[thread].replies.append(Message(body))
                else:
                    self.messages[stamp] = Message(body)
                return {"ts": stamp}
            case "chat.update" if body["ts"] not in self.messages:
                return {"error": "message_not_found"}
            case "chat.update":
                self.messages[body["ts"]].sent = body
            case "chat.postEphemeral":
                self.whispers.append((body["user"], words_in(body["blocks"])))
            case "views.open":
                View(**body["view"]).to_dict()
                self.forms.append(body["view"])
            case _:
                assert method == "auth.test"
        return {}

    def shows(self, words):
        def find():
            return next((each for each in list(self.messages.values()) if words in each.words), None)

        return until(find, lambda: f"{words!r} among {[each.words for each in self.messages.values()]}")

    def _send(self, user, payload):
        envelope = f"envelope-{next(self._numbers)}"
        payload = {"user": {"id": user}, "trigger_id": envelope, **payload}
        self.run(self.socket.send_json({"type": "interactive", "envelope_id": envelope, "payload": payload}))
        until(lambda: envelope in self.acknowledged, "an acknowledgement")

    def tap(self, user, button):
        self._send(user, {"type": "block_actions", "channel": {"id": CHANNEL}, "actions": [button]})

    def form_of(self, user, button):
        count = len(self.forms)
        self.tap(user, button)
        return until(lambda: self.forms[count:], lambda: f"a form, after {self.whispers}")[0]

    def submit(self, user, form, text, choice=None):
        chosen = choice and next(each for each in nodes(form) if each.get("value") == choice)
        values = {"why": {"why": {"value": text}}, "choice": {"choice": {"selected_option": chosen}}}
        self._send(user, {"type": "view_submission", "view": form | {"state": {"values": values}}})

    @contextlib.contextmanager
    def refusing(self, user, words):
        count = len(self.whispers)
        yield
        ((told, said),) = until(lambda: self.whispers[count:], f"a refusal with {words!r}")
        assert (told, words in said) == (user, True), said

    def break_the_socket(self):
        old = self.socket
        self.run(old.send_json({"type": "disconnect", "reason": "refresh_requested"}))
        until(lambda: self.socket is not old, "another socket")


@contextlib.contextmanager
def slack():
    stand_in = Slack()
    thread = threading.Thread(target=stand_in.loop.run_forever, daemon=True)
    thread.start()
    stand_in.run(stand_in.start())
    try:
        yield stand_in
    finally:
        stand_in.run(stand_in.stop())
        stand_in.loop.call_soon_threadsafe(stand_in.loop.stop)
        thread.join()
        stand_in.loop.close()


def settings_of(stand_in, people):
    given = {"API_URL": stand_in.url, "BOT_TOKEN": BOT, "APP_TOKEN": APP, "CHANNEL": CHANNEL}
    given["USERS"] = ",".join(f"{slack_id}={user}" for slack_id, user in people.items())
    return {f"TWICESHY_CHAT_{name}": value for name, value in given.items()}


@contextlib.contextmanager
def chatting(stand_in, namespace, kubeconfig, people, **settings):
    """Runs `twiceshy chat`. Fails if it logs an error."""
    env = clean_environment(KUBECONFIG=str(kubeconfig), **settings_of(stand_in, people), **settings)
    env = {name: value for name, value in env.items() if not name.lower().endswith("_proxy")}
    stand_in.socket = None
    with subprocess.Popen([*TWICESHY, "chat", "-n", namespace], env=env, stderr=subprocess.PIPE, text=True) as chat:
        try:
            until(lambda: stand_in.socket is not None or chat.poll() is not None, "the chat's socket")
            assert chat.poll() is None
            yield
        finally:
            chat.terminate()
            log = chat.communicate(timeout=60)[1]
            print(log)
    assert chat.returncode == 0
    assert not [each for each in map(json.loads, log.splitlines()) if each["level"] == "error"]
    assert "invalid_blocks" not in log
