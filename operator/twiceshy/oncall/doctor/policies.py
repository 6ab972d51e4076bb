"""Whether each policy selects anything, can read its signals and can plan its patches."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime

from twiceshy.actions.plan import AlreadyAppliedError, Context, RuledOutError
from twiceshy.actions.planner import kind_of, kinds_for, plan
from twiceshy.api.conditions import find
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.signals import READY, Signal
from twiceshy.choose.rules import merge
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.git.hosts import Hosts
from twiceshy.clients.prometheus.reader import BadQueryError, Prometheus, QueryError
from twiceshy.diagnose.readings import judge
from twiceshy.evidence.neighbours import read_surroundings
from twiceshy.evidence.objects import read_live, read_workloads
from twiceshy.evidence.series import applies, guessed_settle, scope_now
from twiceshy.oncall.doctor.check import Result
from twiceshy.oncall.doctor.repositories import check_source
from twiceshy.state.live import Live, Surroundings


async def check_policies(
    cluster: Cluster, prometheus: Prometheus | None, hosts: Hosts, namespace: str, policies: list[RemediationPolicy]
) -> AsyncIterator[Result]:
    """Without Prometheus, no query is run."""
    everything = await read_workloads(cluster, namespace)
    surroundings = await read_surroundings(
        cluster,
        namespace,
        kinds_for(each for it in policies for each in it.spec.actions if kind_of(each.type).can_be_misconfigured),
    )
    for policy in policies:
        check, spec = f"Policy {namespace}/{policy.metadata.name}", policy.spec
        edit = f"kubectl -n {namespace} edit remediationpolicy {policy.metadata.name}"
        if (ready := find(policy.status, "Ready")) and ready.status == "False":
            yield Result(check=check, state="error", message=ready.message, fix=edit)
            continue
        if policy.status.observed_generation != policy.metadata.generation:
            fix = "check that the operator runs, and serves this namespace"
            yield Result(check=check, state="warning", message="no operator has read it", fix=fix)
        for guess in filter(None, map(guessed_settle, spec.signals)):
            yield Result(
                check=check,
                state="warning",
                message=guess,
                fix="set `settle` on the signal to how long its query needs to forget old data",
            )
        selected = [each.target for each in everything if spec.selector.matches(each.labels)]
        if not selected:
            fix = f"match the workload's own labels, not its pods': kubectl -n {namespace} get deploy --show-labels"
            yield Result(check=check, state="warning", message="it selects no workload", fix=fix)
        if spec.signals and not prometheus:
            yield Result(
                check=check, state="unknown", message="its queries were not run, because Prometheus is not available"
            )
        for target in selected:
            if live := await read_live(cluster, namespace, target.kind, target.name):
                asked = [_query(check, prometheus, live, each) for each in spec.signals if prometheus]
                results = [*await asyncio.gather(*asked), *_actions(check, policy, policies, live, surroundings)]
                if spec.git:
                    results += [each async for each in check_source(check, hosts, spec.git, live)]
                for result in results or [Result(check=check, state="ok", message=f"it selects {target}")]:
                    yield result
    for each in everything:
        if warning := await _readiness_alone(prometheus, each, policies):
            yield warning


async def _readiness_alone(prometheus: Prometheus | None, it: Live, policies: list[RemediationPolicy]) -> Result | None:
    rules, now = merge(policies, it.labels, []), datetime.now(UTC)
    if not rules.policies or (rules.signals and not prometheus):
        return None
    try:
        if prometheus and any(await asyncio.gather(*(applies(prometheus, it, each, now) for each in rules.signals))):
            return None
    except QueryError:
        return None  # the check of that query says why
    why = "none of its signals has had data in the last day" if rules.signals else "no policy gives it a signal"
    return Result(
        check=f"Health in {it.namespace}",
        state="warning",
        message=f"{it.target} is judged by readiness alone, as {why}. Unless an alert names it, a release that fails "
        "its requests can become Good",
        fix=f"have Prometheus scrape it, and copy the signals that `{_init_for(it)}` finds into the policy "
        f"{rules.policies[0]}; or write one of your own",
    )


def _init_for(live: Live) -> str:
    return f"twiceshy init -n {live.namespace} {live.target.kind.lower()}/{live.target.name}"


async def _query(check: str, prometheus: Prometheus, live: Live, signal: Signal) -> Result:
    try:
        values = await prometheus.values(signal.query, scope_now(live).for_signal(signal))
        reading = judge(signal, values)
        if reading.state == "Unknown" and not await applies(prometheus, live, signal, datetime.now(UTC)):
            message = f"{live.target}: {signal.name} does not apply, as it is optional and has had no data"
            return Result(check=check, state="ok", message=message)
    except QueryError as error:
        fix = "fix the query" if isinstance(error, BadQueryError) else "check Prometheus, and the query in it"
        return Result(check=check, state="error", message=f"{signal.name} of {live.target}: {error}", fix=fix)
    if reading.state != "Unknown":
        return Result(check=check, state="ok", message=f"{live.target}: {reading}")
    message = f"{live.target}: {signal.name} is {'NaN' if values else 'empty'}, so no fix can be verified"
    if values:
        return Result(
            check=check, state="warning", message=message, fix="send it traffic, or give the query a fallback"
        )
    settings = "noData" if signal.optional else "noData or optional"
    fix = f"check its metric and labels against `{_init_for(live)}`, or set {settings}"
    return Result(check=check, state="error" if live.pods else "warning", message=message, fix=fix)


def _actions(
    check: str, policy: RemediationPolicy, policies: list[RemediationPolicy], live: Live, surroundings: Surroundings
) -> Iterator[Result]:
    signals = {READY, *(each.name for each in merge(policies, live.labels, []).signals)}
    for action in policy.spec.actions:
        why = None
        if unknown := [name for name in (*action.when_breached, *action.unless_breached) if name not in signals]:
            why = f"no policy has the signal {unknown[0]}"
        elif kind_of(action.type).can_be_misconfigured and not action.is_relative:
            try:
                plan(action, Context(live, surroundings, policy.spec.selector, "1"))
            except RuledOutError as error:
                why = None if isinstance(error, AlreadyAppliedError) else str(error)
        if why:
            message = f"{live.target}: {action.name} cannot be proposed: {why}"
            yield Result(
                check=check, state="warning", message=message, fix="correct the action, or narrow the selector"
            )
