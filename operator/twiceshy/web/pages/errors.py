"""Log patterns across Incidents."""

from aiohttp import web

from twiceshy.oncall.figures import error_patterns
from twiceshy.web.visit import Visit, visiting

routes = web.RouteTableDef()
_SHOWN = 200


@routes.get("/errors")
@visiting
async def listing(visit: Visit) -> web.Response:
    history, wanted = await visit.workspace.history(visit.namespace), visit.query.get("q", "").casefold().split()
    found = [each for each in error_patterns(history.accounts) if all(word in each.text.casefold() for word in wanted)]
    return visit.page("errors", patterns=found[:_SHOWN], more=max(0, len(found) - _SHOWN), history=history)
