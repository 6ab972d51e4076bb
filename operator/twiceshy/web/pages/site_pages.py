"""Check a site from this machine. A result has an address of its own, so that a reload repeats nothing."""

import contextlib
import secrets

from aiohttp import web

from twiceshy.clients.cluster.api import ApiError
from twiceshy.evidence.objects import read_workloads
from twiceshy.oncall.error_lines import CannotError, explain
from twiceshy.oncall.finding import find_workload
from twiceshy.oncall.site_incidents import open_incident
from twiceshy.sitecheck.audit import Limits, address, audit
from twiceshy.state.live import Live
from twiceshy.web.visit import Visit, visiting
from twiceshy.web.workspace import SiteCheck

routes = web.RouteTableDef()
_KEPT = 50


async def _page(visit: Visit, url: str, check: SiteCheck | None, refusal: str = "") -> web.Response:
    choices: list[Live] = []
    with contextlib.suppress(ApiError):  # a check needs no cluster
        choices = await read_workloads(visit.cluster, visit.namespace) if check else []
    status = 400 if refusal and not check else 200
    return visit.page("site", status, url=url, check=check, refusal=refusal, choices=choices, limits=Limits())


@routes.get("/site")
@visiting
async def ask(visit: Visit) -> web.Response:
    check = visit.workspace.site_checks.get(visit.query.get("check", ""))
    return await _page(visit, check.audit.url if check else "", check, check.refusal if check else "")


@routes.post("/site")
@visiting
async def check(visit: Visit) -> web.Response:
    """With `check`, it opens an Incident for that result."""
    form, checks = await visit.form(), visit.workspace.site_checks
    if not (found := checks.get(form.get("check", ""))):
        try:
            url = address(form.get("url", ""))
        except ValueError as error:
            return await _page(visit, form.get("url", ""), None, f"That cannot be checked: {error}")
        found = SiteCheck(secrets.token_hex(8), await audit(url, Limits()))
        checks[found.id] = found
        for old in list(checks)[:-_KEPT]:
            del checks[old]
    namespace, _, workload = form.get("workload", "").partition("/")
    async with found.opening:
        if workload and found.audit.findings and not found.opened:
            try:
                target = await find_workload(visit.cluster, namespace, workload)
                found.opened, found.refusal = (await open_incident(visit.cluster, target, found.audit))["metadata"], ""
            except (ApiError, CannotError) as error:
                found.refusal = f"No Incident was opened: {explain(error, in_a_browser=True)}"
    raise web.HTTPSeeOther(visit.link("site", check=found.id))
