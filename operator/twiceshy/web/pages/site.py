"""Check a site from this machine."""

import contextlib

from aiohttp import web

from twiceshy.cluster.api import ApiError
from twiceshy.oncall.errors import CannotError, explain
from twiceshy.oncall.finding import find_workload, workloads
from twiceshy.oncall.site_incidents import open_incident
from twiceshy.sitecheck.audit import Limits, address, audit
from twiceshy.sitecheck.result import Audit
from twiceshy.web.visit import Visit, visiting
from twiceshy.workload.live import Live

routes = web.RouteTableDef()


async def _page(
    visit: Visit, form: dict[str, str], found: Audit | None = None, refusal: str = "", opened: object = None
) -> web.Response:
    choices: list[Live] = []
    with contextlib.suppress(ApiError):  # a check needs no cluster
        choices = await workloads(visit.cluster, visit.namespace)
    status = 400 if refusal and not found else 200
    return visit.page(
        "site", status, form=form, audit=found, refusal=refusal, opened=opened, choices=choices, limits=Limits()
    )


@routes.get("/site")
@visiting
async def ask(visit: Visit) -> web.Response:
    return await _page(visit, {})


@routes.post("/site")
@visiting
async def check(visit: Visit) -> web.Response:
    form = await visit.form()
    try:
        url = address(form.get("url", ""))
    except ValueError as error:
        return await _page(visit, form, refusal=f"That cannot be checked: {error}")
    found, (namespace, _, workload) = await audit(url, Limits()), form.get("workload", "").partition("/")
    if not (workload and found.findings):
        return await _page(visit, form, found)
    try:
        opened = await open_incident(visit.cluster, await find_workload(visit.cluster, namespace, workload), found)
    except (ApiError, CannotError) as error:
        return await _page(visit, form, found, f"No Incident was opened: {explain(error)}")
    return await _page(visit, form, found, opened=opened["metadata"])
