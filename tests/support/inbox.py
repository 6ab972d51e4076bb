"""A receiver of notifications."""

import contextlib
import json
from dataclasses import dataclass, field

from support.http import serving
from twiceshy.sandbox.client import until


@dataclass
class Inbox:
    url: str = ""
    status: int = 200
    messages: list = field(default_factory=list)

    def about(self, shop):
        return [each for each in self.messages if each["title"].startswith(f"{shop.namespace}/")]

    def gets(self, shop, words):
        def find():
            return next((each["message"] for each in self.about(shop) if words in each["title"]), None)

        return until(find, f"a notification with {words!r}")


@contextlib.contextmanager
def receiving():
    inbox = Inbox()

    def answer(_request, body):
        status = inbox.status
        if status == 200:
            inbox.messages.append(json.loads(body))
        return status, b""

    with serving(answer) as address:
        inbox.url = f"json://{address}/"
        yield inbox
