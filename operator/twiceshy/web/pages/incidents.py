"""The list of Incidents, one Incident with its decision, and its postmortem."""

from aiohttp import web

from twiceshy.cluster.access import APPROVE, may
from twiceshy.cluster.api import ApiError
from twiceshy.decide.rules import Rules, merge_selecting
from twiceshy.evidence.objects import read_policies
from twiceshy.evidence.signals import scope_over_time
from twiceshy.model.incident import Incident
from twiceshy.oncall import decisions
from twiceshy.oncall.errors import CannotError, MissingError, explain
from twiceshy.oncall.finding import find
from twiceshy.oncall.history import postmortem_of, remembered_postmortem
from twiceshy.oncall.queue import Row, in_order
from twiceshy.oncall.story import Story, read_story, why_closed
from twiceshy.report.markdown import Document
from twiceshy.web import charts
from twiceshy.web.visit import Visit, status_for, visiting

routes = web.RouteTableDef()
_ONE = "/incidents/{namespace}/{name}"
_RESOLVED_SHOWN = 100
_OPERATOR_SECONDS = 1


@routes.get("/")
@routes.get("/incidents")
@visiting
async def listing(visit: Visit) -> web.Response:
    wanted = visit.query.get("q", "").casefold().split()
    rows = in_order(map(Row.of, await visit.workspace.incidents(visit.namespace)))
    rows = [
        each
        for each in rows
        if all(
            word in f"{each.namespace}/{each.name} {each.workload} {each.state} {each.summary}".casefold()
            for word in wanted
        )
    ]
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
    return visit.page("incident", status, story=story, may_decide=may_decide, refusal=refusal, form=form or {})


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
        return await _page(visit, await _story(visit), status_for(error), explain(error), form)
    raise web.HTTPSeeOther(visit.link("incidents", visit.at["namespace"], visit.at["name"]))


async def _carry_out(visit: Visit, story: Story, form: dict[str, str]) -> None:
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
            raise CannotError("the form says neither approve, reject nor revert")
    await decisions.taken_up(visit.cluster, await decisions.decide(visit.cluster, plan, notes), _OPERATOR_SECONDS)


@routes.get(_ONE + "/charts")
@visiting
async def signal_charts(visit: Visit) -> web.Response:
    """Apart from the page, which must not wait for Prometheus."""
    story = await _story(visit)
    incident, status, target = story.incident, story.incident.status, story.incident.spec.target
    if not target:
        raise MissingError("this Incident names no workload")
    # Those that judged the latest plan, whatever the policy says today.
    signals = story.plans[-1].spec.verification.signals if story.plans else (await _rules(visit, incident)).signals
    events = list(charts.events_of([incident], story.plans))
    is_over = status.phase == "Resolved" and all(each.status.ended_at for each in story.plans)
    ends = [status.since, status.reversal.ended_at if status.reversal else None]
    window = charts.window(events, max(filter(None, ends), default=None) if is_over else None)
    scope = scope_over_time(incident.metadata.namespace, target.kind, target.name)
    return visit.page("charts", drawn=await charts.draw(visit.workspace.prometheus, scope, signals, events, *window))


async def _rules(visit: Visit, incident: Incident) -> Rules:
    """By the policies' names in status, which takes no right to read the workload."""
    policies = await read_policies(visit.cluster, incident.metadata.namespace)
    return merge_selecting(
        [each for each in policies if each.metadata.name in incident.status.policies], incident.spec.signals
    )


async def _document(visit: Visit) -> tuple[Document, bool]:
    """And whether the cluster still has its Incident."""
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


@routes.get(_ONE + "/postmortem.md")
@visiting
async def postmortem_file(visit: Visit) -> web.Response:
    document, _ = await _document(visit)
    return web.Response(text=str(document), content_type="text/markdown", headers={"Content-Disposition": "attachment"})
