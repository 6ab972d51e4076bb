"""The drills' service. It uses each backend whose URL is set, and can go wrong in as many ways."""

import argparse
import json
import os
import threading
import time
from pathlib import Path
from urllib.request import urlopen

import prometheus_client
from consumer import Consumer  # type: ignore[import-not-found]  # a pod runs this file as a script

from twiceshy.sandbox.apps.web import log, serve

_WORKERS = 2
_WORK_SECONDS = 0.25
_SPAN_BYTES = 800_000
_PRODUCT_BYTES = 1000


class Storefront:
    def __init__(self, pricing: str) -> None:
        self._pricing = pricing
        self._timeout = float(os.environ["REQUEST_TIMEOUT"])
        self._workers = threading.Semaphore(_WORKERS)
        self._unsent_spans: list[bytes] = []
        self._index = b""
        self._pool = None
        if url := os.environ.get("DATABASE_URL"):
            from twiceshy.sandbox.apps.sessions import SessionPool  # slow to import, and most drills need none

            self._pool = SessionPool(url, int(os.environ["DB_POOL_SIZE"]))

    def handle(self, customer: str) -> None:
        if not self._workers.acquire(timeout=_WORK_SECONDS):
            raise RuntimeError(f"all {_WORKERS} workers are busy")
        try:
            time.sleep(_WORK_SECONDS)
        finally:
            self._workers.release()
        self._trace()
        self._refresh_index()
        if self._pool:
            self._pool.query(customer)
        if os.environ["RECOMMENDATIONS"] == "on":
            self._call("recommendations")
        self._checkout(self._price())
        self._call("ledger")

    def _call(self, service: str, path: str = "") -> bytes:
        if not (url := os.environ.get(f"{service.upper()}_URL")):
            return b""
        try:
            with urlopen(url + path, timeout=self._timeout) as answer:
                return bytes(answer.read())
        except OSError as error:
            raise ConnectionError(f"request to {service} failed: {getattr(error, 'reason', error)}") from error

    def _trace(self) -> None:
        if os.environ["TRACING"] == "on":
            self._unsent_spans.append(b"." * _SPAN_BYTES)
            try:
                self._call("collector")
                self._unsent_spans.clear()
            except ConnectionError:
                log.warning("tracing could not export %d spans, and will try again", len(self._unsent_spans))

    def _refresh_index(self) -> None:
        size = int(self._call("catalog") or 0) * _PRODUCT_BYTES
        if size != len(self._index):
            self._index = b"." * size

    def _price(self) -> dict[str, int]:
        key = f"prices-{os.environ['CACHE_GENERATION']}"
        try:
            price: dict[str, int] = json.loads(self._call("cache", f"/{key}") or '{"cents": 100}')
        except json.JSONDecodeError as error:
            raise ValueError(f"cannot decode cache entry {key}: {error}") from error
        return {"cents": price["amount"]} if self._pricing == "v2" else price

    def _checkout(self, price: dict[str, int]) -> None:
        flags = json.loads(Path("etc/flags/flags.json").read_text())
        if flags["oneClickPay"]["enabled"] and "wallet" not in price:
            raise LookupError("order has no wallet to charge")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--pricing", default="v1")
    parser.add_argument("--banner")
    storefront = Storefront(parser.parse_args().pricing)
    backlog = prometheus_client.Gauge("queue_backlog", "Messages that wait")
    if queue := os.environ.get("QUEUE_URL"):
        consumer = Consumer(queue, skip_invalid=os.environ["CONSUMER_SKIP_INVALID"] == "on")
        consumer.start()
        backlog.set_function(consumer.backlog)
    serve(storefront.handle)
