from twiceshy.actions.plan import Context, Plan, RuledOutError, change
from twiceshy.actions.quota import require_room, usage_of
from twiceshy.model.actions import Action
from twiceshy.model.memory import Effect
from twiceshy.workload import fields


def plan(action: Action, context: Context) -> Plan:
    assert action.scale
    live = context.live
    if live.target.kind == "DaemonSet":
        raise RuledOutError("a DaemonSet has no replica count")
    now = live.wanted_pods
    wanted = min(now + action.scale.by, action.scale.max)
    if wanted <= now:
        raise RuledOutError(f"already applied: it has {now} replicas, and max is {action.scale.max}")
    per_pod = usage_of(live.template["spec"])
    require_room(context.surroundings.quotas, {name: amount * (wanted - now) for name, amount in per_pod.items()})
    return Plan(
        changes=[change(live.workload, fields.REPLICAS, str(wanted))],
        marker=None,
        effects=[Effect(key="replicas", direction="Up")],
        expected=f"{wanted} replicas run",
        rollback=f"Replicas go back to {now}",
    )
