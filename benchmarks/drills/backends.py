"""The servers that a drilled service depends on. Each has a port of its own, so that it can really go down."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from twiceshy.sandbox.processes import LOOPBACK, free_port

_BATCH = 10


class Backend:
    """Answers each path with what `entries` holds for it, or with nothing."""

    def __init__(self) -> None:
        self.entries: dict[str, str] = {}
        self._stopped = threading.Event()
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = answer(self.path).encode()
                self.send_response(200)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: Any) -> None:
                """No access log."""

        class Server(ThreadingHTTPServer):
            def handle_error(self, *_: Any) -> None:
                """Pods are killed in mid-request."""

        self._server = Server((LOOPBACK, free_port()), Handler)
        self.url = f"http://{LOOPBACK}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def answer(self, path: str) -> str:
        return self.entries.get(path, "")

    def stop(self) -> None:
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()


class Broker(Backend):
    """A queue that fills at `per_second`."""

    def __init__(self) -> None:
        self.per_second = 10.0
        # The next fetch never gets an answer, as after a failover.
        self.drop_a_connection = False
        # A malformed message is at the head until someone acknowledges it.
        self.poisoned = False
        self._poison_is_out = False
        self._depth, self._counted_at, self._lock = 0.0, time.monotonic(), threading.Lock()
        super().__init__()

    def depth(self, taken: int = 0) -> int:
        with self._lock:
            now = time.monotonic()
            self._depth = max(self._depth + (now - self._counted_at) * self.per_second - taken, 0)
            self._counted_at = now
            return int(self._depth)

    def answer(self, path: str) -> str:
        if path == "/batch":
            if self.drop_a_connection:
                self.drop_a_connection = False
                self._stopped.wait()
            self._poison_is_out = self.poisoned
            return json.dumps([{} if self.poisoned else {"order": 1}] * min(self.depth(), _BATCH))
        taken = int(path.partition("=")[2] or 0)
        # The batch that was in hand before the poison came does not hold it.
        self.poisoned &= not (taken and self._poison_is_out)
        return str(self.depth(taken))
