"""A receiver of notifications."""

import contextlib
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.http import serving
from twiceshy.sandbox.client import until


@dataclass
class Inbox:
    # The messages are in a file, so that other processes can read them.
    file: Path
    url: str = ""
    status: int = 200

    @property
    def messages(self):
        return [json.loads(line) for line in self.file.read_text().split("\n")[:-1]]

    def about(self, shop):
        return [each for each in self.messages if each["title"].startswith(f"{shop.namespace}/")]

    def gets(self, shop, words):
        def find():
            return next((each["message"] for each in self.about(shop) if words in each["title"]), None)

        return until(find, f"a notification with {words!r}")


@contextlib.contextmanager
def receiving():
    def answer(_request, body):
        status = inbox.status
        if status == 200:
            file.write(json.dumps(json.loads(body)).encode() + b"\n")
        return status, b""

    with tempfile.NamedTemporaryFile(buffering=0) as file, serving(answer) as address:
        inbox = Inbox(Path(file.name), f"json://{address}/")
        yield inbox
