"""The policies that `init` writes, and the commented one for a single workload."""

import asyncio
import contextlib
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import tenacity

from twiceshy.api.base import API_VERSION
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.quantities import format_quantity, parse_quantity
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.prometheus.reader import Prometheus, QueryError
from twiceshy.diagnose.readings import figure
from twiceshy.evidence.objects import read_live, read_policies, read_workloads
from twiceshy.evidence.series import scope_now
from twiceshy.masking import looks_secret
from twiceshy.oncall.error_lines import CannotError
from twiceshy.oncall.finding import find_workload
from twiceshy.oncall.starter import shared
from twiceshy.oncall.starter.deliveries import Delivering, delivering
from twiceshy.oncall.starter.recipes import Candidate
from twiceshy.oncall.starter.starter_signals import Survey, survey
from twiceshy.oncall.uncovered import uncovered_in
from twiceshy.report.text import line
from twiceshy.state.autoscalers import bounds
from twiceshy.state.config_readers import readers_of
from twiceshy.state.live import Live
from twiceshy.state.targets.target_registry import TARGETS, kind_of
from twiceshy.state.templates import config_map_names

# Labels that a release does not change.
_STABLE = (
    "app.kubernetes.io/name",
    "app",
    "k8s-app",
    "name",
    "app.kubernetes.io/component",
    "component",
    "app.kubernetes.io/instance",
)
_OWN_LABEL = "twiceshy.io/workload"
_OF_THE_CLUSTER = re.compile(r"kube-.*|.*-system|argocd|monitoring|cert-manager")
_FIRST_SCRAPES = timedelta(seconds=20)
_MAX_SIGNALS = 16
_SHOWN = 8
_SURVEYS_AT_ONCE = 4


@dataclass(frozen=True)
class Starter:
    name: str
    text: str
    # What the user must know even if they read no comment.
    warnings: list[str]
    is_shared: bool = False


async def starters(
    cluster: Cluster, prometheus: Prometheus, namespace: str | None, workload: str | None, argocd: str
) -> list[Starter]:
    """With no workload, for all of the namespace's, and with no namespace, for all but the cluster's own."""
    everything = await read_workloads(cluster, namespace)
    if namespace and workload:
        return await _for_a_workload(
            cluster, prometheus, await find_workload(cluster, namespace, workload), everything, argocd
        )
    names = (
        [namespace]
        if namespace
        else sorted({it.namespace for it in everything if not _OF_THE_CLUSTER.fullmatch(it.namespace)})
    )
    if not any(each.namespace in names for each in everything):
        where = f"namespace {namespace}" if namespace else "the cluster"
        *others, last = (each.name for each in TARGETS.values() if each.has_history)
        raise CannotError(f"{where} has no {', '.join(others)} or {last}; pick another with -n")
    made: list[Starter] = []
    for name in names:
        made += await _for_a_namespace(
            cluster, prometheus, [each for each in everything if each.namespace == name], argocd
        )
    return made


async def _for_a_namespace(
    cluster: Cluster, prometheus: Prometheus, everything: list[Live], argocd: str
) -> list[Starter]:
    policies, slots = await _policies(cluster, everything[0].namespace), asyncio.Semaphore(_SURVEYS_AT_ONCE)
    covered = [
        it for it in everything if any(each.spec.actions and each.spec.selector.matches(it.labels) for each in policies)
    ]
    warnings = [f"{it.target} in {it.namespace} is left out, because a policy selects it already" for it in covered]
    with contextlib.suppress(ApiError):  # whoever writes a policy need not be allowed to list pods
        warnings += filter(None, [await uncovered_in(cluster, everything[0].namespace)])

    async def look_at(it: Live) -> tuple[Live, Survey] | None:
        async with slots:
            live = await read_live(cluster, it.namespace, it.target.kind, it.target.name)
            return (live, await _surveyed(prometheus, live, warnings)) if live else None

    surveys = list(filter(None, await asyncio.gather(*(look_at(it) for it in everything if it not in covered))))
    made: list[Starter] = []
    ways = {live.target.uid: await delivering(cluster, live, argocd) for live, _ in surveys}
    warnings += (each.warning for each in ways.values() if each.warning)
    for group in shared.groups(surveys, covered, (_OWN_LABEL, *_STABLE), ways):
        if group.selector:
            name = _free_name(group.name, [each.name for each in made], policies)
            signals = list(_signal_entries(group.candidates, is_shared=True))
            lines = shared.shared_policy(name, group, signals, ways[group.members[0][0].target.uid])
            made.append(Starter(name, "\n".join(lines) + "\n", [], is_shared=True))
            continue
        for live, found in group.members:
            name = _free_name(live.target.name, [each.name for each in made], policies)
            made.append(_starter(live, found, everything, policies, name, [], ways[live.target.uid]))
    return [*made, Starter("", "", sorted(warnings))]


async def _for_a_workload(
    cluster: Cluster, prometheus: Prometheus, it: Live, everything: list[Live], argocd: str
) -> list[Starter]:
    policies, warnings = await _policies(cluster, it.namespace), list[str]()
    if not (live := await read_live(cluster, it.namespace, it.target.kind, it.target.name)):
        return []
    found = await _surveyed(prometheus, live, warnings)
    way = await delivering(cluster, live, argocd)
    warnings += filter(None, [way.warning])
    return [_starter(live, found, everything, policies, _free_name(it.target.name, [], policies), warnings, way)]


def _free_name(wanted: str, made: list[str], policies: list[RemediationPolicy]) -> str:
    """Applying it must replace no other policy."""
    taken = [*made, *(each.metadata.name for each in policies)]
    names = (wanted, *(f"{wanted[:240]}-{number}" for number in range(2, len(taken) + 2)))
    return next(each for each in names if each not in taken)


async def _surveyed(prometheus: Prometheus, live: Live, warnings: list[str]) -> Survey:
    try:
        found = await _patient_survey(prometheus, live)
    except QueryError as error:
        warnings.append(f"{live.target} in {live.namespace} gets only the signal `ready`: {error}")
        return Survey([], [])
    if not found.candidates:
        why = "no metrics of its pods were found in Prometheus; check that it is scraped and run this again"
        if found.unused:
            why = "no signal could be made of its metrics; add a query of your own"
        warnings.append(f"{live.target} in {live.namespace} gets only the signal `ready`, as {why}")
    warnings += [
        f"{live.target} in {live.namespace} breaches {each.signal.name} now. If it is well, raise that threshold, or "
        "none of its releases will become Good"
        for each in found.candidates
        if each.is_breached
    ]
    return found


async def _policies(cluster: Cluster, namespace: str) -> list[RemediationPolicy]:
    try:
        return await read_policies(cluster, namespace)
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return []  # it is of use before twiceshy is installed


def _starter(
    live: Live,
    found: Survey,
    neighbours: list[Live],
    policies: list[RemediationPolicy],
    name: str,
    warnings: list[str],
    way: Delivering,
) -> Starter:
    target = live.target
    labels = _own_labels(live, [each for each in neighbours if each.target != target])
    if not labels.items() <= live.labels.items():
        command = (
            f"kubectl -n {live.namespace} label {target.kind.lower()} {target.name} {_OWN_LABEL}={labels[_OWN_LABEL]}"
        )
        warnings.append(f"{target} has no label of its own, so nothing selects it until you run: {command}")
    if others := [
        each.metadata.name for each in policies if each.spec.actions and each.spec.selector.matches(live.labels)
    ]:
        warnings.append(
            f"the policy {others[0]} already selects {target}. Their actions would merge, and only one's settings "
            "would hold; copy what you need into that one instead"
        )
    lines = [
        f"# A starter policy for {target}. The thresholds are guesses: set each to what should page you.",
        *(f"# Mind: {line(each)}" for each in warnings),
        f"apiVersion: {API_VERSION}",
        "kind: RemediationPolicy",
        f"metadata: {{name: {json.dumps(name)}, namespace: {json.dumps(live.namespace)}}}",
        "spec:",
        "  # Observe only says what it would do, and learns from your own fixes. Remediate proposes for approval.",
        "  mode: Observe",
        "  # With true, a change that breaks the signals opens an Incident before any alert does.",
        "  detect: false",
        "  # The rule of an alert that fires for it proves a fix too, with its own threshold.",
        "  signalsFromAlerts: true",
        "  selector:",
        f"    matchLabels: {json.dumps(labels)}",
        *way.lines,
        *_signals(found),
        *_actions(live, way),
        *_timings(found.window),
    ]
    return Starter(name, "\n".join(lines) + "\n", warnings)


async def _patient_survey(prometheus: Prometheus, live: Live) -> Survey:
    """Prometheus takes some seconds to find new pods, and two scrapes to give a rate and show their interval."""
    born = min((datetime.fromisoformat(pod["metadata"]["creationTimestamp"]) for pod in live.pods), default=None)
    left = (born + _FIRST_SCRAPES - datetime.now(UTC)).total_seconds() if born else 0
    found: Survey = await tenacity.AsyncRetrying(
        stop=tenacity.stop_after_delay(min(left, _FIRST_SCRAPES.total_seconds())),
        wait=tenacity.wait_fixed(1),
        retry=tenacity.retry_if_result(lambda it: not it.is_complete),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )(survey, prometheus, scope_now(live))
    return found


def _own_labels(live: Live, others: list[Live]) -> dict[str, str]:
    """The fewest that select this workload alone."""
    chosen: dict[str, str] = {}
    for key in (key for key in (_OWN_LABEL, *_STABLE) if key in live.labels):
        chosen[key] = live.labels[key]
        if not any(chosen.items() <= each.labels.items() for each in others):
            return chosen
    return {_OWN_LABEL: f"{live.target.kind.lower()}-{live.target.name}"[:63].rstrip("-.")}


def _signal_entries(candidates: list[Candidate], *, is_shared: bool = False) -> Iterator[str]:
    yield from ["  signals:"] if candidates else []
    for each in candidates[:_MAX_SIGNALS]:
        assert each.signal.healthy.below is not None
        yield f"  # {each.about}. {'The threshold is a guess' if is_shared else each.reading}."
        query = [f"    {part.strip()}" for part in each.signal.query.splitlines()]
        entry = [f"- name: {json.dumps(each.signal.name)}", "  query: >-", *query]
        entry.append(f"  healthy: {{below: {figure(each.signal.healthy.below)}}}")
        entry += ["  optional: true"] if is_shared else []
        yield from (f"  {part}" for part in entry)


def _signals(found: Survey) -> Iterator[str]:
    yield "  # Evidence before an action, and proof after it. `ready` (the pods are up) always applies."
    candidates = found.candidates
    yield from _signal_entries(candidates) if candidates else ["  signals: []"]
    if found.unused:
        more = f" and {len(found.unused) - _SHOWN * 2} more" if len(found.unused) > _SHOWN * 2 else ""
        said = f"Its other metrics: {', '.join(found.unused[: _SHOWN * 2])}{more}"
        yield from textwrap.wrap(said, 118, initial_indent="  # ", subsequent_indent="  # ", break_long_words=False)
    if not candidates:
        yield "  # To add one, remove the [] above, and write under it:"
        yield "  #   - name: NAME"
        yield """  #     query: sum(rate(METRIC{namespace="$namespace",pod=~"$pods"}[2m]))"""
        yield "  #     healthy: {below: NUMBER}"


def _actions(live: Live, way: Delivering) -> Iterator[str]:
    yield "  # All that may ever be done. Where evidence and memory say nothing, this order holds."
    yield "  actions:"
    yield "  # Goes back to the last state that ran well: the pod template, its ConfigMaps' keys, and these objects."
    yield from shared.RESTORE
    if not kind_of(live.workload).runs_jobs:
        yield way.restart
        yield "  - {name: rollback, type: RolloutUndo}"
    if (kind := kind_of(live.workload)).scales:
        most = max(2 * live.wanted_pods, 2, *(bounds(each)[1] for each in live.autoscalers))
        by = min(max(1, live.wanted_pods // 2), 1000)
        entry = f"- {{name: scale-up, type: Scale, scale: {{by: {by}, max: {min(most, 10000)}}}}}"
        yield (f"  # Only if it can take more members:\n  # {entry}" if kind.has_members else f"  {entry}")
    for container in live.template["spec"]["containers"][:1]:
        for resource in ("memory", "cpu"):
            if limit := parse_quantity(container.get("resources", {}).get("limits", {}).get(resource, "0")):
                half = limit // 2 if resource == "memory" else max(round(limit / 2, 3), Decimal("0.001"))
                step, top = (format_quantity(amount, binary=resource == "memory") for amount in (half, limit * 2))
                yield f"  - name: more-{resource}\n    type: Resources"
                raised = f"{resource}: {{by: {step}, max: {top}}}"
                yield f"    resources: {{container: {json.dumps(container['name'])}, {raised}}}"
    yield "  # The fields that a suggestion from an engineer or an agent may change, once you approve it."
    yield from shared.EDIT
    if settings := list(_settings(live))[:_SHOWN]:
        yield "  # A setting that you would change in an incident can be an action. These show the current values:"
    for place, key, value in settings:
        name = f"set-{key}".lower().replace("_", "-")[:63].rstrip("-.")
        patch = f"{{{place}, set: {json.dumps({key: value})}}}"
        yield f"  # - {{name: {name}, type: ConfigPatch, configPatch: {patch}}}"


def _settings(live: Live) -> Iterator[tuple[str, str, str]]:
    spec = live.template["spec"]
    found = [
        (f"configMap: {json.dumps(name)}", key, value)
        for name in sorted(config_map_names(spec) & live.config_maps.keys())
        for key, value in live.config_maps[name].get("data", {}).items()
        if readers_of(live.template, live.config_maps, name, key).containers
    ]
    for container in spec["containers"]:
        found += [
            (f"container: {json.dumps(container['name'])}", each["name"], each["value"])
            for each in container.get("env", [])
            if "value" in each
        ]
    secrets = live.secrets()
    for place, key, value in found:
        if len(value) <= 40 and "\n" not in value and not looks_secret(key, value) and value not in secrets:
            yield place, key, value


def _timings(window: int) -> Iterator[str]:
    yield "  # A fix is verified by `samples` healthy readings, `interval` apart, and must then hold for `watch`."
    yield f"  verification: {{interval: {max(10, window // 4)}s, samples: 3, timeout: 5m, watch: 30m}}"
    yield "  # A guess is an action that no evidence and no memory speaks for. With 0, it asks a person instead."
    yield "  limits: {guesses: 0}"
