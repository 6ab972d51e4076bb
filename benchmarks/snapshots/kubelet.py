"""Serve a snapshot's logs to the API server, as its nodes would."""

import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from twiceshy.sandbox.control_plane import ControlPlane
from twiceshy.sandbox.node.output import line_stamp
from twiceshy.sandbox.processes import LOOPBACK

Log = list[tuple[datetime, str]]


class Kubelet(ThreadingHTTPServer):
    def __init__(self, plane: ControlPlane) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        # By pod and container.
        self.logs: dict[tuple[str, str], Log] = {}
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=plane.ca_file)
        tls.verify_mode = ssl.CERT_REQUIRED
        tls.load_cert_chain(plane.server_pem)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Kubelet
    timeout = 30

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query, (*_, pod, container) = dict(parse_qsl(url.query)), url.path.split("/")
        since = datetime.now(UTC) - timedelta(seconds=int(query.get("sinceSeconds", 10**9)))
        log = self.server.logs.get((pod, container), [])
        lines = [line_stamp(at).strip() + f" {text}\n".encode() for at, text in log if at >= since]
        body = b"".join(lines[-int(query.get("tailLines", len(lines))) :])
        body = body[: int(query.get("limitBytes", len(body)))]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
