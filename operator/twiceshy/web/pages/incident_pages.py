"""The list of Incidents, one Incident with its decision, and its postmortem."""

import contextlib
import re

import durationpy
from aiohttp import web

from twiceshy.api.base import Json
from twiceshy.api.incident import Incident
from twiceshy.clients.cluster.access import APPROVE, may
from twiceshy.clients.cluster.api import ApiError
from twiceshy.oncall import decisions
from twiceshy.oncall.error_lines import CannotError, MissingError, explain
from twiceshy.oncall.finding import find
from twiceshy.oncall.past_incidents import postmortem_of, remembered_postmortem
from twiceshy.oncall.rows import Row, in_order
from twiceshy.oncall.story import Story, expected_until, read_story, rules_of, why_closed
from twiceshy.report.postmortem_markdown import Document
from twiceshy.web import charts
from twiceshy.web.standalone import as_html
from twiceshy.web.visit import Visit, status_for, visiting

routes = web.RouteTableDef()
_ONE = "/incidents/{namespace}/{name}"
_RESOLVED_SHOWN = 100
_OPERATOR_SECONDS = 1
_UNSEEN = "what waits for a decision has changed since that form was shown"


def _searched(row: Row) -> str:
    return f"{row.namespace}/{row.name} {row.workload} {row.state} {row.severity} {row.action} {row.summary}".casefold()


@routes.get("/")
@routes.get("/incidents")
@visiting
async def listing(visit: Visit) -> web.Response:
    wanted = visit.query.get("q", "").casefold().split()
    rows = in_order(map(Row.of, await visit.workspace.incidents(visit.namespace)))
    rows = [each for each in rows if all(word in _searched(each) for word in wanted)]
    calm = [each for each in rows if not each.needs_a_person]
    resolved = [each for each in calm if each.phase == "Resolved"]
    return visit.page(
        "incidents",
        waiting=[each for each in rows if each.needs_a_person],
        running=[each for each in calm if each.phase != "Resolved"],
        resolved=resolved[:_RESOLVED_SHOWN],
        more=max(0, len(resolved) - _RESOLVED_SHOWN),
    )


async def _story(visit: Visit) -> Story:
    stored = await find(visit.cluster, ("Incident",), visit.at["namespace"], visit.at["name"])
    return await read_story(visit.cluster, stored)


async def _page(
    visit: Visit, story: Story, status: int = 200, refusal: str = "", form: dict[str, str] | None = None
) -> web.Response:
    is_open = any(not why_closed(each) for each in story.plans)
    may_decide = is_open and await may(visit.cluster, APPROVE, visit.at["namespace"])
    actions: list[str] = []
    if story.incident.status.phase == "Escalated":
        with contextlib.suppress(ApiError):
            allowed = (await rules_of(visit.cluster, story.incident)).allowed
            actions = [name for name, each in allowed.items() if not each.action.edit]
    return visit.page(
        "incident",
        status,
        story=story,
        code=visit.workspace.attention.code_for(story),
        expected_until=expected_until(story.incident),
        actions=actions,
        may_decide=may_decide,
        refusal=refusal,
        form=form or {},
    )


@routes.get(_ONE)
@visiting
async def one(visit: Visit) -> web.Response:
    try:
        return await _page(visit, await _story(visit))
    except MissingError:
        raise web.HTTPSeeOther(visit.link("incidents", visit.at["namespace"], visit.at["name"], "postmortem")) from None


@routes.post(_ONE)
@visiting
async def decide(visit: Visit) -> web.Response:
    form, story = await visit.form(), await _story(visit)
    try:
        await _carry_out(visit, story, form)
    except (ApiError, CannotError) as error:
        return await _page(visit, await _story(visit), status_for(error), explain(error, in_a_browser=True), form)
    raise web.HTTPSeeOther(visit.link("incidents", visit.at["namespace"], visit.at["name"]))


async def _ask(visit: Visit, stored: Json, form: dict[str, str]) -> Json:
    cluster, note = visit.cluster, form.get("note", "")
    match form["do"]:
        case "retry":
            return await decisions.retry(cluster, stored, form.get("action"))
        case "restore":
            if not re.fullmatch("[1-9][0-9]{0,8}", form.get("to", "")):
                raise CannotError("the form names no state")
            return await decisions.retry(cluster, stored, form.get("action"), int(form["to"]))
        case "close":
            return await decisions.close(cluster, stored, note)
        case "expected":
            try:
                span = durationpy.from_str(form.get("for", ""))
            except (ValueError, OverflowError):
                raise CannotError("say for how long, such as 4h or 2d") from None
            return await decisions.expect(cluster, stored, note, span)
        case _:
            return await decisions.stop_expecting(cluster, stored)


async def _carry_out(visit: Visit, story: Story, form: dict[str, str]) -> None:
    attention = visit.workspace.attention
    if form.get("do") == "acknowledge":
        if not attention.acknowledge(story, form.get("code", "")):
            raise CannotError("that is not the code for what waits now; it may have changed again")
        return
    is_unseen = attention.code_for(story)
    if form.get("do") in ("retry", "restore", "close", "expected", "not-expected"):
        # A state is asked for from another page, and its proposal will have to be confirmed.
        if is_unseen and form["do"] != "restore":
            raise CannotError(_UNSEEN)
        if form.get("uid") != story.incident.metadata.uid:
            raise CannotError("that Incident was replaced since it was shown; this is how things are now")
        await decisions.answered(visit.cluster, await _ask(visit, story.stored, form), _OPERATOR_SECONDS)
        return
    # By the UID that the page showed, so that a click is never for a plan that came since.
    plan = next((each for each in story.stored_plans if each["metadata"]["uid"] == form.get("uid")), None)
    if not plan:
        raise CannotError("that proposal was deleted or replaced since it was shown; this is how things are now")
    match form.get("do"):
        case "approve":
            notes = decisions.approval(plan)
        case "reject":
            notes = decisions.rejection(plan, form.get("reason", ""), form.get("instead"), stop="stop" in form)
        case "revert":
            await decisions.ask_for_revert(visit.cluster, story.stored, plan["metadata"]["name"])
            return
        case _:
            raise CannotError("the form does not say what to do")
    if is_unseen:
        raise CannotError(_UNSEEN)
    await decisions.taken_up(visit.cluster, await decisions.decide(visit.cluster, plan, notes), _OPERATOR_SECONDS)


@routes.get(_ONE + "/charts")
@visiting
async def signal_charts(visit: Visit) -> web.Response:
    """Apart from the page, which must not wait for Prometheus."""
    if not (drawn := await charts.of_incident(visit.cluster, visit.workspace.prometheus, await _story(visit))):
        raise MissingError("this Incident names no workload")
    return visit.page("charts", drawn=drawn)


async def _document(visit: Visit) -> tuple[Document, bool]:
    """Gives the document, and whether the cluster still has its Incident."""
    namespace, name, uid = visit.at["namespace"], visit.at["name"], visit.query.get("uid")
    stored = await visit.cluster.get("Incident", namespace, name)
    if stored and uid in (None, stored["metadata"]["uid"]):
        return postmortem_of(Incident.model_validate(stored)), True
    return await remembered_postmortem(visit.workspace.bank, namespace, name, uid), False


@routes.get(_ONE + "/postmortem")
@visiting
async def postmortem(visit: Visit) -> web.Response:
    document, is_present = await _document(visit)
    return visit.page("postmortem", document=document, is_present=is_present)


@routes.get(_ONE + "/postmortem.html")
@visiting
async def postmortem_page(visit: Visit) -> web.Response:
    document, is_present = await _document(visit)
    drawn = (
        await charts.of_incident(visit.cluster, visit.workspace.prometheus, await _story(visit)) if is_present else None
    )
    body = as_html(document, drawn).encode(errors="replace")
    return web.Response(
        body=body, content_type="text/html", charset="utf-8", headers={"Content-Disposition": "attachment"}
    )


@routes.get(_ONE + "/postmortem.md")
@visiting
async def postmortem_file(visit: Visit) -> web.Response:
    document, _ = await _document(visit)
    return web.Response(text=str(document), content_type="text/markdown", headers={"Content-Disposition": "attachment"})
