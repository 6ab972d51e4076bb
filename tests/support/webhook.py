"""An admission webhook of the real API server, to stop a write at an exact moment."""

import base64
import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from twiceshy.sandbox.client import until
from twiceshy.sandbox.control_plane import OPERATOR
from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.processes import LOOPBACK


@contextlib.contextmanager
def intercepting(shop, resource, before_refusing=lambda: None, *, dry_runs=False):
    """Refuse the operator's updates of `resource`. Yields the list of refused requests."""
    plane, refused, name = shop.stack.plane, [], f"{shop.namespace}.tests.twiceshy.io"

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            is_ours = request["userInfo"]["username"] == OPERATOR and (dry_runs or not request["dryRun"])
            if is_ours:
                before_refusing()
                refused.append(request)
            allowed = not is_ours and request["name"] != "probe"
            response = {"uid": request["uid"], "allowed": allowed, "status": {"message": "change freeze"}}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({**review, "response": response}).encode())

        def log_message(self, *_):
            pass

    def is_acting():
        try:
            shop.kubectl("create", "configmap", "probe", "--dry-run=server")
        except SandboxError as error:
            return "change freeze" in str(error)
        return False

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(plane.server_pem)
    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        everywhere = {"apiGroups": ["*"], "apiVersions": ["*"]}
        hook = {
            "name": name,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": shop.namespace}},
            "rules": [
                {**everywhere, "operations": ["UPDATE"], "resources": [resource]},
                {**everywhere, "operations": ["CREATE"], "resources": ["configmaps"]},
            ],
            "clientConfig": {
                "url": f"https://{LOOPBACK}:{server.server_port}",
                "caBundle": base64.b64encode(plane.ca_file.read_bytes()).decode(),
            },
        }
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
        shop.kubectl("create", "-f-", stdin=json.dumps({**kind, "metadata": {"name": name}, "webhooks": [hook]}))
        try:
            until(is_acting, "the webhook to act")
            yield refused
        finally:
            shop.kubectl("delete", kind["kind"], name)
            until(lambda: not is_acting(), "the webhook to go")
            server.shutdown()
