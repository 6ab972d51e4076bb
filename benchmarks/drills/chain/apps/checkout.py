"""Keeps the cart in Redis and calls payments. It logs JSON, with Python's and Redis's own words for a failure."""

import json
import os
import random
import socket
import threading
import time
import traceback
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

_TIMEOUT = float(os.environ["TIMEOUT_SECONDS"])
_INVALID_COUPONS = 0.04


class RedisError(Exception):
    pass


def log(level: str, message: str, **fields: object) -> None:
    print(json.dumps({"time": time.time(), "level": level, "msg": message, "err": None} | fields) + "\n", end="")


def redis(command: str) -> str:
    with socket.create_connection((os.environ["REDIS_HOST"], int(os.environ["REDIS_PORT"])), _TIMEOUT) as server:
        server.sendall(f"{command}\r\n".encode())
        reply = server.makefile().readline().strip()
    if reply[:1] in ("-", ""):
        raise RedisError(reply[1:] or "Connection closed by server")
    return reply[1:]


class Handler(BaseHTTPRequestHandler):
    catalog = b""

    def do_GET(self) -> None:
        self.send_response(200 if self.path == "/healthz" else self._check_out())
        self.send_header("Content-Length", "0")
        self.end_headers()

    def _check_out(self) -> int:
        called = f"{os.environ['REDIS_HOST']}:{os.environ['REDIS_PORT']}"
        try:
            redis(f"SETEX cart:{random.randrange(1000)} 60 apples")
            if (size := int(redis("INCRBY catalog:mib 0")) << 20) != len(Handler.catalog):
                Handler.catalog = b"x" * size
            called = os.environ["PAYMENTS_URL"]
            urllib.request.urlopen(called, timeout=_TIMEOUT).close()
        except Exception:
            log("error", "checkout failed", peer=called, err=traceback.format_exc(), trace_id=os.urandom(8).hex())
            return 500
        if random.random() < _INVALID_COUPONS:
            log("error", f"coupon {random.randrange(10**6)} is not valid")
        log("info", "order placed", status=200, path=self.path)
        return 200

    def log_message(self, *_: Any) -> None:
        """It has its own access log."""


def _fail_to_export_metrics() -> None:
    while True:
        time.sleep(2)
        log("warn", "metrics export failed", err="dial tcp statsd:8125: connect: connection refused")


if __name__ == "__main__":
    threading.Thread(target=_fail_to_export_metrics, daemon=True).start()
    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer((os.environ["POD_IP"], 8080), Handler).serve_forever()
