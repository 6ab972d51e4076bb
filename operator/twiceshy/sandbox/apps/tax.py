"""The demo's tax service."""

import os

from twiceshy.sandbox.apps.web import serve

if __name__ == "__main__":

    def quote(_: str) -> None:
        float(os.environ["TAX_RATE"])

    serve(quote)
