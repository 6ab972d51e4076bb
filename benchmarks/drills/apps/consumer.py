"""A queue consumer with two common flaws: no timeout on its broker, and no way past a message it cannot read."""

import json
import threading
import time
from urllib.request import urlopen

from twiceshy.sandbox.apps.web import log

_BATCH_SECONDS = 0.25
_STALLED_AFTER_SECONDS = 3


class Consumer(threading.Thread):
    def __init__(self, url: str, *, skip_invalid: bool) -> None:
        super().__init__(daemon=True)
        self._url, self._skip_invalid = url, skip_invalid
        self._progressed = time.monotonic()

    def run(self) -> None:
        while True:
            with urlopen(f"{self._url}/batch") as answer:
                batch = json.load(answer)
            time.sleep(_BATCH_SECONDS)
            if self._skip_invalid or all("order" in message for message in batch):
                urlopen(f"{self._url}/ack?count={len(batch)}").close()
                self._progressed = time.monotonic()

    def backlog(self) -> float:
        if (idle := time.monotonic() - self._progressed) > _STALLED_AFTER_SECONDS:
            log.warning("consumer has made no progress for %d seconds", idle)
        with urlopen(f"{self._url}/depth", timeout=0.8) as answer:
            return float(answer.read())
