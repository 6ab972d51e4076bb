"""Workloads: their health, their policy, and how each action has done."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from aiohttp import web

from twiceshy.api.account import Account
from twiceshy.api.annotations import KEEP, MARK
from twiceshy.api.incident import Incident
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.signals import Reading
from twiceshy.choose.rules import Rules, merge
from twiceshy.clients.cluster.api import ApiError
from twiceshy.evidence.objects import read_live, read_policies, read_remediations, read_workloads
from twiceshy.evidence.series import read_signals, scope_over_time
from twiceshy.oncall import marks
from twiceshy.oncall.call_graph import read_calls
from twiceshy.oncall.error_lines import CannotError, explain
from twiceshy.oncall.figures import track_records
from twiceshy.oncall.finding import find_workload
from twiceshy.oncall.past_incidents import History
from twiceshy.oncall.state_history import read_entries, read_stored
from twiceshy.oncall.still_applied import read_mitigations
from twiceshy.state.live import Live
from twiceshy.web import charts
from twiceshy.web.visit import Visit, status_for, visiting

routes = web.RouteTableDef()
_ONE = "/services/{namespace}/{kind}/{name}"
_READ_AT_MOST = 40
_CHARTED = timedelta(hours=1)


@dataclass
class Service:
    live: Live
    rules: Rules
    accounts: list[Account]
    records: dict[str, dict[str, int]]
    # The Incidents in the cluster that are not resolved.
    open: list[Account]
    readings: list[Reading] = field(default_factory=list)

    @property
    def available(self) -> int:
        return self.live.available_pods


def _service(live: Live, policies: list[RemediationPolicy], history: History) -> Service:
    own = [each for each in history.accounts if (each.namespace, each.workload) == (live.namespace, str(live.target))]
    rules = merge([each for each in policies if each.metadata.namespace == live.namespace], live.labels, [])
    unresolved = [
        each for each in own if each.phase != "Resolved" and each.uid in history.present and not each.attached
    ]
    return Service(live, rules, own, track_records(own), unresolved)


async def _read_health(visit: Visit, it: Service) -> None:
    target, settings = it.live.target, it.rules.settings.verification
    if live := await read_live(visit.cluster, it.live.namespace, target.kind, target.name):
        it.readings = await read_signals(
            visit.workspace.prometheus, live, it.rules.signals, settings, datetime.now(UTC)
        )


@routes.get("/services")
@visiting
async def listing(visit: Visit) -> web.Response:
    """Signals are read only for the refresh, so that the page does not wait for Prometheus."""
    found, policies = (
        await read_workloads(visit.cluster, visit.namespace),
        await read_policies(visit.cluster, visit.namespace),
    )
    history = await visit.workspace.history(visit.namespace)
    services = sorted((_service(each, policies, history) for each in found), key=lambda each: not each.open)
    covered = [each for each in services if each.rules.policies]
    if "health" in visit.query:
        await asyncio.gather(*(_read_health(visit, each) for each in covered[:_READ_AT_MOST]))
    applied = defaultdict(list)
    for mitigation in await read_mitigations(visit.cluster, visit.namespace) if "health" in visit.query else ():
        applied[mitigation.plan.spec.target.uid].append(mitigation.plan.spec.action)
    return visit.page(
        "services",
        applied=applied,
        covered=covered,
        others=[each for each in services if not each.rules.policies],
        gap=history.gap,
    )


async def _workload(visit: Visit) -> Live:
    return await find_workload(visit.cluster, visit.at["namespace"], f"{visit.at['kind']}/{visit.at['name']}")


@routes.get(_ONE)
@visiting
async def one(visit: Visit) -> web.Response:
    return await _page(visit, await _workload(visit))


@routes.post(_ONE)
@visiting
async def mark(visit: Visit) -> web.Response:
    form, live = await visit.form(), await _workload(visit)
    try:
        await _mark(visit, live, form)
    except (ApiError, CannotError) as error:
        return await _page(visit, live, status_for(error), explain(error, in_a_browser=True), form)
    raise web.HTTPSeeOther(visit.link("services", live.namespace, live.target.kind.lower(), live.target.name))


async def _mark(visit: Visit, live: Live, form: dict[str, str]) -> None:
    # By its name, which holds its digest. A number could be another state's by now.
    states = await read_stored(visit.cluster, live.namespace, live.target)
    if not (stored := next((each for each in states if each["metadata"]["name"] == form.get("state")), None)):
        raise CannotError("that state is no longer kept")
    match form.get("do"), form.get("said"):
        case "mark", ("Bad" | "Good" | "Keep") as said:
            await marks.mark(visit.cluster, stored, said, form.get("reason", ""))
        case "unmark", _:
            await marks.take_back(visit.cluster, stored, [MARK])
        case "unkeep", _:
            await marks.take_back(visit.cluster, stored, [KEEP])
        case _:
            raise CannotError("the form does not say what to do")


async def _page(
    visit: Visit, live: Live, status: int = 200, refusal: str = "", form: dict[str, str] | None = None
) -> web.Response:
    history = await visit.workspace.history(live.namespace)
    service = _service(live, await read_policies(visit.cluster, live.namespace), history)
    mitigations = await read_mitigations(visit.cluster, live.namespace, str(live.target))
    try:
        states, no_states = await read_entries(visit.cluster, live.namespace, live.target), None
    except CannotError as error:
        states, no_states = [], str(error)
    reversals = (each.get("status", {}).get("reversal", {}) for each in await visit.workspace.incidents(live.namespace))
    reverting = {each["of"] for each in reversals if each.get("phase") == "Proposed"}
    return visit.page(
        "service",
        status,
        refusal=refusal,
        form=form or {},
        restores=[name for name, each in service.rules.allowed.items() if each.action.type == "Restore"],
        reverting=reverting,
        service=service,
        mitigations=mitigations,
        history=history,
        states=states,
        no_states=no_states,
    )


@routes.get(_ONE + "/dependencies")
@visiting
async def dependencies(visit: Visit) -> web.Response:
    """Apart from the page, because it reads the whole namespace."""
    live = await _workload(visit)
    calls, own = await read_calls(visit.cluster, live.namespace), (live.namespace, live.target.name, live.target.kind)
    return visit.page(
        "dependencies",
        calls=[(each.callee, each.callee.via) for each in calls if each.caller.key == own],
        callers=[(each.caller, each.callee.via) for each in calls if each.callee.key == own],
    )


@routes.get(_ONE + "/charts")
@visiting
async def signal_charts(visit: Visit) -> web.Response:
    live, now = await _workload(visit), datetime.now(UTC)
    namespace, target = live.namespace, live.target
    signals = merge(await read_policies(visit.cluster, namespace), live.labels, []).signals
    stored = await visit.workspace.incidents(namespace)
    own = [each for each in stored if each.get("status", {}).get("target", {}).get("uid") == target.uid]
    plans = [each for each in await read_remediations(visit.cluster, namespace) if each.spec.target.uid == target.uid]
    events = list(charts.events_of(map(Incident.model_validate, own), plans))
    created = datetime.fromisoformat(live.workload["metadata"]["creationTimestamp"])
    start = min(max(now - _CHARTED, created), now - timedelta(minutes=1))
    scope = scope_over_time(namespace, target.kind, target.name, live)
    return visit.page("charts", drawn=await charts.draw(visit.workspace.prometheus, scope, signals, events, start, now))
