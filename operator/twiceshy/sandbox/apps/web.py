"""Serve one request handler on the pod's address, with metrics and a health check."""

import logging
import os
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import prometheus_client

PORT = 8080

log = logging.getLogger("app")
_requests = prometheus_client.Counter("http_requests", "Requests answered")
_errors = prometheus_client.Counter("http_errors", "Requests answered with a 5xx")


def serve(handle: Callable[[str], None]) -> None:
    """`handle` gets the customer's id. Whatever it raises is logged and answered with a 500."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")

    def answer(target: str) -> tuple[int, bytes]:
        url = urlsplit(target)
        if url.path == "/metrics":
            return 200, prometheus_client.generate_latest()
        if url.path != "/":
            return (200 if url.path == "/healthz" else 404), b""
        try:
            handle(dict(parse_qsl(url.query)).get("customer", ""))
        except Exception as error:
            log.error("%s: %s", type(error).__name__, " ".join(str(error).split()))
            _errors.inc()
            return 500, b""
        finally:
            _requests.inc()
        return 200, b""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, body = answer(self.path)
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            """No access log."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_: Any) -> None:
            """A caller that hangs up is not this service's error."""

    log.info("listening")
    Server((os.environ["POD_IP"], PORT), Handler).serve_forever()
