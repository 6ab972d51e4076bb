"""The card processor, which is outside the cluster."""

import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

HOST = "api.cardvendor.example.com"
PORT = 8443
KEY = "key-that-the-vendor-gave-us"


class Vendor:
    def __init__(self, address: str) -> None:
        self.address = address
        # All of these may be changed while it runs.
        self.status, self.delay_seconds, self.key = 200, 0.0, KEY
        self.status_of: Callable[[str], int] = lambda _path: self.status
        vendor = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                time.sleep(vendor.delay_seconds)
                self.send_response(vendor.status_of(self.path) if self.headers["Authorization"] == vendor.key else 401)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_: Any) -> None:
                """No access log."""

        class Server(ThreadingHTTPServer):
            def handle_error(self, *_: Any) -> None:
                """Callers time out."""

        self._server = Server((address, PORT), Handler)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()
