"""Check a plan against ResourceQuotas, because a dry run of a workload does not."""

from collections import defaultdict
from decimal import Decimal

from twiceshy.actions.plan import RuledOutError
from twiceshy.model.base import Json
from twiceshy.model.quantities import format_quantity, parse_quantity

_OTHER_NAMES = {"cpu": "requests.cpu", "memory": "requests.memory", "count/pods": "pods"}


def usage_of(pod_spec: Json) -> dict[str, Decimal]:
    usage: dict[str, Decimal] = defaultdict(Decimal, pods=Decimal(1))
    for container in pod_spec["containers"]:
        resources = container.get("resources", {})
        limits = resources.get("limits", {})
        for section, amounts in (("limits", limits), ("requests", limits | resources.get("requests", {}))):
            for name, amount in amounts.items():
                usage[f"{section}.{name}"] += parse_quantity(amount)
    return usage


def require_room(quotas: list[Json], needed: dict[str, Decimal]) -> None:
    for quota in quotas:
        # A scoped quota may not count these pods. If it does, the rollout shows it.
        if quota["spec"].get("scopes") or quota["spec"].get("scopeSelector"):
            continue
        for name, hard in quota["spec"].get("hard", {}).items():
            used = quota.get("status", {}).get("used", {}).get(name, "0")
            left = max(parse_quantity(hard) - parse_quantity(used), Decimal(0))
            more = needed.get(_OTHER_NAMES.get(name, name), Decimal(0))
            if more > left:
                need, have = (format_quantity(amount, binary="memory" in name) for amount in (more, left))
                raise RuledOutError(
                    f"it needs {need} more of {name}, and ResourceQuota {quota['metadata']['name']} has {have} left"
                )
