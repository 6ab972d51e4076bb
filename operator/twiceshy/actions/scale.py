from decimal import Decimal

from twiceshy.actions.kind import Declared, Kind, Remedy
from twiceshy.actions.plan import AlreadyAppliedError, Context, Plan, RuledOutError, change
from twiceshy.actions.steps import before_our_steps, step_and_cap
from twiceshy.api.actions import Action
from twiceshy.api.base import Json
from twiceshy.api.evidence import BREAKS, FROM_OUTSIDE
from twiceshy.api.memory import Effect
from twiceshy.api.remediation import Change
from twiceshy.state import autoscalers, fields
from twiceshy.state.targets.target_registry import kind_of

# How write-ups say that a number went up or down.
UP = r"increas\w+|rais\w+|doubl\w+|bump\w*|more|larger|bigger|higher|add(?:ed|ing)?"
DOWN = r"reduc\w+|lower\w*|decreas\w+|halv\w+|shr[iau]nk\w*|cut\w*|fewer|smaller|less"
_REPLICAS = r"(?: \w+){0,3} (?:replicas?|pods|instances)"


def plan(action: Action, context: Context) -> Plan:
    assert action.scale
    live = context.live
    if not kind_of(live.workload).scales:
        raise RuledOutError(f"a {live.target.kind} has no replica count")
    autoscaler = autoscaler_of(context)
    least, most = autoscalers.bounds(autoscaler) if autoscaler else (0, 0)
    # An autoscaler moves replicas all through a surge. The bounds that were approved must not move with it.
    seen = context.proposed_at_replicas if autoscaler else None
    now = max(seen or live.wanted_pods, least)
    limit = (
        change(autoscaler, autoscalers.MAX_REPLICAS, None)
        if autoscaler
        else change(live.workload, fields.REPLICAS, None)
    )
    by, cap = map(
        int, step_and_cap(action.scale, Decimal(now), Decimal(before_our_steps(context, limit) or 1), Decimal(1))
    )
    if (wanted := min(now + by, cap)) <= now:
        raise AlreadyAppliedError(f"it has {now} replicas, and max is {cap}")
    effects = [Effect(key="replicas", direction="Up")]
    if not autoscaler:
        changes = [change(live.workload, fields.REPLICAS, str(wanted))]
        return Plan(changes, None, effects, f"{wanted} replicas run", f"Replicas go back to {now}")

    changes = [change(autoscaler, autoscalers.MIN_REPLICAS, str(wanted))]
    changes += [change(autoscaler, autoscalers.MAX_REPLICAS, str(wanted))] if wanted > most else []
    return Plan(
        changes=changes,
        marker=None,
        effects=effects,
        expected=f"The autoscaler keeps at least {wanted} replicas running, until someone lowers its bounds",
        rollback=f"Its bounds go back to {least} and {most}, and it removes pods at its own pace",
    )


def autoscaler_of(context: Context) -> Json | None:
    """The HPA to raise. None if replicas are set directly, as they are at zero, where an HPA does nothing."""
    live = context.live
    for scaler in context.surroundings.scaled_objects:
        if autoscalers.scales(scaler, live.workload):
            raise RuledOutError(_owned_by("ScaledObject", scaler["metadata"]["name"]))
    if len(live.autoscalers) > 1:
        raise RuledOutError("more than one HorizontalPodAutoscaler targets it, so none of them acts; keep one")
    for autoscaler in live.autoscalers:
        for owner in autoscaler["metadata"].get("ownerReferences", []):
            if owner.get("controller"):
                raise RuledOutError(_owned_by(owner["kind"], owner["name"]))
    return live.autoscalers[0] if live.autoscalers and live.wanted_pods else None


def _owned_by(kind: str, name: str) -> str:
    if kind == "ScaledObject":
        return f"KEDA sets its replicas and would undo a change; raise minReplicaCount of ScaledObject {name}"
    return f"{kind} {name} owns its autoscaler and would undo a change; raise the bounds there"


def _in_words(changes: list[Change]) -> str:
    first = changes[0]
    what = "the replicas" if first.path == fields.REPLICAS else "the autoscaler's least replicas"
    return f"change {what} from {first.from_ or 1} to {first.to or 1}"


KIND = Kind(
    plan,
    declared=lambda _: Declared([Effect(key="replicas", direction="Up")]),
    take_back=lambda *_: (None, "The replicas or the autoscaler's bounds are as before"),
    in_words=_in_words,
    lists=("ScaledObject",),
    rolls_pods=False,
    is_step=True,
    meets_load=True,
    helps={"ScaledToZero": Remedy(is_sure=True), "Saturation": Remedy(), "Throttled": Remedy(1)},
    cannot_help=("CrashLoop", "ProbeFailing", "ConnectionExhaustion", *FROM_OUTSIDE, *BREAKS),
    verbs=rf"scal(?:e|ed|ing)(?: (?:up|out|down|in)\b)?|(?:{UP}|{DOWN})(?={_REPLICAS})",
)
