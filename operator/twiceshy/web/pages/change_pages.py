"""What changed in a namespace."""

from datetime import UTC, datetime, timedelta

from aiohttp import web

from twiceshy.oncall.namespace_changes import read_changes
from twiceshy.web.visit import Visit, visiting

routes = web.RouteTableDef()
_SPANS = {"1h": timedelta(hours=1), "6h": timedelta(hours=6), "1d": timedelta(days=1), "7d": timedelta(days=7)}


@routes.get("/changes")
@visiting
async def listing(visit: Visit) -> web.Response:
    since = asked if (asked := visit.query.get("since", "")) in _SPANS else "1h"
    start, found = datetime.now(UTC) - _SPANS[since], None
    if visit.namespace:
        found = await read_changes(visit.cluster, visit.namespace, start, (), secrets=False)
    return visit.page("changes", found=found, since=since, spans=list(_SPANS))
