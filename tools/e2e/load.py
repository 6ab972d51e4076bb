"""Runs in a pod: the demo's load, steered over HTTP."""

import contextlib
import socket

from aiohttp import web

from twiceshy.sandbox.apps.web import PORT
from twiceshy.sandbox.traffic import Flow, Traffic


def _ready_pods() -> dict[str, list[str]]:
    with contextlib.suppress(OSError):
        return {"payment": sorted(socket.gethostbyname_ex("payment")[2])}
    return {}


async def _steer(request: web.Request) -> web.Response:
    flow.per_second = float(request.query["rate"])
    flow.new_customers_per_second = float(request.query["customers"])
    return web.json_response(flow.failing(float(request.query["seconds"])))


if __name__ == "__main__":
    with Traffic(_ready_pods) as traffic:
        flow = traffic.flows["payment"] = Flow(1, 0)
        app = web.Application()
        app.add_routes([web.get("/", _steer)])
        web.run_app(app, port=PORT, access_log=None)
