"""The demo's checkout service, which calls the tax service."""

import os
from urllib.request import urlopen

from twiceshy.sandbox.apps.web import serve


def _check_out(_: str) -> None:
    url = os.environ["TAX_URL"]
    try:
        urlopen(url, timeout=2).close()
    except OSError as error:
        raise ConnectionError(f"GET {url} failed: {error}") from error


if __name__ == "__main__":
    serve(_check_out)
