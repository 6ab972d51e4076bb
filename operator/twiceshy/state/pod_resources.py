"""What a pod asks for, as the API server adds it up for LimitRanges and ResourceQuotas."""

from collections import Counter
from decimal import Decimal

from twiceshy.api.base import Json
from twiceshy.api.quantities import parse_quantity
from twiceshy.state.templates import containers

# By names such as `limits.memory`.
Amounts = dict[str, Decimal]


def amounts_of(holder: Json) -> Amounts:
    """Of a container, or those that a pod sets for itself. A limit with no request is the request too."""
    resources = holder.get("resources", {})
    limits = resources.get("limits", {})
    sections = {"limits": limits, "requests": limits | resources.get("requests", {})}
    return {
        f"{part}.{name}": parse_quantity(str(each)) for part, given in sections.items() for name, each in given.items()
    }


def as_admitted(pod_spec: Json, limit_ranges: list[Json], sibling: Json | None) -> Json:
    """With the LimitRanges' defaults, and with what was injected into a sibling pod but is in no template."""
    rules = [each for ranged in limit_ranges for each in ranged["spec"]["limits"] if each["type"] == "Container"]

    def defaulted(container: Json) -> Json:
        resources = container.get("resources", {})
        limits = resources.get("limits", {})
        requests = limits | resources.get("requests", {})
        for rule in rules:
            limits, requests = rule.get("default", {}) | limits, rule.get("defaultRequest", {}) | requests
        return container | {"resources": {"limits": limits, "requests": requests}}

    spec = {**pod_spec, "overhead": (sibling or {}).get("overhead", {})}
    for section in ("initContainers", "containers"):
        spec[section] = [*map(defaulted, pod_spec.get(section, [])), *(sibling or {}).get(section, [])]
    return spec


def injected(pod_spec: Json, template_spec: Json) -> Json:
    """What admission added to a pod that was made from this template, such as a mesh's proxy."""
    own = {each["name"] for each in containers(template_spec)}
    sections = ("initContainers", "containers")
    added = {name: [each for each in pod_spec.get(name, []) if each["name"] not in own] for name in sections}
    return {**added, "overhead": pod_spec.get("overhead", {})}


def total_of(pod_spec: Json) -> Amounts:
    """Sidecars run beside everything after them. Other init containers run one at a time, before the rest."""
    running: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for container in pod_spec.get("initContainers", []):
        if container.get("restartPolicy") == "Always":
            running.update(amounts_of(container))
        else:
            peak |= running + Counter(amounts_of(container))
    for container in pod_spec["containers"]:
        running.update(amounts_of(container))
    total: Amounts = {name: Decimal(amount) for name, amount in (running | peak).items()}
    explicit = {f"requests.{name}" for name in pod_spec.get("resources", {}).get("requests", {})}
    for name, amount in amounts_of(pod_spec).items():
        if name.startswith("limits.") or name in explicit or name not in total:
            total[name] = amount
    for name, amount in pod_spec.get("overhead", {}).items():
        for key in {f"requests.{name}"} | ({f"limits.{name}"} & total.keys()):
            total[key] = total.get(key, Decimal(0)) + parse_quantity(amount)
    return total
