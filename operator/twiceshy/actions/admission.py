"""Work out whether the API server will admit the pods that a plan makes. A dry run of their workload does not tell."""

from collections.abc import Iterator
from decimal import Decimal

from twiceshy.api.base import Json
from twiceshy.api.quantities import format_quantity, parse_quantity
from twiceshy.state.autoscalers import bounds
from twiceshy.state.live import Live, Surroundings
from twiceshy.state.pod_resources import Amounts, amounts_of, as_admitted, injected, total_of
from twiceshy.state.templates import containers

_QUOTA_NAMES = {"count/pods": "pods", **{name: f"requests.{name}" for name in ("cpu", "memory", "ephemeral-storage")}}
# A quota on one of these refuses any container that does not set it.
_MUST_BE_SET = ("requests.cpu", "requests.memory", "limits.cpu", "limits.memory")


def refusal(live: Live, changed: Live, surroundings: Surroundings) -> str | None:
    """Why new pods would be refused once the objects are as in `changed`."""
    limit_ranges = surroundings.limit_ranges or []
    pairs = ((pod, each) for pod in live.pods for each in live.revisions if each.runs_in(pod))
    sibling = next((injected(pod["spec"], each.template["spec"]) for pod, each in pairs), None)
    pod_spec = as_admitted(changed.template["spec"], limit_ranges, sibling)
    reasons = (
        *_contradictions(pod_spec),
        *(why for ranged in limit_ranges for why in _out_of_range(ranged, pod_spec)),
        *(why for quota in surroundings.quotas for why in _over_quota(quota, pod_spec, live, changed)),
    )
    return next(iter(reasons), None)


def _shown(amount: Decimal, name: str) -> str:
    return format_quantity(amount, binary="cpu" not in name and name != "pods")


def _contradictions(pod_spec: Json) -> Iterator[str]:
    """The workload's own validation does not see the defaults that its pods are given."""
    for container in containers(pod_spec):
        amounts = amounts_of(container)
        for name, limit in container.get("resources", {}).get("limits", {}).items():
            if (request := amounts[f"requests.{name}"]) > amounts[f"limits.{name}"]:
                asked = f"{_shown(request, name)} of {name}"
                yield f"container {container['name']} would request {asked}, over its limit of {limit}"


def _out_of_range(limit_range: Json, pod_spec: Json) -> Iterator[str]:
    subjects = {
        "Container": [(f"container {each['name']}", amounts_of(each)) for each in containers(pod_spec)],
        "Pod": [("a pod", total_of(pod_spec))],
    }
    for rule in limit_range["spec"]["limits"]:
        for subject, amounts in subjects.get(rule["type"], []):
            for found, allowed in _breaches(rule, amounts):
                yield f"{subject} would have {found}, and LimitRange {limit_range['metadata']['name']} {allowed}"


def _breaches(rule: Json, amounts: Amounts) -> Iterator[tuple[str, str]]:
    def having(section: str, name: str) -> str:
        amount = amounts.get(f"{section}s.{name}")
        return f"no {name} {section}" if amount is None else f"a {name} {section} of {_shown(amount, name)}"

    for name, most in rule.get("max", {}).items():
        if f"limits.{name}" not in amounts or amounts[f"limits.{name}"] > parse_quantity(most):
            yield having("limit", name), f"allows at most {most}"
    for name, least in rule.get("min", {}).items():
        if amounts.get(f"requests.{name}", 0) < parse_quantity(least):
            yield having("request", name), f"asks for at least {least}"
    for name, ratio in rule.get("maxLimitRequestRatio", {}).items():
        limit, request = amounts.get(f"limits.{name}"), amounts.get(f"requests.{name}")
        if not limit or not request or limit / request > parse_quantity(ratio):
            yield (
                f"{having('limit', name)} with {having('request', name)}",
                f"allows at most {parse_quantity(ratio).normalize():f} times the request",
            )


def _is_in_scope(quota: Json, pod_spec: Json) -> bool:
    affinities = [pod_spec.get("affinity", {}).get(kind, {}) for kind in ("podAffinity", "podAntiAffinity")]
    terms = [term.get("podAffinityTerm", term) for each in affinities for listed in each.values() for term in listed]
    asks = any(total_of(pod_spec).get(name) for name in _MUST_BE_SET)
    # A workload's pods have no deadline, so they are never Terminating.
    values = {
        "BestEffort": not asks,
        "NotBestEffort": asks,
        "NotTerminating": True,
        "PriorityClass": pod_spec.get("priorityClassName"),
        "CrossNamespacePodAffinity": any("namespaces" in term or "namespaceSelector" in term for term in terms),
    }

    def is_met(rule: Json) -> bool:
        value = values.get(rule["scopeName"])
        found = value in rule["values"] if rule.get("values") else bool(value)
        return found == (rule["operator"] in ("In", "Exists"))

    rules = [{"scopeName": name, "operator": "Exists"} for name in quota["spec"].get("scopes", [])]
    return all(map(is_met, [*rules, *quota["spec"].get("scopeSelector", {}).get("matchExpressions", [])]))


def _over_quota(quota: Json, pod_spec: Json, live: Live, changed: Live) -> Iterator[str]:
    wanted = max([changed.wanted_pods, *(bounds(each)[0] for each in changed.autoscalers if changed.wanted_pods)])
    fitting = [each for each in live.revisions if each.template == changed.template]
    rolls = changed.template != live.template
    kept = [pod for pod in live.pods if not rolls or any(each.runs_in(pod) for each in fitting)]
    if len(kept) >= wanted or not _is_in_scope(quota, pod_spec):
        return
    title, new = f"ResourceQuota {quota['metadata']['name']}", _usage(pod_spec)
    replaced = [_usage(pod["spec"]) for pod in live.pods if pod not in kept and _is_in_scope(quota, pod["spec"])]
    for given, hard in quota["spec"].get("hard", {}).items():
        name = _QUOTA_NAMES.get(given, f"requests.{given}" if given.startswith("hugepages-") else given)
        lacking = [each["name"] for each in containers(pod_spec) if name not in amounts_of(each)]
        if name in _MUST_BE_SET and lacking and not pod_spec.get("resources"):
            yield f"{title} refuses pods that do not set {name}, and container {lacking[0]} does not"
        if not new.get(name):
            continue
        freed = [each.get(name, Decimal(0)) for each in replaced]
        more = new[name] * (wanted - len(kept)) - sum(freed)
        if rolls and _starts_before_it_stops(live):
            # The last new pod starts beside an old one, and the first beside all of them.
            more += min(freed, default=0)
            more = max(more, new[name]) if len(live.pods) <= wanted else more
        left = parse_quantity(hard) - parse_quantity(quota.get("status", {}).get("used", {}).get(given, "0"))
        if more > left:
            have = f"has {_shown(left, name)} left" if left >= 0 else f"is exceeded by {_shown(-left, name)} already"
            yield f"it needs {_shown(max(more, Decimal(0)), name)} more of {given}, and {title} {have}"


def _usage(pod_spec: Json) -> Amounts:
    return total_of(pod_spec) | {"pods": Decimal(1)}


def _starts_before_it_stops(live: Live) -> bool:
    """Whether the rollout may take no pod away before another is ready."""
    spec = live.workload["spec"]
    rolling = spec.get("strategy", spec.get("updateStrategy", {})).get("rollingUpdate", {})
    if rolling.get("maxSurge") in (None, 0, "0%"):
        return False
    unavailable = rolling.get("maxUnavailable", 0)
    return not (int(unavailable[:-1]) * live.wanted_pods // 100 if isinstance(unavailable, str) else unavailable)
