"""Never take away what a workload is short of."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from twiceshy.actions.plan import Context, Plan, RuledOutError, change
from twiceshy.actions.planner import with_its_effect_on_pods
from twiceshy.api.base import Json, copied
from twiceshy.api.evidence import CauseKind, Evidence
from twiceshy.api.policy import Selector
from twiceshy.api.remediation import Change, Content, RemediationSpec
from twiceshy.choose.options import Option
from twiceshy.diagnose.faults import faults_in
from twiceshy.state import autoscalers, fields
from twiceshy.state.diffs import masked_differences
from twiceshy.state.live import Live, Surroundings
from twiceshy.state.pod_resources import amounts_of
from twiceshy.state.pods import condition, problems
from twiceshy.state.templates import containers, content_hash, without_stamps
from twiceshy.state.writes import after

_LACKS: dict[CauseKind, tuple[str, ...]] = {
    "OutOfMemory": ("memory",),
    "Throttled": ("cpu",),
    "Saturation": ("cpu", "replicas"),
}
_COUNTS = (fields.REPLICAS, autoscalers.MIN_REPLICAS, autoscalers.MAX_REPLICAS)


class Shortage(NamedTuple):
    resource: str
    # None for replicas, and where the evidence does not name a container.
    container: str | None = None

    def __str__(self) -> str:
        return f"the {self.resource} of container {self.container}" if self.container else f"the {self.resource}"


def shortages(evidence: Evidence, live: Live) -> list[Shortage]:
    # Where new pods find no room, asking for too much is the likely fault, and it overworks the pods that are left.
    is_refused = live.refusals or condition(live.workload, "ReplicaFailure")
    if is_refused or any(each.reason == "Unschedulable" for each in evidence.pods):
        return []
    causes = (each.cause for each in faults_in(evidence) if not each.is_weak)
    killed = [name for each in evidence.pods for name in each.containers or ()]
    lacking = dict.fromkeys(resource for cause in causes for resource in _LACKS.get(cause, ()))
    found = [Shortage("memory", name) for name in killed]
    return found + [Shortage(each) for each in lacking if not (each == "memory" and killed)]


def sparing(option: Option, live: Live, around: Surroundings, short: list[Shortage]) -> Option:
    """Its plan with today's amounts of what is short. One that cannot keep them is only for a person to ask for."""
    if not option.plan or not (lowered := list(_lowered(option.plan.changes, live, short))):
        return option
    what = " and ".join(map(str, lowered))
    if kept := _keeping(option.plan, live, around, lowered):
        expected = f"{kept.expected}. It leaves {what} as it is now, because the workload is short of that"
        plan, fix = replace(kept, expected=expected, amounts_to=None), option.fix
        return replace(option, plan=plan, fix=fix.model_copy(update={"amounts_to": None}))
    why = f"it would lower {what}, which the workload is short of"
    plan = replace(option.plan, expected=f"{option.plan.expected}. But {why}")
    return replace(option, plan=plan, futile=option.futile or why)


def is_still_short(spec: RemediationSpec, live: Live, now: datetime, calm: timedelta) -> bool:
    """Whether a container that was given more memory runs out of that too. With the old amount it would only sooner."""
    raised = {each.path[-4] for each in spec.changes if each.path[-3:-2] == ["resources"] and each.path[-1] == "memory"}
    found = problems(replace(live, pods=live.current_pods), now, calm) if raised and not spec.reverts else []
    return any(raised & {*(each.containers or ())} for each in found)


def _by_name(template: Json) -> dict[str, Json]:
    return {each["name"]: each for each in containers(template["spec"])}


def _room(container: Json, resource: str) -> tuple[Decimal, Decimal]:
    """Its limit and its request."""
    amounts = amounts_of(container)
    return amounts.get(f"limits.{resource}", Decimal("Infinity")), amounts.get(f"requests.{resource}", Decimal(0))


def _lowered(changes: list[Change], live: Live, short: list[Shortage]) -> Iterator[Shortage]:
    if not short:
        return
    counts = (each for each in changes if each.path in _COUNTS)
    if Shortage("replicas") in short and any(int(each.to or 1) < int(each.from_ or 1) for each in counts):
        yield Shortage("replicas")
    planned = _by_name(after(live, [each for each in changes if each.path[:2] == fields.TEMPLATE]).template)
    for name, container in _by_name(live.template).items():
        for resource in (each.resource for each in short if each.container in (None, name) and name in planned):
            now, then = _room(container, resource), _room(planned[name], resource)
            # With a higher limit, or none, a container has more room whatever it requests.
            if then < now:
                yield Shortage(resource, name)


def _with_amounts_of(live: Live, template: Json, kept: list[Shortage]) -> Json:
    template = copied(template)
    for resource, name in kept:
        now = _by_name(live.template)[str(name)].get("resources", {})
        resources = _by_name(template)[str(name)].setdefault("resources", {})
        for section in ("limits", "requests"):
            others = {key: amount for key, amount in resources.pop(section, {}).items() if key != resource}
            if amounts := others | {key: amount for key, amount in now.get(section, {}).items() if key == resource}:
                resources[section] = amounts
    return template


def _keeping(plan: Plan, live: Live, around: Surroundings, kept: list[Shortage]) -> Plan | None:
    """None if it goes to a revision, which cannot be edited, if nothing else is left, or if its pods would not fit."""
    whole = next((each for each in plan.changes if each.path == fields.TEMPLATE), None)
    if not (whole and whole.content and whole.content.to) or Shortage("replicas") in kept:
        return None
    wanted = _with_amounts_of(live, after(live, [whole]).template, kept)
    if without_stamps(wanted) == without_stamps(live.template):
        rest = [each for each in plan.changes if each is not whole]
        return replace(plan, changes=rest) if plan.marker and any(not each.creates for each in rest) else None
    sealed = json.dumps(_with_amounts_of(live, json.loads(whole.content.to), kept), sort_keys=True)
    content = Content(from_=whole.content.from_, to=sealed)
    made = change(live.workload, fields.TEMPLATE, content_hash(wanted)).describe(
        masked_differences(live.template, wanted)
    )
    made.content = content
    try:
        (made,) = with_its_effect_on_pods(replace(plan, changes=[made]), Context(live, around, Selector(), "")).changes
    except RuledOutError:
        return None
    return replace(plan, changes=[made if each is whole else each for each in plan.changes])
