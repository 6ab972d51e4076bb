"""Faults outside a workload that were written without sight of the operator's code."""

import base64

from benchmarks.drills.chain import vendor
from benchmarks.drills.chain.chain import Chain, ChainFault
from benchmarks.drills.chain.manifests import PORTS, Role
from twiceshy.api.base import Json
from twiceshy.sandbox.client import until

_RESTORE = ("restore",)
# Every cluster has this class. Only one pooler is given it, so a quota on it spares the other chains.
_PRIORITY = "system-cluster-critical"
_DNS: Json = {"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}


def _pods_of(chain: Chain, role: Role) -> Json:
    return {"podSelector": {"matchLabels": {"app": chain.of(role)}}}


def _egress_to(chain: Chain, role: Role) -> Json:
    return {"to": [_pods_of(chain, role)], "ports": [{"port": PORTS[role]}]}


def _route(chain: Chain, port: Json, **rule: str) -> None:
    backend = {"service": {"name": chain.of("gateway"), "port": port}}
    paths = [{"path": "/", "pathType": "Prefix", "backend": backend}]
    chain.patch("Ingress", "gateway", {"spec": {"rules": [{"http": {"paths": paths}, **rule}]}})


def _apply_the_staging_host(chain: Chain) -> None:
    # The backend is still right and every pod is well, but no customer's request matches the rule.
    _route(chain, {"number": PORTS["gateway"]}, host="shop.staging.example.com")


def _name_the_port(chain: Chain, name: str) -> None:
    chain.patch("Service", "gateway", {"spec": {"ports": [{"port": PORTS["gateway"], "name": name}]}})


def _route_by_port_name(chain: Chain) -> None:
    _name_the_port(chain, "web")
    _route(chain, {"name": "web"})


def _rename_the_port(chain: Chain) -> None:
    # A mesh wants the protocol in the name. The Service keeps its endpoints, and the Ingress asks for the old name.
    _name_the_port(chain, "http-web")


def _limit_egress(chain: Chain) -> None:
    rules = [_DNS, _egress_to(chain, "payments"), _egress_to(chain, "cache")]
    spec = _pods_of(chain, "checkout") | {"policyTypes": ["Egress"], "egress": rules}
    chain.create("NetworkPolicy", "outbound", spec=spec)


def _overwrite_an_egress_rule(chain: Chain) -> None:
    # The rule for metrics was pasted over the one for Redis. The policy selects the caller, and Redis gets the blame.
    statsd = {"to": [{"podSelector": {"matchLabels": {"app": "statsd"}}}], "ports": [{"port": 8125}]}
    chain.patch("NetworkPolicy", "outbound", {"spec": {"egress": [_DNS, _egress_to(chain, "payments"), statsd]}})


def _admit_only_checkout(chain: Chain) -> None:
    closed = _pods_of(chain, "payments") | {"policyTypes": ["Ingress"]}
    rule = {"from": [_pods_of(chain, "checkout")], "ports": [{"port": PORTS["payments"]}]}
    chain.create("NetworkPolicy", "card-clients", spec=closed | {"ingress": [rule]})
    chain.create("NetworkPolicy", "card-baseline", spec=closed)


def _prune_the_allowance(chain: Chain) -> None:
    # The policy that now drops the calls has not changed, and removing it would open payments to everyone.
    chain.delete("NetworkPolicy", "card-clients")


def _encode_the_key_twice(chain: Chain) -> None:
    # The value was copied from `data` to `stringData`. It does no harm until a pod starts with it.
    encoded = base64.b64encode(vendor.KEY.encode()).decode()
    chain.patch("Secret", "payments", {"stringData": {"VENDOR_API_KEY": encoded}})
    chain.kill_pods("payments")


def _make_the_pooler_critical(chain: Chain) -> None:
    chain.patch_pod("pooler", priorityClassName=_PRIORITY)
    until(
        lambda: [pod["spec"].get("priorityClassName") for pod in chain.pods("pooler")] == [_PRIORITY],
        f"the pod of {chain.of('pooler')} to be replaced",
    )
    chain.wait_for_rollout("pooler")


def _budget_the_critical_cpu(chain: Chain) -> None:
    # The quota is ample, but it refuses every new pod that states no CPU limit.
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": [_PRIORITY]}
    spec = {"hard": {"limits.cpu": "16"}, "scopeSelector": {"matchExpressions": [scope]}}
    chain.create("ResourceQuota", "critical", spec=spec)
    # Admission ignores a quota until it has a status.
    until(
        lambda: chain.client.get("ResourceQuota", chain.of("critical")).get("status", {}).get("used"),
        f"the quota of {chain.name} to be counted",
    )
    chain.kill_pods("pooler")


FAULTS: tuple[ChainFault, ...] = (
    ChainFault(
        "Ingress given the staging host", "gateway", _RESTORE, _apply_the_staging_host, blamed=("Ingress", "gateway")
    ),
    ChainFault(
        "Service port renamed under its Ingress",
        "gateway",
        _RESTORE,
        _rename_the_port,
        prepare=_route_by_port_name,
        blamed=("Service", "gateway"),
    ),
    ChainFault(
        "egress rule for Redis overwritten",
        "checkout",
        _RESTORE,
        _overwrite_an_egress_rule,
        prepare=_limit_egress,
        blamed=("NetworkPolicy", "outbound"),
    ),
    ChainFault(
        "allow policy pruned under a default deny",
        "payments",
        _RESTORE,
        _prune_the_allowance,
        prepare=_admit_only_checkout,
        blamed=("NetworkPolicy", "card-clients"),
    ),
    ChainFault("vendor key encoded twice", None, (), _encode_the_key_twice, blamed=("Secret", "payments")),
    ChainFault(
        "scoped quota demands a CPU limit",
        None,
        (),
        _budget_the_critical_cpu,
        prepare=_make_the_pooler_critical,
        blamed=("ResourceQuota", "critical"),
    ),
)
