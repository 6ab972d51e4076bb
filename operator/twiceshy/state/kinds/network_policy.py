"""NetworkPolicies. One belongs to every workload whose pods it applies to."""

from twiceshy.api.base import Json
from twiceshy.api.policy import Requirement
from twiceshy.state.kinds import declared
from twiceshy.state.kinds.object_kind import ObjectKind
from twiceshy.state.templates import pod_labels

NETWORK_POLICY = "NetworkPolicy"


def matches(selector: Json, labels: dict[str, str]) -> bool:
    """Unlike a policy of ours, a NetworkPolicy may have any number of labels and expressions."""
    if not (selector.get("matchLabels") or {}).items() <= labels.items():
        return False
    return all(Requirement.model_construct(**each).is_met_by(labels) for each in selector.get("matchExpressions") or ())


def _lets_more_in(before: Json | None, after: Json | None) -> bool:
    """Policies add up, so even a new one can let in what the others keep out."""
    if before is None:
        return bool(after and (after.get("ingress") or after.get("egress")))
    return declared.differ(before, after, "podSelector", "policyTypes", "ingress", "egress")


def _isolates(policy: Json, others: list[Json]) -> bool:
    """Where another policy isolates the pods already, a further one can only allow more."""
    own, *theirs = ({*each.get("policyTypes", ["Ingress"])} for each in (policy, *others))
    return bool(own.difference(*theirs))


KIND = ObjectKind(
    NETWORK_POLICY,
    "networking.k8s.io/v1",
    "networkpolicies",
    declared.values,
    declared.put,
    belongs_to=lambda policy, workload, _: matches(policy["spec"].get("podSelector", {}), pod_labels(workload)),
    lets_more_in=_lets_more_in,
    restricts=_isolates,
)
