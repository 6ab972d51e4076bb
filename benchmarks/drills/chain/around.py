"""The faults outside a workload that the authors of the diagnosis wrote."""

from benchmarks.drills.chain.chain import Chain, ChainFault

_RESTORE = ("restore",)


def _send_to_another_port(chain: Chain) -> None:
    chain.patch("Service", "payments", {"spec": {"ports": [{"port": 8080, "targetPort": 8081}]}})


def _mistype_a_selector(chain: Chain) -> None:
    chain.patch("Service", "cache", {"spec": {"selector": {"app": chain.of("cahce")}}})


def _lock_everything_down(chain: Chain) -> None:
    inner = {"key": "app", "operator": "In", "values": [chain.of("payments"), chain.of("pooler")]}
    chain.create("NetworkPolicy", "lockdown", spec={"podSelector": {"matchExpressions": [inner]}})


def _autoscale_under_load(chain: Chain) -> None:
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": chain.of("payments")}
    chain.create(
        "HorizontalPodAutoscaler", "payments", spec={"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 4}
    )
    chain.wait_for_rollout("payments", pods=2)
    chain.flow.per_second = 12


def _cap_the_autoscaler(chain: Chain) -> None:
    chain.patch("HorizontalPodAutoscaler", "payments", {"spec": {"minReplicas": 1, "maxReplicas": 1}})


def _lose_the_secret(chain: Chain) -> None:
    chain.delete("Secret", "payments")
    chain.kill_pods("payments")


FAULTS = (
    ChainFault(
        "Service sends to another port", "payments", _RESTORE, _send_to_another_port, blamed=("Service", "payments")
    ),
    ChainFault("Service's selector mistyped", "cache", _RESTORE, _mistype_a_selector, blamed=("Service", "cache")),
    ChainFault(
        "Service deleted",
        "checkout",
        _RESTORE,
        lambda it: it.delete("Service", "checkout"),
        blamed=("Service", "checkout"),
    ),
    ChainFault(
        "NetworkPolicy shuts two workloads in",
        "payments",
        _RESTORE,
        _lock_everything_down,
        blamed=("NetworkPolicy", "lockdown"),
    ),
    ChainFault(
        "autoscaler capped under load",
        "payments",
        _RESTORE,
        _cap_the_autoscaler,
        _autoscale_under_load,
        ("HorizontalPodAutoscaler", "payments"),
    ),
    ChainFault("Secret deleted before a pod is replaced", None, (), _lose_the_secret, blamed=("Secret", "payments")),
)
