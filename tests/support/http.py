"""Loopback HTTP servers for tests."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from twiceshy.sandbox.processes import LOOPBACK


@contextlib.contextmanager
def serving(answer, port=0, tls=None):
    """`answer(request, body)` gives a status, the bytes to send, and perhaps headers. Yields host:port."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body, *more = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                if body.startswith(b"{"):
                    self.send_header("Content-Type", "application/json")
                for name, value in dict(*more).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        def do_GET(self):
            self.do_POST()

        def do_PATCH(self):
            self.do_POST()

        def do_PUT(self):
            self.do_POST()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((LOOPBACK, port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()
