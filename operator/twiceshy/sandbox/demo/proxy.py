"""Stands in for cluster DNS and kube-proxy: an HTTP proxy that takes a Service's name to one of its ready pods."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from twiceshy.sandbox.apps.web import PORT
from twiceshy.sandbox.processes import LOOPBACK


@contextlib.contextmanager
def service_proxy(pods_of: Callable[[str], list[str]]) -> Iterator[str]:
    """Yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url, status = urlsplit(self.path), 503
            for address in pods_of(str(url.hostname))[:1]:
                with contextlib.suppress(OSError), contextlib.closing(HTTPConnection(address, PORT, timeout=2)) as pod:
                    pod.request("GET", url.path or "/")
                    status = pod.getresponse().status
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.end_headers()

        def log_message(self, *_: Any) -> None:
            """No access log."""

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()
