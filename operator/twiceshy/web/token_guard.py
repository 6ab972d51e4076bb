"""Answer only the browser tab that was given this run's link.

The token is in the path and not in a cookie, because a browser sends a cookie of 127.0.0.1 to every port of it, also
to a pod behind `kubectl port-forward`.
"""

import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # With `no-referrer`, a browser would send our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def guard(token: str) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        # Any port, so that it can be reached through `ssh -L`.
        name, _, port = host.partition(":")
        if name not in ("127.0.0.1", "localhost") or not (port or "80").isdecimal():
            raise web.HTTPForbidden(text="This workspace answers only as 127.0.0.1 or localhost.\n")
        if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
            raise web.HTTPForbidden(text="This workspace takes requests only from its own pages.\n")
        given = request.raw_path.partition("?")[0].removeprefix("/").partition("/")[0]
        if not given.isascii() or not secrets.compare_digest(given, token):
            raise web.HTTPForbidden(text="Open the link that `twiceshy ui` printed. Each run has its own.\n")
        return await handler(request)

    return check


async def harden(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
