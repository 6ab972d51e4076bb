"""Log patterns across Incidents."""

from aiohttp import web

from twiceshy.diagnose.logs.entries import troubles
from twiceshy.diagnose.logs.features import line_likeness
from twiceshy.diagnose.logs.patterns import Reducer
from twiceshy.oncall.figures import Pattern, error_patterns
from twiceshy.web.visit import Visit, visiting

routes = web.RouteTableDef()
_SHOWN = 200
_ALIKE = 0.7


def _is_wanted(it: Pattern, query: str) -> bool:
    """By its words, or as the pattern that a pasted line would get."""
    if all(word in it.text.casefold() for word in query.casefold().split()):
        return True
    lines = [each.text for each in troubles(query)] or [query]
    names = {str(each.workload).rpartition(" ")[2] for each in it.accounts}
    return any(
        line_likeness(Reducer(name, [], {}).pattern(line), it.text) >= _ALIKE for name in names for line in lines
    )


@routes.get("/errors")
@visiting
async def listing(visit: Visit) -> web.Response:
    history, query = await visit.workspace.history(visit.namespace), visit.query.get("q", "")
    found = [each for each in error_patterns(history.accounts) if _is_wanted(each, query)]
    return visit.page("errors", patterns=found[:_SHOWN], more=max(0, len(found) - _SHOWN), history=history)
