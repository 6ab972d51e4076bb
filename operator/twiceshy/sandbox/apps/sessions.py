"""A connection pool with a common flaw: it is sized per process, with no thought for what the server accepts."""

import threading
from collections import OrderedDict
from typing import Any

import psycopg


class SessionPool:
    """Keeps a connection for each of the last `size` customers."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size = url, size
        self._open: OrderedDict[str, psycopg.Connection[Any]] = OrderedDict()
        self._lock = threading.Lock()

    def query(self, customer: str) -> None:
        with self._lock:
            if customer not in self._open:
                if len(self._open) >= self._size:
                    self._open.popitem(last=False)[1].close()
                self._open[customer] = psycopg.connect(self._url, autocommit=True, connect_timeout=2)
            self._open.move_to_end(customer)
            self._open[customer].execute("select %s::text, now()", [customer])
