"""Serve the workspace on loopback."""

import contextlib
import secrets
from collections.abc import AsyncIterator
from pathlib import Path

from aiohttp import web

from twiceshy.web import token_guard
from twiceshy.web.pages import change_pages, error_pages, incident_pages, memory_pages, service_pages, site_pages
from twiceshy.web.visit import ROOT, WORKSPACE, explaining
from twiceshy.web.workspace import Workspace

_LOOPBACK = "127.0.0.1"
_FORM_BYTES = 64 * 1024


@contextlib.asynccontextmanager
async def serving(workspace: Workspace, port: int) -> AsyncIterator[str]:
    """Yields the link."""
    token = secrets.token_urlsafe(24)
    pages = web.Application(middlewares=[explaining])
    pages[WORKSPACE], pages[ROOT] = workspace, f"/{token}"
    for module in (incident_pages, service_pages, change_pages, error_pages, memory_pages, site_pages):
        pages.add_routes(module.routes)
    pages.router.add_static("/static", Path(__file__).parent / "static")

    app = web.Application(
        middlewares=[token_guard.guard(token), web.normalize_path_middleware()], client_max_size=_FORM_BYTES
    )
    app.on_response_prepare.append(token_guard.harden)
    app.add_subapp(f"/{token}", pages)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, _LOOPBACK, port).start()
        yield f"http://{_LOOPBACK}:{runner.addresses[0][1]}/{token}/"
    finally:
        await runner.cleanup()
