"""The floor: a bare kopf handler that answers a new object with one write."""

import sys
from typing import Any

import kopf


@kopf.on.create("incidents.twiceshy.io")
async def answer(patch: kopf.Patch, **_: Any) -> None:
    patch.metadata.annotations["answered"] = "true"


if __name__ == "__main__":
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    kopf.run(standalone=True, namespaces=[sys.argv[1]], settings=settings)
